// What irtrace knows of an exception. Notes follow the exception to any thread, through a future or
// an exception_ptr, and end with it. They do not keep it alive. All functions are thread-safe.

#ifndef IRTRACE_TRACE_EXCEPTION_NOTES_H_
#define IRTRACE_TRACE_EXCEPTION_NOTES_H_

#include <exception>
#include <memory>
#include <vector>

namespace irtrace {

struct Snapshot;

struct ExceptionNotes {
  // The eval stacks at the throw.
  std::shared_ptr<const Snapshot> stack{};
  // Set by the layer above once it has reported the exception.
  std::shared_ptr<const void> report{};
};

// Sets the notes that are not null.
void AddNotes(const std::exception_ptr& exception, ExceptionNotes notes);

// Each note of the exception, else of the nearest one nested in it.
ExceptionNotes NotesOn(const std::exception_ptr& exception);

// The exception and those that std::throw_with_nested put inside it, outermost first. At most 32.
std::vector<std::exception_ptr> NestedExceptions(std::exception_ptr exception);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_EXCEPTION_NOTES_H_
