#include "irtrace/ir/graph/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

std::string List(const TypePool& pool, std::span<const Type* const> types, size_t max_values) {
  return absl::StrJoin(types, ", ", [&](std::string* out, const Type* type) {
    *out += ToString(pool, *type, max_values);
  });
}

// Closures of one graph differ in what they capture, which is not shown.
std::string ChoiceToString(const TypePool& pool, const Type& type) {
  std::vector<std::string> callees;
  for (const Type* callee : type.elements) {
    std::string text = ToString(pool, *callee);
    if (std::ranges::find(callees, text) == callees.end()) callees.push_back(std::move(text));
  }
  return callees.size() == 1 ? callees[0]
                             : absl::StrCat("either(", absl::StrJoin(callees, ", "), ")");
}

std::string TensorToString(const TypePool& pool, const Type& type, size_t max_values) {
  std::string text =
      absl::StrCat(DTypeName(type.dtype), type.ranked ? ToString(pool, type.dims) : "[*]");
  const auto spell_extremes = [&](std::string* out, const Extremes& each) {
    absl::StrAppend(out, ToString(pool.ExprOf(each.least)), " to ",
                    ToString(pool.ExprOf(each.greatest)));
  };
  if (!type.extremes.empty() && max_values > 0)
    return absl::StrCat(text, "{", absl::StrJoin(type.extremes, ",", spell_extremes), "}");
  if (type.values.empty() || type.values.size() > max_values) return text;
  const auto spell = [&](std::string* out, Scalar value) {
    if (!value.known()) {
      *out += IsFloat(type.dtype) ? "?" : DimToString(pool, value.as_dim());
    } else if (IsFloat(type.dtype)) {
      *out += SpellFloat(value.as_float(), type.dtype != DType::kF64);
    } else {
      absl::StrAppend(out, value.as_int());
    }
  };
  return absl::StrCat(text, "{", absl::StrJoin(type.values, ",", spell), "}");
}

}  // namespace

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '.' || static_cast<unsigned char>(c) >= 0x80;
}

size_t NameLength(std::string_view text) {
  return std::ranges::find_if_not(text, IsNameCharacter) - text.begin();
}

size_t QuotedLength(std::string_view text) {
  for (size_t i = 1; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] != '\\') continue;
    const std::string_view escape = text.substr(++i, 3);
    const bool is_hex = escape.size() == 3 && escape[0] == 'x' && absl::ascii_isxdigit(escape[1]) &&
                        absl::ascii_isxdigit(escape[2]);
    if (!is_hex && !escape.starts_with('"') && !escape.starts_with('\\')) break;
  }
  return 0;
}

std::string Unquoted(std::string_view quoted) {
  std::string bytes;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool escaped = quoted[i] == '\\';
    if (escaped) ++i;
    if (escaped && quoted[i] == 'x') {
      uint32_t byte = 0;
      if (absl::SimpleHexAtoi(quoted.substr(i + 1, 2), &byte)) bytes += static_cast<char>(byte);
      i += 2;
    } else {
      bytes += quoted[i];
    }
  }
  return bytes;
}

std::string_view InvisibleCause(std::string_view line) {
  return absl::StrContains(line, "\u00A0") ? "; the line has a no-break space" : "";
}

std::string Quoted(std::string_view bytes) {
  const bool keep_non_ascii = Printable(bytes) == bytes;
  std::string quoted = "\"";
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') quoted += '\\';
    if (absl::ascii_isprint(byte) || (byte >= 0x80 && keep_non_ascii)) {
      quoted += c;
    } else {
      absl::StrAppend(&quoted, "\\x", absl::Hex(byte, absl::kZeroPad2));
    }
  }
  return quoted + '"';
}

std::string SpellName(std::string_view name) {
  const bool plain =
      !name.empty() && std::ranges::all_of(name, IsNameCharacter) && Printable(name) == name;
  return plain ? std::string(name) : Quoted(name);
}

std::string SpellWord(std::string_view word) {
  const bool like_number = !word.empty() && (absl::ascii_isdigit(word[0]) || word[0] == '.');
  return like_number || word == "inf" || word == "nan" ? Quoted(word) : SpellName(word);
}

std::string SpellFloat(double value, bool single_precision) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> digits{};
  char* end = single_precision
                  ? std::to_chars(digits.begin(), digits.end(), static_cast<float>(value)).ptr
                  : std::to_chars(digits.begin(), digits.end(), value).ptr;
  const std::string text(digits.data(), end);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string DimToString(const TypePool& pool, Dim dim) {
  return dim >= 0 ? absl::StrCat(dim) : ToString(pool.ExprOf(dim));
}

std::string ToString(const TypePool& pool, std::span<const Dim> dims) {
  const auto spell = [&](std::string* out, Dim dim) { *out += DimToString(pool, dim); };
  return absl::StrCat("[", absl::StrJoin(dims, ",", spell), "]");
}

std::string ToString(const TypePool& pool, const Type& type, size_t max_values) {
  const auto list = [&](std::span<const Type* const> types) {
    return List(pool, types, max_values);
  };
  switch (type.kind) {
    case TypeKind::kUnknown:
      return "?";
    case TypeKind::kError:
      return "error";
    case TypeKind::kNever:
      return "never";
    case TypeKind::kNone:
      return "none";
    case TypeKind::kTensor:
      return TensorToString(pool, type, max_values);
    case TypeKind::kTuple:
      return absl::StrCat("(", list(type.elements), ")");
    case TypeKind::kSequence:
      return absl::StrCat("seq<", list(type.elements.first(1)), ">");
    case TypeKind::kOptional:
      return absl::StrCat("optional<", list(type.elements), ">");
    case TypeKind::kMap:
      return absl::StrCat("map<", DTypeName(type.dtype), ", ", list(type.elements), ">");
    case TypeKind::kClosure:
      return "@" + SpellName(type.graph->name);
    case TypeKind::kPartial:
      return absl::StrCat("partial(", list(type.elements), ")");
    case TypeKind::kChoice:
      return ChoiceToString(pool, type);
    case TypeKind::kSignature:
      return absl::StrCat("fn(", list(type.elements.first(type.elements.size() - 1)), ") -> ",
                          list(type.elements.last(1)));
  }
  return "?";
}

}  // namespace irtrace::ir
