// Questions about where a node came from.
//
//   Location at = NearestLocation(traces, node->debug_info);
//   for (const CallFrame& frame : InlinedStack(traces, node->debug_info).frames) ...
//
// All are thread-safe and iterative, and accept any handle: one that `traces` does not know has
// unknown provenance. The views that they return live as long as `traces`.

#ifndef IRTRACE_TRACE_PROVENANCE_H_
#define IRTRACE_TRACE_PROVENANCE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/names.h"
#include "irtrace/trace/trace_kind.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

// The node's own location, else that of the nearest node that it derives from, else that of a call
// that it was inlined at. Does not allocate, and is signal-safe.
Location NearestLocation(const TraceManager& traces, DebugInfo info);

// Whether the node has a source location or a declared origin such as kGenerated. O(1).
bool HasOrigin(const TraceManager& traces, DebugInfo info);

// Whether the node or any of its ancestors was fused. O(1).
bool IsFused(const TraceManager& traces, DebugInfo info);

// The name of the node or graph, which copies keep. Empty if it has none.
std::string_view Name(const TraceManager& traces, DebugInfo info);

// The names of the nearest graph in the history, or null.
const GraphNames* GraphNamesOf(const TraceManager& traces, DebugInfo info);

// Equal for two handles exactly when they are the same node, through copies, renames and
// relocations.
DebugInfo Identity(const TraceManager& traces, DebugInfo info);

// The node that the nearest gradient step in the history was made from, or unknown.
DebugInfo ForwardNode(const TraceManager& traces, DebugInfo info);

struct Derivation {
  const TraceKind* kind{};
  DebugInfo parent{};
};

// Every transform that led to the node, latest first. A fusion is followed through the parent
// that gave the location.
std::vector<Derivation> History(const TraceManager& traces, DebugInfo info);

// What part of a function a graph is, by the latest kind in its history that says so.
TraceKind::Block BlockOf(const TraceManager& traces, DebugInfo graph);

struct CallFrame {
  Location location{};
  // The function that `location` lies in.
  std::string_view function{};
  // The modules entered since the next outer frame, outermost first.
  std::vector<ModuleScope> modules{};
  // The meanings of the last few transforms that have one, latest first.
  std::vector<std::string_view> meanings{};
  // What those were applied to. It differs from `location` where a transform gave its nodes places
  // of their own, such as the lines of a gradient rule.
  Location transformed{};
  // The frame only goes on to the code after a branch or loop.
  bool is_jump = false;
};

// "in the backward gradient of this line", or nothing for a frame without meanings. `path` is how
// to show the file of `frame.transformed`.
std::string MadeBy(const CallFrame& frame, std::string_view path);

struct CallStack {
  // Innermost first.
  std::vector<CallFrame> frames{};
  // There are outer frames beyond the limit.
  bool truncated = false;
};

inline constexpr size_t kDefaultFrameLimit = 4096;

// The node's place and the calls that it was inlined through.
CallStack InlinedStack(const TraceManager& traces, DebugInfo info,
                       size_t limit = kDefaultFrameLimit);

// What a stamp made now would give. Within a SourcePhase, the last location entered. Stamps
// nothing.
CallStack CurrentInlinedStack();

std::string_view EnclosingFunction(const TraceManager& traces, DebugInfo info);

// The instance names of the enclosing modules, joined with dots: "encoder.blocks.0".
std::string ModulePath(const TraceManager& traces, DebugInfo info);

struct Origin {
  DebugInfo info{};
  // Includes the calls that were inlined after the fusion.
  CallStack stack{};
};

struct Origins {
  std::vector<Origin> shown{};
  size_t total = 0;
};

// The distinct unfused nodes that a node stands for, in the order of fusion: the first `limit`, and
// the count of all. A node that was never fused is its own origin.
Origins FusedOrigins(const TraceManager& traces, DebugInfo info, size_t limit = 16);

// One record, for code that converts provenance to another form. Following `parents` and `caller`
// visits all three relations.
struct ProvenanceStep {
  // What this record itself sets. The rest comes from the first parent that has a location.
  Location location{};
  std::string_view name{};
  std::string_view function{};
  std::vector<ModuleScope> modules{};
  // The transform that made the node from its one parent, if any.
  const TraceKind* kind = nullptr;
  bool fused = false;
  std::vector<DebugInfo> parents{};
  // The node was inlined at `caller`, which may be unknown. `function` and `modules` then describe
  // the callee.
  bool called = false;
  DebugInfo caller{};
};

ProvenanceStep Inspect(const TraceManager& traces, DebugInfo info);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_PROVENANCE_H_
