#include "irtrace/ir/driver/input_shapes.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/spelling.h"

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

using Dims = std::vector<std::string>;

bool IsNumberOrOpen(std::string_view dim) {
  int64_t size = 0;
  return dim == "?" || dim == "None" || absl::SimpleAtoi(dim, &size);
}

// An x divides dims, but may also be a letter of a name. Between two pieces that could be parts of
// one word, it is taken for a letter.
Dims SplitBesideNumbers(std::span<const std::string> pieces, std::string_view text) {
  const auto stands_alone = [](std::string_view piece) {
    return IsNumberOrOpen(piece) || (piece.size() == 1 && absl::ascii_isupper(piece[0]));
  };
  Dims dims;
  size_t at = 0;
  for (size_t i = 0; i < pieces.size(); at += pieces[i++].size() + 1) {
    if (i == 0 || stands_alone(pieces[i]) || stands_alone(pieces[i - 1])) {
      dims.push_back(pieces[i]);
    } else {
      dims.back() += text.substr(at - 1, pieces[i].size() + 1);
    }
  }
  return dims;
}

std::vector<Dims> Readings(std::string_view typed) {
  const std::string text = absl::StrReplaceAll(typed, {{"\u00D7", ","}});
  if (text.empty()) return {Dims()};
  // Python spells a tuple of one as (3,).
  if (absl::StrContains(text, ',')) {
    Dims listed = absl::StrSplit(absl::StripSuffix(text, ","), ',');
    return {std::move(listed)};
  }
  Dims pieces = absl::StrSplit(text, absl::ByAnyChar("xX"));
  Dims likeliest = SplitBesideNumbers(pieces, text);
  if (std::ranges::any_of(pieces, [](std::string_view piece) { return piece.starts_with('_'); }))
    return {std::move(likeliest), Dims{text}};
  return {std::move(likeliest), std::move(pieces), Dims{text}};
}

// Gives each dim its plain spelling.
absl::Status Normalize(Dims& dims) {
  if (dims.size() > kMaxRank)
    return absl::InvalidArgumentError(absl::StrCat("it has more than ", kMaxRank, " dims"));
  for (std::string& dim : dims) {
    absl::StripAsciiWhitespace(&dim);
    if (dim == "-1" || dim == "None") dim = "?";
    int64_t size = 0;
    const bool is_symbol = !dim.empty() && SpellWord(dim) == dim;
    if (!is_symbol && dim != "?" && !(absl::SimpleAtoi(dim, &size) && size >= 0))
      return absl::InvalidArgumentError(
          absl::StrCat("'", dim, "' is neither a size, a name nor '?'"));
  }
  return absl::OkStatus();
}

std::string_view Within(std::string_view text, std::initializer_list<std::string_view> pairs) {
  text = absl::StripAsciiWhitespace(text);
  for (const std::string_view pair : pairs) {
    if (text.size() >= 2 && text.front() == pair[0] && text.back() == pair[1])
      return text.substr(1, text.size() - 2);
  }
  return text;
}

absl::StatusOr<InputShape> ParseOne(std::string_view name, std::string_view dims) {
  InputShape shape{std::string(Within(name, {"''"}))};
  if (shape.name.empty()) return absl::InvalidArgumentError("it has no name");
  absl::Status first_error;
  for (Dims& reading : Readings(Within(dims, {"[]", "()"}))) {
    const absl::Status status = Normalize(reading);
    if (status.ok()) shape.readings.push_back(std::move(reading));
    first_error.Update(status);
  }
  if (shape.readings.empty()) return first_error;
  return shape;
}

// The shapes of a list such as "a:1x3,b:1,5": each starts at an item that has the separator.
std::vector<std::string> SplitShapes(std::string_view text, char separator) {
  std::vector<std::string> shapes;
  for (const std::string_view item : absl::StrSplit(text, ',')) {
    if (shapes.empty() ||
        (absl::StrContains(item, separator) && absl::StrContains(shapes.back(), separator))) {
      shapes.emplace_back(item);
    } else {
      absl::StrAppend(&shapes.back(), ",", item);
    }
  }
  return shapes;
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

}  // namespace

absl::StatusOr<std::vector<InputShape>> ParseInputShapes(std::string_view text) {
  const auto bad = [&](std::string_view why) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is not of the form NAME=D,D,...: ", why));
  };
  // A name may have a colon of its own, as in input:0.
  const bool only_brackets = text.ends_with(']') && !absl::StrContains(text, ":[");
  const char separator = absl::StrContains(text, '=') ? '=' : only_brackets ? '[' : ':';
  std::vector<InputShape> shapes;
  for (const std::string_view each : SplitShapes(text, separator)) {
    const size_t at = each.rfind(separator);
    if (at == std::string_view::npos) return bad("it has no '='");
    absl::StatusOr<InputShape> shape =
        ParseOne(each.substr(0, at), each.substr(separator == '[' ? at : at + 1));
    if (!shape.ok()) return bad(shape.status().message());
    shapes.push_back(*std::move(shape));
  }
  return shapes;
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
    const absl::StatusOr<Dims> reading = ReadingFor(shape, *declared);
    if (!reading.ok()) return reading.status();
    std::vector<Dim> dims;
    for (const std::string& text : *reading) {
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
