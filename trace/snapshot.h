// The eval stacks at one moment, complete in themselves: a snapshot outlives the frames, the IR and
// the manager.
//
//   LOG(INFO) << RenderStacks(TakeSnapshot());
//
// Taking one changes no state.

#ifndef IRTRACE_TRACE_SNAPSHOT_H_
#define IRTRACE_TRACE_SNAPSHOT_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/equality.h"
#include "irtrace/trace/source_frame.h"

namespace irtrace {

// Either part may be empty.
struct Argument {
  std::string name{};
  std::string type{};

  IRTRACE_EQUALITY(Argument);
};

// What was left out of a stack next to one of its frames.
struct Elision {
  // This frame ends a cycle of `cycle` frames that is repeated `repeats` more times.
  size_t cycle = 0;
  size_t repeats = 0;
  // Frames left out just before this one.
  size_t omitted_before = 0;

  IRTRACE_EQUALITY(Elision);
};

// One frame of the call stack that a reader sees. Its number is its index.
struct StackFrame {
  SourceFrame source{};
  // The graph that the frame lies in, as an index into Snapshot::graphs.
  std::optional<size_t> graph{};
  // The node, for a frame that is not just one of the calls that a node was inlined through.
  std::string node{};
  std::string op{};
  std::string label{};
  Elision elision{};

  IRTRACE_EQUALITY(StackFrame);
};

struct ListedLine {
  std::string text{};
  // For a line that shows a node: where it came from, with its whole module path.
  SourceFrame source{};
  // The number of the frame that was evaluating this node.
  std::optional<size_t> frame{};
  // It is the innermost node.
  bool failed = false;
  // See LibraryFrame.
  SourceFrame library_source{};

  IRTRACE_EQUALITY(ListedLine);
};

struct GraphActivation {
  std::string name{};
  std::string label{};
  std::vector<Argument> arguments{};
  std::string signature{};
  SourceFrame source{};
  Elision elision{};

  // The host's listing, if one was asked for.
  std::string comment{};
  std::vector<ListedLine> lines{};
  size_t omitted_nodes = 0;

  // From its GraphNames.
  std::string full_name{};
  std::string python_function{};
  SourceFrame decorators{};

  IRTRACE_EQUALITY(GraphActivation);
};

struct NodeSnapshot {
  std::string name{};
  std::string op{};
  std::vector<Argument> operands{};
  // If the node was fused: the first of its origins, and the count of all.
  std::vector<SourceFrame> origins{};
  size_t origin_count = 0;
  // That of its callee.
  std::string signature{};

  IRTRACE_EQUALITY(NodeSnapshot);
};

struct Snapshot {
  // The node stack with the calls that each node was inlined through, outermost first. Adjacent
  // frames at one place are merged.
  std::vector<StackFrame> frames{};
  // The graph stack, outermost first.
  std::vector<GraphActivation> graphs{};
  // The innermost frame, if it is a node's.
  std::optional<NodeSnapshot> node{};
  // Eval frames that folding left out.
  size_t omitted_frames = 0;
  // The innermost frame has no place, and its manager is full. The others are only its callers.
  bool manager_was_full = false;

  IRTRACE_EQUALITY(Snapshot);
};

struct SnapshotOptions {
  // Ask the host to list each graph on the stack, with about this many nodes each.
  bool listings = false;
  size_t max_listed_nodes = 200;
  // Eval frames kept after recursion is folded, and likewise the inlined calls of one node.
  size_t max_frames = 200;
};

// With no eval frames, the call stack is that of CurrentInlinedStack().
Snapshot TakeSnapshot(const SnapshotOptions& options = {});

// The innermost line of a library's model code, within the user's innermost frame. Null if there is
// none.
const StackFrame* LibraryFrameOf(absl::Span<const StackFrame> frames);

// The calls that one node was inlined through, and its origins if it was fused.
Snapshot SnapshotOf(const TraceManager& traces, DebugInfo info);

// A call stack as numbered frames, outermost first, with recursion folded.
std::vector<StackFrame> ResolveStack(const TraceManager& traces, const CallStack& stack,
                                     size_t max_frames = SnapshotOptions().max_frames);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_SNAPSHOT_H_
