// `irtrace symbolize`: asks a debug table where handles and nodes came from.

#ifndef IRTRACE_TOOLS_SYMBOLIZE_SYMBOLIZE_H_
#define IRTRACE_TOOLS_SYMBOLIZE_SYMBOLIZE_H_

#include <iosfwd>
#include <string>
#include <vector>

#include "irtrace/tools/symbolize/name_lookup.h"
#include "irtrace/trace/table/debug_table.h"
#include "irtrace/trace/table/path_prefix.h"

namespace irtrace {

struct SymbolizeOptions {
  // The path of the table or its model. Source is also looked for beside it.
  std::string table;

  // Each is a handle, the handles of nested frames with commas between them (innermost first), or
  // the name of a node. A number is a name only if the table has no such handle.
  std::vector<std::string> queries;
  // Names of nodes, even if they look like handles.
  std::vector<std::string> names;
  // "model.py:14", or "model.py" for the whole file.
  std::vector<std::string> at;
  // Dotted module paths.
  std::vector<std::string> modules;

  // One JSON object on one line for each query.
  bool json = false;
  std::string top_type;
  // With a title, hierarchies and tracebacks are spelled as TorchScript's.
  std::string title;
  // Where to look for source that the table does not embed. A file is shown only if its hash is the
  // table's.
  std::vector<PathPrefix> path_map;
};

// With nothing to look up, copies `in` to `out` and follows each line that mentions a handle or a
// node with its source; as JSON it prints only the answers. Returns the exit code: 0, 1 if
// something that was asked for is not in the table, or 2 for bad usage or a failed write.
int RunSymbolize(const SymbolizeOptions& options, const DebugTable& table,
                 const Producers& producers, std::istream& in, std::ostream& out,
                 std::ostream& err);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_SYMBOLIZE_SYMBOLIZE_H_
