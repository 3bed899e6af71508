// Fourier transforms and their windows.

#include <array>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// Loading refuses a vector of one element where it can see it.
Size Number(Op& op, size_t i) {
  op.NeedRank(i, 0, op.IsLiteral(i) && op.At(0).size() ? 0 : 1);
  op.NeedScalar(i);
  const Size number = op.Value(i);
  op.Require(number > 0, kBadValue,
             {"needs a number above 0, but ", op.Name(i), " holds ", number});
  return number;
}

void RealOrComplex(Op& op) {
  const Size parts = op.Dim(0, -1);
  op.Require(
      parts == 1 || parts == 2, kSizeMismatch,
      {"needs 1 or 2 (real or complex) on the last axis of ", op.Name(0), ", but it has ", parts});
}

void Window(Op& op) {
  op.GiveDTypeOf("output_datatype", ir::DType::kF32);
  op.Give(Sizes{Number(op, 0)});
}

void MelWeightMatrix(Op& op) {
  op.GiveDTypeOf("output_datatype", ir::DType::kF32);
  const Size bins = Number(op, 0);
  op.Give(Sizes{Number(op, 1) / 2 + 1, bins});
}

void Dft(Op& op) {
  op.NeedRank(0, 2, kAnyRank);
  if (op.Rank(0) > 2) RealOrComplex(op);
  const Size given = op.version() < 20 ? op.Int("axis", 1) : op.Has(2) ? op.Value(2) : -2;
  const Size length = op.Has(1) ? Number(op, 1) : Size();
  if (op.Rank(0) <= 2) return;
  const bool one_sided = op.Flag("onesided");
  const bool to_real = one_sided && op.Flag("inverse");
  Sizes dims = !given.known() && (one_sided || op.Has(1)) ? Sizes(op.Rank(0)) : op.Shape(0);
  if (const std::optional<int64_t> axis =
          given.known() ? op.Axis(0, given.number()) : std::nullopt) {
    const Size points = op.Has(1) ? length : to_real ? 2 * (dims[*axis] - 1) : dims[*axis];
    dims[*axis] = one_sided && !to_real ? points / 2 + 1 : points;
  }
  op.Give(Joined(Between(dims, 0, op.Rank(0) - 1), {{Size(to_real ? 1 : 2)}}));
}

void Stft(Op& op) {
  op.NeedRank(0, 2, 3);
  if (op.Rank(0) == 3) RealOrComplex(op);
  op.NeedScalar(1);
  op.NeedRank(2, 1);
  op.Require(op.Has(2) || op.Has(3), kWrongArity, {"needs a window or a frame_length"});
  const Size frame = op.Has(3) ? op.Equal(kSizeMismatch, "a window as long as a frame",
                                          op.Dim(2, 0), Number(op, 3))
                               : op.Dim(2, 0);
  const Size samples = op.Dim(0, 1);
  op.Require(frame <= samples, kKernelTooLarge,
             {"has frames of ", frame, ", but axis 1 of ", op.Name(0), " has only ", samples});
  op.Give(Sizes{op.Dim(0, 0), (samples - frame) / op.Value(1) + 1,
                op.Flag("onesided", true) ? frame / 2 + 1 : frame, 2});
}

constexpr std::array kRows = std::to_array<Definition>({
    {"BlackmanWindow HammingWindow HannWindow", Window, Flow::kData, Only(0)},
    {"MelWeightMatrix", MelWeightMatrix, Flow::kData, Only(0) | Only(1)},
    {"DFT", Dft, Flow::kData, From(1)},
    {"STFT", Stft, Flow::kData, Only(1) | Only(3)},
});

}  // namespace

Family SignalFamily() { return kRows; }

}  // namespace irtrace::onnx
