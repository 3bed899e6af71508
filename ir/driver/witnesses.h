// Reports what a contract says is wrong. Each claim is first confirmed by the ordinary analysis at
// sizes that show it, so its message, trail and dump are those of a real failure.

#ifndef IRTRACE_IR_DRIVER_WITNESSES_H_
#define IRTRACE_IR_DRIVER_WITNESSES_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/analysis/sizes/contract.h"

namespace irtrace::ir {

class Witnesses {
 public:
  // `contract` is that of `module`, which `options` have analysed without a fault.
  Witnesses(Module& module, const AnalysisOptions& options, Contract& contract)
      : module_(module), options_(options), contract_(contract) {}

  // Where the contract has no example. `advise`, if any, speaks of the sizes that were given.
  void ReportNoSizeRuns(const std::function<void(Diagnostic&)>& advise);
  void ReportFrozenSymbols();
  // The first combination that fails is an error.
  void ReportRanges(std::span<const SymbolRange> ranges);

  // The claims that could be neither confirmed nor ruled out.
  const std::vector<std::string>& doubts() const { return doubts_; }

 private:
  // Analyses at these sizes, and returns whether that failed.
  bool Fails(const Assignment& sizes, AnalysisOptions options);
  // Whether it would run if each axis of each input had a symbol of its own.
  bool RunsUntied();
  bool ReportZeros(std::span<const SymbolRange> ranges);
  // The other symbols may take whatever sizes suit.
  bool ReportFailureAt(const Assignment& sizes);
  void TryInTurn(std::span<const SymbolRange> ranges);
  bool ReportFirstFailure(Contract& contract, std::span<const SymbolRange> ranges,
                          const Assignment& fixed);

  Module& module_;
  const AnalysisOptions& options_;
  Contract& contract_;
  std::vector<std::string> doubts_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_WITNESSES_H_
