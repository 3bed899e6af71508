// A scope made as a temporary ends at once, and so does nothing that its author meant.

#include "irtrace/trace/trace.h"

namespace irtrace {

void Guards(TraceManager& traces, SourceId file, DebugInfo info) {
  const TraceGuard named(Location(file, {1}));
  TraceGuard{traces};                 // refused
  TraceGuard(Location(file, {1}));    // refused
  TraceGuard("f", Location(file));    // refused
  TraceGuard(kCopy, info);            // refused
  TraceGuard(CallSite{info});         // refused
  TraceGuard(Fusion{});               // refused
  TraceGuard(ModuleScope{"a", "A"});  // refused
  SourcePhase();                      // refused
}

void Frames(DebugInfo info) {
  const NodeFrame named("infer", info);
  NodeFrame("infer", info);                  // refused
  GraphFrame("infer", info);                 // refused
  AdoptContext(ThreadContext::Borrow(), 0);  // refused
}

// Records point at their kind.
void TemporaryKinds(DebugInfo info) {
  const TraceGuard guard(TraceKind{.name = "brief"}, info);  // refused
  Derive(TraceKind{.name = "brief"}, info);                  // refused
}

}  // namespace irtrace
