#include <unistd.h>

#include <csignal>
#include <string>

#include "absl/log/absl_check.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/trace/crash_hooks.h"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::Outcome;

struct TypedHost final : EvalHost {
  void Describe(const EvalFrame& /*frame*/, FrameDescription& out) const override {
    out.parameters = {"x"};
    out.types = {"f32[2]"};
  }
};

void FailCheckInFrames() {
  TraceManager traces;
  const TraceGuard active(traces);
  const SourceId file = traces.AddSource("m.py");
  const TypedHost host;
  const TraceGuard in_graph(Location(file, {1}));
  const GraphFrame graph("analyze", Stamp("main"), &host);
  const TraceGuard at_node(Location(file, {2, 5}));
  const NodeFrame node("infer", Stamp("sum"), &host);
  ABSL_CHECK(getpid() < 0) << "ranks differ";
}

TEST_CASE("the log is not hooked unless the host asks") {
  const Outcome outcome = testing::RunInChild(FailCheckInFrames);
  CHECK(outcome.signal == SIGABRT);
  CHECK_THAT(outcome.output, !ContainsSubstring("m.py"));
}

TEST_CASE("a failed CHECK prints both stacks, once, after its own message") {
  const Outcome outcome = testing::RunInChild([] {
    InstallFatalLogHook();
    InstallFatalLogHook();
    InstallFatalSignalHook();
    FailCheckInFrames();
  });
  const std::string& output = outcome.output;
  CHECK(outcome.signal == SIGABRT);
  CHECK_THAT(output, ContainsSubstring("irtrace: the compiler was here:\n"
                                       "graph stack, outermost first:\n"
                                       "  #0 main(x: f32[2]) at m.py:1\n"
                                       "call stack, outermost first:\n"
                                       "  #0 m.py:2:5\n"));
  CHECK(output.find("ranks differ") < output.find("irtrace: "));
  CHECK(output.find("irtrace: ") == output.rfind("irtrace: "));
}

}  // namespace
}  // namespace irtrace
