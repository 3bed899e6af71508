#include "irtrace/ir/text/printer.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/builtins.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {
namespace {

// Gives each name once. One that is taken gets a number.
class Namer {
 public:
  void Reserve(const std::string& spelled) { next_.try_emplace(spelled, 1); }

  std::string Take(std::string_view wanted) {
    if (wanted.empty()) wanted = "v";
    const std::string first = SpellName(wanted);
    std::string spelled = first;
    while (!next_.try_emplace(spelled, 1).second) {
      spelled = SpellName(absl::StrCat(wanted, ".", next_[first]++));
    }
    return spelled;
  }

 private:
  absl::flat_hash_map<std::string, size_t> next_;
};

}  // namespace

Outcome OutcomeOf(const Activation& activation, const Node& node) {
  return {.type = activation.TypeOf(&node),
          .failed = activation.failed.contains(&node),
          .from_record = activation.from_record.contains(&node)};
}

Outcome OutcomeOf(TypePool& types, const Analysis& analysis, const Node& node) {
  Outcome all{analysis.TypeOf(types, node)};
  if (all.type == nullptr) return all;
  for (const Activation* activation : analysis.activations.at(node.graph)) {
    const Outcome one = OutcomeOf(*activation, node);
    all.failed |= one.failed;
    all.from_record |= one.from_record;
  }
  return all;
}

Printer::Printer(const Module& module) : module_(module), origins_(TraceManager::Current()) {
  Namer namer;
  for (const Graph* graph : module.graphs()) graph_names_[graph] = namer.Take(graph->name);
}

std::vector<std::string> Printer::Preamble() const {
  std::vector<std::string> lines = {absl::StrCat("irtrace ", kTextFormatVersion)};
  for (const auto& [domain, version] : module_.opsets()) {
    lines.push_back(absl::StrCat("opset ", Quoted(domain), " ", version));
  }
  return lines;
}

const std::vector<std::string>& Printer::NamesOf(const Graph& graph) {
  const auto [entry, is_new] = node_names_.try_emplace(&graph);
  std::vector<std::string>& names = entry->second;
  if (!is_new) return names;
  // A name need differ only from those of the outer nodes that this graph uses.
  Namer namer;
  for (const Node* capture : graph.captures)
    namer.Reserve(NamesOf(*capture->graph)[capture->index]);
  for (const Node* node : graph.parameters) names.push_back(namer.Take(node->name));
  for (const Node* node : graph.nodes) names.push_back(namer.Take(node->name));
  return names;
}

std::string Printer::Operand(const Node* node) {
  if (node == nullptr) return "none";
  if (node->kind == NodeKind::kGraph) return "@" + graph_names_.at(node->graph);
  return "%" + NamesOf(*node->graph)[node->index];
}

const std::string& Printer::OperatorText(const Operator& op) {
  std::string& text = operators_[&op];
  if (!text.empty()) return text;
  const OperatorSpec& spec = op.spec();
  if (!spec.domain.empty()) text = SpellWord(spec.domain) + "::";
  const bool reserved = !spec.builtin && (IsBuiltinName(spec.name) || spec.name == "const");
  text += reserved ? Quoted(spec.name) : SpellWord(spec.name);
  if (!spec.builtin && spec.version != module_.VersionOf(spec.domain))
    absl::StrAppend(&text, "#", spec.version);
  return text += ToString(module_.types(), spec.attributes);
}

std::string Printer::Parameter(const Node& node, const Type* type) {
  if (type == nullptr) return Operand(&node);
  return absl::StrCat(Operand(&node), ": ", ToString(module_.types(), *type, kMaxValues));
}

std::string Printer::Header(const Graph& graph,
                            std::span<const std::pair<const Node*, const Type*>> extra) {
  std::vector<std::string> parameters;
  parameters.reserve(graph.parameters.size() + extra.size());
  for (const Node* node : graph.parameters) parameters.push_back(Parameter(*node, node->type));
  for (const auto& [node, type] : extra) parameters.push_back(Parameter(*node, type));
  return absl::StrCat("graph ", Operand(graph.value), ToString(module_.types(), graph.defaults),
                      "(", absl::StrJoin(parameters, ", "), ")",
                      graph.parent != nullptr ? " within " + Operand(graph.parent->value) : "",
                      " at ", origins_.Reference(graph.debug_info), " {");
}

std::string Printer::Placeholder(const Node& node, const Type& type) {
  return absl::StrCat("  ", Operand(&node), " = const ",
                      ToString(module_.types(), type, kMaxValues),
                      node.label.empty() ? "" : " node " + SpellWord(node.label), " at ",
                      origins_.Reference(node.debug_info));
}

std::string Printer::Statement(const Node& node, const Outcome* outcome) {
  if (node.kind == NodeKind::kConstant) return Placeholder(node, *node.type);
  const TypePool& types = module_.types();
  const bool sugared =
      IsBuiltin(node, "call") && !node.operands.empty() && node.operands[0] != nullptr;
  std::string line =
      absl::StrCat("  ", Operand(&node), " = ",
                   sugared ? Operand(node.operands[0]) + ToString(types, node.op->spec().attributes)
                           : OperatorText(*node.op));
  const auto spell = [this](std::string* out, const Node* operand) { *out += Operand(operand); };
  absl::StrAppend(&line, "(", absl::StrJoin(node.operands.subspan(sugared ? 1 : 0), ", ", spell),
                  ")");
  if (node.op->spec().outputs != 1) absl::StrAppend(&line, " outputs ", node.op->spec().outputs);

  if (outcome != nullptr) {
    const Type* type = outcome->type;
    const bool has_type = type != nullptr && !type->is(TypeKind::kError);
    absl::StrAppend(&line, " : ",
                    has_type          ? ToString(types, *type, kMaxValuesShown)
                    : outcome->failed ? "<failed>"
                    : outcome->active ? "<being evaluated>"
                                      : "<not reached>");
  }
  // A record that inference bears out says nothing more.
  if (node.type != nullptr &&
      (outcome == nullptr || outcome->failed || outcome->from_record || node.op->opaque())) {
    absl::StrAppend(&line, " recorded ", ToString(types, *node.type));
  }
  if (!node.label.empty()) absl::StrAppend(&line, " node ", SpellWord(node.label));
  return absl::StrCat(line, " at ", origins_.Reference(node.debug_info));
}

std::string Printer::Return(std::span<const Node* const> outputs) {
  const auto spell = [this](std::string* out, const Node* output) { *out += Operand(output); };
  return absl::StrCat("  return", outputs.empty() ? "" : " ", absl::StrJoin(outputs, ", ", spell));
}

std::string Print(Module& module, const Analysis* analysis) {
  Printer printer(module);
  std::string out = absl::StrJoin(printer.Preamble(), "\n") + "\n";
  for (const Graph* graph : module.graphs()) {
    absl::StrAppend(&out, "\n", printer.Header(*graph), "\n");
    for (const Node* node : graph->nodes) {
      const Outcome outcome =
          analysis != nullptr ? OutcomeOf(module.types(), *analysis, *node) : Outcome();
      absl::StrAppend(&out, printer.Statement(*node, analysis != nullptr ? &outcome : nullptr),
                      "\n");
    }
    absl::StrAppend(&out, printer.Return(graph->outputs), "\n}\n");
  }
  if (!printer.Origins().empty()) out += '\n';
  for (const std::string& line : printer.Origins()) absl::StrAppend(&out, line, "\n");
  return out;
}

}  // namespace irtrace::ir
