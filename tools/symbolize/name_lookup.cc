#include "irtrace/tools/symbolize/name_lookup.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/onnx/pytorch/derived_names.h"
#include "re2/re2.h"

namespace irtrace {
namespace {

constexpr LazyRE2 kTracedValue = {R"((.+)_output_\d+)", RE2::Latin1};

}  // namespace

NamedHandles HandlesOfNode(const DebugTable& table, const Producers& producers,
                           std::string_view name) {
  if (std::vector<DebugHandle> own = table.HandlesNamed(name); !own.empty())
    return {std::move(own)};
  for (const onnx::GraphName& earlier : onnx::EarlierNames(name)) {
    std::vector<DebugHandle> found = earlier.is_value
                                         ? HandlesOfValue(table, producers, earlier.text).handles
                                         : table.HandlesNamed(earlier.text);
    if (!found.empty()) return {std::move(found), true};
  }
  return {};
}

NamedHandles HandlesOfValue(const DebugTable& table, const Producers& producers,
                            std::string_view name) {
  if (const auto found = producers.find(name); found != producers.end()) return {found->second};
  if (!producers.empty()) return {};
  // PyTorch's exporters name most nodes and their values after each other.
  std::string node;
  if (!RE2::FullMatch(name, *kTracedValue, &node)) node = absl::StrCat("node_", name);
  return {table.HandlesNamed(node), true};
}

}  // namespace irtrace
