// Integer expressions over a model's symbols.
//
//   Expr half = FloorDiv(pool.Symbol("height") - 2, 2) + 1;   // the same object as height // 2
//   Expr fits = AtLeast(half, 3);                             // height >= 6
//
// Expressions are interned in a canonical form, so most that are equal are identical. A comparison
// is an expression too, with the value 1 or 0. `FloorDiv` and `Mod` round down, as Python's do.
// Arithmetic on numbers touches no pool. It gives an unknown expression where it would overflow or
// divide by 0, and so does all arithmetic on an unknown one.

#ifndef IRTRACE_IR_GRAPH_EXPR_H_
#define IRTRACE_IR_GRAPH_EXPR_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace irtrace::ir {

class Expr;
class ExprPool;

// An expression with more nodes than this, written out, is a fresh symbol instead. So is any new
// one in a pool that holds kMaxExprs.
inline constexpr size_t kMaxExprWeight = 256;
inline constexpr size_t kMaxExprs = size_t{1} << 20;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Either end may be infinite.
struct Interval {
  double least = -kInfinity;
  double greatest = kInfinity;

  bool Holds(double value) const { return least <= value && value <= greatest; }
};

enum class ExprKind : uint8_t {
  kSymbol,
  // constant + coefficients[i] * operands[i], of which none is a sum or a number.
  kSum,
  kProduct,
  kFloorDiv,
  kMin,
  kMax,
  // The size that the operands broadcast to. `plain` is the same without this kind.
  kBroadcast,
  // These are 1 or 0.
  kIsZero,
  kIsNotZero,
  kIsNotNegative,
  kAll,
  kAny,
};

struct ExprNode;
extern const ExprNode kUnknownNode;

class Expr {
 public:
  constexpr Expr() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a number is an expression.
  constexpr Expr(int64_t number) : number_(number), node_(nullptr) {}
  constexpr explicit Expr(const ExprNode& node) : node_(&node) {}

  bool is_number() const { return node_ == nullptr; }
  bool unknown() const { return node_ == &kUnknownNode; }
  bool symbolic() const { return !is_number() && !unknown(); }
  // 0 unless it is a number.
  int64_t number() const { return number_; }
  // Only if it is symbolic.
  const ExprNode* operator->() const { return node_; }
  const ExprNode& operator*() const { return *node_; }
  bool is(ExprKind kind) const;

  // Identity. `Equal` compares values.
  friend bool operator==(const Expr&, const Expr&) = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Expr& expr) {
    return Hash::combine(std::move(hash), expr.number_, expr.node_);
  }

 private:
  int64_t number_ = 0;
  const ExprNode* node_ = &kUnknownNode;
};

struct ExprNode {
  ExprKind kind = ExprKind::kSymbol;
  int64_t constant = 0;
  std::span<const Expr> operands;
  std::span<const int64_t> coefficients;
  Expr plain;
  // Empty for a fresh symbol.
  std::string_view name;

  ExprPool* pool = nullptr;
  // In the order of their making.
  uint32_t id = 0;
  uint32_t weight = 1;
  // How many of its nodes are a min or a max.
  uint32_t choices = 0;
  bool has_named_symbol = false;
  // One more than the id of its latest fresh symbol, or 0 if it has none.
  uint32_t fresh = 0;
  // Null if it has several.
  const ExprNode* only_symbol = nullptr;

  // For RangeOf. A symbol's always holds.
  mutable Interval range;
  mutable uint32_t range_epoch = 0;

  bool is_condition() const { return kind >= ExprKind::kIsZero; }
};

inline bool Expr::is(ExprKind kind) const { return symbolic() && node_->kind == kind; }

// Not thread-safe.
class ExprPool {
 public:
  ExprPool();
  ~ExprPool();

  // A size that the caller chooses. It is taken to be 1 or more.
  Expr Symbol(std::string_view name);
  // Unknown unless Symbol has been called for it.
  Expr FindSymbol(std::string_view name) const;
  // A new symbol. Without a name it is fresh: a value that depends on data.
  Expr NewSymbol(Interval range, std::string_view name = {});

  // Lets later expressions be simplified as if `condition` held, where it bounds one symbol.
  void Assume(Expr condition);
  void DropAssumptions();
  // Changes whenever a symbol's range does.
  uint32_t epoch() const { return epoch_; }

  size_t size() const { return nodes_.size(); }
  Expr operator[](size_t id) const { return Expr(*nodes_[id]); }

  // For this header's functions, which give `node` its canonical form.
  Expr Intern(const ExprNode& node);

 private:
  struct Tables;

  ExprNode& Add(const ExprNode& node);

  std::unique_ptr<Tables> tables_;
  std::vector<const ExprNode*> nodes_;
  uint32_t epoch_ = 1;
};

// The sum of coefficients[i] * terms[i].
Expr Linear(std::span<const Expr> terms, std::span<const int64_t> coefficients);
Expr Multiply(Expr a, Expr b);

inline Expr operator+(Expr a, Expr b) {
  int64_t sum = 0;
  if (!a.is_number() || !b.is_number()) return Linear({{a, b}}, {{1, 1}});
  return __builtin_add_overflow(a.number(), b.number(), &sum) ? Expr() : sum;
}

inline Expr operator-(Expr a, Expr b) {
  int64_t difference = 0;
  if (!a.is_number() || !b.is_number()) return Linear({{a, b}}, {{1, -1}});
  return __builtin_sub_overflow(a.number(), b.number(), &difference) ? Expr() : difference;
}

inline Expr operator*(Expr a, Expr b) {
  int64_t product = 0;
  if (!a.is_number() || !b.is_number()) return Multiply(a, b);
  return __builtin_mul_overflow(a.number(), b.number(), &product) ? Expr() : product;
}

Expr FloorDiv(Expr a, Expr b);
Expr CeilDiv(Expr a, Expr b);
// Rounds towards 0, as C++ does.
Expr TruncDiv(Expr a, Expr b);
Expr Mod(Expr a, Expr b);
// Unknown unless `b` divides `a` as a polynomial.
Expr DivideExactly(Expr a, Expr b);

Expr Min(std::span<const Expr> operands);
Expr Max(std::span<const Expr> operands);
Expr Min(Expr a, Expr b);
Expr Max(Expr a, Expr b);

// What two sizes broadcast to, if they do.
Expr Broadcast(Expr a, Expr b);
// Whether `whole` came of broadcasting `part` with other sizes.
bool IsBroadcastOf(Expr whole, Expr part);

Expr Equal(Expr a, Expr b);
Expr AtLeast(Expr a, Expr b);
// The operands of these are 1 or 0.
Expr Not(Expr condition);
Expr All(std::span<const Expr> conditions);
Expr Any(std::span<const Expr> conditions);
Expr And(Expr a, Expr b);
Expr Or(Expr a, Expr b);
Expr Select(Expr condition, Expr if_true, Expr if_false);

// Holds every value of the expression, and perhaps more.
Interval RangeOf(Expr expr);

// `node` with other operands. A kBroadcast has only its `plain` for one.
Expr Rebuild(const ExprNode& node, std::span<const Expr> operands);

// The operands that Rebuild takes.
inline std::span<const Expr> PartsOf(const ExprNode& node) {
  return node.kind == ExprKind::kBroadcast ? std::span(&node.plain, 1) : node.operands;
}

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_EXPR_H_
