// Reports graphs that are wired wrongly. These faults are found on import, since the IR cannot
// express them.

#ifndef IRTRACE_IR_ONNX_IMPORT_STRUCTURE_H_
#define IRTRACE_IR_ONNX_IMPORT_STRUCTURE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/diag/rule.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {

struct WiringFault {
  const Rule* rule;
  std::string message;
  // The value, and the node that produces it if one does.
  std::string_view name;
  std::optional<size_t> producer;
};

// Works out why a name was not defined where one graph needed it. It reads the graph's nodes again,
// so that a sound graph pays nothing.
class Wiring {
 public:
  Wiring(const GraphView& graph, Damage& damage);

  bool found_cycle() const { return searches_ > 0; }

  bool Produces(std::string_view name) const { return producers_.contains(name); }

  // A warning if a later node produces something that this one or its subgraphs use.
  std::optional<WiringFault> Disorder(size_t node) const;

  // The nodes from `first` on, in an order in which each follows the producers of its operands and
  // of those that its subgraphs use, as far as cycles allow.
  std::vector<size_t> SortedFrom(size_t first) const;

  // For a graph whose nodes were taken in that order. `user` is the index of the node that needs
  // `name`, or the number of nodes for an output, and `user_text` names it. Empty if the same cause
  // has been reported.
  std::optional<WiringFault> Diagnose(std::string_view name, size_t user,
                                      std::string_view user_text);

 private:
  // The nodes from `user` back round to it through `producer`, if there is such a way.
  std::vector<size_t> CycleThrough(size_t user, size_t producer) const;
  std::string NodeText(size_t index) const;

  // What a node uses of this graph's nodes, each with its producer.
  std::vector<std::pair<std::string_view, size_t>> ProducersFor(size_t node) const;

  std::vector<NodeView> nodes_;
  absl::flat_hash_map<std::string_view, size_t> producers_;
  absl::flat_hash_set<std::string_view> reported_;
  size_t searches_ = 0;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_IMPORT_STRUCTURE_H_
