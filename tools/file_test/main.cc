#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "irtrace/tools/cli/user_directory.h"
#include "irtrace/tools/file_test/file_test.h"
#include "irtrace/trace/files.h"

namespace {

// Returns whether the file passes.
bool Test(const std::string& path, bool update) {
  const absl::StatusOr<irtrace::FileBytes> bytes = irtrace::FileBytes::Open(path);
  if (!bytes.ok()) {
    std::cerr << bytes.status().message() << "\n";
    return false;
  }
  const std::string name = std::filesystem::path(path).filename();
  irtrace::FileTestResult result = irtrace::RunFileTest(name, bytes->view());
  if (update && result.updated != bytes->view()) {
    const absl::Status written = irtrace::WriteFile(path, result.updated);
    std::cerr << (written.ok() ? "updated " + path : std::string(written.message())) << "\n";
    return written.ok() && Test(path, false);
  }
  for (const std::string& failure : result.failures) std::cerr << path << ":" << failure << "\n";
  return result.failures.empty();
}

}  // namespace

int main(int argc, char** argv) {
  irtrace::cli::EnterUserDirectory();
  CLI::App app("Checks .ir files against the expected-error comments and golden output in them.");
  std::vector<std::string> paths;
  bool update = false;
  app.add_option("FILE", paths, "The files to test")->required();
  app.add_flag("--update", update, "Rewrite the golden output in the files first");
  CLI11_PARSE(app, argc, argv);
  size_t failed = 0;
  for (const std::string& path : paths) failed += Test(path, update) ? 0 : 1;
  std::cout << paths.size() - failed << " passed, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}
