#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "irtrace/ir/graph/arena.h"
#include "irtrace/ir/graph/expr.h"

namespace irtrace::ir {
namespace {

constexpr Interval kAnySize{1, kInfinity};

auto Fields(const ExprNode& node) {
  return std::tuple(node.kind, node.constant, BytesOf(node.operands), BytesOf(node.coefficients));
}

struct NodeHash {
  size_t operator()(const ExprNode* node) const { return absl::HashOf(Fields(*node)); }
};

struct NodeEqual {
  bool operator()(const ExprNode* a, const ExprNode* b) const { return Fields(*a) == Fields(*b); }
};

}  // namespace

constinit const ExprNode kUnknownNode;

struct ExprPool::Tables {
  Arena arena;
  absl::flat_hash_set<const ExprNode*, NodeHash, NodeEqual> interned;
  absl::flat_hash_map<std::string_view, Expr> symbols;
  // Each with the range that it had before.
  std::vector<std::pair<const ExprNode*, Interval>> narrowed;
};

ExprPool::ExprPool() : tables_(std::make_unique<Tables>()) {}

ExprPool::~ExprPool() = default;

ExprNode& ExprPool::Add(const ExprNode& node) {
  ExprNode& added = *tables_->arena.New(node);
  added.pool = this;
  added.id = static_cast<uint32_t>(nodes_.size());
  nodes_.push_back(&added);
  return added;
}

Expr ExprPool::NewSymbol(Interval range, std::string_view name) {
  ExprNode& symbol = Add({.name = tables_->arena.Copy(name), .range = range});
  symbol.only_symbol = &symbol;
  symbol.has_named_symbol = !name.empty();
  symbol.fresh = name.empty() ? symbol.id + 1 : 0;
  return Expr(symbol);
}

Expr ExprPool::FindSymbol(std::string_view name) const {
  const auto found = tables_->symbols.find(name);
  return found != tables_->symbols.end() ? found->second : Expr();
}

Expr ExprPool::Symbol(std::string_view name) {
  if (const Expr found = FindSymbol(name); !found.unknown()) return found;
  const Expr symbol = NewSymbol(kAnySize, name);
  return tables_->symbols[symbol->name] = symbol;
}

Expr ExprPool::Intern(const ExprNode& node) {
  if (const auto found = tables_->interned.find(&node); found != tables_->interned.end())
    return Expr(**found);
  ExprNode made = node;
  made.choices = node.kind == ExprKind::kMin || node.kind == ExprKind::kMax ? 1 : 0;
  bool first = true;
  for (const Expr part : PartsOf(node)) {
    made.weight += part.symbolic() ? part->weight : 1;
    if (!part.symbolic()) continue;
    made.choices += part->choices;
    made.has_named_symbol |= part->has_named_symbol;
    made.fresh = std::max(made.fresh, part->fresh);
    const bool agrees = std::exchange(first, false) || made.only_symbol == part->only_symbol;
    made.only_symbol = agrees ? part->only_symbol : nullptr;
  }
  if (made.weight > kMaxExprWeight || nodes_.size() >= kMaxExprs) {
    // Its cases are not worked out, since that would make more expressions.
    made.choices = 0;
    made.pool = this;
    return NewSymbol(RangeOf(Expr(made)));
  }
  made.operands = tables_->arena.Copy(node.operands);
  made.coefficients = tables_->arena.Copy(node.coefficients);
  return Expr(**tables_->interned.insert(&Add(made)).first);
}

void ExprPool::Assume(Expr condition) {
  if (condition.is(ExprKind::kAll)) {
    for (const Expr each : condition->operands) Assume(each);
  }
  if (!condition.is(ExprKind::kIsNotNegative) || condition->fresh != 0) return;
  const Expr side = condition->operands[0];
  if (!side.is(ExprKind::kSum) || side->operands.size() != 1) return;
  const Expr symbol = side->operands[0];
  if (!symbol.is(ExprKind::kSymbol)) return;
  tables_->narrowed.emplace_back(&*symbol, symbol->range);
  const auto constant = static_cast<double>(side->constant);
  if (side->coefficients[0] > 0) {
    symbol->range.least = std::clamp(-constant, symbol->range.least, symbol->range.greatest);
  } else {
    symbol->range.greatest = std::clamp(constant, symbol->range.least, symbol->range.greatest);
  }
  ++epoch_;
}

void ExprPool::DropAssumptions() {
  for (auto& narrowed = tables_->narrowed; !narrowed.empty(); narrowed.pop_back())
    narrowed.back().first->range = narrowed.back().second;
  ++epoch_;
}

}  // namespace irtrace::ir
