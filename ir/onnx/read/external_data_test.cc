#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/ir/testing/test_program.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::onnx {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using ir::TestProgram;

template <typename T>
std::string Bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string ReshapeBy(const std::string& location) {
  return absl::StrCat(R"(g (float[6] x) => (float[] y) <int64[2] s = ["location" : ")", location,
                      R"("]> { r = Reshape(x, s) y = Relu(r) })");
}

struct Folder {
  void Put(const fs::path& name, std::string_view bytes) const {
    fs::create_directories((root / name).parent_path());
    REQUIRE(WriteFile(root / name, bytes).ok());
  }

  TestProgram Check(const std::string& location) const {
    Put("model/m.onnxtxt", ReshapeBy(location));
    return ir::CompileFileForTest(root / "model/m.onnxtxt");
  }

  TestProgram CheckWith(const std::string& location, std::string_view bytes) const {
    Put("model" / fs::path(location), bytes);
    return Check(location);
  }

  const fs::path root = testing::NewFolder();
  const std::string target = Bytes<int64_t>({3, 2});
};

TEST_CASE_METHOD(Folder, "data is read under the names that exporters give it") {
  for (const char* name : {"m.onnx.data", "m.onnx_data", "m.onnx_data_1", "m.data",
                           "renamed.onnx.data", "weights.pb", "s", "./parts/s"}) {
    CAPTURE(name);
    const TestProgram program = CheckWith(name, target);
    CHECK(program.outputs == "f32[3,2]");
    CHECK(program.messages.empty());
  }
  CHECK(CheckWith("m.onnx.data", target + "another model's tensors\x01").outputs == "f32[3,2]");
}

TEST_CASE_METHOD(Folder,
                 "a file's size is held against all its tensors, and not only those read so far") {
  Put("weights.bin", target + Bytes<float>({0.3F, 0.7F}));
  const TestProgram program =
      ir::CompileForTest(root / "m.onnxtxt", R"(g (float[6] x) => (float[] y)
      <int64[2] s = ["location" : "weights.bin"], float[2] w = ["location" : "weights.bin", "offset" : "16"]> {
        r = Reshape(x, s) y = Add(r, w) })");
  CHECK(program.outputs == "f32[3,2]");
  CHECK(program.messages.empty());
}

TEST_CASE_METHOD(Folder, "data is read only from under the model's folder") {
  Put("far.bin", target);
  for (const std::string& outside : {std::string("../far.bin"), (root / "far.bin").string()}) {
    CHECK(Check(outside).outputs == "f32[?,?]");
    CHECK_THAT(Check(outside).messages, ContainsSubstring("lies outside the model's folder"));
  }
  fs::create_symlink(root / "far.bin", root / "model/m.onnx.data");
  CHECK(Check("m.onnx.data").outputs == "f32[?,?]");
  CHECK_THAT(Check("m.onnx.data").messages, ContainsSubstring("is a link that leads out"));
}

TEST_CASE_METHOD(Folder, "a neighbour's bytes reach no output") {
  const auto check_unread = [](const TestProgram& program) {
    REQUIRE(program.reports.size() == 1);
    CHECK_THAT(program.messages, ContainsSubstring("is not plainly the model's data"));
    CHECK_THAT(program.dump, !ContainsSubstring("4711"));
    CHECK(program.outputs == "f32[?,?]");
  };
  const std::string numbers = Bytes<int64_t>({4711, 2});
  check_unread(CheckWith(".notes", numbers));
  check_unread(CheckWith(".git/index", numbers));
  check_unread(CheckWith("labels.bin", numbers + numbers));
  check_unread(CheckWith("token", "password=hunter2"));
  check_unread(CheckWith("key.bin", Bytes<uint64_t>({0x9E3779B97F4A7C15, 4711})));
  // The name that counts is that of the file itself.
  fs::create_symlink(".notes", root / "model/m.onnx.data");
  check_unread(Check("m.onnx.data"));
}

TEST_CASE_METHOD(Folder, "a hub's cache and Bazel's runfiles work like plain files") {
  Put("repo/blobs/a1", ReshapeBy("model.onnx_data"));
  Put("repo/blobs/b2", Bytes<int64_t>({4, 2}) + "more\x01");
  fs::create_directories(root / "repo/snapshots/rev/onnx");
  fs::create_symlink("../../../blobs/a1", root / "repo/snapshots/rev/onnx/model.onnxtxt");
  fs::create_symlink("../../../blobs/b2", root / "repo/snapshots/rev/onnx/model.onnx_data");
  const TestProgram cached = ir::CompileFileForTest(root / "repo/snapshots/rev/onnx/model.onnxtxt");
  REQUIRE(cached.reports.size() == 1);
  CHECK(cached.reports[0]->rule->name == "reshape-mismatch");

  REQUIRE(CheckWith("m.onnx.data", target).outputs == "f32[3,2]");
  fs::create_directory(root / "runfiles");
  for (const char* name : {"m.onnxtxt", "m.onnx.data"})
    fs::create_symlink(root / "model" / name, root / "runfiles" / name);
  CHECK(ir::CompileFileForTest(root / "runfiles/m.onnxtxt").outputs == "f32[3,2]");
}

TEST_CASE_METHOD(Folder, "a data file that is absent, short or a pointer is named as that") {
  const auto check_named = [](const TestProgram& program, const std::string& cause) {
    REQUIRE(program.reports.size() == 1);
    CHECK_THAT(
        program.messages,
        ContainsSubstring(cause) &&
            ContainsSubstring(
                "the check is incomplete: sizes or indices depend on s, which was not read"));
    CHECK(program.coverage ==
          "0 of 2 nodes; not checked: 1 with a constant that was not read, 1 with an operand of "
          "unknown shape");
  };
  check_named(Check("m.onnx.data"), "is not beside the model");
  check_named(CheckWith("m.onnx.data", target.substr(0, 9)),
              "is too short: the model needs 16 bytes, but it has 9");
  check_named(CheckWith("weights.bin", ""), "is too short: the model needs 16 bytes\n");
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 16\n";
  check_named(CheckWith("m.onnx.data", pointer), "is a Git LFS pointer");
  check_named(CheckWith("weights.bin", pointer), "is a Git LFS pointer");
  check_named(CheckWith("m.onnx.data", "<html><body>404: this page is not here</body></html>"),
              "is text");
}

TEST_CASE_METHOD(Folder, "a file that holds only weights costs the check nothing") {
  const std::string model =
      R"(g (float[2] x) => (float[] y) <float[2] w = ["location" : "w.bin"]> { y = Add(x, w) })";
  const TestProgram absent = ir::CompileForTest(root / "m.onnxtxt", model);
  CHECK_THAT(absent.messages, ContainsSubstring("no size depends on these tensors' values"));
  CHECK(absent.coverage == "1 node");
  Put("w.bin", Bytes<float>({0.3F, 0.7F, 0.1F}));
  CHECK(ir::CompileForTest(root / "m.onnxtxt", model).messages.empty());
}

TEST_CASE_METHOD(Folder, "a long list of indices is checked in a data file too") {
  std::vector<int32_t> indices(100'000, 1);
  indices[77'777] = 10;
  Put("m.onnx.data", Bytes(indices));
  CHECK_THAT(ir::CompileForTest(root / "m.onnxtxt", R"(g (float[10] x) => (float[] y)
                 <int32[100000] i = ["location" : "m.onnx.data"]> { y = Gather(x, i) })")
                 .messages,
             ContainsSubstring("has the index 10, but axis 0 of x has only 10"));
}

}  // namespace
}  // namespace irtrace::onnx
