#include "irtrace/ir/input_shapes.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/spelling.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxInputsNamed = 12;

absl::Status NoSuchInput(const Graph& main, std::string_view name) {
  const auto named =
      std::span(main.parameters).first(std::min(main.parameters.size(), kMaxInputsNamed));
  const std::string inputs =
      absl::StrJoin(named, ", ", [](std::string* out, const Node* node) { *out += node->name; });
  return absl::InvalidArgumentError(
      absl::StrCat("it has no input named '", name, "'; ",
                   named.empty() ? "it has none at all" : "its inputs are " + inputs,
                   named.size() < main.parameters.size() ? ", ..." : ""));
}

}  // namespace

absl::StatusOr<InputShape> ParseInputShape(std::string_view text) {
  const auto bad = [&](std::string_view why) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is not of the form NAME=D,D,...: ", why));
  };
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0)
    return bad(equals == 0 ? "it has no name" : "it has no '='");
  InputShape shape{std::string(text.substr(0, equals))};
  std::string_view dims = absl::StripAsciiWhitespace(text.substr(equals + 1));
  if (dims.starts_with('[') && dims.ends_with(']')) dims = dims.substr(1, dims.size() - 2);
  if (dims.empty()) return shape;
  for (std::string_view dim : absl::StrSplit(dims, ',')) {
    dim = absl::StripAsciiWhitespace(dim);
    int64_t size = 0;
    const bool is_symbol = !dim.empty() && SpellWord(dim) == dim;
    if (!is_symbol && dim != "?" && !(absl::SimpleAtoi(dim, &size) && size >= 0)) {
      return bad(absl::StrCat("'", dim, "' is neither a size, a name nor '?'"));
    }
    shape.dims.emplace_back(dim);
  }
  if (shape.dims.size() > kMaxRank)
    return bad(absl::StrCat("it has more than ", kMaxRank, " dims"));
  return shape;
}

absl::StatusOr<std::vector<ReshapedInput>> SetInputShapes(Module& module,
                                                          std::span<const InputShape> shapes) {
  TypePool& types = module.types();
  std::vector<ReshapedInput> reshaped;
  for (const InputShape& shape : shapes) {
    const auto found = std::ranges::find(module.main().parameters, shape.name, &Node::name);
    if (found == module.main().parameters.end()) return NoSuchInput(module.main(), shape.name);
    const Type* declared = (*found)->type != nullptr ? (*found)->type : types.Unknown();
    if (!declared->is_tensor() && declared != types.Unknown()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "its input '", shape.name, "' is ", ToString(types, *declared), ", which has no shape"));
    }
    std::vector<Dim> dims;
    for (const std::string& text : shape.dims) {
      Dim& dim = dims.emplace_back(kUnknownDim);
      if (text != "?" && !absl::SimpleAtoi(text, &dim)) dim = types.Symbol(text);
    }
    (*found)->type = types.Tensor(declared->dtype, dims);
    if ((*found)->type == declared) continue;
    const auto fits = [](Dim old_dim, Dim new_dim) { return old_dim < 0 || old_dim == new_dim; };
    reshaped.push_back(
        {*found, declared, declared->ranked && !std::ranges::equal(declared->dims, dims, fits)});
  }
  if (reshaped.empty()) return reshaped;
  for (const Graph* graph : module.graphs()) {
    for (Node* node : graph->nodes) {
      if (node->kind == NodeKind::kCall && node->type != nullptr)
        node->type = types.WithoutShapes(node->type);
    }
  }
  return reshaped;
}

}  // namespace irtrace::ir
