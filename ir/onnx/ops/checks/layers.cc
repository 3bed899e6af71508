// Convolution, pooling, normalisation, recurrent layers and attention.

#include <algorithm>
#include <array>

#include "irtrace/ir/onnx/ops/checks/checker.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

int64_t ItemOr(const Ints& list, size_t index, int64_t fallback) {
  return index < list.size() ? list[index] : fallback;
}

void WindowAttributes(Checker& c, int64_t spatial) {
  for (const std::string_view name : {"kernel_shape", "strides", "dilations", "pads"}) {
    const int64_t wanted = name == "pads" ? 2 * spatial : spatial;
    const int64_t given = std::ssize(c.IntList(name));
    if (spatial > 0 && given != 0 && given != wanted) {
      c.Fail(kBadAttribute, {}, "needs ", wanted, " ", name, " for ", spatial,
             " spatial axes, but got ", given);
    }
    if (name != "pads") c.NeedPositive(name);
  }
}

// With `partial`, a window that overhangs by less than a stride still gives one result.
void KernelFits(Checker& c, const Ints& kernel, bool partial) {
  if (c.String("auto_pad", "").starts_with("SAME")) return;
  const Ints pads = c.IntList("pads");
  const Ints dilations = c.IntList("dilations");
  const Ints strides = c.IntList("strides");
  for (size_t i = 0; i < kernel.size(); ++i) {
    const auto axis = static_cast<int64_t>(i + 2);
    const ir::Dim size = c.Dim(0, axis);
    const ir::Dim padded = Plus(Plus(size, ItemOr(pads, i, 0)), ItemOr(pads, i + kernel.size(), 0));
    const ir::Dim span = Plus(Times(Plus(kernel[i], -1), ItemOr(dilations, i, 1)), 1);
    if (padded < 0 || span < 0 || span - padded < (partial ? ItemOr(strides, i, 1) : 1)) continue;
    c.Fail(kKernelTooLarge, {c.Blame({0, axis})}, "has a kernel that spans ", span, ", but axis ",
           axis, " of ", c.Name(0), " has only ", size,
           padded != size ? absl::StrCat(", or ", padded, " with its padding") : "");
  }
}

void ConvRanks(Checker& c, size_t weight) {
  c.NeedRankAtLeast(weight, 3);
  if (c.Rank(weight) >= 0) c.NeedRank(0, c.Rank(weight));
  c.NeedRankAtLeast(0, 3);
  c.NeedPositive("group");
  WindowAttributes(c, std::max(c.Rank(0), c.Rank(weight)) - 2);
  const Ints kernel = c.IntList("kernel_shape");
  for (size_t i = 0; i < kernel.size(); ++i)
    c.NeedSize({weight, static_cast<int64_t>(i + 2)}, kernel[i], "its kernel_shape");
}

void Channels(Checker& c, AxisOf weight, int64_t groups) {
  const ir::Dim wanted = Times(c.Dim(weight.operand, weight.axis), groups);
  if (wanted < 0 || c.Dim(0, 1) < 0 || c.Dim(0, 1) == wanted) return;
  c.Fail(kChannelMismatch, {c.Blame({0, 1}), c.Blame(weight)}, "gets ",
         Counted(c.Dim(0, 1), "channel"), " from ", c.Name(0), ", but its weight takes ", wanted,
         groups > 1 ? absl::StrCat(" in ", groups, " groups") : "");
}

template <size_t kWeight, size_t kBias>
void Conv(Checker& c) {
  ConvRanks(c, kWeight);
  const int64_t groups = c.Int("group", 1);
  Channels(c, {kWeight, 1}, groups);
  c.NeedMultiple({kWeight, 0}, groups, "its groups");
  c.NeedRank(kBias, 1);
  if (c.Rank(kWeight) > 2)
    KernelFits(c, Ints(c.At(kWeight).dims.begin() + 2, c.At(kWeight).dims.end()), false);
  // Only a warning, so it comes after all that can fail.
  c.Equal(kBiasMismatch, "one bias for each filter", {kWeight, 0}, {kBias, 0});
}

void ConvTranspose(Checker& c) {
  ConvRanks(c, 1);
  Channels(c, {1, 0}, 1);
  c.NeedMultiple({1, 0}, c.Int("group", 1), "its groups");
  c.NeedRank(2, 1);
  c.NeedSize({2, 0}, Times(c.Dim(1, 1), c.Int("group", 1)), "one bias for each filter");
}

void Pool(Checker& c) {
  const Ints kernel = c.IntList("kernel_shape");
  if (!kernel.empty()) c.NeedRank(0, std::ssize(kernel) + 2);
  WindowAttributes(c, std::ssize(kernel));
  KernelFits(c, kernel, true);
}

void MaxUnpool(Checker& c) {
  WindowAttributes(c, c.Rank(0) - 2);
  c.SameShape(0, 1);
}

void Spatial(Checker& c) { c.NeedRankAtLeast(0, 3); }

void BatchNorm(Checker& c) {
  if (c.Int("spatial", 1) == 0 || c.Rank(0) == 1) return;
  c.NeedRankAtLeast(0, 2);
  for (size_t i = 1; i < c.count(); ++i) c.OnePer(i, "one parameter for each channel", {0, 1});
}

void InstanceNorm(Checker& c) {
  Spatial(c);
  BatchNorm(c);
}

void GroupNorm(Checker& c) {
  c.NeedPositive("num_groups");
  c.NeedMultiple({0, 1}, c.Int("num_groups", 1), "its groups");
  if (c.version() >= 21) BatchNorm(c);
}

void LayerNorm(Checker& c) {
  const auto axis = c.NeedAxis(0, c.Int("axis", -1));
  if (!axis) return;
  const std::optional<int64_t> normalised = ir::Product(c.At(0).dims.subspan(*axis));
  for (size_t i = 1; i < c.count(); ++i) {
    // Runtimes also take a parameter of any shape that has one element for each normalised one.
    if (normalised && c.At(i).size() == normalised) continue;
    if (!normalised && c.Rank(0) - static_cast<int64_t>(*axis) > 1) continue;
    if (c.Dim(i, -1) != 1)
      c.Equal(kSizeMismatch, "one parameter for each feature", {0, -1}, {i, -1});
    c.BroadcastTo(i, 0);
  }
}

void LpNorm(Checker& c) { c.NeedAxis(0, c.Int("axis", -1)); }

template <int64_t kGates>
void Recurrent(Checker& c) {
  const int64_t directions = c.String("direction", "") == "bidirectional" ? 2 : 1;
  const ir::Dim hidden = c.Int("hidden_size", c.Dim(2, 2));
  const int64_t batch_axis = c.Int("layout", 0) == 0 ? 1 : 0;
  c.NeedPositive("hidden_size");
  for (const size_t i : {0, 1, 2}) c.NeedRank(i, 3);
  c.Equal(kInnerSizeMismatch, "as many input features as its weight takes", {0, 2}, {1, 2});
  for (const size_t weight : {1, 2}) {
    c.NeedSize({weight, 0}, directions, "its directions");
    c.NeedSize({weight, 1}, Times(kGates, hidden), "its gates times hidden_size");
  }
  c.NeedSize({2, 2}, hidden, "hidden_size");
  c.NeedRank(3, 2);
  c.NeedSize({3, 0}, directions, "its directions");
  c.NeedSize({3, 1}, Times(2 * kGates, hidden), "two biases for each gate");
  c.OnePer(4, "one length for each sequence", {0, batch_axis});
  for (const size_t state : {5, 6}) {
    c.NeedRank(state, 3);
    c.NeedSize({state, 1 - batch_axis}, directions, "its directions");
    c.Equal(kSizeMismatch, "one initial state for each sequence", {0, batch_axis},
            {state, batch_axis});
    c.NeedSize({state, 2}, hidden, "hidden_size");
  }
  c.NeedSize({7, 1}, Times(3, hidden), "three peepholes");
}

void AttentionHeads(Checker& c, bool packed) {
  const ir::Dim heads = packed ? c.Int("q_num_heads", -1) : c.Dim(0, 1);
  const ir::Dim kv_heads = packed ? c.Int("kv_num_heads", -1) : c.Dim(1, 1);
  if (heads > 0 && kv_heads > 0 && heads % kv_heads != 0) {
    c.Fail(kSizeMismatch, {}, "needs its ", heads, " query heads to be a multiple of its ",
           kv_heads, " key heads");
  }
  if (c.Dim(3, -3) != 1) c.NeedSize({3, -3}, heads, "its heads, or 1");
  for (const size_t past : {4, 5}) c.NeedSize({past, 1}, kv_heads, "its key heads");
  if (!packed) {
    c.Equal(kInnerSizeMismatch, "one head size for queries and keys", {0, 3}, {1, 3});
    c.Equal(kSizeMismatch, "as many value heads as key heads", {1, 1}, {2, 1});
    c.Equal(kSizeMismatch, "one head size for past and new keys", {1, 3}, {4, 3});
    c.Equal(kSizeMismatch, "one head size for past and new values", {2, 3}, {5, 3});
    return;
  }
  c.NeedMultiple({0, 2}, heads, "q_num_heads");
  for (const size_t i : {1, 2}) c.NeedMultiple({i, 2}, kv_heads, "kv_num_heads");
  if (heads > 0 && c.Dim(0, 2) >= 0)
    c.NeedSize({1, 2}, Times(c.Dim(0, 2) / heads, kv_heads),
               "the queries' head size times kv_num_heads");
}

void Attention(Checker& c) {
  c.NeedPositive("q_num_heads");
  c.NeedPositive("kv_num_heads");
  c.NeedRank(0, 3, 4);
  c.NeedRank(3, 0, 4);
  for (const size_t i : {1, 2}) c.SameRank(0, i);
  for (const size_t past : {4, 5}) c.NeedRank(past, 4);
  for (const size_t i : {1, 2, 4, 5}) c.Equal(kSizeMismatch, "one batch size", {0, 0}, {i, 0});
  c.Equal(kSizeMismatch, "one value for each key", {1, -2}, {2, -2});
  c.Equal(kSizeMismatch, "one past value for each past key", {4, 2}, {5, 2});
  if (c.Rank(0) >= 0) AttentionHeads(c, c.Rank(0) == 3);
  if (c.Dim(3, -4) != 1)
    c.Equal(kBroadcastMismatch, "a mask for each batch, or one for all", {0, 0}, {3, -4});
  if (c.Dim(3, -2) != 1)
    c.Equal(kBroadcastMismatch, "a row of the mask for each query", {0, -2}, {3, -2});
  const ir::Dim past = c.Has(4) ? c.Dim(4, 2) : 0;
  const ir::Dim keys = past < 0 ? past : Plus(c.Dim(1, -2), past);
  // From opset 24, a short mask is padded.
  if (c.Dim(3, -1) != 1 && (c.version() < 24 || c.Dim(3, -1) > keys))
    c.NeedSize({3, -1}, keys, "its keys, past and new");
}

void RotaryEmbedding(Checker& c) {
  c.NeedRank(0, 3, 4);
  c.SameShape(1, 2);
  c.NeedRank(1, c.Has(3) ? 2 : 3);
  c.NeedRank(3, 2);
  const int64_t heads = c.Int("num_heads", 0);
  if (c.Rank(0) == 3) c.NeedMultiple({0, 2}, heads, "num_heads");
  const ir::Dim head_size = c.Rank(0) == 4                                    ? c.Dim(0, 3)
                            : c.Rank(0) == 3 && heads > 0 && c.Dim(0, 2) >= 0 ? c.Dim(0, 2) / heads
                                                                              : ir::kUnknownDim;
  const ir::Dim rotated =
      c.Int("rotary_embedding_dim", 0) > 0 ? c.Int("rotary_embedding_dim", 0) : head_size;
  if (rotated >= 0) c.NeedSize({1, -1}, rotated / 2, "half of the rotated size");
  const size_t positions = c.Has(3) ? 3 : 1;
  if (c.Dim(positions, 0) != 1) c.Equal(kSizeMismatch, "one batch size", {0, 0}, {positions, 0});
  if (c.Dim(positions, 1) != 1)
    c.Equal(kSizeMismatch, "one position for each token", {0, -2}, {positions, 1});
}

void GridSample(Checker& c) {
  c.NeedRankAtLeast(0, 3);
  c.SameRank(0, 1);
  c.Equal(kSizeMismatch, "one batch size", {0, 0}, {1, 0});
  c.NeedSize({1, -1}, c.Rank(0) - 2, "a coordinate for each spatial axis");
}

void RoiAlign(Checker& c) {
  c.NeedRank(0, 4);
  c.NeedRank(1, 2);
  c.NeedSize({1, 1}, 4, "the corners of a box");
  c.OnePer(2, "one batch index for each box", {1, 0});
}

void NonMaxSuppression(Checker& c) {
  for (const size_t i : {0, 1}) c.NeedRank(i, 3);
  c.NeedSize({0, 2}, 4, "the corners of a box");
  c.Equal(kSizeMismatch, "one batch size", {0, 0}, {1, 0});
  c.Equal(kSizeMismatch, "one score for each box", {0, 1}, {1, 2});
}

constexpr size_t kNoBias = SIZE_MAX;

constexpr std::array kRows = std::to_array<CheckRow>({
    {"Conv", Conv<1, 2>},
    {"ConvInteger", Conv<1, kNoBias>},
    {"DeformConv", Conv<1, 3>},
    {"QLinearConv", Conv<3, 8>},
    {"ConvTranspose", ConvTranspose},
    {"MaxPool AveragePool LpPool", Pool},
    {"MaxUnpool", MaxUnpool},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool LRN", Spatial},
    {"BatchNormalization", BatchNorm},
    {"InstanceNormalization", InstanceNorm},
    {"GroupNormalization", GroupNorm},
    {"LayerNormalization RMSNormalization", LayerNorm},
    {"LpNormalization", LpNorm},
    {"RNN", Recurrent<1>},
    {"GRU", Recurrent<3>},
    {"LSTM", Recurrent<4>},
    {"Attention", Attention},
    {"RotaryEmbedding", RotaryEmbedding},
    {"GridSample", GridSample},
    {"RoiAlign", RoiAlign},
    {"NonMaxSuppression", NonMaxSuppression},
});

}  // namespace

std::span<const CheckRow> LayerChecks() { return kRows; }

}  // namespace irtrace::onnx
