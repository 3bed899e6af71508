// What is left of a model once its IR is gone, in a form that can pass between processes.

#ifndef IRTRACE_TOOLS_CLI_CHECKED_MODEL_H_
#define IRTRACE_TOOLS_CLI_CHECKED_MODEL_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/diag/report.h"
#include "irtrace/ir/analysis/coverage.h"
#include "irtrace/ir/driver/compilation.h"
#include "irtrace/ir/graph/expr_text.h"

namespace irtrace::cli {

struct CheckedModel {
  Run run;
  // It could not be read, and the one report says why.
  bool refused = false;
  ir::Coverage coverage;
  // The name and the type of each. A dim holds no comma or bracket, so that a script can split a
  // type.
  std::vector<std::pair<std::string, std::string>> outputs;
  // What it requires of open sizes, in one line, and what could not be decided of them.
  std::string conditions;
  std::vector<std::string> doubts;

  size_t Count(Level level) const;
  int ExitCode() const;
};

// `type` may be null. With `for_scripts`, a dim holds no comma or bracket.
std::string TypeText(const ir::TypePool& types, const ir::Type* type, ir::SpellSymbol spell,
                     bool for_scripts = false);

// Ends the compilation's context.
CheckedModel Conclude(ir::Compilation& compilation);

// For the same build of the program only.
std::string Encode(const CheckedModel& checked);
absl::StatusOr<CheckedModel> Decode(std::string_view bytes);

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_CHECKED_MODEL_H_
