// Parses, transforms and prints an MLIR file as mlir-opt does, with irtrace installed.

#ifndef IRTRACE_TOOLS_MLIR_OPT_DRIVER_H_
#define IRTRACE_TOOLS_MLIR_OPT_DRIVER_H_

#include <string>
#include <vector>

#include "irtrace/diag/dump.h"
#include "irtrace/trace/table/path_prefix.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassRegistry.h"

namespace irtrace {

enum class MlirOptExit { kSuccess = 0, kErrors = 1, kBadUsage = 2 };

struct MlirOptOptions {
  // "-" is standard input or output.
  std::string input;
  std::string output;
  // If not empty, the input is cut at this text and each part is compiled by itself.
  std::string split_marker;
  bool allow_unregistered_dialects = false;
  bool audit = true;
  // 0 is one for each core.
  unsigned jobs = 0;

  // No file is written for an empty path, and "-" is standard output.
  std::string sarif;
  std::string debug_table;
  DumpOptions dump;
  std::vector<PathPrefix> path_map;
  bool all_frames = false;
  bool warnings_as_errors = false;
};

MlirOptExit RunMlirOpt(const MlirOptOptions& options, const mlir::DialectRegistry& dialects,
                       const mlir::PassPipelineCLParser& pipeline);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_MLIR_OPT_DRIVER_H_
