// onnxruntime's operators that generate text. Their subgraphs are run on sizes of the runtime's
// own choosing, and are not analysed.

#include <array>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::DType;

void BeamSearch(Op& op) {
  op.NeedRank(0, 2, 3);
  for (const size_t i : {1, 2, 3, 4}) op.NeedScalar(i);
  const Size batch = op.Dim(0, 0);
  const Size beams = op.Value(3);
  const Size returned = op.Value(4);
  op.Require(returned <= beams, kBadValue,
             {"cannot return ", Count{returned, "sequence"}, " from ", Count{beams, "beam"}});
  op.Give(Sizes{batch, returned, op.Value(1)});
  op.Give(1, Sizes{batch, returned});
  const int64_t words = op.Int("vocab_size", -1);
  op.Give(2, Sizes{Size(), batch, beams, words > 0 ? words : Size()});
  for (size_t output = 1; output < op.outputs(); ++output) {
    if (op.results()[output].dtype == DType::kUnknown) op.GiveDType(DType::kF32, output);
  }
}

void GreedySearch(Op& op) {
  op.NeedRank(0, 2);
  for (const size_t i : {1, 2}) op.NeedScalar(i);
  op.Give(Sizes{op.Dim(0, 0), op.Value(1)});
}

void NGramRepeatBlock(Op& op) {
  for (const size_t i : {0, 1}) op.NeedRank(i, 2);
  op.Equal(kSizeMismatch, "one batch size", op.Dim(0, 0), op.Dim(1, 0));
  op.GiveLike(1);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"ms:BeamSearch ms:WhisperBeamSearch", BeamSearch, Flow::kData, Only(1) | Only(3) | Only(4)},
    {"ms:GreedySearch ms:Sampling", GreedySearch, Flow::kRandom, Only(1)},
    {"ms:NGramRepeatBlock", NGramRepeatBlock},
});

}  // namespace

Family GenerationFamily() { return kRows; }

}  // namespace irtrace::onnx
