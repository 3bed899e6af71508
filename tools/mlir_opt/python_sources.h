// Finds the Python files that an input's locations name.
//
// The input is untrusted, and what is found is copied into reports. So a file is read only if it is
// a regular .py file under the input's folder, the working directory or the target of a mapping,
// once links have been followed.

#ifndef IRTRACE_TOOLS_MLIR_OPT_PYTHON_SOURCES_H_
#define IRTRACE_TOOLS_MLIR_OPT_PYTHON_SOURCES_H_

#include <string>
#include <vector>

#include "irtrace/trace/source_file.h"
#include "irtrace/trace/table/path_prefix.h"

namespace irtrace {

// A relative path is tried in the working directory, and then beside `input`.
SourceLoader PythonSourceLoader(const std::string& input, std::vector<PathPrefix> path_map);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_MLIR_OPT_PYTHON_SOURCES_H_
