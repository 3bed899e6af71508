// What onnxruntime's CPU provider can load and run, beyond what ONNX allows.

#ifndef IRTRACE_IR_ONNX_OPS_RUNTIME_SUPPORT_H_
#define IRTRACE_IR_ONNX_OPS_RUNTIME_SUPPORT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/onnx/ops/signature.h"

namespace irtrace::onnx {

// One for each version of the model that is too new. `ir_version` is 0 if it has none.
std::vector<ir::Fault> CheckVersions(int64_t ir_version,
                                     const std::map<std::string, int64_t, std::less<>>& opsets);

// A fault unless there is a kernel for a node that fits its signature. `inputs` has no subgraphs.
std::optional<ir::Fault> CheckKernel(const ir::OperatorSpec& spec, const Signature& signature,
                                     std::span<const ir::Type* const> inputs,
                                     std::span<const ir::Type* const> outputs);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_RUNTIME_SUPPORT_H_
