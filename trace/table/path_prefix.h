// Moves paths from one folder to another, as between the machine that built a table and the one
// that reads it.

#ifndef IRTRACE_TRACE_TABLE_PATH_PREFIX_H_
#define IRTRACE_TRACE_TABLE_PATH_PREFIX_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace irtrace {

// An empty `to` makes paths relative, and an empty `from` stands for all relative paths.
struct PathPrefix {
  std::string from;
  std::string to;
};

// Applies the longest prefix that matches whole components. A backslash separates them too.
std::string ReplacePrefix(std::string_view path, absl::Span<const PathPrefix> prefixes);

// Whether `tail` is the last whole components of `path`.
bool PathEndsWith(std::string_view path, std::string_view tail);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TABLE_PATH_PREFIX_H_
