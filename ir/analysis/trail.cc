#include "irtrace/ir/analysis/trail.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/trace/source_frame.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {
namespace {

using Part = Culprit::Part;

constexpr size_t kMaxSteps = 100'000;
constexpr size_t kMaxChangesShown = 8;

bool Has(const Type* type, const Culprit& fact) {
  if (type == nullptr || !type->is_tensor()) return false;
  if (fact.part == Part::kDim) return fact.index < type->dims.size();
  return fact.part != Part::kValue || fact.index < type->values.size();
}

std::optional<Trail::Step> Earlier(TypePool& types, const Trail::Step& step) {
  Value producer = step.value;
  if (producer.node->kind != NodeKind::kCall ||
      producer.node->graph != producer.activation->graph) {
    return std::nullopt;
  }
  // One output of several: the operator is that of the tuple.
  size_t output = 0;
  if (IsBuiltin(*producer.node, "get")) {
    output = std::get<int64_t>(producer.node->op->FindAttribute("index")->value);
    producer = producer.operand(0).Defining();
    if (producer.node->kind != NodeKind::kCall) return std::nullopt;
  }
  std::vector<const Type*> operands;
  for (const Node* operand : producer.node->operands) {
    const Type* type = producer.activation->TypeOf(operand);
    operands.push_back(type != nullptr ? type : types.Of(TypeKind::kNone));
  }
  const std::optional<Culprit> source =
      producer.node->op->SourceOf(step.fact, output, operands, types);
  if (!source || source->operand >= operands.size()) return std::nullopt;
  const Value value = producer.operand(source->operand).Defining();
  if (!Has(value.type(), *source)) return std::nullopt;
  return Trail::Step{value, *source};
}

std::string FactText(const TypePool& types, const Trail::Step& step) {
  const Type& type = *step.value.type();
  switch (step.fact.part) {
    case Part::kDim:
      return DimToString(types, type.dims[step.fact.index]);
    case Part::kDType:
      return std::string(DTypeName(type.dtype));
    case Part::kShape:
      return type.ranked ? ToString(types, type.dims) : "[*]";
    case Part::kValue:
      break;
  }
  const Scalar value = type.values[step.fact.index];
  if (!value.known()) return IsFloat(type.dtype) ? "?" : DimToString(types, value.as_dim());
  return IsFloat(type.dtype) ? SpellFloat(value.as_float(), true) : absl::StrCat(value.as_int());
}

// "MaxPool (model.py:29)"
std::string NodeText(Value value) {
  const Node* node = value.node;
  if (IsBuiltin(*node, "get")) node = value.operand(0).Defining().node;
  const TraceManager* traces = TraceManager::Current();
  const SourceFrame source =
      traces != nullptr ? UserFrame(*traces, node->debug_info) : SourceFrame();
  if (source.begin.line == 0 || source.library) {
    return absl::StrCat(OperatorName(*node), " (", NameOf(*node), ")");
  }
  return absl::StrCat(OperatorName(*node), " (",
                      source.file.substr(source.file.find_last_of("/\\") + 1), ":",
                      source.begin.line, ")");
}

std::string OriginText(const TypePool& types, const Trail::Step& origin) {
  const Node& node = *origin.value.node;
  const std::string fact = FactText(types, origin);
  if (node.kind == NodeKind::kCall) return absl::StrCat(NodeText(origin.value), " makes ", fact);
  const bool is_main = origin.value.activation->caller == nullptr;
  const std::string_view role = node.kind == NodeKind::kParameter
                                    ? (is_main ? "input" : "parameter")
                                : IsWeight(node) ? "weight"
                                                 : "constant";
  const bool is_dim = origin.fact.part == Part::kDim;
  return absl::StrCat(role, " ", node.name,
                      origin.fact.part == Part::kValue ? " holds "
                      : is_dim                         ? " has "
                                                       : " is ",
                      fact, is_dim ? absl::StrCat(" on axis ", origin.fact.index) : "");
}

std::string Line(const TypePool& types, const Trail& trail) {
  std::vector<size_t> changes;
  for (size_t i = trail.steps.size() - 1; i-- > 0;) {
    if (FactText(types, trail.steps[i]) != FactText(types, trail.steps[i + 1]))
      changes.push_back(i);
  }
  std::string line = OriginText(types, trail.origin());
  for (size_t i = 0; i < changes.size(); ++i) {
    if (changes.size() > kMaxChangesShown && i == kMaxChangesShown / 2) {
      absl::StrAppend(&line, " -> (", changes.size() - kMaxChangesShown, " more)");
      i += changes.size() - kMaxChangesShown;
    }
    const Trail::Step& step = trail.steps[changes[i]];
    absl::StrAppend(&line, " -> ", NodeText(step.value), " ", FactText(types, step));
    // A size that was made from several others says little without them.
    const Type& before = *trail.steps[changes[i] + 1].value.type();
    if (step.fact.part == Part::kDim && before.dims.size() > step.value.type()->dims.size()) {
      absl::StrAppend(&line, " from ", ToString(types, before.dims));
    }
  }
  const Trail::Step& last = trail.steps.front();
  if (trail.steps.size() == 1 && last.value.node->name == trail.operand->name &&
      last.value.node->kind != NodeKind::kCall) {
    return line;
  }
  return absl::StrCat(
      line, " -> ",
      last.fact.part == Part::kDim ? absl::StrCat("axis ", last.fact.index, " of ") : "",
      trail.operand->name);
}

}  // namespace

bool IsWeight(const Node& node) {
  if (node.kind != NodeKind::kConstant || !node.type->extremes.empty()) return false;
  return !node.type->has_values ||
         (IsFloat(node.type->dtype) && node.name.find('.') != std::string_view::npos);
}

std::optional<Trail> Follow(TypePool& types, Value failed, const Culprit& culprit) {
  if (culprit.operand >= failed.node->operands.size()) return std::nullopt;
  const Value operand = failed.operand(culprit.operand);
  if (!Has(operand.Defining().type(), culprit)) return std::nullopt;
  Trail trail{operand.node, {{operand.Defining(), culprit}}};
  while (trail.steps.size() < kMaxSteps) {
    const std::optional<Trail::Step> earlier = Earlier(types, trail.steps.back());
    if (!earlier) break;
    trail.steps.push_back(*earlier);
  }
  return trail;
}

std::string SingleCause(const TypePool& types, std::span<const Trail> trails) {
  const auto from_input = [](const Trail& trail) {
    return trail.origin().value.node->kind == NodeKind::kParameter;
  };
  const auto from_weight = [](const Trail& trail) { return IsWeight(*trail.origin().value.node); };
  const auto unchanged = [&](const Trail& trail) {
    return FactText(types, trail.origin()) == FactText(types, trail.steps.front());
  };
  if (trails.size() < 2 || std::ranges::count_if(trails, from_input) > 1) return "";
  if (std::ranges::none_of(trails, from_weight) && !std::ranges::all_of(trails, unchanged))
    return "";
  std::vector<std::string> facts;
  for (const Trail& trail : trails) facts.push_back(FactText(types, trail.steps.front()));
  std::ranges::sort(facts);
  return absl::StrJoin(facts, " against ");
}

std::string InputsAtFault(std::span<const Trail> trails) {
  std::vector<std::string> sizes;
  for (const Trail& trail : trails) {
    const auto& [value, fact] = trail.origin();
    if (IsWeight(*value.node)) return "";
    if (value.node->kind == NodeKind::kParameter && value.activation->caller == nullptr &&
        fact.part == Part::kDim)
      sizes.push_back(absl::StrCat(value.node->index, "/", fact.index));
  }
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return absl::StrJoin(sizes, " ");
}

Note Describe(const TypePool& types, std::span<const Trail> trails) {
  const Part part = trails[0].steps[0].fact.part;
  const std::string_view what = part == Part::kDType   ? "type"
                                : part == Part::kShape ? "shape"
                                                       : "number";
  Note note{trails.size() == 1 ? absl::StrCat("where the ", what, " comes from")
                               : absl::StrCat("where the ", what, "s come from")};
  for (const Trail& trail : trails) note.lines.push_back(Line(types, trail));
  return note;
}

}  // namespace irtrace::ir
