#include "irtrace/ir/analysis/sizes/requirements.h"

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"

namespace irtrace::ir {
namespace {

// A function is gone through once for each condition under which it is called, this often in all.
constexpr size_t kMaxVisits = 100'000;

struct Visit {
  const Activation* activation;
  Expr when = 1;
  std::string_view branch;
  bool avoidable = false;
  bool by_data = false;
  size_t next = 0;
};

}  // namespace

Requirements RequirementsOf(const Analysis& analysis, std::span<const Expr> symbols) {
  const absl::flat_hash_set<Expr> of_inputs(symbols.begin(), symbols.end());
  const auto is_decidable = [&](Expr condition) {
    std::vector<Expr> own;
    AddSymbolsOf(condition, own);
    return !condition.unknown() &&
           std::ranges::all_of(own, [&](Expr each) { return of_inputs.contains(each); });
  };
  Requirements all;
  Substitution plain;
  absl::flat_hash_set<std::tuple<const Activation*, Expr, bool, bool>> visited;
  absl::flat_hash_set<std::tuple<Expr, Expr, bool>> seen;
  absl::flat_hash_set<std::tuple<const Node*, Expr, Expr>> decided;
  absl::flat_hash_set<const Node*> undecided;
  const auto leave_undecided = [&](const Node* node) {
    if (undecided.insert(node).second) all.undecided.push_back(node);
  };
  for (std::vector<Visit> stack = {{&analysis.storage.front()}}; !stack.empty();) {
    const Visit here = stack.back();
    if (stack.back().next++ == here.activation->demands.size()) {
      stack.pop_back();
      continue;
    }
    const Activation::Demand& demand = here.activation->demands[here.next];
    if (demand.callee != nullptr) {
      const Branch& branch = demand.branch;
      const Visit call{
          demand.callee, And(here.when, plain(branch.when)),
          branch.description.empty() || here.avoidable ? here.branch : branch.description,
          here.avoidable || branch.avoidable, here.by_data || branch.by_data};
      if (visited.size() >= kMaxVisits) {
        leave_undecided(demand.node);
      } else if (visited.emplace(call.activation, call.when, call.avoidable, call.by_data).second) {
        stack.push_back(call);
      }
      continue;
    }
    const Requirement requirement{Or(Not(here.when), plain(demand.condition.holds)),
                                  plain(demand.condition.broadcasts), demand.node,
                                  std::string(here.branch)};
    const Expr either = requirement.either();
    const auto own = std::tuple(demand.node, demand.condition.holds, demand.condition.broadcasts);
    if (!is_decidable(either) || (here.by_data && demand.condition.is_bound)) {
      // A loop's later rounds mostly ask again what its first has.
      if (!decided.contains(own)) leave_undecided(demand.node);
      continue;
    }
    decided.insert(own);
    if (either != 1 &&
        seen.emplace(requirement.holds, requirement.broadcasts, here.avoidable).second) {
      (here.avoidable ? all.avoidable : all.binding).push_back(requirement);
    }
  }
  return all;
}

Conditions ConditionsOf(std::span<const Requirement> requirements, bool broadcasting) {
  Conditions conditions;
  for (const Requirement& each : requirements)
    conditions.push_back(broadcasting ? each.either() : each.holds);
  return conditions;
}

}  // namespace irtrace::ir
