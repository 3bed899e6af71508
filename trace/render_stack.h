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

// "block(x: f32[2])", and the signature if that is known.
std::string RenderCall(const GraphActivation& graph);

// "sum = Add(x: f32[2], y: f32[3])"
std::string RenderNode(const NodeSnapshot& node);

inline constexpr std::string_view kManagerWasFull =
    "the trace manager is full, so this node has no source line";

// Whether the graph stack tells a reader anything that the call stack does not.
bool GraphStackSaysMore(absl::Span<const GraphActivation> graphs);

// One line for each graph: "#0 main(x: f32[2]) at model.py:3".
std::vector<std::string> RenderGraphStack(absl::Span<const GraphActivation> graphs);

// One line for each frame: "#1 model.py:14 in forward   y = f(x)". With `fold_libraries`, a run of
// library frames becomes one line with a count, followed by `fold_hint`. That of LibraryFrameOf is
// still shown.
std::vector<std::string> RenderCallStack(absl::Span<const StackFrame> frames,
                                         bool fold_libraries = false,
                                         std::string_view fold_hint = "");

// Both stacks and the innermost node, for a host's own logger.
std::string RenderStacks(const Snapshot& snapshot);

// `message`, and on the lines below it this thread's stacks, if it has any.
std::string WithStacks(std::string_view message, const Snapshot& snapshot = TakeSnapshot());

}  // namespace irtrace

#endif  // IRTRACE_TRACE_RENDER_STACK_H_
