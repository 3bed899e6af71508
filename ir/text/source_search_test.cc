#include "irtrace/ir/text/source_search.h"

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/files.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::ir {
namespace {

namespace fs = std::filesystem;

// Each file holds its own name.
struct Tree {
  Tree() {
    for (const char* name : {"model/net.py", "model/pkg/net.py", "model/notes.txt",
                             "other/secret.py", "moved/lib.py"}) {
      fs::create_directories((root / name).parent_path());
      REQUIRE(WriteFile(root / name, name).ok());
    }
  }

  std::string Text(const std::string& path, const std::string& recorded = "",
                   bool library = false) const {
    SourceFile file(path, std::nullopt, &loader);
    if (!recorded.empty()) file.RecordLine(1, recorded);
    if (library) file.MarkAsLibrary();
    return std::string(file.text().value_or("none"));
  }

  const fs::path root = testing::NewFolder();
  const SourceLoader loader = SearchForSources({root / "model"}, {{"/build", root / "moved"}});
};

TEST_CASE_METHOD(Tree, "a file from another machine is found by a tail of its path and its lines") {
  CHECK(Text("net.py") == "model/net.py");
  CHECK(Text(root / "model/net.py") == "model/net.py");
  CHECK(Text("/home/user/project/net.py", "model/net.py") == "model/net.py");
  CHECK(Text("/home/user/project/pkg/net.py", "model/pkg/net.py") == "model/pkg/net.py");
  CHECK(Text(R"(C:\Users\me\project\pkg\net.py)", "model/pkg/net.py") == "model/pkg/net.py");
  CHECK(Text("/build/lib.py") == "moved/lib.py");
}

TEST_CASE_METHOD(Tree, "the file that holds the recorded lines wins") {
  CHECK(Text("/project/pkg/net.py", "model/net.py") == "model/net.py");
  CHECK(Text("pkg/net.py", "since edited") == "model/pkg/net.py");
}

TEST_CASE_METHOD(Tree, "a tail of the path is no evidence by itself") {
  CHECK(Text("/theirs/net.py") == "none");
  CHECK(Text("/theirs/pkg/net.py") == "none");
  CHECK(Text("/theirs/pkg/net.py", "another line") == "none");
}

TEST_CASE_METHOD(Tree, "without recorded lines, a file must have each function at its line") {
  const std::string text =
      "class Net:\n  def forward(self, x):\n    # first\n    return g(x)\ndef g(x):\n  return x\n";
  REQUIRE(WriteFile(root / "model/net.py", text).ok());
  const auto found = [&](const std::string& path, std::vector<RecordedFrame> recorded) {
    RecordedFrames frames;
    const SourceLoader search = SearchForSources({root / "model"}, {}, &frames);
    const SourceFile file(path, std::nullopt, &search);
    frames[&file] = std::move(recorded);
    return std::string(file.text().value_or("none"));
  };
  CHECK(found("/theirs/net.py", {{4, "forward"}, {6, "g"}, {4, "<lambda>"}}) == text);
  CHECK(found("/theirs/net.py", {{4, "forward"}, {6, "forward"}}) == "none");
  CHECK(found("/theirs/net.py", {{3, "forward"}}) == "none");
  CHECK(found("/theirs/net.py", {{60, "g"}}) == "none");
  CHECK(found("/theirs/net.py", {{4, "<lambda>"}}) == "none");
  // It is the file, but has been edited.
  CHECK(found(root / "model/net.py", {{6, "forward"}}).empty());
}

TEST_CASE_METHOD(Tree, "a hub's links into its own store are files of the snapshot") {
  const fs::path snapshot = root / "hub/snapshots/abc";
  fs::create_directories(snapshot);
  fs::create_directories(root / "hub/blobs");
  REQUIRE(WriteFile(root / "hub/blobs/1f", "stored").ok());
  fs::create_symlink("../../blobs/1f", snapshot / "net.py");
  fs::create_symlink(root / "other/secret.py", root / "hub/blobs/2e");
  fs::create_symlink("../../blobs/2e", snapshot / "secret.py");
  const SourceLoader search = SearchForSources({snapshot}, {});
  CHECK(SourceFile("net.py", std::nullopt, &search).text() == "stored");
  CHECK_FALSE(SourceFile("secret.py", std::nullopt, &search).text().has_value());
}

TEST_CASE_METHOD(Tree, "a library's file is not mistaken for the user's of the same name") {
  CHECK(Text("/venv/site-packages/torch/net.py", "", true) == "none");
}

TEST_CASE_METHOD(Tree, "only regular Python files under the allowed folders are read") {
  fs::create_symlink(root / "other/secret.py", root / "model/outside.py");
  fs::create_symlink(root / "model/notes.txt", root / "model/notes.py");
  REQUIRE(mkfifo((root / "model/pipe.py").c_str(), 0600) == 0);
  for (const char* path : {"notes.txt", "notes.py", "outside.py", "pipe.py", "../other/secret.py",
                           "/build/../other/secret.py"}) {
    CAPTURE(path);
    CHECK(Text(path) == "none");
  }
  CHECK(Text(root / "other/secret.py") == "none");
}

}  // namespace
}  // namespace irtrace::ir
