#include "irtrace/trace/with_frame.h"

#include <exception>
#include <memory>

#include "irtrace/trace/snapshot.h"

namespace irtrace {
namespace internal {

// Holding the exception keeps its address from being reused, so a later one never matches.
struct UnwoundStack {
  std::exception_ptr exception;
  Snapshot snapshot;
};

void RecordStackAtThrow() noexcept {
#if __cpp_exceptions
  if (StackAtThrow() != nullptr) return;
  try {
    State().unwound = std::make_shared<UnwoundStack>(
        UnwoundStack{std::current_exception(), TakeSnapshot({.listings = true})});
  } catch (...) {
    // Out of memory. The host's exception matters more than its stack.
    State().unwound.reset();
  }
#endif
}

}  // namespace internal

const Snapshot* StackAtThrow() {
  const internal::UnwoundStack* unwound = internal::State().unwound.get();
  const bool matches =
      unwound != nullptr && unwound->exception && unwound->exception == std::current_exception();
  return matches ? &unwound->snapshot : nullptr;
}

}  // namespace irtrace
