#include "irtrace/trace/exception_notes.h"

#include <cstdlib>
#include <unordered_map>
#include <utility>

#include "irtrace/trace/internal/platform.h"
#include "irtrace/trace/process.h"

namespace irtrace {
namespace {

constexpr size_t kMaxNested = 32;

// Standard C++ cannot tell when an exception ends, and holding on to one would keep alive whatever
// it refers to. So Forget stands in for the destructor of each exception that has notes.
struct Noted {
  ExceptionNotes notes;
  internal::Destructor* slot = nullptr;
  internal::Destructor destructor = nullptr;
};

struct Book {
  std::unordered_map<void*, Noted> by_object;
  bool closed = false;
};

Book& TheBook();

void Forget(void* object) {
  Book& book = TheBook();
  const auto entry = [&] {
    const ShortLock lock(&book);
    return book.by_object.extract(object);
  }();
  if (entry && entry.mapped().destructor != nullptr) entry.mapped().destructor(object);
}

// An exception may outlive this code, if it lies in a plugin that is unloaded.
void Close() {
  Book& book = TheBook();
  const ShortLock lock(&book);
  book.closed = true;
  for (const auto& [object, noted] : book.by_object) {
    if (*noted.slot == Forget) *noted.slot = noted.destructor;
  }
}

Book& TheBook() {
  static Book* const book = [] {
    std::atexit(Close);
    return new Book;
  }();
  return *book;
}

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

void AddNotes(const std::exception_ptr& exception, ExceptionNotes notes) {
  internal::Destructor* slot = internal::DestructorOf(exception);
  Book& book = TheBook();
  const ShortLock lock(&book);
  if (slot == nullptr || book.closed) return;
  const auto [entry, is_new] = book.by_object.try_emplace(internal::ThrownObject(exception));
  Noted& noted = entry->second;
  if (is_new) {
    noted.slot = slot;
    noted.destructor = std::exchange(*slot, Forget);
  }
  if (notes.stack != nullptr) noted.notes.stack.swap(notes.stack);
  if (notes.report != nullptr) noted.notes.report.swap(notes.report);
}

ExceptionNotes NotesOn(const std::exception_ptr& exception) {
  ExceptionNotes notes;
  Book& book = TheBook();
  for (const std::exception_ptr& each : NestedExceptions(exception)) {
    const ShortLock lock(&book);
    const auto entry = book.by_object.find(internal::ThrownObject(each));
    if (entry == book.by_object.end() || book.closed) continue;
    if (notes.stack == nullptr) notes.stack = entry->second.notes.stack;
    if (notes.report == nullptr) notes.report = entry->second.notes.report;
  }
  return notes;
}

std::vector<std::exception_ptr> NestedExceptions(std::exception_ptr exception) {
  std::vector<std::exception_ptr> all;
  for (; exception && all.size() < kMaxNested; exception = NestedIn(exception)) {
    all.push_back(exception);
  }
  return all;
}

}  // namespace irtrace
