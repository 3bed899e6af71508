// Prints a module in the text form that parser.h reads. docs/ir.md has the grammar.

#ifndef IRTRACE_IR_TEXT_PRINTER_H_
#define IRTRACE_IR_TEXT_PRINTER_H_

#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/text/origin_table.h"

namespace irtrace::ir {

inline constexpr int kTextFormatVersion = 1;

// The whole module with its origins, and with each node's type if there is an analysis.
std::string Print(Module& module, const Analysis* analysis);

// What an analysis found of one node.
struct Outcome {
  const Type* type = nullptr;
  bool failed = false;
  // `type` is the recorded one, because none was inferred.
  bool from_record = false;
  // The node is on the eval stack.
  bool active = false;
};

// Prints the parts of a module one line at a time. Names and origin numbers agree across the lines.
class Printer {
 public:
  explicit Printer(const Module& module);

  // The format version and the opsets.
  std::vector<std::string> Preamble() const;

  // `extra` are further parameters, with the types that they stand for.
  std::string Header(const Graph& graph,
                     std::span<const std::pair<const Node*, const Type*>> extra = {});

  // `outcome` is null if nothing was analysed.
  std::string Statement(const Node& node, const Outcome* outcome);

  // The node as a constant of the given type.
  std::string Placeholder(const Node& node, const Type& type);

  std::string Return(std::span<const Node* const> outputs);

  // "%x", "@f" or "none".
  std::string Operand(const Node* node);

  // The origins that the lines so far refer to.
  const std::vector<std::string>& Origins() const { return origins_.lines(); }

 private:
  const std::vector<std::string>& NamesOf(const Graph& graph);
  const std::string& OperatorText(const Operator& op);
  std::string Parameter(const Node& node, const Type* type);

  const Module& module_;
  OriginTable origins_;
  absl::flat_hash_map<const Graph*, std::string> graph_names_;
  absl::node_hash_map<const Graph*, std::vector<std::string>> node_names_;
  absl::flat_hash_map<const Operator*, std::string> operators_;
};

// The outcome of a node in one activation, and in all.
Outcome OutcomeOf(const Activation& activation, const Node& node);
Outcome OutcomeOf(TypePool& types, const Analysis& analysis, const Node& node);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_PRINTER_H_
