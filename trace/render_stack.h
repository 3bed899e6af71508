// A snapshot's stacks as text that is safe for a terminal or a log.

#ifndef IRTRACE_TRACE_RENDER_STACK_H_
#define IRTRACE_TRACE_RENDER_STACK_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "irtrace/trace/snapshot.h"

namespace irtrace {

// "x: f32[2], y: ?". A long list is cut, with a count of the rest.
std::string RenderArguments(absl::Span<const Argument> arguments);

// "block(x: f32[2])", or the name and the signature if only that is known.
std::string RenderCall(const GraphActivation& graph);

// "sum = Add(x: f32[2], y: f32[3])"
std::string RenderNode(const NodeSnapshot& node);

// One line for each graph: "#0 main(x: f32[2]) at model.py:3".
std::vector<std::string> RenderGraphStack(absl::Span<const GraphActivation> graphs);

// One line for each frame: "#1 model.py:14 in forward   y = f(x)". With `fold_libraries`, a run of
// library frames becomes one line with a count, followed by `fold_hint`.
std::vector<std::string> RenderCallStack(absl::Span<const StackFrame> frames,
                                         bool fold_libraries = false,
                                         std::string_view fold_hint = "");

// Both stacks and the innermost node, for a host's own logger.
std::string RenderStacks(const Snapshot& snapshot);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_RENDER_STACK_H_
