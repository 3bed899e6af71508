#include "irtrace/trace/with_frame.h"

#include <exception>
#include <memory>
#include <new>

#include "irtrace/trace/exception_notes.h"
#include "irtrace/trace/snapshot.h"

namespace irtrace {

void internal::RecordStackAtThrow() noexcept {
#if __cpp_exceptions
  const std::exception_ptr exception = std::current_exception();
  try {
    if (NotesOn(exception).stack != nullptr) return;
    AddNotes(exception, {.stack = std::make_shared<Snapshot>(TakeSnapshot({.listings = true}))});
  } catch (...) {
    // Out of memory. The host's exception matters more than its stack.
    return;
  }
#endif
}

const Snapshot* StackAtThrow() {
  std::shared_ptr<const Snapshot> stack = NotesOn(std::current_exception()).stack;
  if (stack == nullptr) return nullptr;
  return (internal::State().last_stack_at_throw = std::move(stack)).get();
}

}  // namespace irtrace
