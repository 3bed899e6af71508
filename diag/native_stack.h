// The compiler's own C++ stack, for a diagnostic about the compiler.
//
//   Diagnostic(kInternalError).AddStack(CaptureNativeStack()).Emit();
//
// Files and lines need at least -g1 and an unstripped binary.

#ifndef IRTRACE_DIAG_NATIVE_STACK_H_
#define IRTRACE_DIAG_NATIVE_STACK_H_

#include <cstddef>

#include "irtrace/diag/report.h"

namespace irtrace {

// Records return addresses only, from the caller outwards, less `skip` more frames. Symbols and
// source lines are looked up when the stack is first rendered or stored.
Stack CaptureNativeStack(size_t skip = 0, size_t max_frames = 64);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_NATIVE_STACK_H_
