// What people give to `irtrace check`, and what it gives to their scripts.

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/tools/cli/test_command.h"
#include "irtrace/trace/testing/isolation.h"
#include "nlohmann/json.hpp"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;
using Json = nlohmann::json;
using testing::TextOfFile;

constexpr const char* kCustom = R"(<opset_import: ["" : 20, "my" : 1]>
g (float[2,3] x) => (float[] y) { a = Relu(x) b = my.Op(a) c = Tanh(b) y = Add(c, x) })";

size_t Occurrences(const std::string& text, const char* part) {
  return std::vector<std::string_view>(absl::StrSplit(text, part)).size() - 1;
}

TEST_CASE("the last line says which nodes were not checked") {
  const std::string summary =
      ": no errors in 1 of 4 nodes; not checked: 1 with an unknown operator, 2 with an operand of "
      "unknown shape\n";
  CHECK_THAT(Irtrace({"check", "-"}, kCustom).err, EndsWith("<stdin>" + summary));
  CHECK_THAT(Irtrace({"check", "-", kSound}, kCustom).err,
             EndsWith(summary +
                      "\n2 models checked, 0 failed, 1 passed with nodes that were not checked\n"));
}

TEST_CASE("a binary model may be piped in") {
  const Ran ran = Irtrace({"check", "-", "--input-shape", "image:Nx3x64x48", "--show-outputs"},
                          TextOfFile("testdata/models/unet_dynamic.onnx"));
  CHECK(ran.exit_code == 0);
  CHECK(ran.out == "mask: f32[N,2,32,24]\n");
  CHECK_THAT(Irtrace({"print", "-"}, TextOfFile(kSound)).out, ContainsSubstring("%cat = Concat"));
}

TEST_CASE("a folder means the models under it") {
  const fs::path folder = testing::NewFolder();
  Write(folder / "b/deep/unet.ONNX", TextOfFile(kBroken));
  Write(folder / "a.onnxtxt", kCustom);
  Write(folder / "c.json", R"({"irVersion": "9"})");
  fs::create_symlink(fs::absolute(kSound), folder / "link.onnx");
  fs::create_directory_symlink(folder, folder / "loop");
  for (const char* other :
       {"config.json", "._a.onnx", ".git/x.onnx", "a.onnx.data", "other_compiler.ir"})
    Write(folder / other, "{}");
  Write(folder / "dump/analyze_fail.ir", "irtrace 1\n");
  const Json json = Json::parse(Irtrace({"check", folder, "--json", "--no-dump"}).out);
  std::string found;
  for (const Json& model : json["models"]) {
    absl::StrAppend(&found,
                    fs::path(model["path"].get<std::string>()).lexically_relative(folder).string(),
                    " ", model["status"].get<std::string>(), "\n");
  }
  CHECK(found == "a.onnxtxt ok\nb/deep/unet.ONNX errors\nc.json unreadable\nlink.onnx ok\n");
}

TEST_CASE("a rule's level decides the message, the log and the exit code") {
  const auto at = [](const std::string& level) {
    return Irtrace({"check", kBroken, "--no-dump", "--sarif", "-", "--level", level});
  };
  const std::string summary = "no errors in 6 of 8 nodes; not checked: 2 after a node that fails\n";
  for (const char* level : {"warning", "note"}) {
    const Ran ran = at(absl::StrCat("concat-mismatch=", level));
    CHECK(ran.exit_code == 0);
    CHECK_THAT(ran.err, StartsWith(absl::StrCat(level, "[ONX012")) && EndsWith(summary));
    CHECK(Json::parse(ran.out)["runs"][0]["results"][0].value("level", "warning") == level);
  }
  const Ran hidden = at("onx012=none");
  CHECK(hidden.exit_code == 0);
  CHECK(hidden.err == absl::StrCat(kBroken, ": ", summary));
  CHECK(Json::parse(hidden.out)["runs"][0]["results"].empty());
  CHECK(Irtrace({"check", "-", "--no-dump", "--level", "ONX007=error"}, kCustom).exit_code == 1);
  CHECK(Irtrace({"check", "-", "--warnings-as-errors", "--level", "ONX007=note"}, kCustom)
            .exit_code == 0);
}

TEST_CASE("a hidden fault does not hide one of another rule with the same cause") {
  const std::string model =
      "graph @g(%x: f32[4,3]) {\n%w = const f32[4,4]\n%a = MatMul(%x, %w)\n%b = Add(%x, "
      "%w)\nreturn %a, %b\n}\n";
  CHECK(Occurrences(Irtrace({"check", "-", "--no-dump"}, model).err, "error[") == 1);
  const Ran ran =
      Irtrace({"check", "-", "--no-dump", "--level", "inner-size-mismatch=none"}, model);
  CHECK(ran.exit_code == 1);
  CHECK_THAT(ran.err, StartsWith("error[ONX013"));
}

TEST_CASE("the dump lists the first fault that is an error at the given levels") {
  const Ran ran = Irtrace(
      {"check", "-", "--json", "--dump-dir", testing::NewFolder(), "--level", "bad-axis=warning"},
      "g (float[2,3] x) => (float[] y) { a = Softmax<axis = 7>(x) y = MatMul(x, x) }");
  CHECK_THAT(TextOfFile(Json::parse(ran.out)["models"][0]["dump"].get<std::string>()),

             ContainsSubstring("%y = MatMul(%x, %x) : <failed>"));
}

TEST_CASE("--max-errors limits what is printed, and not what is logged") {
  std::string model = "g (float[2] x) => (float[] x) {";
  for (int i = 0; i < 30; ++i) absl::StrAppend(&model, " y", i, " = Softmax<axis = 1", i, ">(x)");
  model += "}";
  CHECK(Occurrences(Irtrace({"check", "-", "--no-dump"}, model).err, "error[") == 20);
  CHECK(Occurrences(Irtrace({"check", "-", "--no-dump", "--max-errors", "0"}, model).err,
                    "error[") == 30);
  const Ran two = Irtrace({"check", "-", "--no-dump", "--max-errors", "2", "--json"}, model);
  CHECK(Occurrences(two.err, "error[") == 2);
  CHECK_THAT(two.err, EndsWith("... and 28 more errors\n"));
  CHECK(Json::parse(two.out)["models"][0]["results"].size() == 30);
}

TEST_CASE("--json prints one object with each model's results") {
  const Ran ran = Irtrace({"check", kBroken, kSound, "absent\xFF.onnx", "--json", "--show-outputs",
                           "--dump-dir", testing::NewFolder()});
  CHECK(ran.exit_code == 2);
  Json json = Json::parse(ran.out);
  CHECK(json["ok"] == false);
  REQUIRE(json["models"].size() == 3);
  CHECK(fs::is_regular_file(json["models"][0]["dump"].get<std::string>()));
  Json& error = json["models"][0]["results"].at(0);
  CHECK_THAT(ran.err, StartsWith(error["text"].get<std::string>()));
  CHECK_THAT(error["file"].get<std::string>(), EndsWith("/unet.py"));
  error.erase("text");
  error.erase("file");
  CHECK(error == Json::parse(R"({"level": "error", "rule": "ONX012", "rule_name": "concat-mismatch",
      "message": "Concat needs equal sizes off axis 1, but axis 2 is 14 and 15",
      "node": "node_cat", "op": "Concat", "module": "decoder", "line": 15, "function": "forward"})"));
  CHECK(json["models"][1] == Json::parse(R"({"path": "testdata/models/unet.onnx", "status": "ok",
      "errors": 0, "warnings": 0, "nodes": 8, "checked": 8,
      "unchecked": {"unknown_operator": 0, "after_failure": 0, "unread_constant": 0, "unknown_shape": 0, "not_reached": 0},
      "outputs": {"mask": "f32[1,2,16,16]"}, "undecided": [], "dump": null, "results": []})"));
  CHECK(json["models"][2]["status"] == "unreadable");
  CHECK(Json::parse(Irtrace({"check", kSound, "--json"}).out)["ok"] == true);
}

}  // namespace
}  // namespace irtrace::cli
