#include "irtrace/tools/mlir_opt/python_sources.h"

#include <cstdlib>
#include <filesystem>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/files.h"

namespace irtrace {
namespace {

namespace fs = std::filesystem;

TEST_CASE("only Python files under the allowed folders are read") {
  const fs::path root = std::getenv("TEST_TMPDIR");
  for (const char* name : {"model/net.py", "model/notes.txt", "model2/net.py", "moved/lib.py"}) {
    fs::create_directories((root / name).parent_path());
    REQUIRE(WriteFile(root / name, name).ok());
  }
  fs::create_symlink(root / "model2/net.py", root / "model/outside.py");
  fs::create_symlink(root / "model/notes.txt", root / "model/notes.py");

  const SourceLoader loader =
      PythonSourceLoader(root / "model/net.mlir", {{"/build", root / "moved"}});
  const auto text = [&](const std::string& path) {
    return std::string(SourceFile(path, std::nullopt, &loader).text().value_or("none"));
  };
  CHECK(text("net.py") == "model/net.py");
  CHECK(text(root / "model/net.py") == "model/net.py");
  CHECK(text("/build/lib.py") == "moved/lib.py");
  CHECK(text("notes.txt") == "none");
  CHECK(text("notes.py") == "none");
  CHECK(text("outside.py") == "none");
  CHECK(text("../model2/net.py") == "none");
  CHECK(text("/build/../model2/net.py") == "none");
}

}  // namespace
}  // namespace irtrace
