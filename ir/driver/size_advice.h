// Tells what would work, where given sizes fail.

#ifndef IRTRACE_IR_DRIVER_SIZE_ADVICE_H_
#define IRTRACE_IR_DRIVER_SIZE_ADVICE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/analysis/sizes/contract.h"
#include "irtrace/ir/driver/inputs.h"

namespace irtrace::ir {

// Adds the contract's requirements as a note, each with its line.
void AddContract(Diagnostic& diagnostic, const Contract& contract);

struct Nearest {
  // "height must be a multiple of 8; the nearest are 24 and 32"
  std::vector<std::string> advice;
  // The sizes after following it.
  Assignment mended;
};

// `names` has the words for symbols that are not the model's own.
Nearest NearestSizes(Contract& contract, const Assignment& failing,
                     const absl::flat_hash_map<Expr, std::string>& names);

// For a module whose inputs have been given sizes, which fail. `declared` has the types that they
// had before. It analyses the module with those sizes open, and again to confirm its advice.
void AdviseOnSizes(Diagnostic& diagnostic, Module& module, const SavedTypes& declared);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_SIZE_ADVICE_H_
