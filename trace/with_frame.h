// Eval frames for hosts that throw.
//
//   try {
//     WithFrame(NodeFrame("infer", node.debug_info), [&] { ForeignInference(node); });
//   } catch (...) {
//     const Snapshot* stack = StackAtThrow();  // as it was before the frames unwound
//   }
//
// The stack is recorded by the innermost WithFrame that an exception passes, so the normal path
// costs what the frame costs. Plain frames within that one are gone by then.

#ifndef IRTRACE_TRACE_WITH_FRAME_H_
#define IRTRACE_TRACE_WITH_FRAME_H_

#include <utility>

#include "irtrace/trace/eval_stack.h"

namespace irtrace {

struct Snapshot;

// Within a catch block: the stack as it was when the exception being handled was thrown, or the one
// nested in it. Null if neither passed a WithFrame on this thread. The stack, and a reference to
// the exception, are kept until another exception passes one.
const Snapshot* StackAtThrow();

namespace internal {
void RecordStackAtThrow() noexcept;
}  // namespace internal

template <typename Function>
decltype(auto) WithFrame(const EvalFrame& /*frame*/, Function&& function) {
#if __cpp_exceptions
  try {
    return std::forward<Function>(function)();
  } catch (...) {
    internal::RecordStackAtThrow();
    throw;
  }
#else
  return std::forward<Function>(function)();
#endif
}

}  // namespace irtrace

#endif  // IRTRACE_TRACE_WITH_FRAME_H_
