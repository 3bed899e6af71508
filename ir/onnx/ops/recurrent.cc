// Recurrent layers.

#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

void CheckActivations(Op& op, int64_t count) {
  constexpr std::string_view kKnown =
      "Relu Tanh Sigmoid Affine LeakyRelu ThresholdedRelu ScaledTanh HardSigmoid Elu Softsign "
      "Softplus";
  const auto* names = op.Attribute<std::vector<std::string>>("activations");
  if (names == nullptr) return;
  // Only RNN minds their case, and passes over a second one that it does not need.
  const bool plain = op.name() == "RNN";
  op.Require(std::ssize(*names) == count || (plain && names->size() == 2), kBadAttribute,
             {"needs ", Count{count, "activation"}, ", but got ", std::ssize(*names)});
  for (const std::string& name : *names) {
    op.Require(plain ? IsOneOf(name, kKnown)
                     : IsOneOf(absl::AsciiStrToLower(name), absl::AsciiStrToLower(kKnown)),
               kBadAttribute, {"has no activation \"", name, "\""});
  }
}

template <int64_t kGates, int64_t kActivations>
void Recurrent(Op& op) {
  const int64_t directions =
      op.Choice("direction", "forward reverse bidirectional") == "bidirectional" ? 2 : 1;
  CheckActivations(op, kActivations * directions);
  if (const auto* clip = op.Attribute<float>("clip"); clip != nullptr && kGates > 1)
    op.Require(*clip > 0, kBadAttribute, {"needs a clip above 0"});
  op.NeedPositive("hidden_size");
  // The quantised layer has its weights transposed.
  const int64_t gates = op.name() == "DynamicQuantizeLSTM" ? 2 : 1;
  const int64_t features = 3 - gates;
  const Size hidden = op.HasAttribute("hidden_size")
                          ? Size(op.Int("hidden_size", 1), op.Dim(2, features).source)
                          : op.Dim(2, features);
  const bool batch_first = op.Flag("layout");
  const Size steps = op.Dim(0, batch_first ? 1 : 0);
  const Size batch = op.Dim(0, batch_first ? 0 : 1);
  for (const size_t i : {0, 1, 2}) op.NeedRank(i, 3);
  op.Equal(kInnerSizeMismatch, "as many input features as its weight takes", op.Dim(0, 2),
           op.Dim(1, features));
  for (const size_t weight : {1, 2}) {
    op.NeedSize(weight, 0, directions, "its directions");
    op.NeedSize(weight, gates, kGates * hidden.untraced(), "its gates times hidden_size");
  }
  op.NeedSize(2, features, hidden.untraced(), "hidden_size");
  op.NeedShape(3, {directions, 2 * kGates * hidden.untraced()}, "two biases for each gate");
  op.OnePer(4, "one length for each sequence", batch);
  for (const size_t state : {5, 6}) {
    op.NeedRank(state, 3);
    op.NeedSize(state, batch_first ? 1 : 0, directions, "its directions");
    op.Equal(kSizeMismatch, "one initial state for each sequence", batch,
             op.Dim(state, batch_first ? 0 : 1));
    op.NeedSize(state, 2, hidden.untraced(), "hidden_size");
  }
  op.NeedShape(7, {directions, 3 * hidden.untraced()}, "three peepholes");
  op.Give(batch_first ? Sizes{batch, steps, directions, hidden}
                      : Sizes{steps, directions, batch, hidden});
  for (const size_t output : {1, 2})
    op.Give(output,
            batch_first ? Sizes{batch, directions, hidden} : Sizes{directions, batch, hidden});
}

constexpr std::array kRows = std::to_array<Definition>({
    {"RNN", Recurrent<1, 1>},
    {"GRU", Recurrent<3, 2>},
    {"LSTM ms:DynamicQuantizeLSTM", Recurrent<4, 3>},
});

}  // namespace

Family RecurrentFamily() { return kRows; }

}  // namespace irtrace::onnx
