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

}  // namespace irtrace::ir
