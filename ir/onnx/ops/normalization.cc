// Normalisation layers.

#include <algorithm>
#include <array>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

void PerChannel(Op& op, size_t first, size_t end, const Size& channels) {
  for (size_t i = first; i < end; ++i) op.OnePer(i, "one parameter for each channel", channels);
}

void BatchNorm(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  if (op.version() >= 14) {
    const int64_t wanted = op.Flag("training_mode") ? 3 : 1;
    op.Require(std::cmp_equal(op.outputs(), wanted), kWrongArity,
               {"gives ", Count{wanted, "output"}, op.Flag("training_mode") ? " with" : " without",
                " training_mode, but the node has ", static_cast<int64_t>(op.outputs())});
  }
  if (op.Flag("spatial", true)) PerChannel(op, 1, 5, op.Rank(0) == 1 ? 1 : op.Dim(0, 1));
  op.GiveLike(0);
  for (size_t output = 1; output < op.outputs(); ++output) op.GiveLike(3, output);
}

void InstanceNorm(Op& op) {
  op.NeedRank(0, 3, kAnyRank);
  PerChannel(op, 1, 3, op.Dim(0, 1));
  op.GiveLike(0);
}

void GroupNormalization(Op& op) {
  op.NeedPositive("num_groups");
  op.NeedRank(0, 2, kAnyRank);
  const Size groups = op.Int("num_groups", 1);
  op.NeedMultiple(0, 1, groups, "its groups");
  // It runs as a function, which multiplies by whatever broadcasts.
  for (const size_t i : {1, 2}) {
    const Size count = op.ElementCount(i);
    const bool per_group = op.version() < 21;
    const Size wanted = per_group ? groups : op.Dim(0, 1);
    op.Require(
        count == wanted, count == 1, kSizeMismatch,
        {"needs one parameter for each of its ", Count{wanted, per_group ? "group" : "channel"},
         " at opset ", op.version(), ", but ", op.Name(i), " has ", count});
  }
  op.GiveLike(0);
}

void GroupNorm(Op& op) {
  op.NeedPositive("groups");
  op.NeedRank(0, 4);
  const int64_t channels = op.Flag("channels_last", true) ? 3 : 1;
  op.NeedMultiple(0, channels, op.Int("groups", 1), "its groups");
  PerChannel(op, 1, 3, op.Dim(0, channels));
  for (const size_t output : {0, 1}) op.GiveLike(0, output);
}

void LayerNorm(Op& op) {
  op.GiveLike(0);
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", -1));
  if (!axis) return;
  const Sizes shape = op.Shape(0);
  const Size features = Product(Between(shape, *axis));
  op.Require(features > 0, kSizeMismatch, {"has nothing to normalise in ", ShapeOf{0}});
  for (size_t i = 1; i < op.count(); ++i) {
    op.NeedRank(i, 0, op.Rank(0));
    op.BroadcastTo(i, shape, kSizeMismatch, "one parameter for each feature");
  }
  for (size_t output = 1; output < op.outputs(); ++output) {
    op.Give(output, Joined(Between(shape, 0, *axis), Sizes(op.Rank(0) - *axis, 1)));
    op.GiveDType(op.Int("stash_type", 1) == 16 ? ir::DType::kBf16 : ir::DType::kF32, output);
  }
}

void SkipLayerNorm(Op& op) {
  for (const size_t i : {0, 1}) op.NeedRank(i, 2, 3);
  for (const int64_t axis : {-1, -2})
    op.Equal(kSizeMismatch, "a skip connection of its input's shape", op.Dim(0, axis),
             op.Dim(1, axis));
  if (op.Rank(0) == 3 && op.Rank(1) == 3) op.BroadcastTo(1, op.Shape(0));
  for (size_t i = 2; i < op.count(); ++i)
    op.OnePer(i, "one parameter for each feature", op.Dim(0, -1));
  for (const size_t output : {0, 3}) op.GiveLike(0, output);
  for (const size_t output : {1, 2}) {
    if (op.Ranked(0)) op.Give(output, Joined(Between(op.Shape(0), 0, op.Rank(0) - 1), {{Size(1)}}));
  }
}

void EmbedLayerNorm(Op& op) {
  for (const size_t i : {0, 2, 3, 4}) op.NeedRank(i, 2);
  for (const size_t i : {1, 7}) op.SameShape(0, i);
  const Size hidden = op.Dim(2, 1);
  for (const size_t table : {3, 4})
    op.Equal(kSizeMismatch, "embeddings of one size", hidden, op.Dim(table, 1));
  for (const size_t i : {5, 6}) op.OnePer(i, "one parameter for each feature", hidden);
  if (op.name() == "EmbedLayerNormalization" && op.Has(8)) {
    op.NeedRank(8, 2);
    op.Equal(kSizeMismatch, "one position for each token", op.Dim(0, 1), op.Dim(8, 1));
  } else {
    op.Require(op.Dim(0, 1) <= op.Dim(3, 0), kIndexOutOfRange,
               {"has ", Count{op.Dim(0, 1), "token"}, ", but ", op.Name(3), " has only ",
                Count{op.Dim(3, 0), "position"}});
  }
  for (const size_t output : {0, 2}) op.Give(output, Sizes{op.Dim(0, 0), op.Dim(0, 1), hidden});
  op.Give(1, Sizes{op.Dim(0, 0)});
}

void LpNorm(Op& op) {
  const int64_t p = op.Int("p", 2);
  op.Require(p == 1 || p == 2, kBadAttribute, {"needs p of 1 or 2, but got ", p});
  op.Axis(0, op.Int("axis", -1));
  op.GiveLike(0);
}

void LocalResponseNorm(Op& op) {
  op.NeedPositive("size");
  op.NeedRank(0, 4);
  op.GiveLike(0);
}

void MeanVarianceNorm(Op& op) {
  // onnxruntime passes over an axis that the operand lacks.
  op.GiveLike(0);
  if (op.version() < 9) op.NeedRank(0, 2, kAnyRank);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"BatchNormalization", BatchNorm},
    {"InstanceNormalization", InstanceNorm},
    {"GroupNormalization", GroupNormalization},
    {"ms:GroupNorm ms:SkipGroupNorm", GroupNorm},
    {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", LayerNorm},
    {"ms:SkipLayerNormalization ms:SkipSimplifiedLayerNormalization", SkipLayerNorm},
    {"ms:EmbedLayerNormalization ms:QEmbedLayerNormalization", EmbedLayerNorm},
    {"LpNormalization", LpNorm},
    {"LRN", LocalResponseNorm},
    {"MeanVarianceNormalization", MeanVarianceNorm},
});

}  // namespace

Family NormalizationFamily() { return kRows; }

}  // namespace irtrace::onnx
