// Records a frame that a frontend read from a file, where no guards were open at the time.

#ifndef IRTRACE_IR_GRAPH_STAMP_FRAME_H_
#define IRTRACE_IR_GRAPH_STAMP_FRAME_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "irtrace/trace/provenance.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {

// A node that came from the input file and records no source. It is no loss of any pass.
inline constexpr TraceKind kImported{.name = "imported", .is_origin = true};

// A node whose stack is that of a node in another model, which it was probably made from.
inline constexpr TraceKind kInferred{.name = "inferred"};

// More modules than this in one frame are left out.
inline constexpr size_t kMaxModulesInFrame = 64;

// Calls `make` under a guard that says: at `location` in `function`, within `modules`, called from
// `caller`. Any of these may be unknown.
template <typename Make>
auto UnderFrame(const Location& location, std::string_view function,
                std::span<const ModuleScope> modules, DebugInfo caller, Make make)
    -> decltype(make()) {
  const TraceGuard frame(TracedFrame{
      location, function, {modules.data(), std::min(modules.size(), kMaxModulesInFrame)}, caller});
  return make();
}

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_STAMP_FRAME_H_
