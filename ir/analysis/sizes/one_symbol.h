// Puts the requirements on one symbol as bounds and remainders.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_ONE_SYMBOL_H_
#define IRTRACE_IR_ANALYSIS_SIZES_ONE_SYMBOL_H_

#include <optional>
#include <span>
#include <vector>

#include "irtrace/ir/analysis/sizes/requirements.h"

namespace irtrace::ir {

// A few requirements that together are the same as `given`, which have no other symbol and can
// hold. Each has the node of the first of those that fails where it does. Nothing if the sizes
// follow no short pattern.
std::optional<std::vector<Requirement>> AsBoundsAndRemainders(Solver& solver, Expr symbol,
                                                              std::span<const Requirement> given);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_ONE_SYMBOL_H_
