#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/test_command.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using testing::TextOfFile;

fs::path OnlyDump(const fs::path& rank) { return fs::directory_iterator(rank)->path(); }

TEST_CASE("a sound model exits 0, and prints its outputs as data") {
  const Ran ran = Irtrace({"check", "--input-shape", "image=N,3,?,32", kSound, "--show-outputs"});
  CHECK(ran.exit_code == 0);
  CHECK(ran.out == "mask: f32[N,2,?,16]\n");
  CHECK_THAT(ran.err, ContainsSubstring("no errors in 8 nodes"));
}

TEST_CASE("a condition from within a library names its module") {
  const auto shapes = [](std::string_view inner_file) {
    const std::string model = absl::StrCat(R"(ir_version: 9 opset_import { version: 20 }
      graph {
        node { input: ["x", "x"] output: "y" op_type: "MatMul" name: "matmul"
               metadata_props { key: "pkg.torch.onnx.name_scopes" value: "['', 'encoder', 'encoder.attention', 'matmul']" }
               metadata_props { key: "pkg.torch.onnx.stack_trace" value: "File \"run.py\", line 3, in forward\n" )",
                                           R"("File \")", inner_file, R"(\", line 9, in forward" } }
        input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_param: "n" } dim { dim_value: 3 } } } } }
        output { name: "y" } })");
    return Irtrace({"shapes", Write(fs::path(testing::NewFolder()) / "m.textproto", model)}).out;
  };
  CHECK_THAT(
      shapes("/env/site-packages/transformers/attention.py"),
      ContainsSubstring("run.py:3") && ContainsSubstring("(in the module encoder.attention)"));
  CHECK_THAT(shapes("attention.py"),
             ContainsSubstring("attention.py:9") && !ContainsSubstring("in the module"));
}

TEST_CASE("the README shows the real output") {
  constexpr const char* kDynamic = "testdata/models/unet_dynamic.onnx";
  // Runfiles are links, which the search for sources does not follow.
  const fs::path root = testing::NewFolder();
  const std::string readme = TextOfFile("README.md");
  for (const char* file : {kDynamic, "testdata/models/unet.py"})
    Write(root / file, TextOfFile(file));
  const fs::path runfiles = fs::current_path();
  fs::current_path(root);
  const Ran shapes = Irtrace({"shapes", kDynamic});
  const Ran check = Irtrace({"check", kDynamic, "--dim", "height=30", "--no-dump"});
  fs::current_path(runfiles);
  CHECK_THAT(shapes.out, StartsWith("inputs "));
  CHECK_THAT(check.err, StartsWith("error[ONX012"));
  CHECK_THAT(readme, ContainsSubstring(shapes.out) && ContainsSubstring(check.err) &&
                         ContainsSubstring(kDynamic));
}

TEST_CASE("shapes prints the contract as JSON, and check sums it up") {
  const fs::path model = Write(testing::NewFolder() / "m.onnxtxt", R"(
    g (float["batch size",seq] x, float[?] w) => (float[] y, int64[] z) <int64[2] s = {-1, 4}> {
      [add] t = Add(x, w)
      [cut] y = Reshape(w, s)
      n = NonZero(x)
      [join] z = Concat<axis = 0>(n, n)
      [odd] q = Reshape(n, s)
    })");
  const Ran ran = Irtrace({"shapes", model, "--json"});
  CHECK(ran.exit_code == 0);
  CHECK_THAT(
      ran.out,
      StartsWith(
          R"({"inputs":{"x":["batch_size","seq"],"w":["w_0"]},"outputs":{"y":["w_0 // 4",4],"z":[4,null]},)") &&
          ContainsSubstring(R"({"condition":"w_0 % 4 == 0","node":"cut",)") &&
          ContainsSubstring(R"({"condition":"seq == w_0 or seq == 1","node":"add",)") &&
          ContainsSubstring(R"("broadcast":"seq == 1")") &&
          ContainsSubstring(R"("undecided":["Reshape at m.onnxtxt:7)"));
  CHECK_THAT(Irtrace({"check", model}).err,
             ContainsSubstring("it needs w_0 % 4 == 0, seq == w_0;"));
  CHECK(Irtrace({"check", model, "--dim", "batch_size=2", "--dim", "batch_size=3"}).exit_code == 2);
  CHECK(Irtrace({"check", model, "--input", "x=f32[2"}).exit_code == 2);
}

TEST_CASE("a frozen dim is named in SARIF, and the page of a failure has the contract") {
  const fs::path folder = testing::NewFolder();
  const fs::path model = Write(folder / "m.ir", ir::kFrozenDim.example);
  CHECK_THAT(Irtrace({"check", model, "--sarif", "-"}).out, ContainsSubstring(R"("dim":"batch")"));
  CHECK(Irtrace({"check", model, "--dim", "batch=2", "--dump-dir", folder / "dumps"}).exit_code ==
        1);
  const fs::path dump = *fs::directory_iterator(folder / "dumps/rank_0");
  CHECK_THAT(TextOfFile(dump / "analyze_fail.html"),
             ContainsSubstring("the model runs where") && ContainsSubstring("batch == 1"));
}

TEST_CASE("a failure leaves a dump that can be checked and explained") {
  const fs::path folder = testing::NewFolder();
  const Ran ran = Irtrace({"check", kBroken, "--dump-dir", folder});
  const fs::path dump = OnlyDump(folder / "rank_0");
  const std::string headline = ran.err.substr(0, ran.err.find('\n'));
  CHECK_THAT(ran.err, ContainsSubstring("full report: " + (dump / "analyze_fail.ir").string()));
  CHECK_THAT(Irtrace({"check", dump / "analyze_fail.ir", "--no-dump"}).err, StartsWith(headline));
  CHECK_THAT(ran.err, StartsWith(Irtrace({"explain", dump / "analyze_fail.ir"}).out));
  CHECK(Irtrace({"explain", dump, "--format", "sarif"}).out ==
        TextOfFile(dump / "analyze_fail.sarif"));
  CHECK(Irtrace({"explain", folder, "--format", "html"}).out ==
        TextOfFile(dump / "analyze_fail.html"));
  CHECK_THAT(Irtrace({"explain", dump, "--format", "markdown"}).out, StartsWith("### error"));
}

TEST_CASE("only a full dump lists every node of a large model") {
  const fs::path folder = testing::NewFolder();
  std::string text = "graph @g(%v0: f32[2,3]) {\n";
  for (int i = 0; i < 300; ++i) absl::StrAppend(&text, "%v", i + 1, " = Relu(%v", i, ")\n");
  const std::string model =
      Write(folder / "long.ir", text + "%y = MatMul(%v300, %v0)\nreturn %y\n}\n");
  Irtrace({"check", model, "--dump-dir", folder / "cut"});
  Irtrace({"check", model, "--dump-dir", folder / "full", "--full-dump"});
  CHECK_THAT(TextOfFile(OnlyDump(folder / "cut/rank_0") / "analyze_fail.ir"),
             ContainsSubstring("%v300 = Relu") && !ContainsSubstring("%v1 = Relu"));
  CHECK_THAT(TextOfFile(OnlyDump(folder / "full/rank_0") / "analyze_fail.ir"),
             ContainsSubstring("%v1 = Relu"));
}

TEST_CASE("equal failures of many ranks are one") {
  const fs::path folder = testing::NewFolder();
  const auto fail_on = [&](const char* rank, const char* shape) {
    const testing::ScopedVariable variable("RANK", rank);
    Irtrace({"check", kSound, "--input-shape", shape, "--dump-dir", folder});
  };
  fail_on("0", "image=1,3,30,30");
  fail_on("11", "image=1,4,32,32");
  for (const int rank : {1, 2, 10, 12})
    fs::copy(folder / "rank_0", folder / absl::StrCat("rank_", rank), fs::copy_options::recursive);
  Write(folder / "rank_13/x/analyze_fail.pb", "damaged");
  const Ran ran = Irtrace({"explain", folder});
  CHECK_THAT(ran.out, StartsWith("ranks 0-2, 10, 12:\nerror[ONX012") &&
                          ContainsSubstring("\nrank 11:\nerror[ONX016"));
  CHECK_THAT(ran.err, ContainsSubstring("rank_13"));
  CHECK(ran.exit_code == 2);
}

TEST_CASE("what cannot be checked gives one line with the cause, and exit 2") {
  const fs::path folder = testing::NewFolder();
  const auto file = [&](const char* name, std::string_view bytes) {
    return Write(folder / name, bytes);
  };
  for (const auto& [arguments, cause] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"check", "absent.onnx"}, "No such file"},
           {{"check", testing::NewFolder()}, "there is no model under it"},
           {{"check", "-"}, "cannot check <stdin>: it is empty"},
           {{"check", "-", "-"}, "- is given twice"},
           {{"check", kSound, "--sarif", "-", "--json"}, "would both write to stdout"},
           {{"check", kSound, "--level", "ONX012"}, "RULE=LEVEL"},
           {{"check", kSound, "--level", "magic=none"}, "there is no rule 'magic'"},
           {{"check", kSound, "--level", "ONX012=off"}, "'off' is not one of"},
           {{"check", kSound, "--level", "IRT001=none"}, "always an error"},
           {{"symbolize", "absent.table"}, "No such file"},
           {{"symbolize", "testdata/models/unet.py"}, "it is text"},
           {{"symbolize",
             file("cut.table", Irtrace({"table", kSound, "-o", "-"}).out.substr(0, 99))},
            "the debug table is truncated"},
           {{"check", file("empty.onnx", "")}, "it is empty"},
           {{"check", file("cut.onnx", TextOfFile(kSound).substr(0, 999))}, "truncated"},
           {{"check",
             file("lfs.onnx", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n")},
            "Git LFS pointer"},
           {{"check", file("model.pt", "PK\x03\x04....archive/data.pkl")}, "PyTorch checkpoint"},
           {{"check", file("page.onnx", "<!DOCTYPE html><html>")}, "it is text"},
           {{"check", kSound, "--input-shape", "x=1"}, "no input named 'x'; its inputs are image"},
           {{"check", kSound, "--input-shape", "image=1;3"}, "'1;3' is neither a size"},
           {{"check", kSound, "--input-shape", "image=1,-3"}, "'-3' is neither a size"},
           {{"check", kSound, "--input-shape", "1,3"}, "it has no '='"},
           {{"check", kSound, "--passes", "inline,magic"}, "no pass 'magic'"},
           {{"check", kSound, "--path-map", "x"}, "FROM=TO"},
           {{"check", kSound, "--no-dump", "--dump-dir", "x"}, "excludes"},
           {{"check"}, "MODEL is required"},
           {{"explain", folder}, "there is no analyze_fail.pb"},
           {{"rules", "ONX999"}, "there is no rule"}}) {
    CAPTURE(arguments);
    const Ran ran = Irtrace(arguments);
    CHECK(ran.exit_code == 2);
    CHECK_THAT(ran.err, ContainsSubstring(cause));
    CHECK(ran.err.find('\n') == ran.err.size() - 1);
  }
}

TEST_CASE("a log that cannot be written does not hide the error") {
  const Ran ran = Irtrace({"check", kBroken, "--no-dump", "--sarif", "absent/out.sarif"});
  CHECK(ran.exit_code == 2);
  CHECK_THAT(ran.err,
             StartsWith("error[ONX012") && ContainsSubstring("cannot write absent/out.sarif"));
}

TEST_CASE("a batch gives the same bytes for any number of jobs") {
  const fs::path sarif = fs::path(std::getenv("TEST_UNDECLARED_OUTPUTS_DIR")) / "batch.sarif";
  const auto batch = [&](const char* jobs) {
    std::vector<std::string> arguments = {"check",  "--no-dump", "--show-outputs", "--sarif", sarif,
                                          "--jobs", jobs};
    for (int i = 0; i < 3; ++i)
      arguments.insert(arguments.end(), {kBroken, "ir/testdata/partial.ir", "absent.onnx", kSound,
                                         "ir/testdata/runaway.ir"});
    const Ran ran = Irtrace(arguments);
    CHECK(ran.exit_code == 2);
    CHECK_THAT(ran.err, ContainsSubstring("15 models checked, 12 failed"));
    return ran.out + ran.err + TextOfFile(sarif);
  };
  CHECK(batch("1") == batch("4"));
  CHECK_THAT(Irtrace({"check", kSound, kSound}, "", true).err, ContainsSubstring("[2/2]"));
}

TEST_CASE("a runtime's error gains its Python line") {
  const std::string table = testing::NewFolder() / "unet.table";
  REQUIRE(Irtrace({"table", kSound, "-o", table}).exit_code == 0);
  const std::string error =
      "Non-zero status code returned while running Concat node. Name:'node_cat' Status Message: "
      "no\n";
  CHECK_THAT(Irtrace({"symbolize", table}, error).out,
             StartsWith(error) && ContainsSubstring("line 15, in forward"));
  CHECK_THAT(Irtrace({"symbolize", table, "--at", "unet.py:15", "--json"}).out,
             ContainsSubstring("node_cat"));
}

TEST_CASE("a model is symbolized without a table, also under the names that an optimiser gave") {
  const auto running = [](const std::string& name) {
    return "while running Conv node. Name:'" + name + "' Status Message: no\n";
  };
  const Ran ran = Irtrace({"symbolize", kBroken}, running("node_cat"));
  CHECK(ran.exit_code == 0);
  CHECK(ran.err.empty());
  CHECK_THAT(ran.out,
             ContainsSubstring("node node_cat:\n") && ContainsSubstring("joined = torch.cat("));
  // Only the model knows which node gives the value `mask`.
  CHECK_THAT(Irtrace({"symbolize", kSound}, running("mask_nchwc")).out,
             ContainsSubstring("node node_relu (inferred from the name mask_nchwc):") &&
                 ContainsSubstring("line 16, in forward"));
  const std::string table =
      Write(testing::NewFolder() / "t", Irtrace({"table", kSound, "-o", "-"}).out);
  for (const std::string& source : {table, std::string(kSound)}) {
    for (const char* name : {"conv2d_1_nchwc", "node_conv2d_1_quant", "fused node_conv2d_1",
                             "node_conv2d_1/MatMulAddFusion"}) {
      CHECK_THAT(Irtrace({"symbolize", source}, running(name)).out,
                 ContainsSubstring(
                     absl::StrCat("node node_conv2d_1 (inferred from the name ", name, "):")) &&
                     ContainsSubstring("line 29"));
    }
    CHECK_THAT(Irtrace({"symbolize", source, "node_cat_quant", "--json"}).out,
               StartsWith(R"({"query":"node_cat_quant","inferred":true,)"));
    CHECK(Irtrace({"symbolize", source}, running("ReorderOutput_token_8")).out ==
          running("ReorderOutput_token_8"));
  }
}

TEST_CASE("an optimised model is symbolized with the lines of its original") {
  const std::string optimised = Write(testing::NewFolder() / "optimised.textproto",
                                      R"(ir_version: 9 opset_import { version: 20 }
      graph { node { name: "Concat_token_3" op_type: "Concat" output: "cat" } })");
  CHECK_THAT(Irtrace({"symbolize", optimised, "--lines-from", kSound, "Concat_token_3"}).out,
             StartsWith("Handle 1, node Concat_token_3, whose line is inferred:\n") &&
                 ContainsSubstring("line 15, in forward"));
}

TEST_CASE("print gives the typed IR after passes") {
  const Ran ran = Irtrace({"print", "ir/testdata/fold.ir", "--passes", "fold,cse"});
  CHECK(ran.exit_code == 0);
  CHECK_THAT(ran.out, ContainsSubstring("%flat = Reshape(%x, %target) : f32[2,12]") &&
                          ContainsSubstring("fused("));
}

TEST_CASE("each rule of our frontends fires on its example, and not on its fix") {
  const fs::path folder = testing::NewFolder();
  size_t tried = 0;
  const RuleSet rules = AllRules();
  for (const Rule* rule : rules.rules()) {
    if (!rule->id.starts_with("ONX") && !rule->id.starts_with("IRA")) continue;
    ++tried;
    CAPTURE(rule->id);
    const fs::path path = folder / (rule->id.starts_with("ONX") ? "example.onnxtxt" : "example.ir");
    // An example's first line may be a comment with an option and its value.
    const auto check = [&](std::string_view example) {
      std::vector<std::string> arguments = {"check", "--no-dump", Write(path, example)};
      const std::vector<std::string> words =
          absl::StrSplit(example.substr(0, example.find('\n')), ' ');
      if (words[0] == "#" || words[0] == "//")
        arguments.insert(arguments.end(), words.begin() + 1, words.end());
      return Irtrace(arguments).err;
    };
    CHECK_THAT(check(rule->example),
               StartsWith(absl::StrCat(LevelName(rule->level), "[", rule->id)));
    CHECK_THAT(check(rule->fixed_example), StartsWith(path.string() + ": no errors"));
  }
  CHECK(tried > 30);
}

TEST_CASE("the rule reference is that of the table") {
  CHECK(TextOfFile("docs/rules.md") == Irtrace({"rules", "--markdown"}).out);
  CHECK_THAT(Irtrace({"rules", "concat-mismatch"}).out,
             StartsWith("ONX012") && ContainsSubstring("Concat <axis = 1>"));
}

TEST_CASE("help and the version go to stdout") {
  CHECK_THAT(Irtrace({"--version"}).out, StartsWith("irtrace 0."));
  CHECK_THAT(Irtrace({"check", "--help"}).out,
             ContainsSubstring("--input-shape") && ContainsSubstring("Exit code"));
  CHECK(Irtrace({}).exit_code == 2);
}

}  // namespace
}  // namespace irtrace::cli
