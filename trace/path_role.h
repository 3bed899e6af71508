// Tells from the path of a Python file whose code it is.

#ifndef IRTRACE_TRACE_PATH_ROLE_H_
#define IRTRACE_TRACE_PATH_ROLE_H_

#include <string_view>

namespace irtrace {

enum class PathRole {
  kUser,
  // An installed package that may hold a model's own code, such as transformers.
  kLibrary,
  // The operators and layers of PyTorch, JAX, TensorFlow or MindSpore, and Python's own library.
  kFramework,
  // What traces, exports or rewrites a model. It is never the place of a fault.
  kMachinery,
};

// Either kind of slash will do.
PathRole RoleOfPath(std::string_view path);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_PATH_ROLE_H_
