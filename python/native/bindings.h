// The parts of irtrace._native. python/irtrace/_native.pyi lists what they define.

#ifndef IRTRACE_PYTHON_NATIVE_BINDINGS_H_
#define IRTRACE_PYTHON_NATIVE_BINDINGS_H_

#include <memory>

#include "irtrace/python/native/conversions.h"
#include "irtrace/trace/source_frame.h"

namespace irtrace::python {

void BindProvenance(nb::module_& module);
void BindDiagnostics(nb::module_& module);
void BindTables(nb::module_& module);

// The fields of an irtrace.Frame.
nb::tuple FrameFields(const SourceFrame& frame);

// Each opens a scope of diag/, which ends when the result is released.
std::shared_ptr<void> OpenContext(nb::handle context);
std::shared_ptr<void> OpenInFlight(nb::handle diagnostic);
std::shared_ptr<void> OpenTrial();

}  // namespace irtrace::python

#endif  // IRTRACE_PYTHON_NATIVE_BINDINGS_H_
