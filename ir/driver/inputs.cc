#include "irtrace/ir/driver/inputs.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/graph/substitution.h"
#include "irtrace/ir/text/parse_values.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxNamed = 12;

using Dims = std::vector<std::string>;

template <typename Items, typename NameOfItem>
absl::Status NoSuch(std::string_view noun, std::string_view name, const Items& items,
                    NameOfItem name_of) {
  const auto named = std::span(items).first(std::min(items.size(), kMaxNamed));
  const std::string names = absl::StrJoin(
      named, ", ", [&](std::string* out, const auto& item) { *out += name_of(item); });
  return absl::InvalidArgumentError(absl::StrCat(
      "it has no ", noun, " named '", name, "'; ",
      named.empty() ? "it has none at all" : absl::StrCat("its ", noun, "s are ", names),
      named.size() < items.size() ? ", ..." : ""));
}

absl::StatusOr<Dims> ReadingFor(const InputShape& shape, const Type& declared) {
  const auto fitting = std::ranges::find(shape.readings, declared.dims.size(), &Dims::size);
  if (declared.ranked && fitting != shape.readings.end()) return *fitting;
  const Dims& likeliest = shape.readings[0];
  const auto doubtful = std::ranges::find_if(
      likeliest, [](std::string_view dim) { return absl::StrContains(dim, 'x'); });
  if (likeliest.size() == 1 || shape.readings.size() == 1 || doubtful == likeliest.end())
    return likeliest;
  return absl::InvalidArgumentError(
      absl::StrCat("'", *doubtful, "' in the shape of '", shape.name,
                   "' may be one dim or several; put commas between the dims"));
}

absl::StatusOr<const Type*> Shaped(TypePool& types, const InputShape& shape, const Type& declared) {
  if (!declared.is_tensor() && &declared != types.Unknown()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "its input '", shape.name, "' is ", ToString(types, declared), ", which has no shape"));
  }
  const absl::StatusOr<Dims> reading = ReadingFor(shape, declared);
  if (!reading.ok()) return reading.status();
  std::vector<Dim> dims;
  for (const std::string& text : *reading) {
    Dim& dim = dims.emplace_back(kUnknownDim);
    if (text != "?" && !absl::SimpleAtoi(text, &dim)) dim = types.Symbol(text);
  }
  return types.Tensor(declared.dtype, dims);
}

bool HasOtherElements(const Type& declared, const Type& given) {
  if (declared.kind < TypeKind::kTensor || (declared.is(TypeKind::kOptional) && given.is_tensor()))
    return false;
  return declared.kind != given.kind ||
         (declared.dtype != given.dtype && declared.dtype != DType::kUnknown &&
          given.dtype != DType::kUnknown);
}

class InputSetter {
 public:
  InputSetter(Module& module, std::span<const onnx::DefaultInput> defaults)
      : module_(module), types_(module.types()), defaults_(defaults) {}

  // `make` gives the new type from the declared one.
  template <typename Make>
  absl::Status Set(std::string_view name, Make make) {
    Node* parameter = Find(name);
    if (parameter == nullptr)
      return NoSuch("input", name, module_.main().parameters,
                    [](const Node* node) { return node->name; });
    const Type* declared = parameter->type != nullptr ? parameter->type : types_.Unknown();
    const absl::StatusOr<const Type*> made = make(*declared);
    if (!made.ok()) return made.status();
    const Type* given = *made;
    if (given == declared) return absl::OkStatus();
    const bool keeps_elements =
        HasOtherElements(*declared, *given) || given->dtype == DType::kUnknown;
    parameter->type = !keeps_elements ? given
                      : given->ranked && (declared->is_tensor() || declared == types_.Unknown())
                          ? types_.Tensor(declared->dtype, given->dims)
                          : declared;
    const auto fits = [](Dim old_dim, Dim new_dim) {
      return old_dim < 0 || new_dim < 0 || old_dim == new_dim;
    };
    reshaped.push_back({parameter, declared, given,
                        declared->ranked && given->ranked &&
                            !std::ranges::equal(declared->dims, given->dims, fits)});
    return absl::OkStatus();
  }

  std::vector<ReshapedInput> reshaped;
  bool overrode_a_default = false;

 private:
  Node* Find(std::string_view name) {
    Graph& main = module_.main();
    const auto found = std::ranges::find(main.parameters, name, &Node::name);
    if (found != main.parameters.end()) return *found;
    for (const auto& [weight, declared] : defaults_) {
      if (weight->name != name) continue;
      std::erase(main.nodes, weight);
      weight->kind = NodeKind::kParameter;
      weight->type = declared;
      overrode_a_default = true;
      return main.parameters.emplace_back(weight);
    }
    return nullptr;
  }

  Module& module_;
  TypePool& types_;
  const std::span<const onnx::DefaultInput> defaults_;
};

template <typename Visit>
void ForEachRecord(Module& module, Visit visit) {
  for (const Graph* graph : module.graphs()) {
    for (Node* node : graph->nodes) {
      if (node->kind == NodeKind::kCall && node->type != nullptr) visit(*node);
    }
  }
}

void ReportFixedDim(const TypePool& types, const ReshapedInput& input, bool graph_runs) {
  const std::span<const Dim> declared = input.declared->dims;
  const std::span<const Dim> given = input.given->dims;
  std::vector<size_t> axes;
  for (size_t axis = 0; declared.size() == given.size() && axis < given.size(); ++axis) {
    if (declared[axis] >= 0 && given[axis] >= 0 && declared[axis] != given[axis])
      axes.push_back(axis);
  }
  const std::string which = axes.empty() ? "the rank"
                                         : absl::StrCat(axes.size() == 1 ? "axis " : "axes ",
                                                        absl::StrJoin(axes, " and "));
  Diagnostic diagnostic(
      kFixedDim, Printable(absl::StrCat("the input ", input.parameter->name, " is given ",
                                        ToString(types, given), ", but the model fixes ", which,
                                        ": it takes ", ToString(types, declared))));
  if (graph_runs) {
    diagnostic.AddNote(absl::StrCat("the graph itself would run at this shape, once ", which,
                                    axes.size() > 1 ? " are" : " is", " made dynamic"));
  }
  diagnostic.AddHelp(HelpOf(kFixedDim))
      .AddHelp("to ask only what the graph would do, pass --level fixed-dim=none")
      .Emit();
}

}  // namespace

std::vector<Expr> SymbolsOfInputs(const Module& module) {
  std::vector<Expr> symbols;
  absl::flat_hash_set<Expr> seen;
  for (const Node* parameter : module.main().parameters) {
    if (parameter->type == nullptr) continue;
    std::vector<Expr> own;
    for (const Dim dim : parameter->type->dims) AddSymbolsOf(module.types().ExprOf(dim), own);
    for (const Scalar value : parameter->type->values)
      AddSymbolsOf(module.types().ExprOf(value.as_dim()), own);
    for (const Expr symbol : own) {
      if (seen.insert(symbol).second) symbols.push_back(symbol);
    }
  }
  return symbols;
}

void NameUnknownDims(Module& module) {
  TypePool& types = module.types();
  for (Node* parameter : module.main().parameters) {
    if (parameter->type == nullptr || !parameter->type->ranked) continue;
    std::vector<Dim> dims(parameter->type->dims.begin(), parameter->type->dims.end());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != kUnknownDim) continue;
      const std::string stem = PythonName(absl::StrCat(parameter->name, "_", axis));
      const bool taken = !types.exprs().FindSymbol(stem).unknown();
      dims[axis] = types.Symbol(taken ? absl::StrCat(stem, "_", types.exprs().size()) : stem);
    }
    parameter->type = types.Tensor(parameter->type->dtype, dims);
  }
}

absl::StatusOr<std::vector<ReshapedInput>> SetInputs(Module& module, const InputOptions& options,
                                                     std::span<const onnx::DefaultInput> defaults) {
  TypePool& types = module.types();
  InputSetter setter(module, defaults);
  absl::Status status;
  for (const InputShape& shape : options.shapes)
    status.Update(setter.Set(shape.name,
                             [&](const Type& declared) { return Shaped(types, shape, declared); }));
  for (const InputType& input : options.types)
    status.Update(setter.Set(
        input.name, [&](const Type& /*declared*/) { return ParseType(input.type, types); }));
  if (setter.overrode_a_default) module.Finish();
  if (!status.ok()) return status;
  if (!setter.reshaped.empty())
    ForEachRecord(module, [&](Node& node) { node.type = types.WithoutShapes(node.type); });
  return std::move(setter.reshaped);
}

absl::StatusOr<Expr> FindInputSymbol(const Module& module, std::string_view name) {
  const std::vector<Expr> symbols = SymbolsOfInputs(module);
  for (const bool as_python : {false, true}) {
    for (const Expr symbol : symbols) {
      if (as_python ? PythonName(symbol->name) == name : symbol->name == name) return symbol;
    }
  }
  return NoSuch("dynamic dim", name, symbols, [](Expr symbol) { return symbol->name; });
}

void ReportRefusedInputs(const TypePool& types, std::span<const ReshapedInput> inputs,
                         bool graph_runs) {
  for (const ReshapedInput& input : inputs) {
    if (HasOtherElements(*input.declared, *input.given)) {
      Diagnostic(kInputType,
                 Printable(absl::StrCat("the input ", input.parameter->name, " is given as ",
                                        ToString(types, *input.given), ", but the model takes ",
                                        ToString(types, *input.declared))))
          .AddHelp(HelpOf(kInputType))
          .Emit();
    }
    if (input.contradicts) ReportFixedDim(types, input, graph_runs);
  }
}

SavedTypes BindSizes(Module& module, std::span<const std::pair<Expr, int64_t>> sizes) {
  TypePool& types = module.types();
  Substitution substitution;
  for (const auto& [symbol, size] : sizes) substitution.Bind(symbol, size);
  SavedTypes saved;
  absl::flat_hash_map<const Type*, const Type*> shapeless;
  const auto bind = [&](Node& node, bool keeps_shape) {
    saved.emplace_back(&node, node.type);
    if (keeps_shape) {
      node.type = types.Map(node.type, [&](Expr expr) { return substitution(expr); });
      return;
    }
    const Type*& known = shapeless[node.type];
    node.type = known != nullptr ? known : known = types.WithoutShapes(node.type);
  };
  for (Node* parameter : module.main().parameters) {
    if (parameter->type != nullptr) bind(*parameter, true);
  }
  ForEachRecord(module, [&](Node& node) { bind(node, node.op->opaque()); });
  return saved;
}

void Restore(const SavedTypes& saved) {
  for (const auto& [node, type] : saved) node->type = type;
}

}  // namespace irtrace::ir
