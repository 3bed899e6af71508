#include "irtrace/ir/driver/witnesses.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/driver/inputs.h"
#include "irtrace/ir/driver/size_advice.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

// Each takes an analysis.
constexpr size_t kMaxFrozen = 16;
constexpr size_t kMaxSizesShown = 8;
// Of more ranges that start at 0 than this, not every subset is 0 in turn.
constexpr size_t kMaxZeros = 4;
// Bounds on the sizes that are tried one by one, and on the nodes that are analysed for them.
constexpr size_t kMaxTried = 256;
constexpr size_t kMaxNodesTried = 50'000;

// "batch = 2, seq = 16"
std::string Spelled(const Assignment& sizes) {
  const auto spell = [](std::string* out, const Assignment::value_type& each) {
    absl::StrAppend(out, each.first->name, " = ", each.second);
  };
  return Printable(absl::StrCat(
      absl::StrJoin(std::span(sizes).first(std::min(sizes.size(), kMaxSizesShown)), ", ", spell),
      sizes.size() > kMaxSizesShown ? ", ..." : ""));
}

std::string FirstThatFails(const Assignment& sizes) {
  return absl::StrCat("this is at ", Spelled(sizes),
                      ", the first that fails of the sizes asked for");
}

// Goes on to the next combination. False after the last.
bool Advance(Assignment& sizes, std::span<const SymbolRange> ranges) {
  for (size_t i = ranges.size(); i-- > 0;) {
    sizes[i].second += ranges[i].step;
    if (sizes[i].second <= ranges[i].last) return true;
    sizes[i].second = ranges[i].first;
  }
  return false;
}

SymbolRange WithoutZero(SymbolRange range) {
  if (range.first == 0) range.first = range.step;
  return range;
}

}  // namespace

bool Witnesses::Fails(const Assignment& sizes, AnalysisOptions options) {
  options.errors_only = true;
  const SavedTypes saved = BindSizes(module_, sizes);
  const bool failed = Analyze(module_, options).failed;
  Restore(saved);
  return failed;
}

bool Witnesses::RunsUntied() {
  TypePool& types = module_.types();
  const SavedTypes saved = BindSizes(module_, {});
  size_t axes = 0;
  for (Node* parameter : module_.main().parameters) {
    if (parameter->type == nullptr) continue;
    parameter->type = types.Map(parameter->type, [&](Expr /*dim*/) {
      return types.exprs().NewSymbol({1, kInfinity}, absl::StrCat("axis_", axes++));
    });
  }
  bool runs = false;
  if (axes > contract_.symbols().size()) {
    const Analysis analysis = Analyze(module_, {.quiet = true});
    Contract untied(analysis, SymbolsOfInputs(module_));
    runs = !analysis.failed && untied.example().found() &&
           !Fails(untied.Completed(untied.example().sizes), {.quiet = true});
  }
  Restore(saved);
  return runs;
}

void Witnesses::ReportNoSizeRuns(const std::function<void(Diagnostic&)>& advise) {
  const Assignment sizes = contract_.Completed(contract_.NearMiss());
  AnalysisOptions options = options_;
  if (RunsUntied()) {
    options.recast = [&](Fault& fault) {
      fault.excuse = absl::StrCat(
          "this is at ", Spelled(sizes),
          "; the model runs only if some axes that it gives one name have different sizes");
    };
  } else {
    options.amend = [&](Diagnostic& diagnostic) {
      diagnostic.AddNote(absl::StrCat("the model runs at no size of ",
                                      advise ? "the dims that are left open" : "its dynamic dims",
                                      "; this is at ", Spelled(sizes)));
      if (advise) advise(diagnostic);
    };
  }
  if (!Fails(sizes, options))
    doubts_.push_back(
        absl::StrCat("no size seems to run, but the check finds no fault at ", Spelled(sizes)));
}

void Witnesses::ReportFrozenSymbols() {
  const std::vector<FrozenSymbol> all = contract_.FrozenSymbols();
  for (const FrozenSymbol& frozen : std::span(all).first(std::min(all.size(), kMaxFrozen))) {
    const std::string_view name = frozen.symbol->name;
    const std::string failing = Spelled({{frozen.symbol, SizeOf(frozen.failing, frozen.symbol)}});
    AnalysisOptions options = options_;
    options.one_cause = true;
    options.recast = [&](Fault& fault) {
      fault.rule = &kFrozenDim;
      fault.message = absl::StrCat(name, " is declared dynamic, but must be ", frozen.size, ": at ",
                                   failing, ", ", fault.message);
      fault.help.clear();
    };
    options.amend = [&](Diagnostic& diagnostic) {
      diagnostic.SetProperty("dim", std::string(name))
          .AddHelp(Printable(absl::StrCat(
              "to unfreeze ", name,
              ", compute this size from the input's shape or use -1, and export again with "
              "the axis dynamic; renaming an input's axis does not change the constants")));
      AddContract(diagnostic, contract_);
    };
    if (!Fails(contract_.Completed(frozen.failing), options))
      doubts_.push_back(absl::StrCat(Printable(name),
                                     " seems frozen, but the check finds no fault at ", failing));
  }
}

bool Witnesses::ReportFirstFailure(Contract& contract, std::span<const SymbolRange> ranges,
                                   const Assignment& fixed) {
  const Solution failure = contract.FirstFailure(ranges);
  if (failure.impossible()) return false;
  if (!failure.found()) {
    doubts_.emplace_back("whether every size of the ranges runs");
    return false;
  }
  Assignment shown = fixed;
  for (const SymbolRange& range : ranges)
    shown.emplace_back(range.symbol, SizeOf(failure.sizes, range.symbol));
  const Assignment sizes = contract.Completed(failure.sizes);
  AnalysisOptions options = options_;
  bool first = true;
  options.amend = [&](Diagnostic& diagnostic) {
    diagnostic.AddNote(FirstThatFails(shown));
    if (!std::exchange(first, false)) return;
    for (const std::string& help : NearestSizes(contract, sizes, {}).advice)
      diagnostic.AddHelp(help);
    AddContract(diagnostic, contract);
  };
  const bool fails = Fails(sizes, options);
  if (!fails)
    doubts_.push_back(
        absl::StrCat(Spelled(shown), " seems to fail, but the check finds no fault there"));
  return fails;
}

// A contract speaks of sizes from 1 up, so a size of 0 takes an analysis of its own.
bool Witnesses::ReportZeros(std::span<const SymbolRange> ranges) {
  const size_t zeros = std::ranges::count(ranges, 0, &SymbolRange::first);
  if (zeros > kMaxZeros)
    doubts_.emplace_back("whether every size runs where only some of the dims are 0");
  for (size_t subset = zeros > kMaxZeros ? SIZE_MAX : (size_t{1} << zeros) - 1; subset > 0;
       subset = zeros > kMaxZeros ? 0 : subset - 1) {
    Assignment fixed;
    std::vector<SymbolRange> rest;
    size_t bit = 0;
    for (const SymbolRange& range : ranges) {
      if (range.first == 0 && (subset >> std::min(bit++, kMaxZeros) & 1) != 0) {
        fixed.emplace_back(range.symbol, 0);
      } else {
        rest.push_back(WithoutZero(range));
      }
    }
    const SavedTypes saved = BindSizes(module_, fixed);
    AnalysisOptions options = options_;
    options.errors_only = true;
    options.amend = [&](Diagnostic& diagnostic) {
      diagnostic.AddNote(
          absl::StrCat("this is at ", Spelled(fixed), ", which is among the sizes asked for"));
    };
    const Analysis analysis = Analyze(module_, options);
    Contract contract(analysis, SymbolsOfInputs(module_));
    const bool fails = analysis.failed || ReportFirstFailure(contract, rest, fixed);
    Restore(saved);
    if (fails) return true;
  }
  return false;
}

bool Witnesses::ReportFailureAt(const Assignment& sizes) {
  AnalysisOptions options = options_;
  options.amend = [&](Diagnostic& diagnostic) { diagnostic.AddNote(FirstThatFails(sizes)); };
  const SavedTypes saved = BindSizes(module_, sizes);
  const Analysis analysis = Analyze(module_, {.quiet = true});
  bool fails = false;
  if (analysis.failed) {
    fails = Fails({}, options);
  } else if (Contract rest(analysis, SymbolsOfInputs(module_)); rest.example().impossible()) {
    fails = Fails(rest.Completed(rest.NearMiss()), options);
  }
  Restore(saved);
  return fails;
}

// At given sizes, much can be worked out that no expression says, such as a square root.
void Witnesses::TryInTurn(std::span<const SymbolRange> ranges) {
  size_t nodes = 1;
  for (const Graph* graph : module_.graphs()) nodes += graph->nodes.size();
  Assignment sizes;
  for (const SymbolRange& range : ranges) sizes.emplace_back(range.symbol, range.first);
  for (size_t left = std::min(kMaxTried, kMaxNodesTried / nodes); left > 0; --left) {
    if (ReportFailureAt(sizes) || !Advance(sizes, ranges)) return;
  }
  doubts_.push_back(absl::StrCat("whether the sizes from ", Spelled(sizes),
                                 " on run; `irtrace shapes` shows which conditions are unknown"));
}

void Witnesses::ReportRanges(std::span<const SymbolRange> ranges) {
  if (ReportZeros(ranges)) return;
  std::vector<SymbolRange> from_one(ranges.size());
  std::ranges::transform(ranges, from_one.begin(), WithoutZero);
  if (!ReportFirstFailure(contract_, from_one, {}) && !contract_.undecided().empty())
    TryInTurn(from_one);
}

}  // namespace irtrace::ir
