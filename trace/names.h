// The names that provenance carries. The views are copied when they are recorded, and those that a
// query returns live as long as the manager.

#ifndef IRTRACE_TRACE_NAMES_H_
#define IRTRACE_TRACE_NAMES_H_

#include <string>
#include <string_view>

#include "irtrace/trace/equality.h"
#include "irtrace/trace/location.h"

namespace irtrace {

// A module of the user's model, such as {"attn", "Attention"}. `instance` is relative to the
// enclosing module, and is empty for the root.
struct ModuleScope {
  std::string_view instance{};
  std::string_view type{};

  bool empty() const { return instance.empty() && type.empty(); }
  IRTRACE_EQUALITY(ModuleScope) { return instance == other.instance && type == other.type; }
};

// Extends a path such as "encoder.blocks" by a module's instance name, if it has one.
inline void AppendInstance(std::string& path, std::string_view instance) {
  if (!instance.empty() && !path.empty()) path += '.';
  path += instance;
}

struct GraphNames {
  std::string_view name{};
  std::string_view full_name{};
  // The frontend's function that the graph was made from, such as "model.Net.forward".
  std::string_view python_function{};
  Location decorators{};
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_NAMES_H_
