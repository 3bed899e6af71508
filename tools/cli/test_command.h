// Runs the command within a test.

#ifndef IRTRACE_TOOLS_CLI_TEST_COMMAND_H_
#define IRTRACE_TOOLS_CLI_TEST_COMMAND_H_

#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/trace/files.h"

namespace irtrace::cli {

inline constexpr const char* kSound = "testdata/models/unet.onnx";
inline constexpr const char* kBroken = "testdata/models/unet_30x30.onnx";

struct Ran {
  int exit_code;
  std::string out;
  std::string err;
};

inline Ran Irtrace(std::vector<std::string> arguments, const std::string& input = "",
                   bool interactive = false) {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const int exit_code =
      Main(std::move(arguments), {.in = in, .out = out, .err = err, .interactive = interactive});
  return {exit_code, out.str(), err.str()};
}

inline std::string Write(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  REQUIRE(WriteFile(path, bytes).ok());
  return path;
}

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_TEST_COMMAND_H_
