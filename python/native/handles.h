// A manager that Python owns, and the Python form of a DebugInfo. All of it needs the GIL.

#ifndef IRTRACE_PYTHON_NATIVE_HANDLES_H_
#define IRTRACE_PYTHON_NATIVE_HANDLES_H_

#include <cstddef>

#include "irtrace/python/native/conversions.h"
#include "irtrace/python/native/stack_table.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::python {

class Traces {
 public:
  explicit Traces(size_t max_records);
  ~Traces();
  Traces(const Traces&) = delete;
  Traces& operator=(const Traces&) = delete;

  // Null if no manager is current, or it is a C++ host's own.
  static Traces* Current();

  TraceManager& manager() { return manager_; }
  StackTable& stacks() { return stacks_; }

  // The Python object that this is the value of.
  PyObject* self();

 private:
  TraceManager manager_;
  StackTable stacks_{manager_};
  PyObject* self_ = nullptr;
};

// A DebugInfo with the manager that it belongs to, which the Python object keeps alive.
struct Handle {
  DebugInfo info{};
  // Null for unknown provenance, and for that of a C++ host's own manager.
  Traces* owner = nullptr;

  static Handle InCurrent(DebugInfo info) {
    return {info, info.known() ? Traces::Current() : nullptr};
  }

  // The same provenance in `target`, copied if it is another manager's.
  DebugInfo In(TraceManager* target) const;

  // The manager to ask about it.
  const TraceManager& manager() const;
};

// The class irtrace.DebugInfo. It is not nanobind's, whose objects cost more than a stamp does.
nb::object MakeHandleType();
PyObject* NewHandleObject(Handle handle);
bool ReadHandleObject(PyObject* object, Handle& handle);

}  // namespace irtrace::python

template <>
struct nanobind::detail::type_caster<irtrace::python::Handle> {
  NB_TYPE_CASTER(irtrace::python::Handle, const_name("irtrace.DebugInfo"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return irtrace::python::ReadHandleObject(source.ptr(), value);
  }

  static handle from_cpp(Value from, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return irtrace::python::NewHandleObject(from);
  }
};

#endif  // IRTRACE_PYTHON_NATIVE_HANDLES_H_
