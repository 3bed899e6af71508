// The numbers that an operator's definition computes with. Each may be a number, an expression or
// unknown, and remembers the operand that it was read from, so that a fault can be traced back.

#ifndef IRTRACE_IR_ONNX_OPS_SIZE_H_
#define IRTRACE_IR_ONNX_OPS_SIZE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "irtrace/ir/graph/expr.h"
#include "irtrace/ir/graph/operator.h"

namespace irtrace::onnx {

using Ints = std::vector<int64_t>;
using Source = std::optional<ir::Culprit>;

// A statement about sizes, which may be true, false, or neither yet.
struct Claim {
  // NOLINTNEXTLINE(google-explicit-constructor): plain tests mix with those of sizes.
  Claim(bool value) : truth(value ? 1 : 0) {}
  Claim(ir::Expr condition, bool of_symbols) : truth(condition), open(of_symbols) {}

  bool holds() const { return truth == 1; }
  bool fails() const { return truth == 0; }

  ir::Expr truth;
  // It speaks of the model's symbols, so it takes a witness to show that it is false.
  bool open = false;
};

inline Claim operator!(const Claim& a) { return {Not(a.truth), a.open}; }
inline Claim operator||(const Claim& a, const Claim& b) {
  return {Or(a.truth, b.truth), a.open || b.open};
}
inline Claim operator&&(const Claim& a, const Claim& b) {
  const bool plainly_false = (a.fails() && !a.open) || (b.fails() && !b.open);
  return {And(a.truth, b.truth), !plainly_false && (a.open || b.open)};
}

// A condition of which no size of the inputs says whether it holds.
inline ir::Expr Undecidable(ir::ExprPool& pool) { return AtLeast(pool.NewSymbol({}), 0); }

struct Size {
  Size() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a number is a size.
  Size(int64_t number) : expr(number) {}
  Size(ir::Expr value, Source from) : expr(value), source(from) {}

  bool known() const { return expr.is_number(); }
  int64_t number() const { return expr.number(); }
  bool is(int64_t value) const { return expr == value; }
  bool open() const { return expr.symbolic() && expr->has_named_symbol; }
  // The same number, which a message does not trace back.
  Size untraced() const { return {expr, std::nullopt}; }

  ir::Expr expr;
  Source source;
};

using Sizes = std::vector<Size>;

// A result comes from where its first operand does, if that comes from anywhere.
inline Size Derived(ir::Expr result, const Size& a, const Size& b) {
  return {result, a.source ? a.source : b.source};
}

inline Size operator+(const Size& a, const Size& b) { return Derived(a.expr + b.expr, a, b); }
inline Size operator-(const Size& a, const Size& b) { return Derived(a.expr - b.expr, a, b); }
inline Size operator*(const Size& a, const Size& b) { return Derived(a.expr * b.expr, a, b); }
// These two round down.
inline Size operator/(const Size& a, const Size& b) {
  return Derived(FloorDiv(a.expr, b.expr), a, b);
}
inline Size operator%(const Size& a, const Size& b) { return Derived(Mod(a.expr, b.expr), a, b); }
inline Size CeilDiv(const Size& a, const Size& b) { return Derived(CeilDiv(a.expr, b.expr), a, b); }

// The result comes from the operand that it equals.
Size Min(const Size& a, const Size& b);
Size Max(const Size& a, const Size& b);
Size Select(const Claim& claim, const Size& if_true, const Size& if_false);

// It comes from the last factor that is not 1.
Size Product(std::span<const Size> factors);

inline Claim operator==(const Size& a, const Size& b) {
  return {Equal(a.expr, b.expr), a.open() || b.open()};
}
inline Claim operator>=(const Size& a, const Size& b) {
  return {AtLeast(a.expr, b.expr), a.open() || b.open()};
}
inline Claim operator!=(const Size& a, const Size& b) { return !(a == b); }
inline Claim operator<=(const Size& a, const Size& b) { return b >= a; }
inline Claim operator<(const Size& a, const Size& b) { return !(a >= b); }
inline Claim operator>(const Size& a, const Size& b) { return !(b >= a); }

// `axis` counted from the front, if it lies within `rank`.
inline std::optional<int64_t> NormalAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

// The sizes from `begin` up to `end`, as far as there are any.
Sizes Between(std::span<const Size> sizes, int64_t begin, int64_t end = INT64_MAX);
Sizes Joined(Sizes front, std::span<const Size> back);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_SIZE_H_
