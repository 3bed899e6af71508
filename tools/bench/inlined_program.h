// A model whose modules have all been inlined, as a frontend meets it: statement by statement.

#ifndef IRTRACE_TOOLS_BENCH_INLINED_PROGRAM_H_
#define IRTRACE_TOOLS_BENCH_INLINED_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/tools/bench/recording.h"
#include "irtrace/trace/testing/workload.h"

namespace irtrace::bench {

// A node, or a call of a module. The callee's statements follow the call, one level deeper.
struct Statement {
  Place place;
  uint32_t depth = 0;
  // The node's name, or the callee's instance name.
  std::string_view name;
  // The callee's class and function. Empty for a node.
  std::string_view type;
  std::string_view function;

  bool is_call() const { return !type.empty(); }
};

struct InlinedProgram {
  static constexpr size_t kMaxDepth = 8;

  // The workload of the debug table, with a name of its own for each node.
  InlinedProgram(size_t node_count, TableWorkload::Shape shape);
  InlinedProgram(const InlinedProgram&) = delete;
  InlinedProgram& operator=(const InlinedProgram&) = delete;

  // From the cost of the whole program to that of a node, without the bytes of its name.
  Cost PerNode(Cost whole, size_t handle_bytes) const;

  size_t nodes = 0;
  size_t name_bytes = 0;
  std::vector<std::string> files;
  std::vector<Statement> statements;
  // What the statements' views point into.
  std::string text;
};

// How a host tells irtrace which call a node lies in.
enum class Guards : uint8_t {
  // One CallSite guard stays open over the callee's nodes, as in a parser or an inliner.
  kCallSiteForEachCall,
  // Nothing stays open from one node to the next, as in a reader of a file.
  kFrameForEachNode,
  kCallSiteForEachNode,
};

// Each gives every node its name, place, function, module and callers. The peers make what the
// nodes of one call share only once.
Cost IrtraceStampInlined(const InlinedProgram& program, Guards guards);
Cost BaselineStampInlined(const InlinedProgram& program);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_INLINED_PROGRAM_H_
