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

#include <string_view>
#include <utility>

#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/render_stack.h"

namespace irtrace {

// Within a catch block: the stack as it was when the exception being handled was thrown, or the one
// nested in it, on whichever thread. Null if neither passed a WithFrame. The stack is kept until
// this thread is given another.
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

#if __cpp_exceptions
// Throws Exception(WithStacks(message), arguments...), and records the stack for StackAtThrow.
template <typename Exception, typename... Arguments>
[[noreturn]] void ThrowWithStacks(std::string_view message, Arguments&&... arguments) {
  try {
    throw Exception(WithStacks(message), std::forward<Arguments>(arguments)...);
  } catch (...) {
    internal::RecordStackAtThrow();
    throw;
  }
}
#endif

}  // namespace irtrace

#endif  // IRTRACE_TRACE_WITH_FRAME_H_
