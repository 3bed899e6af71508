#include "irtrace/ir/analysis/settings.h"

#include <algorithm>
#include <vector>

namespace irtrace::ir {
namespace {

// A value that takes more nodes than this to compute is taken for data.
constexpr size_t kMaxNodes = 64;

bool FollowsFromSizes(const Type& type) {
  return type.has_values && std::ranges::count(type.values, Scalar()) == 0;
}

Value InOwnGraph(Value value) {
  while (value.node->kind != NodeKind::kGraph && value.node->graph != value.activation->graph)
    value.activation = value.activation->definer;
  return value;
}

}  // namespace

const Node* FindSetting(Value value) {
  const Node* setting = nullptr;
  std::vector<Value> pending = {value};
  for (size_t next = 0; next < pending.size(); ++next) {
    if (pending[next].node == nullptr) continue;
    const Value each = InOwnGraph(pending[next]);
    const Type* type = each.type();
    if (type == nullptr || pending.size() > kMaxNodes) return nullptr;
    if (FollowsFromSizes(*type) || each.node->kind == NodeKind::kConstant) continue;
    if (each.node->kind == NodeKind::kParameter) {
      // Calls share one evaluation of a function, and another of them may pass it data.
      const bool is_input = each.activation->caller == nullptr;
      if (!is_input || type->size() != 1 || !LimitsOf(type->dtype)) return nullptr;
      if (setting == nullptr) setting = each.node;
    } else if (!each.node->op->deterministic()) {
      return nullptr;
    }
    for (size_t i = 0; i < each.node->operands.size(); ++i) pending.push_back(each.operand(i));
  }
  return setting;
}

bool HasSizeTest(const TypePool& types, Value value) {
  std::vector<Value> pending = {value};
  for (size_t next = 0; next < std::min(pending.size(), kMaxNodes); ++next) {
    if (pending[next].node == nullptr) continue;
    const Value each = InOwnGraph(pending[next]);
    const Type* type = each.type();
    if (type == nullptr || type->size() != 1) continue;
    const Expr truth =
        type->dtype == DType::kBool && type->has_values ? types.ExprOf(type->values[0]) : Expr();
    if (truth.symbolic() && truth->has_named_symbol) return true;
    for (size_t i = 0; i < each.node->operands.size(); ++i) pending.push_back(each.operand(i));
  }
  return false;
}

}  // namespace irtrace::ir
