// One use of an operator, as its definition sees it. A definition says what it requires and what it
// gives:
//
//   void Det(Op& op) {
//     op.NeedRank(0, 2, kAnyRank);
//     op.Equal(kSizeMismatch, "a square matrix", op.Dim(0, -2), op.Dim(0, -1));
//     if (op.Ranked(0)) op.Give(Between(op.Shape(0), 0, op.Rank(0) - 2));
//   }
//
// A requirement that is false is a fault, and one that depends on open sizes is a condition. What
// is absent, unknown or out of range reads as unknown and never fails, and only the first fault is
// kept, so a definition needs few early returns. A result that is not given has an unknown rank,
// and the element type that the signature implies.

#ifndef IRTRACE_IR_ONNX_OPS_OP_H_
#define IRTRACE_IR_ONNX_OPS_OP_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/onnx/ops/size.h"
#include "irtrace/ir/onnx/rules.h"

namespace irtrace::onnx {

inline constexpr int64_t kAnyRank = INT64_MAX;

// An operand's shape in a message, which is traced back unless `traced` is false.
struct ShapeOf {
  size_t operand;
  bool traced = true;
};

// "1 channel", "3 channels"
struct Count {
  Size size;
  std::string_view noun;
};

// A part of a message, which is spelled only if there is a fault. A size is traced back to where it
// came from, and so is a Source, which adds no text.
using Piece = std::variant<std::string_view, Size, Count, ShapeOf, std::span<const Size>,
                           std::span<const int64_t>, Source>;
using Message = std::initializer_list<Piece>;

struct Element {
  ir::Scalar value;
  Source source;
};
using Elements = std::vector<Element>;

class Op {
 public:
  struct Result {
    ir::DType dtype = ir::DType::kUnknown;
    std::optional<Sizes> dims;
    Elements elements;
    std::vector<ir::Extremes> extremes;
    // Stands for all of the above.
    const ir::Type* whole = nullptr;
    // The operand that has the same shape.
    std::optional<size_t> like;
  };

  // Without `inference`, nothing is reported.
  Op(const ir::Operator& op, std::span<const ir::Type* const> operands, ir::TypePool& types,
     ir::Inference* inference)
      : op_(op), operands_(operands), types_(types), inference_(inference), results_(outputs()) {}

  const std::string& name() const { return op_.spec().name; }
  int64_t version() const { return op_.spec().version; }
  size_t outputs() const { return op_.spec().outputs; }
  size_t count() const { return operands_.size(); }
  ir::TypePool& types() const { return types_; }
  // For operators that call subgraphs, which are never run without it.
  ir::Inference& inference() const { return *inference_; }

  // Operands. A negative axis counts from the end.

  bool Has(size_t i) const { return !At(i).is(ir::TypeKind::kNone); }
  const ir::Type& At(size_t i) const {
    return i < operands_.size() ? *operands_[i] : *types_.Of(ir::TypeKind::kNone);
  }
  std::string_view Name(size_t i) const;
  // Whether the model itself holds it, as a weight or a Constant.
  bool IsLiteral(size_t i) const;
  bool Ranked(size_t i) const { return At(i).ranked; }
  // -1 if it is not known.
  int64_t Rank(size_t i) const { return Ranked(i) ? std::ssize(At(i).dims) : -1; }
  Size Dim(size_t i, int64_t axis) const;
  // Empty if the rank is not known.
  Sizes Shape(size_t i) const;
  Size ElementCount(size_t i) const { return Ranked(i) ? Product(Shape(i)) : Size(); }

  Element ElementAt(size_t i, size_t index) const;
  // An element of an integer operand.
  Size Value(size_t i, size_t index = 0) const;
  // A list that older opsets have as an attribute and newer ones as an operand. Empty if it is
  // absent, and nothing if its length is not known.
  std::optional<Sizes> List(size_t i, std::string_view attribute = {}) const;
  // The same, if all of it is known.
  std::optional<Ints> Numbers(size_t i, std::string_view attribute = {}) const;

  // Attributes.

  bool HasAttribute(std::string_view attribute) const {
    return op_.FindAttribute(attribute) != nullptr;
  }
  template <typename T>
  const T* Attribute(std::string_view attribute) const {
    const ir::Attribute* found = op_.FindAttribute(attribute);
    return found != nullptr ? std::get_if<T>(&found->value) : nullptr;
  }
  std::span<const ir::Attribute> attributes() const { return op_.spec().attributes; }
  int64_t Int(std::string_view attribute, int64_t fallback) const;
  bool Flag(std::string_view attribute, bool fallback = false) const {
    return Int(attribute, fallback ? 1 : 0) != 0;
  }
  // Empty if the attribute is absent.
  std::span<const int64_t> IntList(std::string_view attribute) const;
  // The length of a list or a tensor, or 0.
  int64_t LengthOf(std::string_view attribute) const;
  std::string_view String(std::string_view attribute, std::string_view fallback = {}) const;

  // Requirements. A message starts with the operator's name. A rule at the level of a warning lets
  // the node run.

  bool failed() const { return fault_.has_value(); }
  void Fail(const Rule& rule, Message message);
  void Require(const Claim& claim, const Rule& rule, Message message) {
    if (!claim.holds()) Require(claim, false, rule, message);
  }
  // The node also runs where `broadcasts` holds.
  void Require(const Claim& claim, const Claim& broadcasts, const Rule& rule, Message message);

  // An operand has enough elements. That goes without saying for the rule kIndexOutOfRange.
  void RequireEnough(const Claim& claim, const Rule& rule, Message message) {
    Demand(claim, false, /*is_bound=*/true, rule, message);
  }

  // For requirements that cannot be stated while this size is open.
  void LeaveUndecided(const Size& size);

  void NeedRank(size_t i, int64_t rank) { NeedRank(i, rank, rank); }
  void NeedRank(size_t i, int64_t least, int64_t most);
  void SameRank(size_t a, size_t b);
  // The axis counted from the front, if it is known to be in range. `extra` axes are about to be
  // added.
  std::optional<int64_t> Axis(size_t i, int64_t axis, int64_t extra = 0);
  // The same for several, none of which may be named twice.
  std::optional<Ints> Axes(size_t i, std::span<const int64_t> axes, int64_t extra = 0);

  // "needs <what>, but a has 3 on axis 1 and b has 5 on axis 0". Returns the simpler of the two.
  Size Equal(const Rule& rule, std::string_view what, const Size& a, const Size& b);
  void SameShape(size_t a, size_t b);
  // "needs 12 (<why>) on axis 1 of b, but it has 8"
  void NeedSize(size_t i, int64_t axis, const Size& size, std::string_view why);
  void NeedShape(size_t i, const Sizes& shape, std::string_view why);
  void NeedCount(size_t i, const Size& count, std::string_view why);
  // Returns the quotient.
  Size NeedMultiple(size_t i, int64_t axis, const Size& divisor, std::string_view why);
  // It has one element.
  void NeedScalar(size_t i);
  // It is a vector of this length.
  void OnePer(size_t i, std::string_view what, const Size& length);

  // Two sizes are equal, or one is 1. Returns what they broadcast to.
  Size Broadcast(const Size& a, const Size& b, const Rule& rule, Message message);
  // The first `ignored` axes from the end take no part. Nothing if a rank is not known.
  std::optional<Sizes> Broadcast(std::span<const size_t> operands, int64_t ignored = 0);
  // The operand broadcasts to a shape that ends in `target`, without changing it.
  void BroadcastTo(size_t i, std::span<const Size> target, const Rule& rule = kBroadcastMismatch,
                   std::string_view what = "a size that is equal or 1");

  // The attribute, or each of its items.
  void NeedPositive(std::string_view attribute);
  // Returns the attribute, which is one of the words of `choices`, or else the first of them.
  std::string_view Choice(std::string_view attribute, std::string_view choices,
                          const Rule& rule = kBadAttribute);

  // Results. Those that the node does not have are passed over.

  void Give(std::optional<Sizes> dims) { Give(0, std::move(dims)); }
  void Give(size_t output, std::optional<Sizes> dims);
  void GiveLike(size_t i, size_t output = 0);
  void GiveDType(ir::DType dtype, size_t output = 0);
  // The element type whose number the attribute holds.
  void GiveDTypeOf(std::string_view attribute, ir::DType fallback);
  void GiveWhole(const ir::Type* type, size_t output = 0);

  std::span<Result> results() { return results_; }
  std::optional<ir::Fault>& fault() { return fault_; }

 private:
  void Demand(const Claim& claim, const Claim& broadcasts, bool is_bound, const Rule& rule,
              Message message);
  ir::Fault Spell(const Rule& rule, Message message) const;
  // "a has 3 on axis 1"
  std::string Where(const Size& size) const;

  const ir::Operator& op_;
  std::span<const ir::Type* const> operands_;
  ir::TypePool& types_;
  ir::Inference* inference_;
  std::vector<Result> results_;
  std::optional<ir::Fault> fault_;
};

// Whether `word` is one of those that `words` lists with spaces between them.
bool IsOneOf(std::string_view word, std::string_view words);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_OP_H_
