#include "irtrace/ir/onnx/ops/definitions.h"

#include <array>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace irtrace::onnx {
namespace {

using Table = absl::flat_hash_map<std::string_view, const Definition*>;

constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"", ""},
    {"ai.onnx.ml", "ml:"},
    {"ai.onnx.preview", "preview:"},
    {"ai.onnx.preview.training", "training:"},
    {"com.microsoft", "ms:"},
    {"com.microsoft.nchwc", "nchwc:"},
});

Table MakeTable() {
  Table table(512);
  for (const Family family : AllFamilies()) {
    for (const Definition& definition : family) {
      for (const std::string_view name : absl::StrSplit(definition.operators, ' '))
        table.emplace(name, &definition);
    }
  }
  return table;
}

}  // namespace

std::vector<Family> AllFamilies() {
  return {
      AttentionFamily(),       ControlFlowFamily(),   ElementwiseFamily(), GenerationFamily(),
      GeneratorFamily(),       ImageFamily(),         IndexingFamily(),    LoopFamily(),
      MachineLearningFamily(), NormalizationFamily(), ProductFamily(),     QuantizationFamily(),
      RecurrentFamily(),       ReductionFamily(),     ReshapingFamily(),   RuntimeAttentionFamily(),
      SequenceFamily(),        SignalFamily(),        SlicingFamily(),     WindowFamily()};
}

std::string TableName(std::string_view domain, std::string_view name) {
  for (const auto& [each, prefix] : kPrefixes) {
    if (each == domain) return absl::StrCat(prefix, name);
  }
  return "";
}

const Definition* FindDefinition(std::string_view domain, std::string_view name) {
  static const absl::NoDestructor<Table> table(MakeTable());
  const auto found = table->find(TableName(domain, name));
  return found == table->end() || name.find(':') != std::string_view::npos ? nullptr
                                                                           : found->second;
}

}  // namespace irtrace::onnx
