// Gives the inputs of a module other types and sizes than it declares.

#ifndef IRTRACE_IR_DRIVER_INPUTS_H_
#define IRTRACE_IR_DRIVER_INPUTS_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/ir/driver/input_options.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/onnx/import/importer.h"

namespace irtrace::ir {

struct ReshapedInput {
  const Node* parameter;
  const Type* declared;
  // As it was asked for. The parameter keeps the declared element type.
  const Type* given;
  // The new shape is not just the declared one with its symbols filled in.
  bool contradicts;
};

// The symbols of the inputs' dims, in their order.
std::vector<Expr> SymbolsOfInputs(const Module& module);

// Gives each unknown dim of an input a symbol, such as x_0 for axis 0 of x.
void NameUnknownDims(Module& module);

// Applies the shapes and the types. If any input changes, the shapes that the module records are
// dropped, since they were for the old ones. Fails if there is no such input.
absl::StatusOr<std::vector<ReshapedInput>> SetInputs(Module& module, const InputOptions& options,
                                                     std::span<const onnx::DefaultInput> defaults);

// The symbol of the inputs that has this name, as the model or as Python spells it.
absl::StatusOr<Expr> FindInputSymbol(const Module& module, std::string_view name);

// Reports what a runtime would refuse of these inputs. `graph_runs` says that nothing else is
// wrong.
void ReportRefusedInputs(const TypePool& types, std::span<const ReshapedInput> inputs,
                         bool graph_runs);

// The types that nodes had, to be put back.
using SavedTypes = std::vector<std::pair<Node*, const Type*>>;

// Puts sizes in the place of symbols, in the inputs and in what the module records of operators
// that cannot be inferred. Other recorded shapes are dropped.
SavedTypes BindSizes(Module& module, std::span<const std::pair<Expr, int64_t>> sizes);
void Restore(const SavedTypes& saved);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_INPUTS_H_
