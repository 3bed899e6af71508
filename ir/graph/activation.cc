#include "irtrace/ir/graph/activation.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxLinks = 10'000;

}  // namespace

Value Value::Defining() const {
  Value value = *this;
  // The activations of a recursion may have called each other, so the walk is bounded.
  for (size_t step = 0;
       step < kMaxLinks && value.node != nullptr && value.node->kind != NodeKind::kGraph; ++step) {
    const Activation& here = *value.activation;
    const size_t index = value.node->index;
    if (value.node->graph != here.graph) {
      value.activation = here.definer;
    } else if (value.node->kind == NodeKind::kParameter && index < here.sources.size() &&
               here.sources[index] != nullptr) {
      value = {here.sources[index], here.caller};
    } else {
      break;
    }
  }
  return value;
}

const Type* Analysis::TypeOf(TypePool& types, const Node& node) const {
  const auto found = activations.find(node.graph);
  if (found == activations.end()) return nullptr;
  const Type* joined = nullptr;
  for (const Activation* activation : found->second) {
    const Type* type = activation->TypeOf(&node);
    if (type == nullptr) continue;
    joined = joined == nullptr ? type : types.Join(joined, type);
    if (joined == nullptr) return types.Unknown();
  }
  return joined;
}

}  // namespace irtrace::ir
