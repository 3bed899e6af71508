// Gives each ONNX node the provenance that its metadata describes.
//
// Exporters record whole stacks, but a node of a function or subgraph must hold only the frames
// within it: the rest belong to whichever call is on the eval stack. So the frames that a body
// shares with its call are cut from the body, and those that a call took from its body are cut from
// the call.

#ifndef IRTRACE_IR_ONNX_PYTORCH_NODE_ORIGINS_H_
#define IRTRACE_IR_ONNX_PYTORCH_NODE_ORIGINS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "irtrace/ir/graph/arena.h"
#include "irtrace/ir/onnx/pytorch/module_paths.h"
#include "irtrace/ir/onnx/pytorch/original_model.h"
#include "irtrace/ir/onnx/pytorch/python_stacks.h"
#include "irtrace/ir/onnx/read/views.h"
#include "irtrace/trace/debug_info.h"

namespace irtrace::onnx {

// What a node records, uncut.
struct RecordedOrigin {
  PythonStack stack;
  std::span<const ModuleScope> modules;
  Location in_text;
  // The node of the original model that these are from, if that is a guess.
  const NodeView* inferred_from = nullptr;
};

// What the nodes of a body share with the node that enters it.
struct Surroundings {
  std::span<const PythonFrame> frames;
  std::span<const ModuleScope> modules;
  // Leave a node its last frame even if that is shared. Right for a subgraph, which has one caller.
  bool keep_innermost = false;
};

// How the stacks of one function's body and calls overlap. It is given origins that are kept.
class FunctionOverlap {
 public:
  void AddBodyNode(const RecordedOrigin& node);
  void AddCall(const RecordedOrigin& call) { calls_.push_back(call); }

  // Finds the call that the body was recorded from. Call it after the two above.
  void Settle();

  const Surroundings& surroundings() const { return surroundings_; }
  // The frames at the end of a call's stack that lie within the body.
  std::span<const PythonFrame> inner_frames() const { return inner_frames_; }

 private:
  bool has_body_ = false;
  std::span<const PythonFrame> shared_;
  std::vector<RecordedOrigin> calls_;
  Surroundings surroundings_;
  std::span<const PythonFrame> inner_frames_;
};

class NodeOrigins {
 public:
  // `positions` are those of a model in text syntax. `original` may be null. All outlive this
  // object.
  NodeOrigins(TraceManager& traces, ir::RecordedFrames& frames, bool from_pytorch,
              std::span<const Location> positions, const OriginalModel* original)
      : stacks_(traces, frames),
        modules_(from_pytorch),
        positions_(positions),
        original_(original) {}

  void Reserve(size_t nodes) { modules_.Reserve(nodes); }
  void AddWeightName(std::string_view name) { modules_.AddWeightName(name); }

  // Its stack is valid until the next Read, unless it is kept.
  RecordedOrigin Read(const NodeView& node);
  void Keep(RecordedOrigin& origin) { origin.stack = kept_.Copy(origin.stack); }

  // Calls `make` under the guards for the node's origin. `inner_frames` are those of a callee.
  void Under(const RecordedOrigin& origin, const Surroundings& surroundings,
             std::span<const PythonFrame> inner_frames, absl::FunctionRef<void()> make);

 private:
  struct Caller {
    PythonFrame frame;
    // One, or none.
    std::span<const ModuleScope> module;
    DebugInfo info;
  };

  DebugInfo Callers(std::span<const PythonFrame> frames, std::span<const ModuleScope> modules);

  PythonStacks stacks_;
  ModulePaths modules_;
  std::span<const Location> positions_;
  const OriginalModel* original_;
  ir::Arena kept_;
  // Those of the latest nodes, outermost first. The next node shares most of them.
  std::vector<Caller> callers_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_PYTORCH_NODE_ORIGINS_H_
