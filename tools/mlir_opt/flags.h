// The flags that irtrace adds to MLIR's.

#ifndef IRTRACE_TOOLS_MLIR_OPT_FLAGS_H_
#define IRTRACE_TOOLS_MLIR_OPT_FLAGS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/diag/dump.h"
#include "irtrace/trace/table/path_prefix.h"

namespace irtrace::mlir_opt {

struct Flags {
  // The program's name, without its folder.
  std::string Tool() const;

  // Tells the user why the command cannot be carried out.
  void Complain(std::string_view cause) const;

  // As it was called.
  std::string program;
  // "-" is standard input or output. No file is written for an empty path.
  std::string input;
  std::string output;
  std::string sarif;
  std::string debug_table;

  // Leave the printing of diagnostics to MLIR.
  bool mlir_messages = false;
  bool audit = true;
  bool all_frames = false;
  bool warnings_as_errors = false;
  // 0 is one for each core.
  unsigned jobs = 0;
  DumpOptions dump;
  std::vector<PathPrefix> path_map;

  // The arguments that loaded plugins.
  std::vector<std::string> plugins;
};

// Calling it again does nothing.
void RegisterFlags();

// What the command line and the environment say, apart from the input and the output. If that makes
// no sense, this complains and gives nothing.
std::optional<Flags> ReadFlags(std::string program);

}  // namespace irtrace::mlir_opt

#endif  // IRTRACE_TOOLS_MLIR_OPT_FLAGS_H_
