// Matrix products, plain and quantised.

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// Of two shapes, as NumPy multiplies them. They are those of operands `left` and `right`, but may
// have been transposed.
void GiveProduct(Op& op, size_t left, Sizes a, size_t right, Sizes b) {
  op.NeedRank(left, 1, kAnyRank);
  op.NeedRank(right, 1, kAnyRank);
  if (a.empty() || b.empty()) return;
  op.Equal(kInnerSizeMismatch, "equal inner sizes", a.back(), b[b.size() == 1 ? 0 : b.size() - 2]);
  const int64_t rank = std::max(std::ssize(a), std::ssize(b));
  Sizes dims;
  for (int64_t axis = -rank; axis < -2; ++axis) {
    const Size x = -axis <= std::ssize(a) ? a[a.size() + axis] : 1;
    const Size y = -axis <= std::ssize(b) ? b[b.size() + axis] : 1;
    dims.push_back(op.Broadcast(
        x, y, kBroadcastMismatch,
        {"cannot broadcast ", ShapeOf{left, false}, " with ", ShapeOf{right, false}, ": axis ",
         a.size() == b.size() ? rank + axis : axis, " is ", x, " and ", y}));
  }
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  op.Give(dims);
}

void GiveProduct(Op& op, size_t left, size_t right) {
  GiveProduct(op, left, op.Shape(left), right, op.Shape(right));
}

void MatMul(Op& op) { GiveProduct(op, 0, 1); }

// Operand `i` is one number, or one for each column of the matrix.
void PerColumn(Op& op, size_t i, size_t matrix) {
  if (op.Rank(i) == 1 && op.Rank(matrix) == 2)
    op.BroadcastTo(i, {{op.Dim(matrix, 1)}}, kSizeMismatch,
                   "one parameter, or one for each column");
}

void MatMulInteger(Op& op) {
  GiveProduct(op, 0, 1);
  op.NeedScalar(2);
  PerColumn(op, 3, 1);
}

void QLinearMatMul(Op& op) {
  GiveProduct(op, 0, 3);
  for (const size_t i : {1, 2, 6, 7}) op.NeedScalar(i);
  for (const size_t i : {4, 5}) PerColumn(op, i, 3);
}

template <size_t kScale, size_t kBias>
void MatMulToFloat(Op& op) {
  GiveProduct(op, 0, 1);
  PerColumn(op, kScale, 1);
  if (op.Rank(1) == 2) op.OnePer(kBias, "one bias for each column", op.Dim(1, 1));
}

void FusedMatMul(Op& op) {
  const auto read = [&](size_t i, std::string_view transposed, std::string_view batch_first) {
    Sizes shape = op.Shape(i);
    if (op.Flag(batch_first)) op.NeedRank(i, 3, kAnyRank);
    if (op.Flag(batch_first) && shape.size() > 2)
      std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
    if (op.Flag(transposed) && shape.size() > 1) std::swap(shape[shape.size() - 2], shape.back());
    return shape;
  };
  GiveProduct(op, 0, read(0, "transA", "transBatchA"), 1, read(1, "transB", "transBatchB"));
}

// The weight is packed, so its sizes are attributes.
void GivePackedProduct(Op& op) {
  for (const std::string_view name : {"K", "N"}) op.NeedPositive(name);
  op.NeedRank(0, 1, kAnyRank);
  const bool transposed = op.Flag("transB", true);
  const int64_t inner = op.Int(transposed ? "K" : "N", 1);
  op.Require(op.Dim(0, -1) == inner, kInnerSizeMismatch,
             {"needs equal inner sizes, but ", op.Name(0), " has ", op.Dim(0, -1), " on axis ",
              op.Rank(0) - 1, " and its weight takes ", inner, op.Dim(1, 1).source});
  if (!op.Ranked(0)) return;
  const Size columns(op.Int(transposed ? "N" : "K", 1), op.Dim(1, 0).source);
  op.Give(Joined(Between(op.Shape(0), 0, op.Rank(0) - 1), {&columns, 1}));
}

void MatMulNBits(Op& op) {
  const int64_t bits = op.Int("bits", 4);
  const int64_t block = op.Int("block_size", 0);
  op.Require(bits == 2 || bits == 4 || bits == 8, kBadAttribute,
             {"needs 2, 4 or 8 bits, but got ", bits});
  op.Require(block >= 16 && std::has_single_bit(static_cast<uint64_t>(block)), kBadAttribute,
             {"needs a block_size that is a power of 2 from 16 up, but got ", block});
  GivePackedProduct(op);
  const Size columns = op.Int("N", 1);
  const Size blocks = CeilDiv(Size(op.Int("K", 1)), block);
  op.NeedShape(1, {columns, blocks, Size(block) * bits / 8}, "N, blocks and bytes");
  op.NeedCount(2, columns * blocks, "a scale for each block");
  const bool packed = op.At(3).dtype == ir::DType::kU8;
  op.NeedCount(3, columns * (packed ? CeilDiv(blocks * bits, 8) : blocks),
               "a zero point for each block");
  op.NeedShape(5, {columns}, "a bias for each column");
}

void GiveGemm(Op& op, size_t right, size_t bias) {
  // onnxruntime's kernel takes a vector, which loading refuses.
  op.NeedRank(0, 2);
  op.NeedRank(right, 2);
  const int64_t rows = op.Flag("transA") ? 1 : 0;
  const int64_t columns = op.Flag("transB") ? 0 : 1;
  op.Equal(kInnerSizeMismatch, "equal inner sizes", op.Dim(0, 1 - rows),
           op.Dim(right, 1 - columns));
  const Sizes dims = {op.Dim(0, rows), op.Dim(right, columns)};
  op.NeedRank(bias, 0, 2);
  op.BroadcastTo(bias, dims);
  op.Give(dims);
}

void Gemm(Op& op) { GiveGemm(op, 1, 2); }

void QGemm(Op& op) {
  GiveGemm(op, 3, 6);
  for (const size_t i : {1, 2, 7, 8}) op.NeedScalar(i);
  op.GiveDType(op.Has(8) ? op.At(8).dtype : ir::DType::kF32);
}

void GemmFloat8(Op& op) {
  GiveGemm(op, 1, 2);
  op.GiveDTypeOf("dtype", ir::DType::kF32);
}

class Equation {
 public:
  Equation(Op& op, std::string_view text) : op_(op), text_(text) {}

  // A dot stands for the ellipsis.
  void AddOperand(size_t i, std::string_view term) {
    const int64_t dots = std::ranges::count(term, '.');
    const int64_t labels = std::ssize(term) - dots;
    op_.Require(dots <= 1, kBadAttribute, {"has two ellipses in one term of ", text_});
    op_.NeedRank(i, labels, dots == 0 ? labels : kAnyRank);
    ranked_ &= op_.Ranked(i) || dots == 0;
    if (op_.failed()) return;
    const int64_t batch = std::max<int64_t>(op_.Rank(i) - labels, 0);
    std::map<char, Size> own;
    int64_t axis = 0;
    for (const char label : term) {
      if (label == '.') {
        AddBatch(i, Between(op_.Shape(i), axis, axis + batch));
        axis += batch;
      } else if (const auto [first, is_new] = own.try_emplace(label, op_.Dim(i, axis++)); !is_new) {
        op_.Equal(kInnerSizeMismatch, OneSize(label), first->second, op_.Dim(i, axis - 1));
      }
    }
    for (const auto& [label, size] : own) {
      Size& all = sizes_.try_emplace(label, 1).first->second;
      all = op_.Broadcast(all, size, kInnerSizeMismatch,
                          {"needs ", OneSize(label), ", but it is ", all, " and ", size});
    }
  }

  std::optional<Sizes> Result(std::string_view term) const {
    op_.Require(batch_.empty() || absl::StrContains(term, '.'), kBadAttribute,
                {"has an ellipsis in the operands of ", text_, ", but none in its result"});
    Sizes dims;
    for (const char label : term) {
      const bool fits =
          std::ranges::count(term, label) == 1 && (label == '.' || sizes_.contains(label));
      op_.Require(fits, kBadAttribute,
                  {"has ", std::string_view(&label, 1), " in the result of ", text_,
                   ", twice or without an operand that has it"});
      if (!fits) return std::nullopt;
      dims = Joined(std::move(dims), label == '.' ? batch_ : Sizes{sizes_.at(label)});
    }
    return ranked_ ? std::optional(dims) : std::nullopt;
  }

 private:
  std::string OneSize(char label) const {
    return "one size for " + std::string(1, label) + " in " + std::string(text_);
  }

  void AddBatch(size_t i, const Sizes& batch) {
    if (batch_.empty()) batch_ = batch;
    if (batch.empty()) return;
    op_.Require(
        batch.size() == batch_.size(), kWrongRank,
        {"needs one number of axes for each ellipsis, but it is ", std::ssize(batch_), " and then ",
         std::ssize(batch), " in ", op_.Name(i), ", which has the shape ", ShapeOf{i}});
    for (size_t axis = 0; axis < std::min(batch.size(), batch_.size()); ++axis) {
      batch_[axis] = op_.Broadcast(batch_[axis], batch[axis], kBroadcastMismatch,
                                   {"cannot broadcast ", batch_[axis], " with ", batch[axis],
                                    " under the ellipsis of ", text_});
    }
  }

  Op& op_;
  const std::string_view text_;
  std::map<char, Size> sizes_;
  Sizes batch_;
  bool ranked_ = true;
};

void Einsum(Op& op) {
  const std::string text = absl::StrReplaceAll(op.String("equation"), {{" ", ""}});
  const std::string plain = absl::StrReplaceAll(text, {{"...", "."}, {".", "?"}});
  const size_t arrow = plain.find("->");
  const std::string_view operands = std::string_view(plain).substr(0, arrow);
  const std::vector<std::string_view> terms = absl::StrSplit(operands, ',');
  op.Require(terms.size() == op.count(), kBadAttribute,
             {"has ", Count{std::ssize(terms), "term"}, " in ", text, ", but ",
              Count{static_cast<int64_t>(op.count()), "operand"}});
  // Without an arrow, the result has the labels that occur once, in the order of their codes.
  std::string result = arrow != std::string::npos ? plain.substr(arrow + 2) : ".";
  for (char label = 'A'; arrow == std::string::npos && label <= 'z'; ++label) {
    if (std::ranges::count(operands, label) == 1) result += label;
  }
  const auto is_term = [](std::string_view term) {
    return std::ranges::all_of(term, [](char c) { return absl::ascii_isalpha(c) || c == '.'; });
  };
  op.Require(std::ranges::all_of(terms, is_term) && is_term(result), kBadAttribute,
             {"has a character in ", text, " that is no label"});
  Equation equation(op, text);
  for (size_t i = 0; i < terms.size() && !op.failed(); ++i) equation.AddOperand(i, terms[i]);
  if (!op.failed()) op.Give(equation.Result(result));
}

void Det(Op& op) {
  op.NeedRank(0, 2, kAnyRank);
  op.Equal(kSizeMismatch, "a square matrix", op.Dim(0, -2), op.Dim(0, -1));
  if (op.Ranked(0)) op.Give(Between(op.Shape(0), 0, op.Rank(0) - 2));
}

void Distances(Op& op) {
  for (const size_t i : {0, 1}) op.NeedRank(i, 2);
  op.Equal(kInnerSizeMismatch, "points of one length", op.Dim(0, 1), op.Dim(1, 1));
  op.Give(Sizes{op.Dim(0, 0), op.Dim(1, 0)});
}

void MixtureOfExperts(Op& op) {
  op.NeedRank(0, 2, 3);
  op.NeedRank(2, 3);
  const Size tokens = op.Ranked(0) ? Product(Between(op.Shape(0), 0, op.Rank(0) - 1)) : Size();
  op.NeedShape(1, {tokens, op.Dim(2, 0)}, "tokens and experts");
  op.GiveLike(0);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"MatMul ms:MatMulInteger16", MatMul},
    {"MatMulInteger", MatMulInteger},
    {"QLinearMatMul", QLinearMatMul},
    {"ms:DynamicQuantizeMatMul", MatMulToFloat<2, 4>},
    {"ms:MatMulIntegerToFloat", MatMulToFloat<3, 6>},
    {"ms:GemmFastGelu", MatMulToFloat<SIZE_MAX, 2>},
    {"ms:FusedMatMul ms:FusedMatMulActivation ms:TransposeMatMul", FusedMatMul},
    {"ms:MatMulBnb4", GivePackedProduct},
    {"ms:MatMulNBits", MatMulNBits},
    {"Gemm ms:FusedGemm", Gemm},
    {"ms:QGemm", QGemm},
    {"ms:GemmFloat8", GemmFloat8},
    {"Einsum", Einsum},
    {"Det", Det},
    {"ms:CDist", Distances},
    {"ms:MoE ms:QMoE", MixtureOfExperts},
});

}  // namespace

Family ProductFamily() { return kRows; }

}  // namespace irtrace::onnx
