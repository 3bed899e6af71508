// Stamps for a frontend that traces a running program, where each node has the whole live stack.
//
//   DebugInfo caller;
//   for (const Frame& frame : outer_frames) caller = tree.Call(frame.site, caller);
//   node->debug_info = CallTree::Stamp(innermost.site, caller);
//
// Stacks share their outer frames, so a node whose callers have been seen costs one record. A tree
// is not thread-safe, and is used while its manager is current.

#ifndef IRTRACE_TRACE_CALL_TREE_H_
#define IRTRACE_TRACE_CALL_TREE_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

class CallTree {
 public:
  // `traces` outlives the tree.
  explicit CallTree(const TraceManager& traces);
  ~CallTree();
  CallTree(const CallTree&) = delete;
  CallTree& operator=(const CallTree&) = delete;

  // A place in a function, which the frontend keeps. The open guards play no part.
  DebugInfo Site(std::string_view function, const Location& at);

  // `site` as called from `caller`. Equal arguments give the same handle.
  DebugInfo Call(DebugInfo site, DebugInfo caller);

  // A new node at `site`, called from `caller`, within the open modules and transforms. Under a
  // CallSite guard, that guard's call takes the place of `caller`.
  static DebugInfo Stamp(DebugInfo site, DebugInfo caller);

  // Whether the open guards give a location, which a stamp has in place of the live stack.
  static bool GuardsGiveLocation();

  // The memory that the tree holds beside the manager's.
  size_t bytes_reserved() const;

 private:
  struct Tables;

  const std::unique_ptr<Tables> tables_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_CALL_TREE_H_
