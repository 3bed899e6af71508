#include "irtrace/ir/source_search.h"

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
  const SourceLoader loader = SearchForSources(root / "model", {{"/build", root / "moved"}});
};

TEST_CASE_METHOD(Tree, "a file from another machine is found by the longest tail of its path") {
  CHECK(Text("net.py") == "model/net.py");
  CHECK(Text(root / "model/net.py") == "model/net.py");
  CHECK(Text("/home/user/project/net.py") == "model/net.py");
  CHECK(Text("/home/user/project/pkg/net.py") == "model/pkg/net.py");
  CHECK(Text(R"(C:\Users\me\project\pkg\net.py)") == "model/pkg/net.py");
  CHECK(Text("/build/lib.py") == "moved/lib.py");
}

TEST_CASE_METHOD(Tree, "the file that holds the recorded lines wins") {
  CHECK(Text("/project/pkg/net.py", "model/net.py") == "model/net.py");
  CHECK(Text("/project/pkg/net.py", "since edited") == "model/pkg/net.py");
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
