#include "irtrace/trace/eval_stack.h"

namespace irtrace {
namespace {

const EvalFrame* Innermost(FrameKind kind) {
  const EvalFrame* frame = InnermostFrame();
  while (frame != nullptr && frame->kind() != kind) frame = frame->outer();
  return frame;
}

}  // namespace

void EvalHost::Describe(const EvalFrame& /*frame*/, FrameDescription& /*out*/) const {}

void EvalHost::List(const EvalFrame& /*graph*/, const ListingRequest& /*request*/,
                    Listing& /*out*/) const {}

void EvalFrame::Unlink() {
  for (EvalFrame* inner = state_->top_frame; inner != state_->inherited_frames;
       inner = inner->outer_) {
    if (inner->outer_ == this) {
      inner->outer_ = outer_;
      return;
    }
  }
}

const EvalFrame* CurrentNode() { return Innermost(FrameKind::kNode); }

bool IsDescribing() { return internal::State().describing; }

const EvalFrame* CurrentGraph() { return Innermost(FrameKind::kGraph); }

}  // namespace irtrace
