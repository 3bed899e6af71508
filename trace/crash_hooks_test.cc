#include "irtrace/trace/crash_hooks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/trace/testing/isolation.h"
#include "irtrace/trace/trace.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::Outcome;

constexpr char kSignalOutput[] =
    "irtrace: eval frames, innermost first:\n"
    "  #1 node infer sum at m.py:2:5\n"
    "  #0 graph analyze main at m.py:1\n";

struct TalkativeHost final : EvalHost {
  void Describe(const EvalFrame& /*frame*/, FrameDescription& out) const override {
    std::fputs("the host was called\n", stderr);
    out.parameters = {"x"};
    out.types = {"f32[2]"};
  }
};

Outcome DieInFrames(const std::function<void()>& die) {
  return testing::RunInChild([&] {
    TraceManager traces;
    const TraceGuard active(traces);
    const SourceId file = traces.AddSource("m.py");
    const TalkativeHost host;
    const TraceGuard in_graph(Location(file, {1}));
    const GraphFrame graph("analyze", Stamp("main"), &host);
    const TraceGuard at_node(Location(file, {2, 5}));
    const NodeFrame node("infer", Stamp("sum"), &host);
    die();
  });
}

void TouchForbiddenPage() {
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<volatile char*>(page) = 1;
}

TEST_CASE("nothing is hooked unless the host asks") {
  const Outcome outcome = DieInFrames([] { std::abort(); });
  CHECK(outcome.signal == SIGABRT);
  CHECK_THAT(outcome.output, !ContainsSubstring("m.py"));
}

TEST_CASE("a fatal signal prints the frames without the host, and still kills") {
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    const Outcome outcome = DieInFrames([&] {
      InstallFatalSignalHook();
      signal == SIGSEGV ? TouchForbiddenPage() : static_cast<void>(raise(signal));
    });
    CHECK(outcome.signal == signal);
    CHECK(outcome.output == kSignalOutput);
  }
}

TEST_CASE("the handler that was there before runs afterwards") {
  const Outcome outcome = DieInFrames([] {
    std::signal(SIGSEGV, [](int) { _exit(7); });
    InstallFatalSignalHook();
    TouchForbiddenPage();
  });
  CHECK(outcome.exit_code == 7);
  CHECK(outcome.output == kSignalOutput);
}

// The limit is never reached, but the compiler cannot know that.
[[gnu::noinline]] size_t Overflow(size_t depth, size_t limit) {
  const NodeFrame frame("recurse", {});
  std::array<volatile char, 512> ballast{};
  return depth == limit ? 0 : Overflow(depth + 1, limit) + ballast[depth % ballast.size()];
}

TEST_CASE("a stack overflow is reported from an alternate stack, and briefly") {
  const Outcome outcome = testing::RunInChild([] {
    InstallFatalSignalHook();
    testing::RunOnSmallStack([] {
      const AlternateStack alternate;
      const GraphFrame graph("analyze", {});
      std::printf("%zu", Overflow(0, size_t{1} << 40));
    });
  });
  CHECK(outcome.signal == SIGSEGV);
  CHECK_THAT(outcome.output, ContainsSubstring(" left out\n  #15 node recurse\n"));
  CHECK(outcome.output.ends_with("  #0 graph analyze\n"));
  CHECK(outcome.output.size() < 4096);
}

}  // namespace
}  // namespace irtrace
