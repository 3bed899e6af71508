#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/render_text.h"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/trace/render_location.h"

namespace irtrace::ir {
namespace {

using Catch::Matchers::ContainsSubstring;

std::vector<std::string> Samples() {
  std::vector<std::string> paths;
  for (const char* folder : {"ir/testdata", "testdata/models"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() != ".py") paths.push_back(entry.path());
    }
  }
  REQUIRE(paths.size() > 10);
  return paths;
}

void CheckRoundTrip(const std::string& printed) {
  const TestProgram again = CompileForTest("again.ir", printed, {.print = true});
  CAPTURE(again.messages);
  CHECK(again.printed == printed);
}

void CheckReproduces(const TestProgram& original) {
  const TestProgram again = CompileForTest("elsewhere/analyze_fail.ir", original.dump);
  CAPTURE(original.dump, again.messages);
  REQUIRE_FALSE(again.refused);
  CHECK(RenderHeadline(*again.reports.at(0)) == RenderHeadline(*original.reports.at(0)));
  CHECK(again.reports[0]->snapshot.node == original.reports[0]->snapshot.node);
  CHECK(again.Stack() == original.Stack());
}

TEST_CASE("print, parse and print gives the same text, before and after passes") {
  for (const std::string& path : Samples()) {
    CAPTURE(path);
    CheckRoundTrip(CompileFileForTest(path, {.print = true}).printed);
    CheckRoundTrip(
        CompileFileForTest(path, {.passes = {"clone", "inline", "fold", "fuse"}, .print = true})
            .printed);
  }
}

TEST_CASE("any bytes survive as names, and every kind of value as an attribute") {
  const TestProgram program = CompileForTest("odd.ir", R"(
    graph @"a b"(%"\x1b[31m": seq<map<i64, f32["s0 + 1",?]>>, %"": optional<?[*]>, %größe: (f64[]{0.1}, none)) {
      %"\xff\"" = "my domain"::"call"#3<i=-1, f=-inf, s="\x00", is=[], fs=[1e-05,nan], ss=["a"],
                                       t=f16[2]{0.5,?}, y=type bool[2], r=$outer>(%größe, none) outputs 2 node "1"
      return %"\xff\""
    })",
                                             {.print = true});
  CAPTURE(program.messages);
  CHECK_THAT(
      program.printed,
      ContainsSubstring(
          R"(%"\xff\"" = "my domain"::"call"#3<i=-1, f=-inf, s="\x00", is=[], fs=[1e-05,nan])"));
  CheckRoundTrip(program.printed);
}

TEST_CASE("a keyword survives wherever a model may put a name") {
  constexpr std::string_view kProgram = R"(
    graph @"K"(%"K": f32["K"], %s: i64[1]{"K"}) at !0 {
      %a = "K"::"K"<"K"="K">(%"K") node "K" at !0
      %b = "K"(%a) at !0
      %c = Relu(%"K") at !0
      return %b
    }
    !0 = "K":1 in "K" module "K"("K"))";
  for (const char* keyword :
       {"at",      "call",     "const",  "error",  "from", "fused", "graph", "in",
        "inf",     "library",  "lost",   "module", "nan",  "node",  "none",  "nowhere",
        "outputs", "recorded", "return", "text",   "type", "within"}) {
    CAPTURE(keyword);
    const TestProgram program =
        CompileForTest("k.ir", absl::StrReplaceAll(kProgram, {{"K", keyword}}), {.print = true});
    REQUIRE(!program.refused);
    CheckRoundTrip(program.printed);
  }
}

TEST_CASE("a dump reproduces its failure") {
  size_t failing = 0;
  for (const std::string& path : Samples()) {
    CAPTURE(path);
    const TestProgram program = CompileFileForTest(path);
    if (program.reports.empty()) continue;
    ++failing;
    CheckReproduces(program);
  }
  CHECK(failing > 8);
  CheckReproduces(CompileFileForTest("testdata/models/scorer_functions.onnx", {{"right=2,5"}}));
}

TEST_CASE("a dump keeps a recorded type that its failure rests on") {
  for (const char* beyond_inference : {"?[2,3]", "?"}) {
    CheckReproduces(CompileForTest("f.ir", absl::StrCat("graph @g(%x: ", beyond_inference, R"() {
      %y = Relu(%x) recorded f32[2,3]
      %z = MatMul(%y, %y)
      return %z
    })")));
  }
}

TEST_CASE("a dump marks each frame, and shows what that activation saw") {
  const std::string dump = CompileFileForTest("ir/testdata/closure_captures.ir").dump;
  CHECK_THAT(dump, ContainsSubstring("// ------> #0\n  %bad = %second(%x) : <being evaluated>") &&
                       ContainsSubstring("// captures %shift: f32[5]") &&
                       ContainsSubstring("// ------> #1 FAILED") &&
                       ContainsSubstring("%sum = Add(%v, %shift) : <failed>") &&
                       ContainsSubstring("2 graphs shown, 0 frames left out"));
}

TEST_CASE("a dump holds no weights") {
  CHECK_THAT(CompileFileForTest("testdata/models/unet_30x30.onnx").dump,
             ContainsSubstring("%conv1.weight = const f32[2,3,1,1] at") &&
                 ContainsSubstring("%conv1.bias = const f32[2] at"));
}

TEST_CASE("the dump of a large program is short, and still reproduces") {
  const auto chain = [](std::string_view last) {
    std::string text;
    for (int i = 1; i <= 2000; ++i) absl::StrAppend(&text, "%v", i, " = Relu(%v", i - 1, ")\n");
    return absl::StrCat(text, last, "\n%after = Relu(%y)\nreturn %after\n}\n");
  };
  const TestProgram program = CompileForTest(
      "large.ir", absl::StrCat("graph @main(%v0: f32[2,3], %ok: f32[6]) {\n%target = const "
                               "i64[1]{6}\n%bad = const i64[1]{5}\n%fine = @f(%ok, %target)\n",
                               chain("%y = @f(%v2000, %bad)"), "graph @f(%v0, %target) {\n",
                               chain("%y = Reshape(%v2000, %target)")));
  CHECK(std::ranges::count(program.dump, '\n') < 400);
  CHECK_THAT(program.dump, ContainsSubstring("%ok: f32[6], %v1951: f32[2,3])") &&
                               ContainsSubstring("nodes of this graph left out"));
  CheckReproduces(program);
}

TEST_CASE("a syntax error has its line and column") {
  for (const auto& [text, expected] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"graph @g(%x: f32[2]) {\n\t%y = Relu(%z)\n return %y\n}",
            "2:12 %z is not defined before this"},
           {"graph @g(%x: float[2]) {\n return\n}", "1:14 expected a type, but found 'float'"},
           {"graph @g(%x, %x) {\n return\n}", "1:14 %x is defined twice"},
           {"graph @g() {\n %c = const i64[2]{1}\n return\n}",
            "2:13 the shape [2] does not hold 1 element"},
           {"graph @g() {\n return @h\n}", "2:9 there is no graph @h"},
           {"graph @g() {\n}", "2:1 expected a %name or 'return', but found '}'"},
           {"graph @g() at !3 {\n return\n}", "1:16 the origin !3 is not defined"},
           {"irtrace 2\n", "1:9 the file has format version 2, and this irtrace reads up to 1"},
           {"graph @g() {\n return @a\n}\ngraph @a() within @a {\n return\n}",
            "4:19 graphs are within each other in a circle, or more than 100 deep"},
           {"graph @g() {\n %y = @a()\n return\n}\ngraph @a() within @g {\n return %y\n}",
            "2:7 @a uses %y, which is not defined before this"},
           {"graph @g() {\n\u00A0 return\n}",
            "2:1 expected a %name or 'return', but found '\u00A0'; the line has a no-break space"},
           {"// nothing\n", "2:1 the file has no graph"}}) {
    const TestProgram program = CompileForTest("f.ir", text);
    CHECK(program.refused);
    CHECK(absl::StrCat(RenderPlace(program.reports.at(0)->at), " ", program.reports[0]->message) ==
          absl::StrCat("f.ir:", expected));
  }
}

TEST_CASE("line endings and a byte order mark change nothing") {
  const std::string text =
      "graph @g(%x: f32[2,3]) { // größe\n  %y = MatMul(%x, %x)\n  return %y\n}\n";
  CHECK(CompileForTest("f.ir", "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}))
            .messages == CompileForTest("f.ir", text).messages);
  CHECK(CompileForTest("f.ir", absl::StrReplaceAll(text, {{"\n", "\r"}})).messages ==
        CompileForTest("f.ir", text).messages);
}

TEST_CASE("a file of format version 1 opens") {
  const TestProgram program = CompileFileForTest("testdata/formats/v1.ir");
  CHECK(program.reports.at(0)->message ==
        "Concat needs equal sizes off axis 1, but axis 2 is 14 and 15");
  CHECK(program.Stack() == "unet.py:30 unet.py:15");
  CHECK(RenderModule(*program.reports[0]) == "module decoder (Decoder)");
}

}  // namespace
}  // namespace irtrace::ir
