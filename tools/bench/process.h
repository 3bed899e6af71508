// Measures a command as a whole process.

#ifndef IRTRACE_TOOLS_BENCH_PROCESS_H_
#define IRTRACE_TOOLS_BENCH_PROCESS_H_

#include <optional>
#include <string>
#include <vector>

#include "irtrace/tools/bench/measure.h"

namespace irtrace::bench {

struct Command {
  std::vector<std::string> arguments;
  int exit_code = 0;
  std::string input = "/dev/null";
  std::string output = "/dev/null";
};

// The CPU time and peak resident memory, or nothing unless the command exits with its code.
std::optional<Cost> RunProcess(const Command& command);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_PROCESS_H_
