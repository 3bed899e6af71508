// Operators that make a tensor from attributes or from a shape.

#include <algorithm>
#include <array>

#include "irtrace/ir/onnx/ops/arithmetic.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Scalar;

template <typename T>
void GiveList(Op& op, std::span<const T> items, bool is_scalar) {
  op.Give(is_scalar ? Sizes() : Sizes{std::ssize(items)});
  if constexpr (std::is_same_v<T, std::string>) {
    op.GiveDType(DType::kString);
  } else {
    constexpr bool kIsFloat = std::is_same_v<T, float>;
    op.GiveDType(kIsFloat ? DType::kF32 : DType::kI64);
    Elements elements;
    for (const T item : items) {
      elements.push_back({kIsFloat ? Scalar::Float(static_cast<double>(item))
                                   : Scalar::Int(static_cast<int64_t>(item))});
    }
    GiveElements(op, std::move(elements));
  }
}

void Constant(Op& op) {
  if (op.attributes().empty()) return op.Fail(kBadAttribute, {"needs an attribute with its value"});
  const ir::Attribute& attribute = op.attributes()[0];
  const auto give = [&]<typename T>(const T& value) {
    if constexpr (std::is_same_v<T, ir::TensorAttribute>) {
      op.GiveWhole(value.tensor);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      GiveList<T>(op, {&value, 1}, true);
    } else if constexpr (std::ranges::range<T>) {
      GiveList<typename T::value_type>(op, value, false);
    }
  };
  std::visit(give, attribute.value);
  // An empty list has no type of its own.
  if (attribute.name == "value_floats") op.GiveDType(DType::kF32);
  if (attribute.name == "value_strings") op.GiveDType(DType::kString);
}

void ConstantOfShape(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  op.Require(op.Rank(0) <= 1, kRunsAnyway,
             {"needs a list of sizes, but ", op.Name(0), " is ", ShapeOf{0}});
  const std::optional<Sizes> dims = op.List(0);
  for (const Size& dim : dims.value_or(Sizes()))
    op.Require(dim >= 0, kBadValue, {"needs sizes of 0 or more, but ", op.Name(0), " holds ", dim});
  op.Give(dims);
  const auto* value = op.Attribute<ir::TensorAttribute>("value");
  op.Require(value == nullptr || value->tensor->size() == 1, kBadAttribute,
             {"needs one element as its value"});
  op.GiveDType(value != nullptr ? value->tensor->dtype : DType::kF32);
  if (value != nullptr && value->tensor->values.size() != 1) return;
  const Scalar fill = value != nullptr ? value->tensor->values[0] : Scalar::Float(0);
  if (const std::optional<Ints> small = SmallShape(op))
    GiveElements(op, Elements(CountOf(*small), {fill}));
  const Size number(op.types().ExprOf(fill), {});
  GiveSpans(op, {{Span{number, number}}});
}

void Shape(Op& op) {
  if (!op.Ranked(0)) return op.Give(Sizes(1));
  const auto bound = [&](int64_t axis) { return axis < 0 ? axis + op.Rank(0) : axis; };
  const Sizes dims =
      Between(op.Shape(0), bound(op.Int("start", 0)), bound(op.Int("end", INT64_MAX)));
  op.Give(Sizes{Size(std::ssize(dims), ir::Culprit{0, ir::Culprit::Part::kShape})});
  Elements elements;
  for (const Size& dim : dims) elements.push_back(ElementOf(DType::kI64, dim));
  GiveElements(op, std::move(elements));
}

void SizeOfTensor(Op& op) {
  op.Give(Sizes());
  GiveElements(op, {ElementOf(DType::kI64, op.ElementCount(0))});
}

void FloatRange(Op& op, const Element& start, const Element& limit, const Element& step) {
  ir::TypePool& types = op.types();
  const DType dtype = op.At(0).dtype;
  op.Require(!step.value.known() || step.value.as_float() != 0, kBadValue,
             {"cannot take a step of 0", step.source});
  const Element steps = Apply(types, Binary::kDiv, DType::kF64,
                              Apply(types, Binary::kSub, dtype, limit, start), step);
  const Element count =
      Convert(types, DType::kF64, DType::kI64, Apply(types, Unary::kCeil, DType::kF64, steps));
  // With steps such as 0.1, rounding decides whether there is one element more.
  const bool is_exact =
      count.value.known() || (IsBinaryFraction(types, start) && IsBinaryFraction(types, limit) &&
                              IsBinaryFraction(types, step));
  op.Give(Sizes{is_exact ? Max(Size(types.ExprOf(count.value), limit.source), 0) : Size()});
  const std::optional<Ints> dims = SmallShape(op);
  Elements elements;
  for (Element next = start; dims && std::ssize(elements) < (*dims)[0];
       next = Apply(types, Binary::kAdd, dtype, next, step))
    elements.push_back(next);
  GiveElements(op, std::move(elements));
}

void Range(Op& op) {
  // The kernel takes a vector of one element, but loading refuses that where it sees all three.
  const bool literal = op.IsLiteral(0) && op.IsLiteral(1) && op.IsLiteral(2);
  for (size_t i = 0; i < op.count(); ++i) {
    op.NeedRank(i, 0, literal ? 0 : 1);
    op.NeedScalar(i);
  }
  if (ir::IsFloat(op.At(0).dtype)) {
    return FloatRange(op, op.ElementAt(0, 0), op.ElementAt(1, 0),
                      op.Has(2) ? op.ElementAt(2, 0) : Element{Scalar::Float(1)});
  }
  const Size start = op.Value(0);
  const Size step = op.Has(2) ? op.Value(2) : 1;
  op.Require(step != 0, kBadValue, {"cannot take a step of 0", step.source});
  const Size count = Max(CeilDiv(op.Value(1) - start, step), 0);
  op.Give(Sizes{count});
  if (const std::optional<Ints> dims = SmallShape(op)) {
    Elements elements;
    for (int64_t i = 0; i < (*dims)[0]; ++i)
      elements.push_back(ElementOf(op.At(0).dtype, {(start + step * i).expr, count.source}));
    GiveElements(op, std::move(elements));
  }
  // Where there is a last element, the count is not clamped.
  const Size last = start + (CeilDiv(op.Value(1) - start, step) - 1) * step;
  if ((step > 0).holds()) GiveSpans(op, {{Span{start, last}}});
  if ((step < 0).holds()) GiveSpans(op, {{Span{last, start}}});
}

void EyeLike(Op& op) {
  op.NeedRank(0, 2);
  op.GiveDTypeOf("dtype", op.At(0).dtype);
  op.Give(Sizes{op.Dim(0, 0), op.Dim(0, 1)});
}

void Random(Op& op) {
  const std::span<const int64_t> shape = op.IntList("shape");
  op.Require(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }), kBadAttribute,
             {"needs sizes of 0 or more, but got ", shape});
  op.GiveDTypeOf("dtype", DType::kF32);
  op.Give(Sizes(shape.begin(), shape.end()));
}

void RandomLike(Op& op) {
  op.GiveDTypeOf("dtype", op.At(0).dtype);
  op.GiveLike(0);
}

void Multinomial(Op& op) {
  op.NeedRank(0, 2);
  op.NeedPositive("sample_size");
  op.GiveDTypeOf("dtype", DType::kI32);
  op.Give(Sizes{op.Dim(0, 0), op.Int("sample_size", 1)});
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Constant", Constant, Flow::kOwn},
    {"ConstantOfShape", ConstantOfShape, Flow::kOwn, From(0)},
    {"Shape", Shape, Flow::kOwn},
    {"Size", SizeOfTensor, Flow::kOwn},
    {"Range ms:Range", Range, Flow::kOwn, From(0)},
    {"EyeLike", EyeLike},
    {"RandomNormal RandomUniform", Random, Flow::kRandom},
    {"Bernoulli RandomNormalLike RandomUniformLike", RandomLike, Flow::kRandom},
    {"Multinomial", Multinomial, Flow::kRandom},
});

}  // namespace

Family GeneratorFamily() { return kRows; }

}  // namespace irtrace::onnx
