#include <csignal>
#include <filesystem>
#include <string>

#include "absl/strings/substitute.h"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/tools/mlir_opt/test_command.h"

namespace irtrace::mlir_opt {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

constexpr const char* kCrash = "error[MLR008 pass-crash]: pass 'probe' crashed on @b\n";

// The pass warns on line 2, and then does `what`.
std::string Crashing(std::string_view what) {
  return Input(absl::Substitute(R"(func.func @b() {
  "probe.first"() {probe = "warn"} : () -> ()
  return {probe = "$0"}
} loc(callsite("inner"("net.py":3:1) at "outer"("net.py":9:1)))
func.func private @c()
)",
                                what));
}

std::string Pipeline() { return WithProbe() + "-p 'builtin.module(cse,func.func(probe))' "; }

TEST_CASE("a crash follows the earlier diagnostics, and its dump crashes again") {
  const auto [what, signal] = GENERATE(
      table<std::string, int>({{"abort", SIGABRT}, {"fault", SIGSEGV}, {"overflow", SIGSEGV}}));
  const char* jobs = GENERATE("--jobs=1", "--jobs=2");
  CAPTURE(what, jobs);
  const fs::path outputs = testing::NewFolder();
  const Outcome ours = Ours(Crashing(what), Pipeline(), jobs, " -o ", (outputs / "out").string(),
                            " --sarif ", Temporary("crash.log"));
  CHECK(ours.exit == 128 + signal);
  CHECK(ours.err.starts_with("warning[MLR006 mlir-warning]: doubtful"));
  CHECK_THAT(ours.err, ContainsSubstring("input.mlir:2:3") && ContainsSubstring(kCrash) &&
                           ContainsSubstring("#0 net.py:9:1 in outer\n    #1 net.py:3:1 in inner"));
  CHECK_THAT(Read(Temporary("crash.log")),
             ContainsSubstring("doubtful") && ContainsSubstring("crashed on @b"));
  CHECK(fs::is_empty(outputs));

  const std::string dump = After("full report: ", ours);
  CHECK_THAT(Read(dump), ContainsSubstring(kCrash) && ContainsSubstring("doubtful"));
  CHECK_THAT(Shell(After("to reproduce: ", ours)).err, ContainsSubstring(kCrash));
  if (what == "abort") CHECK(Stock(dump, WithProbe(), "--run-reproducer").exit == ours.exit);
}

TEST_CASE("bytecode, and a part of a split file, crash again too") {
  std::string input = Crashing("abort");
  SECTION("bytecode") {
    input = Input(Stock(input, WithProbe(), "--emit-bytecode").out, "input.mlirbc");
  }
  SECTION("split") {
    input = Input("not MLIR\n// -----\n" + Read(input)) + " --split-input-file --no-audit";
  }
  CHECK_THAT(Shell(After("to reproduce: ", Ours(input, Pipeline()))).err,
             ContainsSubstring(kCrash));
}

TEST_CASE("beside MLIR's messages, a crash is reported and each diagnostic is shown once") {
  const char* jobs = GENERATE("--jobs=1", "--jobs=2");
  const Outcome ours = Ours(Crashing("abort"), Pipeline(), "--message-format=mlir ", jobs);
  CHECK_THAT(ours.err, ContainsSubstring(kCrash) && ContainsSubstring("doubtful") &&
                           ContainsSubstring("to reproduce: "));
  CHECK(ours.err.find("doubtful") == ours.err.rfind("doubtful"));
}

TEST_CASE("a crash that leaves a lock held still gives a line for each diagnostic") {
  CHECK_THAT(Ours(Crashing("jam"), Pipeline()).err,
             ContainsSubstring("input.mlir:2: warning[MLR006]: doubtful\n"
                               "error[MLR008]: pass 'probe' crashed\n"));
}

TEST_CASE("--no-dump holds for a crash") {
  CHECK_THAT(Ours(Crashing("abort"), Pipeline(), "--no-dump").err,
             ContainsSubstring(kCrash) && !ContainsSubstring("analyze_fail"));
}

TEST_CASE("a pass that exits loses no diagnostic, and has not crashed") {
  const Outcome ours = Ours(Crashing("exit"), Pipeline(), "--jobs=1");
  CHECK(ours.exit == 3);
  CHECK_THAT(ours.err, ContainsSubstring("doubtful") && !ContainsSubstring("MLR008"));
}

TEST_CASE("MLIR's own recovery from a crash still writes its reproducer") {
  const Outcome ours = Ours(Crashing("abort"), Pipeline(), "--mlir-disable-threading ",
                            "--mlir-pass-pipeline-crash-reproducer=", Temporary("again.mlir"));
  CHECK(ours.exit == 1);
  CHECK_THAT(ours.err, ContainsSubstring("doubtful") && ContainsSubstring(kCrash));
  CHECK_THAT(Read(Temporary("again.mlir")), ContainsSubstring("func.func(probe)"));
}

}  // namespace
}  // namespace irtrace::mlir_opt
