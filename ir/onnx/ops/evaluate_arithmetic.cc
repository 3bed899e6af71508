// The operators that compute new elements.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "irtrace/ir/onnx/ops/evaluate.h"
#include "irtrace/ir/onnx/read/operator_table.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Scalar;
using ir::Type;
using Results = std::span<const Type* const>;

constexpr Scalar kUnknown;
constexpr Scalar kZero = Scalar::Int(0);
constexpr Scalar kOne = Scalar::Int(1);

Scalar Bool(bool value) { return value ? kOne : kZero; }

// `value` as an element of `dtype`. Narrow types would need their own rounding, and are not
// computed.
Scalar FromDouble(DType dtype, double value) {
  if (dtype == DType::kF64) return Scalar::Float(value);
  if (dtype == DType::kF32)
    return std::abs(value) <= 3.4e38 ? Scalar::Float(static_cast<float>(value)) : kUnknown;
  if (dtype == DType::kBool) return Bool(value != 0);
  const double limit = dtype == DType::kI64 ? 9e18 : dtype == DType::kI32 ? INT32_MAX : 0;
  return std::abs(value) < limit ? Scalar::Int(static_cast<int64_t>(value)) : kUnknown;
}

Scalar FromInt(DType dtype, Scalar value) {
  if (!value.known()) return dtype == DType::kI64 || dtype == DType::kI32 ? value : kUnknown;
  if (dtype == DType::kI64) return value;
  return FromDouble(dtype, static_cast<double>(value.as_int()));
}

Scalars Cast(const OpView& op, Results results, size_t /*output*/) {
  const DType from = op.At(0).dtype;
  const DType to = results[0]->dtype;
  Scalars out;
  for (const Scalar value : op.At(0).values) {
    out.push_back(from == to           ? value
                  : !ir::IsFloat(from) ? FromInt(to, value)
                  : value.known()      ? FromDouble(to, value.as_float())
                                       : kUnknown);
  }
  return out;
}

enum class Op : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMod,
  kPow,
  kMin,
  kMax,
  kEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAnd,
  kOr,
  kXor
};

template <typename T>
std::optional<bool> Compare(Op op, T a, T b) {
  if (op == Op::kEqual) return a == b;
  if (op == Op::kLess) return a < b;
  if (op == Op::kLessOrEqual) return a <= b;
  if (op == Op::kGreater) return a > b;
  return op == Op::kGreaterOrEqual ? std::optional(a >= b) : std::nullopt;
}

// What follows without knowing both operands. A symbol is a size, so it is not negative.
Scalar Symbolic(Op op, Scalar a, Scalar b) {
  if ((op == Op::kAdd || op == Op::kSub) && b == kZero) return a;
  if ((op == Op::kMul || op == Op::kDiv) && b == kOne) return a;
  if ((op == Op::kAdd && a == kZero) || (op == Op::kMul && a == kOne)) return b;
  if (op == Op::kAnd && (a == kZero || b == kZero)) return kZero;
  if (op == Op::kOr && (a == kOne || b == kOne)) return kOne;
  if ((op == Op::kMin || op == Op::kMax) && a == b) return a;
  if (op == Op::kEqual && a.symbolic() && b.known() && b.as_int() < 0) return kZero;
  return kUnknown;
}

Scalar OnInts(Op op, int64_t a, int64_t b, bool truncate_mod) {
  if (const std::optional<bool> truth = Compare(op, a, b)) return Bool(*truth);
  int64_t out = 0;
  switch (op) {
    case Op::kAdd:
      return __builtin_add_overflow(a, b, &out) ? kUnknown : Scalar::Int(out);
    case Op::kSub:
      return __builtin_sub_overflow(a, b, &out) ? kUnknown : Scalar::Int(out);
    case Op::kMul:
      return __builtin_mul_overflow(a, b, &out) ? kUnknown : Scalar::Int(out);
    case Op::kDiv:
      return b == 0 || a == INT64_MIN ? kUnknown : Scalar::Int(a / b);
    case Op::kMod:
      if (b == 0 || a == INT64_MIN) return kUnknown;
      out = a % b;
      return Scalar::Int(!truncate_mod && out != 0 && (out < 0) != (b < 0) ? out + b : out);
    case Op::kPow:
      // Beyond this a double is not exact.
      return b >= 0 && std::abs(std::pow(a, b)) < 1e15 ? Scalar::Int(std::llround(std::pow(a, b)))
                                                       : kUnknown;
    case Op::kMin:
    case Op::kAnd:
      return Scalar::Int(std::min(a, b));
    case Op::kMax:
    case Op::kOr:
      return Scalar::Int(std::max(a, b));
    default:
      return Bool(a != b);
  }
}

Scalar OnFloats(Op op, DType dtype, double a, double b) {
  if (const std::optional<bool> truth = Compare(op, a, b)) return Bool(*truth);
  if (std::isnan(a) || std::isnan(b)) return kUnknown;
  switch (op) {
    case Op::kAdd:
      return FromDouble(dtype, a + b);
    case Op::kSub:
      return FromDouble(dtype, a - b);
    case Op::kMul:
      return FromDouble(dtype, a * b);
    case Op::kDiv:
      return b == 0 ? kUnknown : FromDouble(dtype, a / b);
    case Op::kPow:
      return FromDouble(dtype, std::pow(a, b));
    case Op::kMod:
      return FromDouble(dtype, std::fmod(a, b));
    default:
      return FromDouble(dtype, op == Op::kMin ? std::min(a, b) : std::max(a, b));
  }
}

Scalar Apply(Op op, DType operands, DType result, Scalar a, Scalar b, bool truncate_mod = false) {
  if (ir::IsFloat(operands))
    return a.known() && b.known() ? OnFloats(op, result, a.as_float(), b.as_float()) : kUnknown;
  return FromInt(result, a.known() && b.known() ? OnInts(op, a.as_int(), b.as_int(), truncate_mod)
                                                : Symbolic(op, a, b));
}

template <Op kOp>
Scalars Elementwise(const OpView& op, Results results, size_t /*output*/) {
  const Type& result = *results[0];
  if (op.version() < 7 || (!op.At(0).has_values && !op.At(1).has_values)) return {};
  const bool truncate_mod = op.Int("fmod", 0) != 0;
  Scalars out = Broadcast(op.At(0), result.dims);
  for (size_t i = 1; i < op.count(); ++i) {
    if (ir::IsFloat(op.At(i).dtype) != ir::IsFloat(op.At(0).dtype)) return {};
    std::ranges::transform(out, Broadcast(op.At(i), result.dims), out.begin(),
                           [&](Scalar a, Scalar b) {
                             return Apply(kOp, op.At(0).dtype, result.dtype, a, b, truncate_mod);
                           });
  }
  return out;
}

Scalars Clip(const OpView& op, Results results, size_t /*output*/) {
  const DType dtype = results[0]->dtype;
  if (op.version() < 11) return {};
  Scalars out(op.At(0).values.begin(), op.At(0).values.end());
  for (const size_t bound : {1, 2}) {
    if (!op.Has(bound)) continue;
    if (op.At(bound).values.size() != 1) return {};
    for (Scalar& value : out)
      value = Apply(bound == 1 ? Op::kMax : Op::kMin, dtype, dtype, value, op.At(bound).values[0]);
  }
  return out;
}

Scalars Where(const OpView& op, Results results, size_t /*output*/) {
  if (!op.At(0).has_values) return {};
  const Scalars conditions = Broadcast(op.At(0), results[0]->dims);
  const Scalars otherwise = Broadcast(op.At(2), results[0]->dims);
  Scalars out = Broadcast(op.At(1), results[0]->dims);
  for (size_t i = 0; i < out.size(); ++i) {
    if (conditions[i] == kZero) out[i] = otherwise[i];
    if (!conditions[i].known() && out[i] != otherwise[i]) out[i] = kUnknown;
  }
  return out;
}

template <double (*kFunction)(double)>
Scalars Unary(const OpView& op, Results results, size_t /*output*/) {
  const DType dtype = results[0]->dtype;
  Scalars out;
  for (const Scalar value : op.At(0).values) {
    const double number =
        ir::IsFloat(dtype) ? value.as_float() : static_cast<double>(value.as_int());
    const bool exact = value.known() && (ir::IsFloat(dtype) || std::abs(number) < 1e15);
    out.push_back(exact ? FromDouble(dtype, kFunction(number)) : kUnknown);
  }
  return out;
}

// Only of a whole tensor, which is what shape arithmetic needs.
template <Op kOp>
Scalars Reduce(const OpView& op, Results results, size_t /*output*/) {
  const auto values = op.At(0).values;
  if (values.empty() || results[0]->size() != 1) return {};
  Scalar total = values[0];
  for (const Scalar value : values.subspan(1))
    total = Apply(kOp, op.At(0).dtype, op.At(0).dtype, total, value);
  return {total};
}

Scalars CumSum(const OpView& op, Results results, size_t /*output*/) {
  const Type& from = op.At(0);
  const Ints given = op.Values(1).value_or(Ints());
  const auto axis = given.size() == 1 ? NormalAxis(given[0], op.Rank(0)) : std::nullopt;
  if (from.values.empty() || !axis || op.Int("exclusive", 0) != 0 || op.Int("reverse", 0) != 0)
    return {};
  const int64_t stride = *ir::Product(from.dims.subspan(*axis + 1));
  Scalars out(from.values.begin(), from.values.end());
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    if (i / stride % from.dims[*axis] != 0)
      out[i] = Apply(Op::kAdd, from.dtype, results[0]->dtype, out[i - stride], out[i]);
  }
  return out;
}

double Negate(double x) { return -x; }
double Not(double x) { return x == 0 ? 1 : 0; }
double Absolute(double x) { return std::abs(x); }
double Floor(double x) { return std::floor(x); }
double Ceil(double x) { return std::ceil(x); }
double Round(double x) { return std::nearbyint(x); }
double Root(double x) { return std::sqrt(x); }
double Reciprocal(double x) { return x == 0 ? INFINITY : 1 / x; }
double Relu(double x) { return std::max(x, 0.0); }

struct Row {
  std::string_view operators;
  Evaluator evaluate;
};

constexpr std::array kRows = std::to_array<Row>({
    {"Cast CastLike", Cast},
    {"Add Sum", Elementwise<Op::kAdd>},
    {"Sub", Elementwise<Op::kSub>},
    {"Mul", Elementwise<Op::kMul>},
    {"Div", Elementwise<Op::kDiv>},
    {"Mod", Elementwise<Op::kMod>},
    {"Pow", Elementwise<Op::kPow>},
    {"Min", Elementwise<Op::kMin>},
    {"Max", Elementwise<Op::kMax>},
    {"Equal", Elementwise<Op::kEqual>},
    {"Less", Elementwise<Op::kLess>},
    {"LessOrEqual", Elementwise<Op::kLessOrEqual>},
    {"Greater", Elementwise<Op::kGreater>},
    {"GreaterOrEqual", Elementwise<Op::kGreaterOrEqual>},
    {"And", Elementwise<Op::kAnd>},
    {"Or", Elementwise<Op::kOr>},
    {"Xor", Elementwise<Op::kXor>},
    {"Clip", Clip},
    {"Where", Where},
    {"Neg", Unary<Negate>},
    {"Not", Unary<Not>},
    {"Abs", Unary<Absolute>},
    {"Floor", Unary<Floor>},
    {"Ceil", Unary<Ceil>},
    {"Round", Unary<Round>},
    {"Sqrt", Unary<Root>},
    {"Reciprocal", Unary<Reciprocal>},
    {"Relu", Unary<Relu>},
    {"ReduceSum", Reduce<Op::kAdd>},
    {"ReduceProd", Reduce<Op::kMul>},
    {"ReduceMin", Reduce<Op::kMin>},
    {"ReduceMax", Reduce<Op::kMax>},
    {"CumSum", CumSum},
});

}  // namespace

Evaluator FindArithmetic(std::string_view op) {
  const Row* row = FindRow(kRows, op);
  return row != nullptr ? row->evaluate : nullptr;
}

}  // namespace irtrace::onnx
