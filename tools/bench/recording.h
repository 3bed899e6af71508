// The work of recording provenance, as irtrace and each of its peers does it.
//
// Every function that gives a Cost starts from an empty store. The cost is that of one node,
// whose bytes include its handle. The host's nodes exist beforehand, and nothing is freed within
// the measured time.

#ifndef IRTRACE_TOOLS_BENCH_RECORDING_H_
#define IRTRACE_TOOLS_BENCH_RECORDING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "irtrace/tools/bench/measure.h"

namespace irtrace::bench {

struct Place {
  uint32_t file = 0;
  uint32_t line = 0;
  uint16_t column = 0;
  uint16_t end_column = 0;
};

// One node for each place. No two places are the same.
struct Program {
  std::vector<std::string> files;
  std::vector<Place> places;

  // One of `count` equal parts.
  std::span<const Place> Part(size_t index, size_t count) const {
    const size_t size = places.size() / count;
    return std::span(places).subspan(index * size, size);
  }
};

enum class Relation : uint8_t { kInlining, kCopy, kFusion };

// The node that node `i` is inlined at, or fused with.
constexpr size_t PartnerOf(size_t i) { return i / 16; }

// Has a C name so that it can be found in a shared library.
extern "C" void IrtraceStampNodes(const Program& program, Cost& cost);
Cost IrtraceRelate(const Program& program, Relation relation);
// Stamps the program in a manager of its own, and frees that.
void IrtraceCompile(const Program& program);
// Wall time, with the program split between the threads.
Cost IrtraceStampOnThreads(const Program& program, int threads);

// The usual design: a heap location that owns its file name, a thread-local stack of shared
// contexts, and a shared debug info for each node.
Cost BaselineStampNodes(const Program& program);
Cost BaselineRelate(const Program& program, Relation relation);
void BaselineCompile(const Program& program);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_RECORDING_H_
