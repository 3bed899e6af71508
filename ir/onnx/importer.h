// Imports an ONNX model into the IR.
//
// Local functions become graphs and calls. The subgraphs of If, Loop and Scan become nested graphs,
// which those nodes take as their last operands. Nodes are stamped in the current manager with the
// Python stacks that they record, and wiring faults go to the current context.

#ifndef IRTRACE_IR_ONNX_IMPORTER_H_
#define IRTRACE_IR_ONNX_IMPORTER_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "irtrace/ir/graph.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::onnx {

struct ImportedModel {
  bool from_pytorch = false;
  // Whether any node records a Python stack.
  bool has_stacks = false;
};

// `module` is empty and has the ONNX dialect. A `path` that ends in .onnxtxt holds text syntax. It
// fails, saying why, only if the file cannot be read as a model.
absl::Status Import(const std::string& path, std::string_view bytes, TraceManager& traces,
                    ir::Module& module, ImportedModel& imported);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_IMPORTER_H_
