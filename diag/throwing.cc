#include "irtrace/diag/throwing.h"

#include "irtrace/trace/exception_notes.h"

#if __cpp_exceptions

#include <cxxabi.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include <typeinfo>
#include <vector>

namespace irtrace {
namespace {

std::string CurrentExceptionType() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (type == nullptr) return "unknown exception";
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr), &std::free);
  std::string text = name != nullptr ? name.get() : type->name();
  // std::throw_with_nested wraps the type that the host threw.
  if (const size_t open = text.find('<'); text.starts_with("std::") && text.ends_with('>') &&
                                          text.substr(0, open).find("ested") != std::string::npos) {
    text = text.substr(open + 1, text.size() - open - 2);
  }
  return text;
}

Cause Describe(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    return {CurrentExceptionType(), error.what()};
  } catch (...) {
    return {CurrentExceptionType(), ""};
  }
}

}  // namespace

Diagnostic& BlameCurrentException(Diagnostic& diagnostic) {
  if (const auto stack = NotesOn(std::current_exception()).stack) diagnostic.SetSnapshot(*stack);
  std::vector<Cause> causes;
  for (const std::exception_ptr& each : NestedExceptions(std::current_exception())) {
    causes.push_back(Describe(each));
  }
  return diagnostic.SetCause(std::current_exception(), std::move(causes));
}

void FailOrThrow(Diagnostic& diagnostic) {
  absl::Status status = diagnostic.Fail();
  if (status.ok()) return;
  if (diagnostic.exception()) std::rethrow_exception(diagnostic.exception());
  try {
    throw DiagnosticError(std::move(status));
  } catch (...) {
    diagnostic.NoteOn(std::current_exception());
    throw;
  }
}

void FailAndThrow(Diagnostic& diagnostic) {
  FailOrThrow(diagnostic.SetLevel(Level::kError));
  std::abort();  // An error always fails.
}

void internal::ReportCurrentException(InFlight& in_flight, Diagnostic& diagnostic) {
  try {
    throw;
  } catch (const DiagnosticError& error) {
    // The host may have made this one itself, from the status of a Fail.
    if (in_flight.WasReported(error.status())) return;
  } catch (...) {  // NOLINT(bugprone-empty-catch): its notes say whether it was reported.
  }
  BlameCurrentException(diagnostic).SetLevel(Level::kError).Fail().IgnoreError();
}

}  // namespace irtrace

#endif  // __cpp_exceptions
