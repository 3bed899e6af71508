#include "irtrace/trace/call_tree.h"

#include <cstdint>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

TEST_CASE("a call tree shares callers, and gives each node its own identity") {
  TraceManager traces;
  const TraceGuard active(traces);
  CallTree tree(traces);
  const SourceId file = traces.AddSource("model.py");
  const auto lines = [&](DebugInfo info) {
    std::vector<uint32_t> all;
    for (const CallFrame& frame : InlinedStack(traces, info).frames) {
      all.push_back(frame.location.begin().line);
    }
    return all;
  };
  const DebugInfo main = tree.Site("main", Location(file, {1}));
  const DebugInfo forward = tree.Site("forward", Location(file, {2}));
  const DebugInfo add = tree.Site("add", Location(file, {3}));
  const DebugInfo callers = tree.Call(forward, tree.Call(main, {}));
  CHECK(tree.Call(forward, main) == callers);
  CHECK(tree.Call(main, forward) != callers);

  const DebugInfo node = CallTree::Stamp(add, callers);
  CHECK(lines(node) == std::vector<uint32_t>{3, 2, 1});
  CHECK(Identity(traces, node) != Identity(traces, CallTree::Stamp(add, callers)));
  CHECK(CallTree::Stamp(add, {}) != add);

  const TraceGuard in_module(ModuleScope{"head", "Linear"});
  CHECK_FALSE(CallTree::GuardsGiveLocation());
  const DebugInfo within = CallTree::Stamp(add, callers);
  CHECK(lines(within) == lines(node));
  CHECK(ModulePath(traces, within) == "head");
  CHECK(EnclosingFunction(traces, within) == "add");

  const TraceGuard from(kOptimize, node);
  CHECK(CallTree::GuardsGiveLocation());
}

}  // namespace
}  // namespace irtrace
