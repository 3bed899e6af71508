#include "irtrace/ir/onnx/pytorch/node_origins.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "irtrace/ir/graph/stamp_frame.h"

namespace irtrace::onnx {
namespace {

template <typename T>
size_t SharedPrefix(std::span<const T> a, std::span<const T> b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

}  // namespace

void FunctionOverlap::AddBodyNode(const RecordedOrigin& node) {
  const std::span<const PythonFrame> stack = node.stack;
  if (stack.empty()) return;
  shared_ = has_body_ ? shared_.first(SharedPrefix(shared_, stack)) : stack;
  has_body_ = true;
}

void FunctionOverlap::Settle() {
  for (const RecordedOrigin& call : calls_) {
    const std::span<const PythonFrame> stack = call.stack;
    const size_t shared = SharedPrefix(shared_, stack);
    if (&call != calls_.data() && shared <= surroundings_.frames.size()) continue;
    surroundings_ = {stack.first(shared), call.modules};
    inner_frames_ = stack.subspan(shared == 0 ? stack.size() : shared);
  }
}

RecordedOrigin NodeOrigins::Read(const NodeView& node) {
  RecordedOrigin origin{stacks_.Parse(node.metadata), modules_.Of(node)};
  if (const auto match =
          original_ != nullptr && origin.stack.empty() ? original_->Find(node) : std::nullopt) {
    origin.stack = stacks_.Parse(match->node->metadata);
    if (const ModuleChain& modules = modules_.Of(*match->node); !modules.empty())
      origin.modules = modules;
    if (match->inferred && !origin.stack.empty()) origin.inferred_from = match->node;
  }
  if (size_t index = 0; !positions_.empty() && absl::SimpleAtoi(node.metadata.position, &index) &&
                        index < positions_.size()) {
    origin.in_text = positions_[index];
  }
  return origin;
}

DebugInfo NodeOrigins::Callers(std::span<const PythonFrame> frames,
                               std::span<const ModuleScope> modules) {
  DebugInfo caller;
  for (size_t i = 0; i < frames.size(); ++i) {
    const std::span<const ModuleScope> module = modules.empty() ? modules : modules.subspan(i, 1);
    if (i == callers_.size() || callers_[i].frame != frames[i] ||
        !std::ranges::equal(callers_[i].module, module)) {
      callers_.resize(i);
      callers_.push_back({frames[i], module,
                          ir::UnderFrame(frames[i].location, frames[i].function, module, caller,
                                         [] { return Stamp(); })});
    }
    caller = callers_[i].info;
  }
  return caller;
}

void NodeOrigins::Under(const RecordedOrigin& origin, const Surroundings& surroundings,
                        std::span<const PythonFrame> inner_frames, absl::FunctionRef<void()> make) {
  std::span<const PythonFrame> frames = origin.stack;
  if (frames.size() > inner_frames.size() &&
      std::ranges::equal(frames.last(inner_frames.size()), inner_frames)) {
    frames = frames.first(frames.size() - inner_frames.size());
  }
  size_t shared = SharedPrefix(frames, surroundings.frames);
  if (surroundings.keep_innermost && shared == frames.size() && shared > 0) --shared;
  frames = frames.subspan(shared);
  std::span<const ModuleScope> modules = origin.modules;
  modules = modules.subspan(SharedPrefix(modules, surroundings.modules));

  if (frames.empty() && origin.in_text.known())
    return ir::UnderFrame(origin.in_text, "", modules, {}, make);
  if (frames.empty()) {
    return ir::UnderFrame({}, "", modules, {}, [&] {
      const TraceGuard imported(ir::kImported);
      make();
    });
  }
  // Each module has its own `forward` unless the counts differ, and then only their order is sure.
  const size_t outer_modules = modules.size() == frames.size() ? modules.size() - 1 : 0;
  const DebugInfo caller = Callers(frames.first(frames.size() - 1), modules.first(outer_modules));
  ir::UnderFrame(frames.back().location, frames.back().function, modules.subspan(outer_modules),
                 caller, make);
}

}  // namespace irtrace::onnx
