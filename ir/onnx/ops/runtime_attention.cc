// onnxruntime's own attention operators.

#include <array>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// Of the operands that several of these operators have, in different places.
struct Places {
  size_t mask;
  size_t bias;
  size_t past;
};

void CheckAttentionBias(Op& op, size_t i, const Size& batch, const Size& heads, const Size& queries,
                        const Size& keys) {
  op.NeedRank(i, 4);
  op.BroadcastTo(i, {{batch, heads, op.Dim(i, 2), op.Dim(i, 3)}}, kBroadcastMismatch,
                 "a bias for each batch and head, or one for all");
  op.NeedSize(i, 2, queries, "its queries");
  op.NeedSize(i, 3, keys, "its keys, past and new");
}

// A vector holds the ends of the sequences, and perhaps their starts.
void CheckMask(Op& op, size_t i, const Size& batch, const Size& queries, const Size& keys) {
  const Size length = op.Dim(i, 0);
  if (op.Rank(i) == 1) {
    op.Require(length == batch || length == 2 * batch || length == 3 * batch + 2, kSizeMismatch,
               {"needs one, two or three numbers of its mask for each of ",
                Count{batch, "sequence"}, ", but ", op.Name(i), " has ", length});
  }
  if (op.Rank(i) == 2) op.NeedShape(i, {batch, keys}, "batch and keys, past and new");
  if (op.Rank(i) == 3) op.NeedShape(i, {batch, queries, keys}, "batch, queries and keys");
}

// The hidden sizes of queries and of values.
std::pair<Size, Size> Projections(Op& op, size_t bias) {
  op.NeedPositive("num_heads");
  op.NeedRank(1, 2);
  op.Equal(kInnerSizeMismatch, "as many input features as its weight takes", op.Dim(0, -1),
           op.Dim(1, 0));
  op.OnePer(bias, "one bias for each column of its weight", op.Dim(1, 1));
  const std::span<const int64_t> stated = op.IntList("qkv_hidden_sizes");
  if (stated.empty()) {
    const Size hidden = op.NeedMultiple(1, 1, 3, "queries, keys and values");
    return {hidden, hidden};
  }
  op.Require(stated.size() == 3 && stated[0] == stated[1], kBadAttribute,
             {"needs three qkv_hidden_sizes, of which the first two are equal, but got ", stated});
  if (op.failed()) return {};
  op.NeedSize(1, 1, Size(stated[0]) * 2 + stated[2], "the sum of qkv_hidden_sizes");
  for (const int64_t size : stated) {
    op.Require(Size(size) % op.Int("num_heads", 1) == 0, kBadAttribute,
               {"needs qkv_hidden_sizes that are multiples of num_heads, but got ", stated});
  }
  return {stated[0], stated[2]};
}

template <Places kPlaces>
void SelfAttention(Op& op) {
  op.NeedRank(0, 3);
  const auto [hidden, value_hidden] = Projections(op, 2);
  const Size batch = op.Dim(0, 0);
  const Size length = op.Dim(0, 1);
  const Size heads = op.Int("num_heads", 1);
  const Size past = op.Has(kPlaces.past) ? op.Dim(kPlaces.past, 3) : 0;
  op.NeedShape(kPlaces.past, {2, batch, heads, past, hidden / heads},
               "keys and values, batch, heads, past and head size");
  // A shared buffer has room for all keys, of which another operand says how many are filled.
  const bool shared = op.Flag("past_present_share_buffer");
  const Size total = shared ? Size() : length + past;
  op.NeedRank(kPlaces.mask, 1, 4);
  if (op.Rank(kPlaces.mask) == 2) {
    op.BroadcastTo(kPlaces.mask, {{batch, total}}, kSizeMismatch, "a mask for each batch and key");
  } else if (op.Rank(kPlaces.mask) == 4) {
    const Size longest = op.Dim(kPlaces.mask, 3);
    op.NeedShape(kPlaces.mask, {batch, 1, longest, longest}, "a square for each batch");
    op.Require(longest >= total, kSizeMismatch,
               {"has ", Count{total, "key"}, ", but a mask for only ", longest});
  } else {
    CheckMask(op, kPlaces.mask, batch, length, total);
  }
  CheckAttentionBias(op, kPlaces.bias, batch, heads, length, total);
  op.Give(Sizes{batch, length, value_hidden});
  op.Give(1, Sizes{2, batch, heads, shared ? past : total, hidden / heads});
}

void PackedAttention(Op& op) {
  op.NeedRank(0, 2);
  op.Give(Sizes{op.Dim(0, 0), Projections(op, 2).second});
}

struct KeysAndValues {
  Size length;
  Size value_hidden;
};

// They may be packed with the queries or with each other, or have their heads apart.
KeysAndValues ReadKeys(Op& op, const Size& heads, const Size& head_size) {
  const Size batch = op.Dim(0, 0);
  if (!op.Has(1)) return {op.Dim(0, 1), head_size * heads};
  op.NeedRank(1, 3, 5);
  if (op.Rank(1) == 5) {
    op.NeedShape(1, {batch, op.Dim(1, 1), heads, 2, head_size}, "packed keys and values");
    return {op.Dim(1, 1), head_size * heads};
  }
  op.Require(op.Has(2), kWrongArity, {"has keys but no values"});
  op.SameRank(1, 2);
  if (op.Rank(1) == 4) {
    op.NeedShape(1, {batch, heads, op.Dim(1, 2), head_size}, "batch, heads, keys and head size");
    op.NeedShape(2, {batch, heads, op.Dim(1, 2), op.Dim(2, 3)}, "batch, heads, keys and head size");
    return {op.Dim(1, 2), op.Dim(2, 3) * heads};
  }
  for (const size_t i : {1, 2}) op.Equal(kSizeMismatch, "one batch size", batch, op.Dim(i, 0));
  op.Equal(kInnerSizeMismatch, "one hidden size for queries and keys", op.Dim(0, 2), op.Dim(1, 2));
  op.Equal(kSizeMismatch, "one value for each key", op.Dim(1, 1), op.Dim(2, 1));
  return {op.Dim(1, 1), op.Dim(2, 2)};
}

template <Places kPlaces, size_t kProjectionBias>
void MultiHeadAttention(Op& op) {
  op.NeedPositive("num_heads");
  const Size heads = op.Int("num_heads", 1);
  const Size batch = op.Dim(0, 0);
  const Size length = op.Dim(0, 1);
  op.NeedRank(0, 3, op.Has(1) ? 3 : 5);
  if (op.Rank(0) > 3)
    op.NeedShape(0, {batch, length, heads, 3, op.Dim(0, 4)}, "packed queries, keys and values");
  const Size head_size =
      op.Rank(0) == 5 ? op.Dim(0, 4) : op.Dim(0, 2) / (op.Has(1) ? heads : 3 * heads);
  const auto [keys, value_hidden] = ReadKeys(op, heads, head_size);
  op.NeedShape(kProjectionBias, {2 * head_size * heads + value_hidden}, "queries, keys and values");
  const size_t past_key = kPlaces.past;
  op.Require(op.Has(past_key) == op.Has(past_key + 1), kWrongArity,
             {"needs past keys and values, or neither"});
  const Size past = op.Has(past_key) ? op.Dim(past_key, 2) : 0;
  op.NeedShape(past_key, {batch, heads, past, head_size}, "batch, heads, past and head size");
  op.NeedShape(past_key + 1, {batch, heads, past, value_hidden / heads},
               "batch, heads, past and head size");
  const bool shared = op.Has(past_key + 2) || op.Flag("past_present_share_buffer");
  const Size total = shared ? Size() : keys + past;
  op.NeedRank(kPlaces.mask, 1, 3);
  CheckMask(op, kPlaces.mask, batch, length, total);
  CheckAttentionBias(op, kPlaces.bias, batch, heads, length, total);
  op.Give(Sizes{batch, length, value_hidden});
  op.Give(1, Sizes{batch, heads, shared ? past : total, head_size});
  op.Give(2, Sizes{batch, heads, shared ? past : total, value_hidden / heads});
  op.Give(3, Sizes{batch, heads, length, total});
  op.GiveDType(op.At(0).dtype, 3);
}

void PackedMultiHeadAttention(Op& op) {
  op.NeedRank(0, 2, 4);
  op.Give(Sizes{op.Dim(0, 0), op.Has(2) ? op.Dim(2, 1) : op.Dim(0, 1) * op.Dim(0, 3)});
}

void CheckRotaryCaches(Op& op, size_t cosines, const Size& head_size) {
  op.NeedRank(cosines, 2);
  op.SameShape(cosines, cosines + 1);
  op.Require(op.Dim(cosines, 1) <= head_size / 2, kSizeMismatch,
             {"has a head size of ", head_size, ", but ", op.Name(cosines), " rotates ",
              op.Dim(cosines, 1), " pairs"});
}

template <size_t kTotal, size_t kCosines>
void GroupQueryAttention(Op& op) {
  for (const std::string_view name : {"num_heads", "kv_num_heads"}) op.NeedPositive(name);
  const Size heads = op.Int("num_heads", 1);
  const Size key_heads = op.Int("kv_num_heads", 1);
  op.Require(
      heads % key_heads == 0, kBadAttribute,
      {"needs its ", heads, " query heads to be a multiple of its ", key_heads, " key heads"});
  op.NeedRank(0, 3);
  const Size batch = op.Dim(0, 0);
  const Size length = op.Dim(0, 1);
  op.Require(op.Has(1) == op.Has(2), kWrongArity, {"needs keys and values, or neither"});
  const Size head_size = op.Has(1)
                             ? op.NeedMultiple(0, 2, heads, "its heads")
                             : op.NeedMultiple(0, 2, heads + 2 * key_heads, "its packed heads");
  op.Require(head_size % 8 == 0, kSizeMismatch,
             {"needs a head size that is a multiple of 8, but it is ", head_size});
  for (const size_t i : {1, 2})
    op.NeedShape(i, {batch, length, head_size * key_heads}, "batch, tokens and key heads");
  op.Require(op.Has(3) == op.Has(4), kWrongArity, {"needs past keys and values, or neither"});
  const Size past = op.Has(3) ? op.Dim(3, 2) : 0;
  for (const size_t i : {3, 4})
    op.NeedShape(i, {batch, key_heads, past, head_size}, "batch, key heads, past and head size");
  op.NeedScalar(kTotal);
  const Size total = op.Value(kTotal);
  CheckRotaryCaches(op, kCosines, head_size);
  op.Require(total <= op.Dim(kCosines, 0), kIndexOutOfRange,
             {"has ", Count{total, "token"}, " in all, but ", op.Name(kCosines), " has only ",
              Count{op.Dim(kCosines, 0), "position"}});
  op.Require(batch == 1 || length == 1 || length == total, kSizeMismatch,
             {"needs a batch of 1 to add ", Count{length, "token"}, " to earlier ones, but it is ",
              batch});
  op.Give(Sizes{batch, length, head_size * heads});
  for (const size_t output : {1, 2})
    op.Give(output, Sizes{batch, key_heads, Max(total, past), head_size});
  op.Give(3, Sizes{batch, heads, length, total});
}

void RotaryEmbedding(Op& op) {
  op.NeedRank(0, 3, 4);
  op.NeedRank(2, 2);
  op.SameShape(2, 3);
  const int64_t part = op.Int("rotary_embedding_dim", 0);
  const int64_t heads = op.Int("num_heads", 0);
  op.Require(part == 0 || heads > 0, kBadAttribute, {"needs num_heads with rotary_embedding_dim"});
  const Size head_size = op.Rank(0) == 4 ? op.Dim(0, 3) : heads > 0 ? op.Dim(0, 2) / heads : Size();
  CheckRotaryCaches(op, 2, head_size);
  const Size length = op.Dim(0, -2);
  op.NeedRank(1, 0, 2);
  if (op.Rank(1) == 1) op.NeedScalar(1);
  if (op.Rank(1) == 2) op.NeedShape(1, {op.Dim(0, 0), length}, "one position for each token");
  const std::optional<Span> positions = op.Rank(1) == 2 ? SpanOf(op, 1) : std::nullopt;
  const Size needed = positions ? Max(positions->greatest + 1, length) : length;
  op.Require(
      op.Flag("is_packed_batching") || needed <= op.Dim(2, 0), kIndexOutOfRange,
      {"needs ", Count{needed, "position"}, ", but ", op.Name(2), " has only ", op.Dim(2, 0)});
  op.GiveLike(0);
}

void RelativePositionBias(Op& op) {
  op.NeedRank(0, 2);
  op.Give(Sizes{1, op.Dim(0, 1), op.Value(1), op.Value(2)});
}

void GatedRelativePositionBias(Op& op) {
  op.NeedRank(2, 4);
  op.Give(Sizes{op.Dim(op.Has(6) ? 6 : 0, 0), op.Int("num_heads", 1), op.Dim(2, 2), op.Dim(2, 3)});
}

void RemovePadding(Op& op) {
  op.NeedRank(0, 3);
  op.Give(Sizes{Size(), op.Dim(0, 2)});
  op.Give(1, Sizes{op.Dim(0, 0), op.Dim(0, 1)});
  op.Give(2, Sizes{op.Dim(0, 0) + 1});
  op.Give(3, Sizes{1});
}

void RestorePadding(Op& op) {
  for (const size_t i : {0, 1}) op.NeedRank(i, 2);
  op.Give(Sizes{op.Dim(1, 0), op.Dim(1, 1), op.Dim(0, 1)});
}

// The first result has the shape of the queries, which have three axes.
void LikeQueries(Op& op) {
  op.NeedRank(0, 3);
  op.GiveLike(0);
}

void GemmaRotaryEmbedding(Op& op) {
  op.NeedRank(1, 4);
  for (const size_t i : {2, 3, 4}) op.SameShape(1, i);
  for (const size_t output : {0, 1}) op.GiveLike(1, output);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"ms:Attention ms:DecoderMaskedSelfAttention", SelfAttention<Places{3, 5, 4}>},
    {"ms:QAttention", SelfAttention<Places{5, SIZE_MAX, 8}>},
    {"ms:PackedAttention", PackedAttention},
    {"ms:MultiHeadAttention", MultiHeadAttention<Places{4, 5, 6}, 3>},
    {"ms:DecoderMaskedMultiHeadAttention", MultiHeadAttention<Places{3, 4, 5}, 10>},
    {"ms:PackedMultiHeadAttention", PackedMultiHeadAttention},
    {"ms:GroupQueryAttention", GroupQueryAttention<6, 7>, Flow::kData, Only(6)},
    {"ms:SparseAttention", GroupQueryAttention<7, 9>, Flow::kData, Only(7)},
    {"ms:RotaryEmbedding", RotaryEmbedding, Flow::kData, Only(1)},
    {"ms:RelativePositionBias", RelativePositionBias, Flow::kData, From(1)},
    {"ms:GatedRelativePositionBias", GatedRelativePositionBias},
    {"ms:RemovePadding", RemovePadding},
    {"ms:RestorePadding", RestorePadding},
    {"ms:DecoderAttention ms:LongformerAttention", LikeQueries},
    {"ms:GemmaRotaryEmbedding", GemmaRotaryEmbedding},
});

}  // namespace

Family RuntimeAttentionFamily() { return kRows; }

}  // namespace irtrace::onnx
