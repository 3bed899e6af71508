// Lets a layer above trace/ keep a value with the thread's context for the length of a scope.
//
//   const Attachment current(std::make_shared<Settings>());
//   ...
//   auto* settings = static_cast<Settings*>(Attachment::Inherited().get());
//
// Attachments nest, may end in any order, and follow a fiber or coroutine as frames do. diag/ uses
// both kinds, so a host that links it keeps its own values elsewhere.

#ifndef IRTRACE_TRACE_ATTACHMENT_H_
#define IRTRACE_TRACE_ATTACHMENT_H_

#include <memory>

namespace irtrace {

namespace internal {
struct ThreadState;
}  // namespace internal

class Attachment {
 public:
  // For this thread, and for the workers that adopt its context.
  [[nodiscard]] explicit Attachment(std::shared_ptr<void> inherited);

  // For this thread alone.
  [[nodiscard]] explicit Attachment(void* local);

  ~Attachment();
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  // The innermost value of the first kind, or null.
  static const std::shared_ptr<void>& Inherited();

  // The innermost attachment of the second kind, or null.
  static const Attachment* Local();

  void* value() const { return value_.get(); }

  // The next of the same kind, or null.
  const Attachment* outer() const;

 private:
  friend class SourcePhase;
  friend struct internal::ThreadState;

  enum Kind { kInherited, kLocal, kSourcePhase };

  Attachment(Kind kind, std::shared_ptr<void> value);

  mutable internal::ThreadState* state_;
  mutable Attachment* outer_;
  const Kind kind_;
  const std::shared_ptr<void> value_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_ATTACHMENT_H_
