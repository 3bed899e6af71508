#include "irtrace/ir/onnx/ops/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "irtrace/ir/onnx/ops/elements.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Expr;
using ir::Scalar;

constexpr int64_t kMaxDenominator = 1024;
// A float is taken for a fraction if their products round down alike for all sizes up to this.
constexpr int64_t kSizesCompared = 16384;
constexpr int64_t kMaxSymbolicPower = 4;

struct Fraction {
  Expr above;
  int64_t below = 1;
};

Fraction FractionOf(double value) {
  for (int64_t below = 1; below <= kMaxDenominator && std::abs(value) < 0x1p31; ++below) {
    const int64_t above = std::llround(value * static_cast<double>(below));
    const double exact = static_cast<double>(above) / static_cast<double>(below);
    if (static_cast<float>(exact) != static_cast<float>(value)) continue;
    for (int64_t size = below; exact != value && size <= kSizesCompared; size += below) {
      const float product = static_cast<float>(size) * static_cast<float>(value);
      if (static_cast<int64_t>(product) != size / below * above) return {};
    }
    return {above, below};
  }
  return {};
}

Fraction FractionOf(const ir::TypePool& types, Scalar value) {
  if (value.known()) return FractionOf(value.as_float());
  return value.symbolic() ? Fraction{types.ExprOf(value.as_dim()), value.below()} : Fraction();
}

// Narrow floats would need their own rounding, and hold only whole numbers that they cannot round.
Scalar FromDouble(DType dtype, double value) {
  if (dtype == DType::kF64) return Scalar::Float(value);
  if (dtype == DType::kF32)
    return std::abs(value) <= 3.4e38 ? Scalar::Float(static_cast<float>(value)) : Scalar();
  if (dtype == DType::kF16 || dtype == DType::kBf16)
    return std::abs(value) <= 256 && value == std::trunc(value) ? Scalar::Float(value) : Scalar();
  if (dtype == DType::kBool) return Scalar::Int(value != 0 ? 1 : 0);
  return std::abs(value) < 9e18 ? ElementOf(dtype, static_cast<int64_t>(value)).value : Scalar();
}

Scalar FromFraction(DType dtype, Expr above, Expr below) {
  if (!below.is_number() || below == 0 || above.unknown()) return {};
  if (below.number() < 0) return FromFraction(dtype, 0 - above, 0 - below);
  if (above.is_number())
    return FromDouble(dtype,
                      static_cast<double>(above.number()) / static_cast<double>(below.number()));
  if (const Expr whole = DivideExactly(above, below); !whole.unknown())
    std::tie(above, below) = std::pair(whole, 1);
  return dtype == DType::kF32 || dtype == DType::kF64 ? Scalar::Ratio(above, below.number())
                                                      : Scalar();
}

Expr Power(Expr base, Expr exponent) {
  const int64_t times = exponent.is_number() ? exponent.number() : -1;
  if (times < 0 || times > (base.is_number() ? 62 : kMaxSymbolicPower)) return {};
  Expr power = 1;
  for (int64_t i = 0; i < times; ++i) power = power * base;
  // The kernel computes in doubles.
  return RangeOf(power).greatest < 0x1p53 || power.symbolic() ? power : Expr();
}

Expr OnIntegers(Binary op, Expr a, Expr b) {
  switch (op) {
    case Binary::kNone:
      return {};
    case Binary::kAdd:
      return a + b;
    case Binary::kSub:
      return a - b;
    case Binary::kMul:
      return a * b;
    case Binary::kDiv:
      return TruncDiv(a, b);
    case Binary::kMod:
      return Mod(a, b);
    case Binary::kRemainder:
      return a - TruncDiv(a, b) * b;
    case Binary::kPow:
      return Power(a, b);
    case Binary::kMin:
      return Min(a, b);
    case Binary::kMax:
      return Max(a, b);
    case Binary::kAnd:
      return And(a, b);
    case Binary::kOr:
      return Or(a, b);
    case Binary::kEqual:
      return Equal(a, b);
    case Binary::kNotEqual:
      return Not(Equal(a, b));
    case Binary::kLess:
      return Not(AtLeast(a, b));
    case Binary::kLessOrEqual:
      return AtLeast(b, a);
    case Binary::kGreater:
      return Not(AtLeast(b, a));
    case Binary::kGreaterOrEqual:
      return AtLeast(a, b);
  }
  return {};
}

Scalar OnFloats(Binary op, DType dtype, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return {};
  if (op >= Binary::kEqual) return Scalar::Of(OnIntegers(op, a < b ? 0 : a == b ? 1 : 2, 1));
  switch (op) {
    case Binary::kAdd:
      return FromDouble(dtype, a + b);
    case Binary::kSub:
      return FromDouble(dtype, a - b);
    case Binary::kMul:
      return FromDouble(dtype, a * b);
    case Binary::kDiv:
      return b == 0 ? Scalar() : FromDouble(dtype, a / b);
    case Binary::kPow:
      return FromDouble(dtype, std::pow(a, b));
    case Binary::kRemainder:
      return FromDouble(dtype, std::fmod(a, b));
    case Binary::kMin:
      return FromDouble(dtype, std::min(a, b));
    case Binary::kMax:
      return FromDouble(dtype, std::max(a, b));
    default:
      return {};
  }
}

Scalar OnFractions(Binary op, DType dtype, const Fraction& a, const Fraction& b) {
  if (op == Binary::kMul) return FromFraction(dtype, a.above * b.above, Expr(a.below) * b.below);
  const Expr left = a.above * b.below;
  const Expr right = b.above * a.below;
  if (op == Binary::kDiv)
    return right.symbolic() ? FromFraction(dtype, DivideExactly(left, right), 1)
                            : FromFraction(dtype, left, right);
  if (op == Binary::kPow) return {};
  const Expr result = OnIntegers(op, left, right);
  return op >= Binary::kEqual ? Scalar::Of(result)
                              : FromFraction(dtype, result, Expr(a.below) * b.below);
}

double OnFloat(Unary op, double x) {
  switch (op) {
    case Unary::kNeg:
      return -x;
    case Unary::kAbs:
      return std::abs(x);
    case Unary::kSign:
      return x > 0 ? 1 : x < 0 ? -1 : 0;
    case Unary::kRelu:
      return std::max(x, 0.0);
    case Unary::kFloor:
      return std::floor(x);
    case Unary::kCeil:
      return std::ceil(x);
    case Unary::kRound:
      return std::nearbyint(x);
    case Unary::kSqrt:
      return std::sqrt(x);
    case Unary::kReciprocal:
      return x == 0 ? INFINITY : 1 / x;
    default:
      return NAN;
  }
}

Fraction OnFraction(Unary op, const Fraction& x) {
  switch (op) {
    case Unary::kNeg:
      return {0 - x.above, x.below};
    case Unary::kNot:
      return {Not(x.above)};
    case Unary::kAbs:
      return {Max(x.above, 0 - x.above), x.below};
    case Unary::kSign:
      return {Min(Max(x.above, -1), 1)};
    case Unary::kRelu:
      return {Max(x.above, 0), x.below};
    case Unary::kFloor:
      return {FloorDiv(x.above, x.below)};
    case Unary::kCeil:
      return {CeilDiv(x.above, x.below)};
    case Unary::kRound:
      return x.below == 1 ? x : Fraction();
    default:
      return {};
  }
}

}  // namespace

Element Apply(ir::TypePool& types, Binary op, DType dtype, const Element& a, const Element& b) {
  Scalar result;
  if (!ir::IsFloat(dtype)) {
    const Expr exact = OnIntegers(op, types.ExprOf(a.value), types.ExprOf(b.value));
    result = ElementOf(op >= Binary::kEqual ? DType::kBool : dtype, {exact, {}}).value;
  } else if (a.value.known() && b.value.known()) {
    result = OnFloats(op, dtype, a.value.as_float(), b.value.as_float());
  } else if (a.value.symbolic() || b.value.symbolic()) {
    result = OnFractions(op, dtype, FractionOf(types, a.value), FractionOf(types, b.value));
  }
  const bool from_b =
      result != a.value && (result == b.value || (b.value.symbolic() && a.value.known()));
  return {result, from_b || !a.source ? b.source : a.source};
}

Element Apply(ir::TypePool& types, Unary op, DType dtype, const Element& a) {
  if (!ir::IsFloat(dtype))
    return ElementOf(dtype, {OnFraction(op, {types.ExprOf(a.value)}).above, a.source});
  if (a.value.known()) {
    const double result = OnFloat(op, a.value.as_float());
    return {std::isnan(result) ? Scalar() : FromDouble(dtype, result), a.source};
  }
  const Fraction result = OnFraction(op, FractionOf(types, a.value));
  return {FromFraction(dtype, result.above, result.below), a.source};
}

Element Convert(ir::TypePool& types, DType from, DType to, const Element& a) {
  if (from == to) return a;
  if (ir::IsFloat(from) && a.value.known()) return {FromDouble(to, a.value.as_float()), a.source};
  const Fraction value =
      ir::IsFloat(from) ? FractionOf(types, a.value) : Fraction{types.ExprOf(a.value)};
  if (ir::IsFloat(to)) return {FromFraction(to, value.above, value.below), a.source};
  if (to == DType::kBool) return {Scalar::Of(Not(Equal(value.above, 0))), a.source};
  return ElementOf(to, {TruncDiv(value.above, value.below), a.source});
}

bool IsBinaryFraction(const ir::TypePool& types, const Element& a) {
  return std::has_single_bit(static_cast<uint64_t>(FractionOf(types, a.value).below));
}

Size Scaled(const Size& size, float scale) {
  if (size.known()) {
    const float product = static_cast<float>(size.number()) * scale;
    return {std::abs(product) < 9e18F ? static_cast<int64_t>(product) : Expr(), size.source};
  }
  const Fraction fraction = FractionOf(scale);
  return {FloorDiv(size.expr * fraction.above, fraction.below), size.source};
}

}  // namespace irtrace::onnx
