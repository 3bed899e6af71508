#include "irtrace/ir/graph/operator.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/spelling.h"

namespace irtrace::ir {
namespace {

struct Speller {
  std::string operator()(int64_t value) const { return absl::StrCat(value); }
  std::string operator()(float value) const { return SpellFloat(value, true); }
  std::string operator()(const std::string& value) const { return Quoted(value); }
  std::string operator()(TensorAttribute value) const {
    return ToString(pool, *value.tensor, kMaxValues);
  }
  std::string operator()(TypeAttribute value) const {
    return "type " + ToString(pool, *value.type);
  }
  std::string operator()(const AttributeReference& value) const {
    return "$" + SpellName(value.name);
  }

  template <typename T>
  std::string operator()(const std::vector<T>& list) const {
    const auto spell = [this](std::string* out, const T& item) { *out += (*this)(item); };
    return absl::StrCat("[", absl::StrJoin(list, ",", spell), "]");
  }

  const TypePool& pool;
};

// The operand's own fact that equals `fact` of `output`, if it has one.
std::optional<size_t> Match(const Culprit& fact, const Type& output, const Type& operand) {
  switch (fact.part) {
    case Culprit::Part::kDType:
      return operand.dtype == output.dtype ? std::optional<size_t>(0) : std::nullopt;
    case Culprit::Part::kShape:
      return operand.ranked && std::ranges::equal(operand.dims, output.dims)
                 ? std::optional<size_t>(0)
                 : std::nullopt;
    case Culprit::Part::kDim: {
      const size_t from_end = output.dims.size() - fact.index;
      if (from_end > operand.dims.size()) return std::nullopt;
      const size_t axis = operand.dims.size() - from_end;
      return operand.dims[axis] == output.dims[fact.index] ? std::optional(axis) : std::nullopt;
    }
    case Culprit::Part::kValue: {
      const auto found = std::ranges::find(operand.values, output.values[fact.index]);
      if (found == operand.values.end()) return std::nullopt;
      return found - operand.values.begin();
    }
  }
  return std::nullopt;
}

}  // namespace

std::string ToString(const TypePool& pool, std::span<const Attribute> attributes) {
  if (attributes.empty()) return "";
  const auto spell = [&](std::string* out, const Attribute& attribute) {
    absl::StrAppend(out, SpellWord(attribute.name), "=",
                    std::visit(Speller{pool}, attribute.value));
  };
  return absl::StrCat("<", absl::StrJoin(attributes, ", ", spell), ">");
}

std::string HelpOf(const Rule& rule) {
  return absl::StrCat(absl::AsciiStrToLower(rule.help.substr(0, 1)),
                      absl::StripSuffix(rule.help.substr(1), "."));
}

Operator::Operator(OperatorSpec spec)
    : spec_(std::move(spec)),
      has_references_(std::ranges::any_of(spec_.attributes, [](const Attribute& attribute) {
        return std::holds_alternative<AttributeReference>(attribute.value);
      })) {}

const Attribute* Operator::FindAttribute(std::string_view name) const {
  const auto found = std::ranges::find(spec_.attributes, name, &Attribute::name);
  return found == spec_.attributes.end() ? nullptr : &*found;
}

std::optional<Culprit> Operator::SourceOf(const Culprit& fact, const Type& output,
                                          std::span<const Type* const> operands) const {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]->is_tensor()) continue;
    if (const std::optional<size_t> index = Match(fact, output, *operands[i])) {
      return Culprit{i, fact.part, *index};
    }
  }
  return std::nullopt;
}

}  // namespace irtrace::ir
