// The sizes that a model accepts, from the conditions that its analysis has kept.
//
//   Contract contract(analysis, SymbolsOfInputs(module));
//   for (const Requirement& each : contract.requirements()) ...   // height % 8 == 0
//
// It speaks of sizes of 1 or more. What it claims of a size is for the ordinary analysis to
// confirm.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_CONTRACT_H_
#define IRTRACE_IR_ANALYSIS_SIZES_CONTRACT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "irtrace/ir/analysis/sizes/requirements.h"
#include "irtrace/ir/analysis/sizes/simplifier.h"

namespace irtrace::ir {

// first, first + step and so on, up to last.
struct SymbolRange {
  Expr symbol;
  int64_t first = 1;
  int64_t last = 1;
  int64_t step = 1;
};

struct FrozenSymbol {
  Expr symbol;
  int64_t size = 0;
  // Sizes that would run, but for this one's.
  Assignment failing;
};

// Not thread-safe. It must not outlive the module.
class Contract {
 public:
  Contract(const Analysis& analysis, std::vector<Expr> symbols);

  std::span<const Expr> symbols() const { return symbols_; }

  // Simplified, unless no size runs.
  std::span<const Requirement> requirements() const { return all_.binding; }
  std::span<const Requirement> avoidable() const { return all_.avoidable; }
  std::span<const Node* const> undecided() const { return all_.undecided; }

  // Sizes that run. Here and below, a symbol that no requirement has is left out.
  const Solution& example() const { return example_; }

  // With a size for every symbol.
  Assignment Completed(const Assignment& sizes) const;

  // Where no size runs: sizes that meet as many of the requirements as they can.
  Assignment NearMiss();

  std::vector<FrozenSymbol> FrozenSymbols();

  // The least combination from the ranges, in their order, at which no size of the other symbols
  // runs. It is given with sizes for those.
  Solution FirstFailure(std::span<const SymbolRange> ranges);

  // The sizes of `symbol` that meet the requirements which have no other symbol but those of
  // `others`.
  const SizeSet& SizesOf(Expr symbol, Assignment others, bool broadcasting);

  // The same value wherever the model runs.
  Expr Simplify(Expr expr);

 private:
  // It avoids sizes of 1 and broadcasting where it can, since those hide
  // what goes wrong.
  Solution Typical(const Conditions& conditions, const Conditions& better = {});
  Solution Least(Conditions conditions, std::span<const Expr> order);

  const std::vector<Expr> symbols_;
  Solver solver_;
  Requirements all_;
  // The symbols that the requirements have.
  std::vector<Expr> bound_;
  Conditions conditions_;
  Solution example_;
  std::optional<BoundsSimplifier> by_bounds_;
  absl::flat_hash_map<Expr, Expr> simplified_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_CONTRACT_H_
