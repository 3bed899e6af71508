// What the command must never do to its user's files, terminal or CI job.

#include <csignal>
#include <filesystem>
#include <new>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/tools/cli/test_command.h"
#include "irtrace/tools/cli/workers.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using testing::TextOfFile;

TEST_CASE("no output replaces an input, or a file of another kind") {
  const fs::path folder = testing::NewFolder();
  const std::string model = Write(folder / "a.onnx", TextOfFile(kSound));
  fs::create_symlink(model, folder / "link");
  fs::create_hard_link(model, folder / "twin");
  const std::string log = Write(folder / "log", Irtrace({"check", kSound, "--sarif", "-"}).out);
  const std::string table = Write(folder / "table", Irtrace({"table", kSound, "-o", "-"}).out);
  const std::string notes = Write(folder / "notes.sarif", R"({"runs": [1, 2]})");
  struct Case {
    std::vector<std::string> arguments;
    std::string cause;
  };
  // The file at risk comes last.
  for (const auto& [arguments, cause] : std::vector<Case>{
           {{"check", kSound, "--sarif", model}, "holds something else"},
           {{"check", kSound, "--sarif", table}, "holds something else"},
           {{"check", kSound, "--sarif", notes}, "holds something else"},
           {{"check", model, "--sarif", folder / "link"}, "is an input"},
           {{"check", model, "--sarif", folder / "twin"}, "is an input"},
           {{"check", folder, "--sarif", model}, "is an input"},
           {{"check", log, "--sarif", log}, "is an input"},
           {{"check", kSound, "--lines-from", model, "--sarif", model}, "is an input"},
           {{"table", model, "-o", model}, "is an input"},
           {{"table", kSound, "-o", model}, "holds something else"},
           {{"table", kSound, "-o", log}, "holds something else"}}) {
    CAPTURE(arguments);
    const std::string before = TextOfFile(arguments.back());
    const Ran ran = Irtrace(arguments);
    CHECK(ran.exit_code == 2);
    CHECK_THAT(ran.err, StartsWith("irtrace: will not write ") && ContainsSubstring(cause));
    CHECK(TextOfFile(arguments.back()) == before);
  }
}

TEST_CASE("an earlier output or an empty file is replaced, and keeps its mode") {
  const fs::path folder = testing::NewFolder();
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  for (const auto& [command, option, name] : {std::tuple("check", "--sarif", "out.sarif"),
                                              {"check", "--sarif", "out.gz"},
                                              {"table", "-o", "out.table"}}) {
    CAPTURE(name);
    const std::string path = Write(folder / name, "");
    fs::permissions(path, mode);
    REQUIRE(Irtrace({command, kSound, option, path}).exit_code == 0);
    const std::string first = TextOfFile(path);
    CHECK(Irtrace({command, "testdata/models/scorer_traced.onnx", "--input-shape", "left=2,5",
                   option, path})
              .exit_code == 1);
    CHECK(TextOfFile(path) != first);
    CHECK(fs::status(path).permissions() == mode);
  }
}

TEST_CASE("no name makes a line that a CI runner obeys") {
  const fs::path folder = testing::NewFolder();
  const std::string model = R"(ir_version: 9
    opset_import { version: 20 } opset_import { domain: "d$" version: 1 }
    graph {
      node { input: "$x" output: "$a" op_type: "$" name: "$" }
      node { input: "$x" output: "$b" op_type: "$" domain: "d$" }
      node { input: "$gone" output: "$c" op_type: "Relu" }
      node { input: "$x" output: "$c" op_type: "Relu" }
      node { input: ["$x", "$w"] output: "$y" op_type: "MatMul" name: "$"
             metadata_props { key: "pkg.torch.onnx.stack_trace" value: "File \"m.py\", line 1, in f\n$" } }
      initializer { name: "$w" dims: [4, 4] data_type: 1 data_location: EXTERNAL external_data { key: "location" value: "$" } }
      input { name: "$x" type { tensor_type { elem_type: 1 shape { dim { dim_param: "$" } dim { dim_value: 3 } } } } }
      output { name: "$x" } })";
  for (const char* name :
       {R"(x\n::error::x)", R"(x\r::error::x)", "::error::x", " ::error::x", "##[error]x"}) {
    const fs::path dumps = testing::NewFolder();
    const std::string path =
        Write(folder / "m\n::error::x.textproto", absl::StrReplaceAll(model, {{"$", name}}));
    for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
             {"check", path, path, "--show-outputs", "--dump-dir", dumps},
             {"check", path, "--json", "--no-dump"},
             {"check", path, "--input-shape", "other=1"},
             {"explain", dumps},
             {"print", path},
             {"symbolize", path, "5"}}) {
      const Ran ran = Irtrace(arguments);
      CAPTURE(name, arguments[0], ran.out, ran.err);
      CHECK_THAT(ran.out + ran.err, ContainsSubstring("error") && !ContainsSubstring("##["));
      for (const std::string_view line :
           absl::StrSplit(ran.out + "\n" + ran.err, absl::ByAnyChar("\n\r")))
        CHECK_FALSE(absl::StripLeadingAsciiWhitespace(line).starts_with("::"));
    }
  }
}

TEST_CASE("a job that dies costs only itself") {
  const std::string path = Write(testing::NewFolder() / "cut", "");
  const auto job = [&](size_t index) -> std::string {
    if (index == 1) raise(SIGKILL);
    if (index == 2) std::get_new_handler()();
    if (index != 4) return absl::StrCat(index, std::string(1 << 20, '.'));
    WriteFile(path, std::string(1 << 16, 'x')).IgnoreError();
    const absl::StatusOr<FileBytes> bytes = FileBytes::Open(path);
    fs::resize_file(path, 0);
    return std::string(bytes->view());
  };
  for (const size_t children : {1, 3}) {
    Workers workers(6, children, job);
    CHECK(workers.Take(0).value() == job(0));
    CHECK_THAT(std::string(workers.Take(1).status().message()), ContainsSubstring("was killed"));
    CHECK(workers.Take(2).status().message() == "there is not enough memory");
    CHECK(workers.Take(3).value() == job(3));
    CHECK_THAT(std::string(workers.Take(4).status().message()), ContainsSubstring("cut short"));
    CHECK(workers.Take(5).value() == job(5));
  }
}

}  // namespace
}  // namespace irtrace::cli
