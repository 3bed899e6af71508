// Imports an ONNX model into the IR.
//
// Local functions become graphs and calls. The subgraphs of If, Loop and Scan become nested graphs,
// which those nodes take as their last operands. Nodes are stamped in the current manager with the
// Python stacks that they record, and wiring faults go to the current context.

#ifndef IRTRACE_IR_ONNX_IMPORT_IMPORTER_H_
#define IRTRACE_IR_ONNX_IMPORT_IMPORTER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::onnx {

struct ModelFile {
  std::string path;
  std::string_view bytes;
  // What holds them, if they are a file's.
  const FileBytes* mapping = nullptr;
};

// A weight that the model also lists as an input, so that a caller may give another.
struct DefaultInput {
  ir::Node* weight;
  const ir::Type* declared;
};

struct ImportedModel {
  int64_t ir_version = 0;
  std::vector<DefaultInput> defaults;
  bool from_pytorch = false;
  // By the exporter that always records stacks.
  bool from_dynamo = false;
  // It shows traces of onnxruntime's optimiser or quantisers.
  bool optimised = false;
  // Whether any node has a Python stack.
  bool has_stacks = false;
  // The model that lent its stacks, if one did.
  std::string original;
  // For each node whose stack was lent on a guess, by its value's name: the node that lent it.
  absl::flat_hash_map<std::string, std::string> inferred_origins;
  // The constants that sizes depend on, and that a file beside the model failed to give.
  absl::flat_hash_set<std::string> unread;
  // For SearchForSources. It grows while the model is imported.
  ir::RecordedFrames frames;
};

// `module` is empty and has the ONNX dialect. A node without a Python stack takes that of its
// counterpart in `original`, which may be null. It fails, saying why, only if a file cannot be read
// as a model.
absl::Status Import(const ModelFile& file, const ModelFile* original, TraceManager& traces,
                    ir::Module& module, ImportedModel& imported);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_IMPORT_IMPORTER_H_
