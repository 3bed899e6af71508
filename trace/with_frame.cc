#include "irtrace/trace/with_frame.h"

#include <exception>
#include <memory>

#include "irtrace/trace/snapshot.h"

namespace irtrace {
namespace {

constexpr int kMaxWrappers = 32;

// The exception that std::throw_with_nested put inside this one, or null.
std::exception_ptr NestedIn([[maybe_unused]] const std::exception_ptr& exception) {
#if __cpp_exceptions
  try {
    std::rethrow_exception(exception);
  } catch (const std::nested_exception& outer) {
    return outer.nested_ptr();
  } catch (...) {
    return nullptr;
  }
#else
  return nullptr;
#endif
}

}  // namespace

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
  if (unwound == nullptr) return nullptr;
  std::exception_ptr each = std::current_exception();
  for (int wrappers = 0; each && wrappers <= kMaxWrappers; ++wrappers, each = NestedIn(each)) {
    if (each == unwound->exception) return &unwound->snapshot;
  }
  return nullptr;
}

}  // namespace irtrace
