// Runs irtrace-mlir-opt and the stock mlir-opt from a test, as a user does.

#ifndef IRTRACE_TOOLS_MLIR_OPT_TEST_COMMAND_H_
#define IRTRACE_TOOLS_MLIR_OPT_TEST_COMMAND_H_

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/files.h"
#include "irtrace/trace/testing/isolation.h"
#include "re2/re2.h"

namespace irtrace::mlir_opt {

inline std::string Temporary(std::string_view name) {
  return std::filesystem::path(std::getenv("TEST_TMPDIR")) / name;
}

inline std::string Read(const std::string& path) {
  REQUIRE(std::filesystem::exists(path));
  return testing::TextOfFile(path);
}

inline std::string Input(std::string_view text, std::string_view name = "input.mlir") {
  REQUIRE(WriteFile(Temporary(name), text).ok());
  return Temporary(name);
}

struct Outcome {
  // 128 and the number of a signal that ended it.
  int exit;
  std::string out;
  std::string err;
};

inline Outcome Shell(const std::string& command) {
  const int status = std::system(
      absl::StrCat("ulimit -c 0; exec ", command, " >", Temporary("out"), " 2>", Temporary("err"))
          .c_str());
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          Read(Temporary("out")), Read(Temporary("err"))};
}

template <typename... Pieces>
Outcome Stock(const Pieces&... arguments) {
  return Shell(absl::StrCat(std::getenv("MLIR_OPT"), " ", arguments...));
}

template <typename... Pieces>
Outcome Ours(const Pieces&... arguments) {
  return Shell(absl::StrCat(std::getenv("IRTRACE_MLIR_OPT"), " ", arguments...));
}

// The flags that load probe_plugin.cc, between spaces.
inline std::string WithProbe() {
  const char* path = std::getenv("PROBE_PLUGIN");
  return absl::StrCat(" --load-pass-plugin=", path, " --load-dialect-plugin=", path, " ");
}

// The rest of the line of stderr that has `label`.
inline std::string After(std::string_view label, const Outcome& outcome) {
  std::string rest;
  CAPTURE(outcome.err);
  REQUIRE(RE2::PartialMatch(outcome.err, absl::StrCat(label, "(.*)"), &rest));
  return rest;
}

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_TEST_COMMAND_H_
