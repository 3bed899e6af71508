#include "irtrace/ir/text/parse_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/graph/stamp_frame.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxTypeDepth = 32;

Expr ParseInteger(Tokens& tokens, TypePool& types, std::string_view what, int64_t least) {
  if (tokens.Take("?")) return {};
  if (tokens.Is(TokenKind::kInteger)) return tokens.Integer(what, least);
  if (!tokens.Is(TokenKind::kExpression))
    return types.exprs().Symbol(tokens.Name("a size, a name or '?'"));
  const Expr expr = ParseExpr(tokens.Peek().text, types.exprs());
  if (expr.unknown() || expr.number() < least)
    tokens.Expected("an expression of names and integers");
  tokens.Next();
  return expr;
}

Scalar ParseInteger(Tokens& tokens, TypePool& types) {
  return Scalar::Of(ParseInteger(tokens, types, "a 64-bit integer", INT64_MIN));
}

Extremes ParseExtremes(Tokens& tokens, TypePool& types) {
  const Scalar least = ParseInteger(tokens, types);
  tokens.Expect("to");
  return {least, Scalar::Of(ParseInteger(tokens, types, "an integer no less than the first",
                                         least.known() ? least.as_int() : INT64_MIN))};
}

DType ParseDType(Tokens& tokens) {
  const std::optional<DType> dtype = DTypeNamed(tokens.Peek().text);
  if (!dtype) tokens.Expected("a type");
  tokens.Next();
  return dtype.value_or(DType::kUnknown);
}

float ToFloat(double value) {
  constexpr double kLargest =
      0x1.ffffffp127;  // Halfway to the next power of two, which rounds to infinity.
  return std::abs(value) >= kLargest ? std::copysign(INFINITY, value < 0 ? -1.0F : 1.0F)
                                     : static_cast<float>(value);
}

Scalar ParseElement(Tokens& tokens, TypePool& types, DType dtype) {
  if (tokens.Take("?")) return {};
  if (IsFloat(dtype))
    return Scalar::Float(dtype == DType::kF64 ? tokens.Number() : ToFloat(tokens.Number()));
  const bool is_truth = dtype == DType::kBool && !tokens.Is(TokenKind::kExpression);
  return is_truth ? Scalar::Int(tokens.Integer("0 or 1", 0, 1)) : ParseInteger(tokens, types);
}

const Type* ParseTensor(Tokens& tokens, TypePool& types) {
  const Token first = tokens.Peek();
  const DType dtype = ParseDType(tokens);
  tokens.Expect("[");
  if (tokens.Take("*")) {
    tokens.Expect("]");
    return types.Unranked(dtype);
  }
  std::vector<Dim> dims;
  tokens.List(
      "]", [&] { dims.push_back(DimOf(ParseInteger(tokens, types, "a size of 0 or more", 0))); });
  if (dims.size() > kMaxRank) tokens.Fail(first, absl::StrCat("the rank is more than ", kMaxRank));
  // A brace that ends its line opens the body of a graph.
  if (tokens.PeekSecond().kind == TokenKind::kNewline || !tokens.Take("{"))
    return types.Tensor(dtype, dims);
  if (tokens.PeekSecond().text == "to") {
    if (IsFloat(dtype) || Product(dims) == 0)
      tokens.Fail(first, "only integers, of a count above 0, have a least and a greatest");
    std::vector<Extremes> extremes;
    tokens.List("}", [&] { extremes.push_back(ParseExtremes(tokens, types)); });
    if (extremes.size() > 1 && (dims.empty() || dims.back() != std::ssize(extremes)))
      tokens.Fail(first, "there must be one range, or one for each place on the last axis");
    return types.Spanning(dtype, dims, extremes);
  }
  std::vector<Scalar> values;
  tokens.List("}", [&] { values.push_back(ParseElement(tokens, types, dtype)); });
  if (Product(dims) == std::ssize(values)) return types.Tensor(dtype, dims, values);
  tokens.Fail(first, absl::StrCat("the shape ", ToString(types, dims), " does not hold ",
                                  Counted(values.size(), "element")));
  return types.Unknown();
}

template <typename T, typename Read>
std::vector<T> ParseList(Tokens& tokens, Read read) {
  std::vector<T> items;
  tokens.List("]", [&] { items.push_back(read()); });
  return items;
}

decltype(Attribute::value) ParseAttributeValue(Tokens& tokens, TypePool& types) {
  const auto integer = [&] { return tokens.Integer("a 64-bit integer"); };
  const auto number = [&] { return ToFloat(tokens.Number()); };
  const auto string = [&] { return tokens.Name("a string"); };
  if (tokens.Is(TokenKind::kReference)) return AttributeReference{tokens.Next().value()};
  if (tokens.Is(TokenKind::kInteger)) return integer();
  if (tokens.Is(TokenKind::kFloat)) return number();
  if (tokens.Is(TokenKind::kString)) return string();
  if (tokens.Take("type")) return TypeAttribute{ParseType(tokens, types)};
  if (!tokens.Take("[")) return TensorAttribute{ParseTensor(tokens, types)};
  if (tokens.Is(TokenKind::kFloat)) return ParseList<float>(tokens, number);
  if (tokens.Is(TokenKind::kString)) return ParseList<std::string>(tokens, string);
  return ParseList<int64_t>(tokens, integer);
}

const TraceKind& KindNamed(const std::string& name, bool has_parent, TraceManager& traces) {
  for (const TraceKind* kind :
       {&kCopy, &kResolve, &kPhi, &kIfTrue, &kIfFalse, &kIfAfter, &kLoopHeader, &kLoopBody,
        &kLoopAfter, &kSpecialize, &kInline, &kOptimize, &kForwardGradient, &kBackwardGradient,
        &kGenerated, &kImported, &kInferred}) {
    if (kind->name == name) return *kind;
  }
  return traces.DeclareKind({.name = name, .symbol = name, .is_origin = !has_parent});
}

}  // namespace

const Type* ParseType(Tokens& tokens, TypePool& types, size_t depth) {
  if (depth > kMaxTypeDepth)
    tokens.Fail(tokens.Peek(), absl::StrCat("the type nests more than ", kMaxTypeDepth, " deep"));
  if (tokens.error()) return types.Unknown();
  if (tokens.PeekSecond().text != "[" && tokens.Take("?")) return types.Unknown();
  if (tokens.Take("error")) return types.Error();
  if (tokens.Take("none")) return types.Of(TypeKind::kNone);

  Type type;
  std::vector<const Type*> elements;
  const auto element = [&] { elements.push_back(ParseType(tokens, types, depth + 1)); };
  if (tokens.Take("(")) {
    type.kind = TypeKind::kTuple;
    tokens.List(")", element);
  } else if (tokens.Take("fn")) {
    type.kind = TypeKind::kSignature;
    tokens.Expect("(");
    tokens.List(")", element);
    tokens.Expect("->");
    element();
  } else if (tokens.Is("seq") || tokens.Is("optional") || tokens.Is("map")) {
    type.kind = tokens.Is("seq")   ? TypeKind::kSequence
                : tokens.Is("map") ? TypeKind::kMap
                                   : TypeKind::kOptional;
    tokens.Next();
    tokens.Expect("<");
    if (type.is(TypeKind::kMap)) {
      type.dtype = ParseDType(tokens);
      tokens.Expect(",");
    }
    element();
    tokens.Expect(">");
  } else {
    return ParseTensor(tokens, types);
  }
  type.elements = elements;
  return types.Intern(type);
}

absl::StatusOr<const Type*> ParseType(std::string_view text, TypePool& types) {
  Tokens tokens(text);
  const Type* type = ParseType(tokens, types);
  if (!tokens.Is(TokenKind::kEnd)) tokens.Expected("the end of the type");
  if (tokens.error()) return absl::InvalidArgumentError(tokens.error()->message);
  return type;
}

std::vector<Attribute> ParseAttributes(Tokens& tokens, TypePool& types) {
  std::vector<Attribute> attributes;
  if (!tokens.Take("<")) return attributes;
  tokens.List(">", [&] {
    std::string name = tokens.Name("the name of an attribute");
    tokens.Expect("=");
    attributes.push_back({std::move(name), ParseAttributeValue(tokens, types)});
  });
  return attributes;
}

DebugInfo OriginParser::Reference() {
  if (tokens_.Take("lost")) return {};
  tokens_.Expect("!");
  const Token number = tokens_.Peek();
  const auto found = origins_.find(tokens_.Integer("the number of an origin", 0));
  if (found != origins_.end()) return found->second;
  tokens_.Fail(number, absl::StrCat("the origin !", number.text, " is not defined"));
  return {};
}

Location OriginParser::Place() {
  if (tokens_.Take("nowhere")) return {};
  const SourceId file = traces_.AddSource(tokens_.Name("a file"));
  const auto number = [&] {
    return static_cast<uint32_t>(tokens_.Integer("a line or column", 0, UINT32_MAX));
  };
  const auto line_and_column = [&] {
    return LineColumn{number(), tokens_.Take(":") ? number() : 0};
  };
  const LineColumn begin = tokens_.Take(":") ? line_and_column() : LineColumn();
  const LineColumn end = tokens_.Take("to") ? line_and_column() : LineColumn();
  if (tokens_.Take("library") && file != SourceId::kUnknown) traces_.source(file)->MarkAsLibrary();
  return Location(file, begin, end);
}

DebugInfo OriginParser::Frame() {
  const Location location = Place();
  const std::string function = tokens_.Take("in") ? tokens_.Name("a function") : "";
  std::deque<std::string> names;
  std::vector<ModuleScope> modules;
  while (tokens_.Take("module")) {
    ModuleScope& module =
        modules.emplace_back(ModuleScope{names.emplace_back(tokens_.Name("a module"))});
    if (!tokens_.Take("(")) continue;
    module.type = names.emplace_back(tokens_.Name("a module's type"));
    tokens_.Expect(")");
  }
  const DebugInfo caller = tokens_.Take("from") ? Reference() : DebugInfo();
  if (tokens_.Take("text")) {
    const std::string text = tokens_.Name("a line of source");
    if (location.known()) traces_.source(location.file())->RecordLine(location.begin().line, text);
  }
  return UnderFrame(location, function, modules, caller, [] { return Stamp(); });
}

DebugInfo OriginParser::Relation() {
  const Token word = tokens_.Next();
  std::vector<DebugInfo> parents;
  tokens_.Expect("(");
  tokens_.List(")", [&] { parents.push_back(Reference()); });
  if (word.text == "fused") return Fuse(parents);
  if (parents.size() > 1) tokens_.Fail(word, "only 'fused' takes several origins");
  return Derive(KindNamed(word.value(), !parents.empty(), traces_),
                parents.empty() ? DebugInfo() : parents[0]);
}

void OriginParser::Definition() {
  tokens_.Expect("!");
  const Token token = tokens_.Peek();
  const int64_t number = tokens_.Integer("the number of an origin", 0);
  tokens_.Expect("=");
  const DebugInfo info = tokens_.PeekSecond().text == "(" ? Relation() : Frame();
  if (!origins_.emplace(number, info).second)
    tokens_.Fail(token, absl::StrCat("the origin !", number, " is defined twice"));
  tokens_.EndLine();
}

}  // namespace irtrace::ir
