// Makes relative paths mean what the user typed under `bazel run`.

#ifndef IRTRACE_TOOLS_CLI_USER_DIRECTORY_H_
#define IRTRACE_TOOLS_CLI_USER_DIRECTORY_H_

#include <cstdlib>
#include <filesystem>
#include <string>

namespace irtrace::cli {

// Bazel starts a program among its runfiles. The variable also reaches the children of any program
// that it started, and those must stay where their parent put them.
inline void EnterUserDirectory() {
  const char* directory = std::getenv("BUILD_WORKING_DIRECTORY");
  std::error_code error;
  if (directory != nullptr &&
      std::filesystem::current_path(error).parent_path().extension() == ".runfiles") {
    std::filesystem::current_path(directory, error);
  }
}

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_USER_DIRECTORY_H_
