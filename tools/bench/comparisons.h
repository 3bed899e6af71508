// The groups of rows. Each function runs those of its groups that the scoreboard wants.

#ifndef IRTRACE_TOOLS_BENCH_COMPARISONS_H_
#define IRTRACE_TOOLS_BENCH_COMPARISONS_H_

#include <string>

#include "irtrace/tools/bench/scoreboard.h"

namespace irtrace::bench {

// `shared_library` holds IrtraceStampNodes and a copy of trace/.
void CompareRecording(const std::string& shared_library, Scoreboard& board);

void CompareTables(Scoreboard& board);

void CompareSarif(Scoreboard& board);

struct CheckPaths {
  std::string irtrace;
  std::string onnx_peer;
  // A folder of .onnx files, or empty.
  std::string models;
  // A folder for the generated models.
  std::string scratch;
};
void CompareCheck(const CheckPaths& paths, Scoreboard& board);

void GrowCommands(const CheckPaths& paths, Scoreboard& board);
void GrowLibrary(Scoreboard& board);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_COMPARISONS_H_
