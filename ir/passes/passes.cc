#include "irtrace/ir/passes/passes.h"

#include <algorithm>
#include <array>
#include <string>

#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/diagnostic.h"

namespace irtrace::ir {
namespace {

constexpr std::array kPasses = std::to_array<Pass>({
    {"clone", Clone},
    {"inline", Inline},
    {"fold", FoldConstants},
    {"cse", MergeEqualNodes},
    {"fuse", FuseMatMulAdd},
});

LocationLoss Audit(LocationAudit& audit, const Module& module, std::string_view pass) {
  for (const Graph* graph : module.graphs()) {
    for (const Node* node : graph->nodes)
      audit.Visit(node, node->debug_info, [&] { return std::string(node->name); });
  }
  return audit.Finish(pass);
}

}  // namespace

std::span<const Pass> AllPasses() { return kPasses; }

const Pass* FindPass(std::string_view name) {
  const auto* found = std::ranges::find(kPasses, name, &Pass::name);
  return found == kPasses.end() ? nullptr : found;
}

void RunPasses(Module& module, const TraceManager& traces, std::span<const Pass> passes) {
  if (passes.empty()) return;
  LocationAudit audit(traces);
  Audit(audit, module, "input");
  for (const Pass& pass : passes) {
    pass.run(module);
    if (const LocationLoss loss = Audit(audit, module, pass.name); loss.count > 0) {
      Diagnostic(kLostLocation, loss.ToString()).Emit();
    }
  }
}

}  // namespace irtrace::ir
