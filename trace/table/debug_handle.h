// The integer by which a runtime names a place in the compiled program.

#ifndef IRTRACE_TRACE_TABLE_DEBUG_HANDLE_H_
#define IRTRACE_TRACE_TABLE_DEBUG_HANDLE_H_

#include <cstdint>

namespace irtrace {

// Unlike a DebugInfo, it is the same on every run, and may be printed and stored.
using DebugHandle = uint64_t;

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TABLE_DEBUG_HANDLE_H_
