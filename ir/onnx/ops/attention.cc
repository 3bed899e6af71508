// ONNX's attention operators.

#include <array>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// Queries, keys or values, as [batch, heads, length, size] or with the heads packed last.
struct Heads {
  Heads(Op& op, size_t i, std::string_view attribute)
      : length(op.Dim(i, -2)), count(op.Dim(i, 1)), size(op.Dim(i, 3)) {
    if (op.Rank(i) != 3) return;
    op.Require(op.Int(attribute, 0) > 0, kBadAttribute,
               {"needs ", attribute, " for operands of rank 3"});
    count = op.Int(attribute, 1);
    size = op.NeedMultiple(i, 2, count, attribute);
  }

  Size length;
  Size count;
  Size size;
};

void HeadsMatch(Op& op, const Heads& queries, const Heads& keys, const Heads& values) {
  for (const size_t i : {1, 2})
    op.Equal(kSizeMismatch, "one batch size", op.Dim(0, 0), op.Dim(i, 0));
  op.Require(queries.count % keys.count == 0, kSizeMismatch,
             {"needs its ", queries.count, " query heads to be a multiple of its ", keys.count,
              " key heads"});
  op.Equal(kInnerSizeMismatch, "one head size for queries and keys", queries.size, keys.size);
  op.Equal(kSizeMismatch, "as many value heads as key heads", keys.count, values.count);
  op.Equal(kSizeMismatch, "one value for each key", keys.length, values.length);
}

void CheckMask(Op& op, const Heads& queries, const Size& total) {
  op.NeedRank(3, 2, 4);
  op.BroadcastTo(3, {{op.Dim(0, 0), queries.count, queries.length, op.Dim(3, -1)}},
                 kBroadcastMismatch, "a mask for each batch, head and query, or one for all");
  if (!op.Has(6)) op.NeedSize(3, -1, total, "its keys, past and new");
}

void Attention(Op& op) {
  op.NeedRank(0, 3, 4);
  for (const size_t i : {1, 2}) op.SameRank(0, i);
  const Heads queries(op, 0, "q_num_heads");
  const Heads keys(op, 1, "kv_num_heads");
  const Heads values(op, 2, "kv_num_heads");
  HeadsMatch(op, queries, keys, values);
  const Size batch = op.Dim(0, 0);
  op.Require(op.Has(4) == op.Has(5), kWrongArity, {"needs past keys and values, or neither"});
  op.NeedShape(4, {batch, keys.count, op.Dim(4, 2), keys.size},
               "batch, key heads, past and head size");
  op.NeedShape(5, {batch, keys.count, op.Dim(4, 2), values.size},
               "batch, key heads, past and head size");
  const Size total = op.Has(4) ? keys.length + op.Dim(4, 2) : keys.length;
  CheckMask(op, queries, total);
  if (op.Rank(0) == 3) op.Give(Sizes{batch, queries.length, values.size * queries.count});
  if (op.Rank(0) == 4) op.Give(Sizes{batch, queries.count, queries.length, values.size});
  op.Give(1, Sizes{batch, keys.count, total, keys.size});
  op.Give(2, Sizes{batch, keys.count, total, values.size});
  op.Give(3, Sizes{batch, queries.count, queries.length, total});
}

void FlexAttention(Op& op) {
  for (const size_t i : {0, 1, 2}) op.NeedRank(i, 4);
  const Heads queries(op, 0, "");
  const Heads values(op, 2, "");
  HeadsMatch(op, queries, Heads(op, 1, ""), values);
  op.Give(Sizes{op.Dim(0, 0), queries.count, queries.length, values.size});
}

void LinearAttention(Op& op) {
  for (const size_t i : {0, 1, 2}) op.NeedRank(i, 3);
  const Heads queries(op, 0, "q_num_heads");
  const Heads keys(op, 1, "kv_num_heads");
  const Heads values(op, 2, "kv_num_heads");
  HeadsMatch(op, queries, keys, values);
  op.Equal(kSizeMismatch, "one key for each query", queries.length, keys.length);
  const Sizes state = {op.Dim(0, 0), keys.count, keys.size, values.size};
  op.NeedShape(3, state, "batch, key heads and both head sizes");
  op.Give(Sizes{op.Dim(0, 0), queries.length, values.size * queries.count});
  op.Give(1, state);
  op.GiveDType(op.At(op.Has(3) ? 3 : 0).dtype, 1);
}

void RotaryEmbedding(Op& op) {
  op.NeedRank(0, 3, 4);
  const Heads heads(op, 0, "num_heads");
  op.SameShape(1, 2);
  op.NeedRank(1, op.Has(3) ? 2 : 3);
  op.NeedRank(3, 2);
  const int64_t part = op.Int("rotary_embedding_dim", 0);
  op.Require(part <= heads.size, kSizeMismatch,
             {"cannot rotate ", part, " of a head size of ", heads.size});
  op.NeedSize(1, -1, (part > 0 ? part : heads.size) / 2, "half of the rotated size");
  const size_t positions = op.Has(3) ? 3 : 1;
  op.Equal(kSizeMismatch, "one batch size", op.Dim(0, 0), op.Dim(positions, 0));
  op.Equal(kSizeMismatch, "one position for each token", heads.length, op.Dim(positions, 1));
  op.GiveLike(0);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Attention", Attention},
    {"preview:FlexAttention", FlexAttention},
    {"LinearAttention", LinearAttention},
    {"RotaryEmbedding", RotaryEmbedding},
});

}  // namespace

Family AttentionFamily() { return kRows; }

}  // namespace irtrace::onnx
