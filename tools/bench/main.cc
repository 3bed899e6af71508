// Runs irtrace beside its peers. docs/performance.md describes the method.

#include <getopt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/scoreboard.h"

namespace {

constexpr char kUsage[] = R"(usage: tools/bazel run -c opt //tools/bench:compare -- [OPTION]...
  --check           exit with 1 if a target is missed
  --only SUBSTRING  run the groups of rows whose name has it, such as "stamp" or "SARIF"
  --models DIR      also time `irtrace check` on each .onnx file in DIR
  --keep DIR        leave the generated models in DIR
  --irtrace FILE    time this build of the irtrace command
)";

// Among the runfiles.
constexpr char kIrtrace[] = "tools/irtrace";
constexpr char kOnnxPeer[] = "tools/bench/onnx_peer";
constexpr char kSharedLibrary[] = "tools/bench/librecording_shared.so";

constexpr option kOptions[] = {
    {"check", no_argument, nullptr, 'c'},
    {"only", required_argument, nullptr, 'o'},
    {"models", required_argument, nullptr, 'm'},
    {"keep", required_argument, nullptr, 'k'},
    {"irtrace", required_argument, nullptr, 'i'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

// `bazel run` starts us among our runfiles, and not where the user stands.
std::string UserPath(const std::string& path) {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  return folder == nullptr || path.starts_with('/') ? path : folder + ("/" + path);
}

}  // namespace

int main(int argc, char** argv) {
  namespace bench = irtrace::bench;
  namespace fs = std::filesystem;
  bool check = false;
  std::string only;
  std::string keep;
  bench::CheckPaths paths = {.irtrace = kIrtrace, .onnx_peer = kOnnxPeer};
  for (int flag = 0; (flag = getopt_long(argc, argv, "", kOptions, nullptr)) != -1;) {
    switch (flag) {
      case 'c':
        check = true;
        break;
      case 'o':
        only = optarg;
        break;
      case 'm':
        paths.models = UserPath(optarg);
        break;
      case 'k':
        keep = UserPath(optarg);
        break;
      case 'i':
        paths.irtrace = UserPath(optarg);
        break;
      case 'h':
        std::fputs(kUsage, stdout);
        return 0;
      default:
        std::fputs(kUsage, stderr);
        return 2;
    }
  }
  if (optind != argc) {
    std::fputs(kUsage, stderr);
    return 2;
  }
#ifndef __OPTIMIZE__
  std::fputs("compare: built without -c opt, so the figures mean little\n", stderr);
#endif

  bench::Scoreboard board(only);
  const fs::path temporary =
      fs::temp_directory_path() / ("irtrace-compare-" + std::to_string(getpid()));
  paths.scratch = keep.empty() ? temporary.string() : keep;
  if (std::error_code error; !fs::create_directories(paths.scratch, error) && error) {
    board.Fail(paths.scratch, error.message());
    return 2;
  }
  // Child processes go first, because their peak memory starts from ours.
  bench::GrowCommands(paths, board);
  bench::CompareCheck(paths, board);
  fs::remove_all(temporary);
  bench::GrowLibrary(board);
  bench::CompareSarif(board);
  bench::CompareTables(board);
  // Last, because it starts threads.
  bench::CompareRecording(kSharedLibrary, board);

  if (board.failed() > 0) return 2;
  if (board.rows() == 0) {
    std::fprintf(stderr, "compare: no group of rows has \"%s\" in its name\n", only.c_str());
    return 2;
  }
  std::printf("\ntargets missed: %d\n", board.missed());
  return check && board.missed() > 0 ? 1 : 0;
}
