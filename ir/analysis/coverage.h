// Counts the nodes that an analysis could check, and why it could not check the rest.

#ifndef IRTRACE_IR_ANALYSIS_COVERAGE_H_
#define IRTRACE_IR_ANALYSIS_COVERAGE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/graph/graph.h"

namespace irtrace::ir {

// Why a node was not checked. Where several hold, it is the first.
enum class Gap : uint8_t {
  kUnknownOperator,
  // An operand comes from a node that failed.
  kAfterFailure,
  // An operand is a constant whose elements matter, but were in a file that could not be read.
  kUnreadConstant,
  // Of an operand, neither a size nor a symbol is known.
  kUnknownShape,
  kNotReached,
};
inline constexpr size_t kGapCount = 5;

struct Coverage {
  // Calls and operators. A function's nodes count once, as checked if they were in every call.
  size_t nodes = 0;
  // By Gap.
  std::array<size_t, kGapCount> gaps{};

  size_t unchecked() const;
};

// `unread` holds the names of the constants that Gap::kUnreadConstant is about.
Coverage CoverageOf(const Module& module, const Analysis& analysis,
                    const absl::flat_hash_set<std::string>& unread);

// "8 nodes", or "3 of 8 nodes; not checked: 1 with an unknown operator, 4 with ...".
std::string ToString(const Coverage& coverage);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_COVERAGE_H_
