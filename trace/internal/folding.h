// Shortens a long stack: recursion is folded, and what is still too long loses its middle.

#ifndef IRTRACE_TRACE_INTERNAL_FOLDING_H_
#define IRTRACE_TRACE_INTERNAL_FOLDING_H_

#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"

namespace irtrace::internal {

struct Kept {
  size_t index;
  // This item ends a cycle of `cycle` items, and `repeats` more rounds of it were left out.
  size_t cycle = 0;
  size_t repeats = 0;
  // Items left out just before this one to keep to the limit.
  size_t omitted_before = 0;
};

// Chooses at most `limit` of `count` items, outermost first. The first and the last round of a
// recursion are both kept, because their arguments differ.
std::vector<Kept> Fold(size_t count, size_t limit, absl::FunctionRef<bool(size_t, size_t)> same);

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_FOLDING_H_
