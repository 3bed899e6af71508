// Runs irtrace-mlir-opt as a user does, with the real mlir-opt as the reference.

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/mlir/rules.h"
#include "irtrace/tools/mlir_opt/test_command.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/debug_table.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace irtrace::mlir_opt {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

constexpr std::string_view kInferShapes =
    " -p 'builtin.module(inline,func.func(tosa-infer-shapes))'";
constexpr std::string_view kToLinalg = " -p 'builtin.module(func.func(tosa-to-linalg))'";

template <typename... Pieces>
Outcome Logged(const Pieces&... arguments) {
  return Ours("--no-dump --sarif ", Temporary("log"), " ", arguments...);
}

// "name.mlir:line:column: message" for each error that mlir-opt printed.
std::vector<std::string> ErrorsInText(std::string_view text) {
  const RE2 pattern(R"((?:within split at )?(.+?)(?::(\d+) offset )?:(\d+):(\d+): error: (.*))");
  std::vector<std::string> errors;
  for (const std::string_view each : absl::StrSplit(text, '\n')) {
    std::string file, first_line, column, message;
    int line = 0;
    if (!RE2::FullMatch(each, pattern, &file, &first_line, &line, &column, &message)) continue;
    if (!first_line.empty()) line += std::stoi(first_line) - 1;
    errors.push_back(
        absl::StrCat(fs::path(file).filename().string(), ":", line, ":", column, ": ", message));
  }
  return errors;
}

// The same, from the SARIF of the last run.
std::vector<std::string> ErrorsInSarif() {
  const nlohmann::json log = nlohmann::json::parse(Read(Temporary("log")));
  std::vector<std::string> errors;
  for (const nlohmann::json& result :
       log.at("runs").at(0).value("results", nlohmann::json::array())) {
    const nlohmann::json& place = result.at("locations").at(0).at("physicalLocation");
    const std::string message = result.at("message").at("text");
    const fs::path file = place.at("artifactLocation").at("uri").get<std::string>();
    errors.push_back(absl::StrCat(file.filename().string(), ":",
                                  place.at("region").at("startLine").get<int>(), ":",
                                  place.at("region").at("startColumn").get<int>(), ": ",
                                  message.substr(0, message.find('\n'))));
  }
  return errors;
}

std::string Dump(const std::string& arguments) {
  return After("full report: ", Ours("--dump-dir ", Temporary("d"), " ", arguments));
}

// Functions that tosa-to-linalg cannot convert. Function i begins on line 4i + 1.
std::string Unconvertible(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::SubstituteAndAppend(&text, R"(func.func @f$0(%a: $1) -> $1 {
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : ($1) -> $1
  return %0 : $1
}
)",
                              i, "tensor<2x2xf32>");
  }
  return text;
}

TEST_CASE("parse and verifier errors are where mlir-opt has them, counted from the top") {
  const std::string text = Read("testdata/mlir/errors.mlir");
  const std::string input =
      Input(GENERATE(true, false) ? text : absl::StrReplaceAll(text, {{"\n", "\r\n"}}));
  const Outcome reference = Stock(input, " --split-input-file");
  const Outcome ours = Logged(input, " --split-input-file");
  CHECK(ours.exit == 1);
  CHECK(ours.out == reference.out);
  CHECK(ErrorsInText(reference.err).size() == 13);
  CHECK(ErrorsInSarif() == ErrorsInText(reference.err));
}

TEST_CASE("a part that begins in the middle of a line keeps its columns") {
  CHECK(Logged(Input("\n  CUT  oops"), " --split-input-file=CUT").exit == 1);
  CHECK_THAT(ErrorsInSarif().at(0), StartsWith("input.mlir:2:8: "));
}

TEST_CASE("failures on workers are all reported, in the same bytes for any thread count") {
  const std::string input = Input(Unconvertible(40));
  const Outcome alone = Logged(input, kToLinalg, " --jobs 1");
  const std::string sarif = Read(Temporary("log"));
  CHECK(ErrorsInSarif().size() == 40);
  CHECK(ErrorsInSarif() == ErrorsInText(Stock(input, kToLinalg).err));
  CHECK_THAT(alone.err, ContainsSubstring("#1 @f7: pass 'tosa-to-linalg' at " + input + ":29:1"));
  const std::string dump = Read(Dump(absl::StrCat(input, kToLinalg, " --jobs 1")));
  for (const char* jobs : {" --jobs 2", " --jobs 8"}) {
    CHECK(Logged(input, kToLinalg, jobs).err == alone.err);
    CHECK(Read(Temporary("log")) == sarif);
    CHECK(Read(Dump(absl::StrCat(input, kToLinalg, jobs))) == dump);
  }
}

TEST_CASE("a shape error inlined 20 deep has its whole call stack") {
  std::string text = R"(func.func @main(%x: tensor<2xf32>, %y: tensor<3xf32>) -> !t {
  %a = tosa.abs %x : (tensor<2xf32>) -> !t  %b = tosa.abs %y : (tensor<3xf32>) -> !t
  %0 = call @f1(%a, %b) : (!t, !t) -> !t  return %0 : !t }
)";
  for (int i = 1; i <= 20; ++i) {
    absl::SubstituteAndAppend(
        &text, "func.func private @f$0(%a: !t, %b: !t) -> !t {\n  %0 = $1 : (!t, !t) -> !t  $2\n",
        i, i < 20 ? absl::StrCat("call @f", i + 1, "(%a, %b)") : "tosa.add %a, %b",
        "return %0 : !t }");
  }
  const std::string input = Input("!t = tensor<?xf32>\n" + text);
  const Outcome ours = Logged(input, kInferShapes);
  CHECK(ErrorsInSarif() == ErrorsInText(Stock(input, kInferShapes).err));
  for (int i = 0; i <= 20; ++i) {
    CHECK_THAT(ours.err,
               ContainsSubstring(absl::StrCat("#", i, " ", input, ":", 4 + 2 * i, ":8 ")));
  }
}

TEST_CASE("mlir-opt parses a dump, and finds the same error at the marked operation") {
  const std::string path = Dump(absl::StrCat("testdata/mlir/inlined.mlir", kInferShapes));
  CHECK(Stock(path, " --mlir-very-unsafe-disable-verifier-on-parsing --verify-each=false").exit ==
        0);

  const std::string text = Read(path);
  const std::string_view before = std::string_view(text).substr(0, text.find("------> #2 FAILED"));
  const auto marked_line = std::ranges::count(before, '\n') + 2;
  CHECK(ErrorsInText(Stock(path).err) ==
        std::vector{
            absl::StrCat("analyze_fail.ir:", marked_line,
                         ":10: 'tosa.add' op operands don't have broadcast-compatible shapes")});
}

TEST_CASE("the dump of a pass that failed on valid IR makes it fail again") {
  const std::string path = Dump(absl::StrCat(Input(Unconvertible(3)), kToLinalg));
  CHECK(Stock(path).exit == 0);
  CHECK(ErrorsInText(Stock(path, kToLinalg).err).size() == 3);
}

TEST_CASE("the audit names the one pass of a long pipeline that drops locations") {
  const std::string arguments =
      "testdata/mlir/valid.mlir --mlir-print-debuginfo -p 'builtin.module(inline,canonicalize,"
      "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),canonicalize,"
      "linalg-fuse-elementwise-ops,one-shot-bufferize{bufferize-function-boundaries},"
      "convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,"
      "convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts,canonicalize,cse)'";
  const Outcome ours = Logged(arguments);
  CHECK(ours.exit == 0);
  CHECK(ours.out == Stock(arguments).out);
  CHECK_THAT(ours.err,
             StartsWith("warning[IRT002 lost-location]: pass 'tosa-to-linalg-named' left"));
  CHECK(ErrorsInSarif().size() == 1);
  CHECK(Logged(arguments, " --warnings-as-errors").exit == 1);
  CHECK(Logged(arguments, " --no-audit").err.empty());
}

TEST_CASE("the passes before and after a loss are not blamed for it") {
  CHECK_THAT(
      Logged("testdata/mlir/valid.mlir -p 'builtin.module(func.func(cse,strip-debuginfo,cse))'")
          .err,
      ContainsSubstring("pass 'strip-debuginfo' left") && !ContainsSubstring("pass 'cse'"));
}

TEST_CASE("a pass within a pass answers for its own losses") {
  const Outcome ours = Logged("testdata/mlir/valid.mlir --inline=default-pipeline=strip-debuginfo");
  CHECK_THAT(ours.err, ContainsSubstring("pass 'strip-debuginfo' left"));
  CHECK_THAT(ours.err, !ContainsSubstring("pass 'inline' left"));
}

TEST_CASE("each rule's example breaks it, and its fixed example breaks none") {
  const auto run = [](std::string_view example) {
    std::string flag;
    const bool has_flag = RE2::PartialMatch(example, "^// (--.*)", &flag);
    return Logged(Input(example), has_flag ? " '" + flag + "'" : "");
  };
  const RuleSet rules = MlirRules();
  for (const Rule* rule : rules.rules()) {
    CAPTURE(rule->id);
    const Outcome broken = run(rule->example);
    CHECK_THAT(broken.err, StartsWith(absl::StrCat(LevelName(rule->level), "[", rule->id)));
    const int failure = rule->id == kMlirCrash.id ? 128 + SIGFPE : 1;
    CHECK(broken.exit == (rule->level == Level::kError ? failure : 0));
    const Outcome fixed = run(rule->fixed_example);
    CHECK(fixed.exit == 0);
    CHECK(fixed.err.empty());
  }
}

TEST_CASE("library frames are folded unless all are asked for") {
  const std::string input = Input(
      R"("func.return"() : () -> () loc(callsite("/site-packages/torch/nn.py":5:1 at "net.py":9:1)))");
  CHECK_THAT(Logged(input).err, ContainsSubstring("--> net.py:9:1") &&
                                    ContainsSubstring("1 library frame (--all-frames shows them)"));
  CHECK_THAT(Logged(input, " --all-frames").err,
             ContainsSubstring("#1 /site-packages/torch/nn.py:5:1"));
}

TEST_CASE("the debug table has the inlined stack of each operation") {
  const std::string path = Temporary("table");
  REQUIRE(Logged("testdata/mlir/inlined.mlir --inline --debug-table ", path).exit == 0);
  const absl::StatusOr<DebugTable> table = DebugTable::Open(path);
  REQUIRE(table.ok());
  // After the module, the function and two tosa.abs.
  const std::vector<TableOperation> add = table->Find(5);
  REQUIRE(add.size() == 1);
  CHECK(add[0].op == "tosa.add");
  std::vector<uint32_t> lines;
  for (const TableFrame& frame : add[0].node.Stack().frames) lines.push_back(frame.line);
  CHECK(lines == std::vector<uint32_t>{16, 9, 4});
}

TEST_CASE("input may be piped bytecode, and output is written only on success") {
  const std::string bytecode = Temporary("bytecode");
  const std::string output = Temporary("result.mlir");
  REQUIRE(Stock("testdata/mlir/inlined.mlir --emit-bytecode -o ", bytecode).exit == 0);
  CHECK(Logged("-o ", output, kInferShapes, " <", bytecode).exit == 1);
  CHECK_THAT(ErrorsInSarif().at(0), StartsWith("inlined.mlir:4:8: "));
  CHECK_FALSE(fs::exists(output));
  CHECK(Logged("-o ", output, " <", bytecode).exit == 0);
  CHECK(Read(output) == Stock(bytecode).out);
}

TEST_CASE("no log or table replaces the input, another output, or a file of another kind") {
  const std::string text = Read("testdata/mlir/valid.mlir");
  const std::string input = Input(text);
  const std::string other = Temporary("notes.txt");
  REQUIRE(WriteFile(other, "# my notes\n").ok());
  for (const char* option : {" --sarif ", " --debug-table "}) {
    CAPTURE(option);
    CHECK_THAT(Ours(input, option, input).err, ContainsSubstring("which is an input"));
    CHECK_THAT(Ours(option, input, " <", input).err, ContainsSubstring("which is an input"));
    CHECK(Ours(input, option, other).exit == 2);
    const std::string again = Temporary(absl::StrCat("again", std::string_view(option).size()));
    CHECK(Ours(input, option, again).exit == 0);
    CHECK(Ours(input, option, again).exit == 0);
  }
  CHECK(Read(input) == text);
  CHECK(Read(other) == "# my notes\n");
  CHECK_THAT(Ours(input, " --sarif -").err,
             ContainsSubstring("-o and --sarif would both write to stdout"));
  CHECK(nlohmann::json::parse(Ours(input, " -o /dev/null --sarif -").out).at("version") == "2.1.0");
}

TEST_CASE("bad usage and unusable files give exit 2 and name the cause") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"missing.mlir", "IRT001"},
      {"--no-such-flag", "--no-such-flag"},
      {"-p 'builtin.module(no-such-pass)'", "no-such-pass"},
      {"--dump-dir here", "exclude each other"},
      {"--message-format=gnu", "not irtrace or mlir"},
      {"--irdl-file=missing.irdl", "missing.irdl"},
      {"--emit-bytecode-version=1", "needs --emit-bytecode"},
      {"--path-map here", "FROM=TO"},
      {"-o missing/out.mlir", "missing/out.mlir"},
  }));
  const Outcome outcome = Logged(arguments, " <testdata/mlir/valid.mlir");
  CHECK(outcome.exit == 2);
  CHECK_THAT(outcome.err, ContainsSubstring(cause));
}

}  // namespace
}  // namespace irtrace::mlir_opt
