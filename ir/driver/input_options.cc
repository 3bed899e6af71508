#include "irtrace/ir/driver/input_options.h"

#include <algorithm>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/text/parse_values.h"
#include "re2/re2.h"

namespace irtrace::ir {
namespace {

// Sizes beyond this are refused, so that no arithmetic on a range overflows.
constexpr int64_t kMaxSize = int64_t{1} << 40;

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

absl::StatusOr<InputType> ParseInputType(std::string_view text) {
  const auto bad = [&](std::string_view why) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is not of the form NAME=TYPE, such as flag=bool[1]{0}: ", why));
  };
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) return bad("it has no name");
  InputType input{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
  TypePool types;
  const absl::StatusOr<const Type*> type = ParseType(input.type, types);
  if (!type.ok()) return bad(type.status().message());
  if ((*type)->kind < TypeKind::kTensor) return bad("no input has such a type");
  return input;
}

absl::StatusOr<DimRange> ParseDimRange(std::string_view text) {
  const auto bad = [&](std::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat("'", text, "' ", why));
  };
  DimRange range;
  std::optional<int64_t> last;
  std::optional<int64_t> step;
  if (!RE2::FullMatch(text, RE2(R"((.+?) *= *(\d+)(?:\.\.(\d+)(?::(\d+))?)? *)", RE2::Latin1),
                      &range.name, &range.first, &last, &step)) {
    return bad("is not of the form NAME=N, NAME=LO..HI or NAME=LO..HI:STEP");
  }
  range.last = last.value_or(range.first);
  range.step = step.value_or(1);
  if (range.last < range.first) return bad("ends before it begins");
  if (range.step == 0) return bad("has a step of 0");
  if (range.last > kMaxSize) return bad(absl::StrCat("goes beyond ", kMaxSize));
  range.last -= (range.last - range.first) % range.step;
  return range;
}

}  // namespace irtrace::ir
