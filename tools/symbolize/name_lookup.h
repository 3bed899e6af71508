// Finds the node that a runtime means by a name, which its optimiser may have made up.

#ifndef IRTRACE_TOOLS_SYMBOLIZE_NAME_LOOKUP_H_
#define IRTRACE_TOOLS_SYMBOLIZE_NAME_LOOKUP_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/table/debug_table.h"

namespace irtrace {

// The handles of the nodes that give each value. A table does not hold these, but a model does.
using Producers = absl::flat_hash_map<std::string, std::vector<DebugHandle>>;

struct NamedHandles {
  std::vector<DebugHandle> handles;
  // They do not have that name, but one that it may have been made from.
  bool inferred = false;
};

NamedHandles HandlesOfNode(const DebugTable& table, const Producers& producers,
                           std::string_view name);
NamedHandles HandlesOfValue(const DebugTable& table, const Producers& producers,
                            std::string_view name);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_SYMBOLIZE_NAME_LOOKUP_H_
