// The same work as MLIR and LLVM do it. A context that one thread uses has its locks turned off,
// and file names are interned beforehand.

#ifndef IRTRACE_TOOLS_BENCH_MLIR_PEER_H_
#define IRTRACE_TOOLS_BENCH_MLIR_PEER_H_

#include <cstddef>
#include <optional>
#include <string>

#include "irtrace/tools/bench/inlined_program.h"
#include "irtrace/tools/bench/measure.h"
#include "irtrace/tools/bench/recording.h"
#include "irtrace/trace/testing/workload.h"

namespace irtrace::bench {

Cost MlirStampNodes(const Program& program);
// MLIR has no record of a copy.
Cost MlirRelate(const Program& program, Relation relation);
Cost MlirStampOnThreads(const Program& program, int threads);
// A node is a NameLoc of a CallSiteLoc. Its function and module are one name on the caller.
Cost MlirStampInlined(const InlinedProgram& program);

Cost LlvmPushFrames(size_t count);

// The operations' locations as one attribute of an empty module, so that reading them builds no
// operation for each. `cost` is that of writing the finished module.
std::string WriteMlirBytecode(const TableWorkload& workload, Cost& cost);

// The cost of one location, or nothing if the bytecode does not hold `count` of them.
std::optional<Cost> MlirReadLocations(const std::string& bytecode, size_t count);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_MLIR_PEER_H_
