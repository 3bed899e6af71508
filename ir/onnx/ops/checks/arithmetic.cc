// Elementwise operators, matrix products, reductions and quantisation.

#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/ir/onnx/ops/checks/checker.h"
#include "irtrace/ir/onnx/read/operator_table.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

void Elementwise(Checker& c) {
  // Before opset 7, broadcasting followed other rules.
  if (c.version() < 7) return;
  // For each axis from the end, an operand whose size there is known and is not 1.
  std::array<std::optional<size_t>, ir::kMaxRank> deciding;
  for (size_t i = 0; i < c.count(); ++i) {
    for (int64_t back = 0; back < c.Rank(i); ++back) {
      const ir::Dim dim = c.Dim(i, -1 - back);
      if (dim < 0 || dim == 1) continue;
      if (!deciding[back]) deciding[back] = i;
      if (c.Dim(*deciding[back], -1 - back) != dim) return c.Broadcast(*deciding[back], i);
    }
  }
}

void PRelu(Checker& c) {
  if (c.version() >= 7) c.Broadcast(0, 1);
}

void Clip(Checker& c) {
  c.NeedScalar(1);
  c.NeedScalar(2);
}

template <size_t kRight>
void MatMul(Checker& c) {
  c.NeedRankAtLeast(0, 1);
  c.NeedRankAtLeast(kRight, 1);
  c.Equal(kInnerSizeMismatch, "equal inner sizes", {0, -1}, {kRight, c.Rank(kRight) == 1 ? 0 : -2});
  c.Broadcast(0, kRight, 2);
}

void Gemm(Checker& c) {
  c.NeedRank(0, 2);
  c.NeedRank(1, 2);
  const int64_t rows = c.Int("transA", 0) != 0 ? 1 : 0;
  const int64_t columns = c.Int("transB", 0) != 0 ? 0 : 1;
  c.Equal(kInnerSizeMismatch, "equal inner sizes", {0, 1 - rows}, {1, 1 - columns});
  c.NeedRank(2, 0, 2);
  c.BroadcastTo(2, std::array{AxisOf{0, rows}, AxisOf{1, columns}});
}

void Einsum(Checker& c) {
  const std::string equation = absl::StrReplaceAll(c.String("equation", ""), {{" ", ""}});
  const std::vector<std::string_view> terms =
      absl::StrSplit(std::string_view(equation).substr(0, equation.find("->")), ',');
  if (terms.size() != c.count()) {
    return c.Fail(kBadAttribute, {}, "has ", Counted(terms.size(), "term"), " in ", equation,
                  ", but ", Counted(c.count(), "operand"));
  }
  if (equation.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.,->") !=
      std::string::npos) {
    return c.Fail(kBadAttribute, {}, "has a character in ", equation, " that is no label");
  }
  std::array<std::optional<AxisOf>, 128> deciding;
  for (size_t i = 0; i < terms.size(); ++i) {
    const size_t dots = terms[i].find("...");
    const int64_t labels = std::ranges::count_if(terms[i], absl::ascii_isalpha);
    c.NeedRank(i, labels, dots == std::string_view::npos ? labels : INT64_MAX);
    for (size_t at = 0; at < terms[i].size(); ++at) {
      const char label = terms[i][at];
      const AxisOf here{i, static_cast<int64_t>(at) - (at < dots ? 0 : std::ssize(terms[i]))};
      const ir::Dim dim = c.Dim(i, here.axis);
      if (!absl::ascii_isalpha(label) || dim < 0 || dim == 1) continue;
      std::optional<AxisOf>& first = deciding[static_cast<unsigned char>(label)];
      if (!first) first = here;
      c.Equal(kInnerSizeMismatch,
              absl::StrCat("one size for ", std::string_view(&label, 1), " in ", equation), *first,
              here);
    }
  }
}

void Det(Checker& c) {
  c.NeedRankAtLeast(0, 2);
  c.Equal(kSizeMismatch, "a square matrix", {0, -2}, {0, -1});
}

void Reduce(Checker& c) {
  for (const int64_t axis : c.ListOrOperand("axes", 1).value_or(Ints())) c.NeedAxis(0, axis);
}

void ArgReduce(Checker& c) {
  const auto axis = c.NeedAxis(0, c.Int("axis", 0));
  if (axis && c.Dim(0, static_cast<int64_t>(*axis)) == 0) {
    c.Fail(kSizeMismatch, {c.Blame({0, static_cast<int64_t>(*axis)})},
           "has nothing to choose from: axis ", *axis, " of ", c.Name(0), " is empty");
  }
}

void Softmax(Checker& c) {
  if (c.version() >= 11) c.NeedAxis(0, c.Int("axis", c.version() >= 13 ? -1 : 1));
}

void Cumulative(Checker& c) {
  c.NeedScalar(1);
  for (const int64_t axis : c.Values(1).value_or(Ints())) c.NeedAxis(0, axis);
}

void TopK(Checker& c) {
  const int64_t axis = c.Int("axis", -1);
  c.NeedAxis(0, axis);
  c.NeedScalar(1);
  for (const int64_t k : c.Has(1) ? c.Values(1).value_or(Ints()) : Ints{c.Int("k", 0)}) {
    if (k < 0) c.Fail(kBadValue, {c.BlameValue(1, 0)}, "needs k of 0 or more, but got ", k);
    if (c.Dim(0, axis) >= 0 && k > c.Dim(0, axis)) {
      c.Fail(kBadValue, {c.BlameValue(1, 0), c.Blame({0, axis})}, "cannot take ", k, " of the ",
             c.Dim(0, axis), " elements on axis ", c.Blame({0, axis}).index, " of ", c.Name(0));
    }
  }
}

void Quantize(Checker& c) {
  if (c.At(1).size().value_or(1) == 1) {
    if (c.At(1).size()) c.NeedScalar(2);
    return;
  }
  c.SameShape(1, 2);
  const auto normal = c.NeedAxis(0, c.Int("axis", 1));
  const int64_t block = c.Int("block_size", 0);
  if (!normal) return;
  const auto axis = static_cast<int64_t>(*normal);
  if (block <= 0) return c.OnePer(1, "one scale for each slice", {0, axis});
  c.SameRank(0, 1);
  for (int64_t each = 0; each < c.Rank(0); ++each) {
    if (each != axis)
      c.Equal(kSizeMismatch, "equal sizes off the blocked axis", {0, each}, {1, each});
  }
  if (const ir::Dim size = c.Dim(0, axis); size > 0)
    c.NeedSize({1, axis}, (size - 1) / block + 1, "one scale for each block");
}

void Loss(Checker& c) {
  c.NeedRankAtLeast(0, 2);
  c.Equal(kSizeMismatch, "one label for each sample", {0, 0}, {1, 0});
  c.OnePer(2, "one weight for each class", {0, 1});
}

constexpr std::array kRows = std::to_array<CheckRow>({
    {"Add Sub Mul Div Pow Mod And Or Xor Equal Less Greater LessOrEqual GreaterOrEqual BitShift "
     "BitwiseAnd BitwiseOr BitwiseXor Max Min Mean Sum Where StringConcat",
     Elementwise},
    {"PRelu", PRelu},
    {"Clip", Clip},
    {"MatMul MatMulInteger", MatMul<1>},
    {"QLinearMatMul", MatMul<3>},
    {"Gemm", Gemm},
    {"Einsum", Einsum},
    {"Det", Det},
    {kReductions, Reduce},
    {"ArgMax ArgMin", ArgReduce},
    {"Softmax LogSoftmax Hardmax", Softmax},
    {"CumSum CumProd", Cumulative},
    {"TopK", TopK},
    {"QuantizeLinear DequantizeLinear", Quantize},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", Loss},
});

}  // namespace

std::span<const CheckRow> ArithmeticChecks() { return kRows; }

}  // namespace irtrace::onnx
