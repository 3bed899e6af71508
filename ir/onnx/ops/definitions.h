// The table of operators. Each family's file has its rows, beside the functions that they name.

#ifndef IRTRACE_IR_ONNX_OPS_DEFINITIONS_H_
#define IRTRACE_IR_ONNX_OPS_DEFINITIONS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace irtrace::onnx {

class Op;

// How the elements of a result come about. The reader follows this to the constants that it must
// read, and leaves all others alone.
enum class Flow : uint8_t {
  // They are never known.
  kData,
  // They are never known, and differ from run to run.
  kRandom,
  // They come from a subgraph, which also gets operands that have failed.
  kCalled,
  // They do not come from the operands' elements.
  kOwn,
  // They are the operands', rearranged.
  kMoved,
  // Each is known only if all operands' are.
  kComputed,
};

// A set of operands. The last bit also stands for all later ones.
using Operands = uint32_t;
constexpr Operands Only(size_t operand) { return Operands{1} << operand; }
constexpr Operands From(size_t operand) { return ~Operands{0} << operand; }

struct Definition {
  // Separated by spaces. A name starts with ml:, ms:, nchwc:, preview: or training: unless it is of
  // the default domain.
  std::string_view operators;
  void (*define)(Op& op);
  Flow flow = Flow::kData;
  // Those whose elements decide a size, or are checked.
  Operands decisive = 0;

  bool Reads(size_t operand) const { return (decisive >> (operand < 31 ? operand : 31) & 1) != 0; }
};

using Family = std::span<const Definition>;

Family AttentionFamily();
Family ControlFlowFamily();
Family ElementwiseFamily();
Family GenerationFamily();
Family GeneratorFamily();
Family ImageFamily();
Family IndexingFamily();
Family LoopFamily();
Family MachineLearningFamily();
Family NormalizationFamily();
Family ProductFamily();
Family QuantizationFamily();
Family RecurrentFamily();
Family ReductionFamily();
Family ReshapingFamily();
Family RuntimeAttentionFamily();
Family SequenceFamily();
Family SignalFamily();
Family SlicingFamily();
Family WindowFamily();

std::vector<Family> AllFamilies();

// "ms:Gelu" for com.microsoft's Gelu.
std::string TableName(std::string_view domain, std::string_view name);

// Null if there is none. Thread-safe.
const Definition* FindDefinition(std::string_view domain, std::string_view name);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_DEFINITIONS_H_
