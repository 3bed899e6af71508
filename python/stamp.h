// The live Python stack, for a host's own C++ extension.
//
//   if (!irtrace::python::Import()) return nullptr;  // once, as the module starts
//   ...
//   node->debug_info = irtrace::python::Stamp();
//
// The extension links the libirtrace.so of the installed package, and so shares its manager, its
// eval stacks and its diagnostic context. All of these functions need the GIL. What they give does
// not: query a DebugInfo on any thread.

#ifndef IRTRACE_PYTHON_STAMP_H_
#define IRTRACE_PYTHON_STAMP_H_

#include <Python.h>

#include "irtrace/trace/debug_info.h"

namespace irtrace::python {

namespace internal {

inline constexpr char kCapsuleName[] = "irtrace._native.host_api_1";

struct HostApi {
  void (*sync)();
  DebugInfo (*stamp)();
  PyObject* (*to_python)(DebugInfo);
  bool (*from_python)(PyObject*, DebugInfo*);
};

inline const HostApi* g_api = nullptr;

}  // namespace internal

// Imports the package. Returns false with a Python exception set.
inline bool Import() {
  internal::g_api =
      static_cast<const internal::HostApi*>(PyCapsule_Import(internal::kCapsuleName, 0));
  return internal::g_api != nullptr;
}

// Makes this thread's guards, frames and context those of the running Python task. The functions
// below do so too. Call it first in an entry point that uses the C++ library without them.
inline void Sync() { internal::g_api->sync(); }

// What irtrace.stamp() gives. It never fails: at worst the provenance is unknown.
inline DebugInfo Stamp() { return internal::g_api->stamp(); }

// A new irtrace.DebugInfo for a handle of the current manager, or null with an exception set.
inline PyObject* ToPython(DebugInfo info) { return internal::g_api->to_python(info); }

// The handle of an irtrace.DebugInfo in the current manager. Returns false with an exception set.
inline bool FromPython(PyObject* object, DebugInfo* info) {
  return internal::g_api->from_python(object, info);
}

}  // namespace irtrace::python

#endif  // IRTRACE_PYTHON_STAMP_H_
