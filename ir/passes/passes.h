// Passes that keep provenance. Each leaves the module finished, and keeps the faults that it has.

#ifndef IRTRACE_IR_PASSES_PASSES_H_
#define IRTRACE_IR_PASSES_PASSES_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "irtrace/ir/graph/graph.h"
#include "irtrace/trace/audit.h"

namespace irtrace::ir {

// Replaces every graph by a copy, whose nodes keep their identity.
void Clone(Module& module);

// Replaces direct calls by their callee's nodes, which record the call. Recursive calls stay, and
// so do all calls once this many nodes have been made.
inline constexpr size_t kMaxInlinedNodes = 1'000'000;
void Inline(Module& module);

// Makes a constant of each node whose value the analyzer knows, merges equal nodes, and drops those
// that nothing needs any more.
void FoldConstants(Module& module);

// Merges nodes that compute the same. The one that stays has the origins of all.
void MergeEqualNodes(Module& module);

// Turns a MatMul of two matrices and the Add of its bias into one Gemm, which has both origins.
void FuseMatMulAdd(Module& module);

struct Pass {
  std::string_view name;
  void (*run)(Module&);
};

// The passes above, as clone, inline, fold, cse and fuse.
std::span<const Pass> AllPasses();
const Pass* FindPass(std::string_view name);

// Runs the passes in turn. After each, nodes that have lost their origin are reported to the
// current context as kLostLocation.
void RunPasses(Module& module, const TraceManager& traces, std::span<const Pass> passes);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_PASSES_PASSES_H_
