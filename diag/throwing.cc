#include "irtrace/diag/throwing.h"

#if __cpp_exceptions

#include <cxxabi.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include <typeinfo>
#include <vector>

namespace irtrace {
namespace {

constexpr size_t kMaxCauses = 32;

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

std::exception_ptr NestedIn(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::nested_exception& outer) {
    return outer.nested_ptr();
  } catch (...) {
    return nullptr;
  }
}

}  // namespace

Diagnostic& BlameCurrentException(Diagnostic& diagnostic) {
  if (const Snapshot* stack = StackAtThrow()) diagnostic.SetSnapshot(*stack);
  std::vector<Cause> causes;
  for (std::exception_ptr each = std::current_exception(); each && causes.size() < kMaxCauses;
       each = NestedIn(each)) {
    causes.push_back(Describe(each));
  }
  return diagnostic.SetCause(std::current_exception(), std::move(causes));
}

void FailOrThrow(Diagnostic& diagnostic) {
  const std::exception_ptr cause = diagnostic.exception();
  absl::Status status = diagnostic.Fail();
  if (status.ok()) return;
  if (cause) std::rethrow_exception(cause);
  throw DiagnosticError(std::move(status));
}

void internal::ReportCurrentException(InFlight& in_flight, Diagnostic& diagnostic) {
  try {
    throw;
  } catch (const DiagnosticError&) {
    return;
  } catch (...) {
    if (in_flight.Reported(std::current_exception())) return;
    BlameCurrentException(diagnostic).SetLevel(Level::kError).Fail().IgnoreError();
  }
}

}  // namespace irtrace

#endif  // __cpp_exceptions
