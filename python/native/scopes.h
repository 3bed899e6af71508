// Gives the library's scopes the semantics of contextvars.
//
// One context variable holds the scopes that Python has open, as a tuple of (kind, arguments...)
// tuples. Whenever Python calls in, the thread's C++ scopes are made to match it.

#ifndef IRTRACE_PYTHON_NATIVE_SCOPES_H_
#define IRTRACE_PYTHON_NATIVE_SCOPES_H_

#include <vector>

#include "irtrace/python/native/conversions.h"
#include "irtrace/python/native/handles.h"
#include "irtrace/trace/trace_kind.h"

namespace irtrace::python {

// Throws if a scope has arguments of the wrong types, and then leaves it and those within it
// closed.
void SyncScopes();

// An irtrace.Kind, as the current manager keeps it.
const TraceKind& DeclareKind(nb::handle kind);

std::vector<DebugInfo> InCurrentManager(const std::vector<Handle>& handles);

void BindScopes(nb::module_& module);

}  // namespace irtrace::python

#endif  // IRTRACE_PYTHON_NATIVE_SCOPES_H_
