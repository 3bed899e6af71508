#include "irtrace/trace/attachment.h"

#include <utility>

#include "irtrace/trace/internal/thread_state.h"

namespace irtrace {

Attachment::Attachment(Kind kind, std::shared_ptr<void> value)
    : state_(&internal::State()),
      outer_(std::exchange(state_->attachments[kind], this)),
      kind_(kind),
      value_(std::move(value)) {}

Attachment::Attachment(std::shared_ptr<void> inherited)
    : Attachment(kInherited, std::move(inherited)) {}

Attachment::Attachment(void* local)
    : Attachment(kLocal, std::shared_ptr<void>(std::shared_ptr<void>(), local)) {}

Attachment::~Attachment() {
  Attachment** link = &state_->attachments[kind_];
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

const std::shared_ptr<void>& Attachment::Inherited() {
  const internal::ThreadState& state = internal::State();
  const Attachment* top = state.attachments[kInherited];
  return top != nullptr ? top->value_ : state.inherited_value;
}

const Attachment* Attachment::Local() { return internal::State().attachments[kLocal]; }

const Attachment* Attachment::outer() const {
  return state_ == &internal::EndedState() ? nullptr : outer_;
}

}  // namespace irtrace
