// Lets a frame or a thread context name its manager in four bytes, and outlive it.

#ifndef IRTRACE_TRACE_INTERNAL_LIVE_MANAGERS_H_
#define IRTRACE_TRACE_INTERNAL_LIVE_MANAGERS_H_

#include <cstdint>

namespace irtrace {

class TraceManager;

namespace internal {

// Returns the manager's id. 0 is no manager's, and is what those past a million get.
uint32_t RegisterManager(TraceManager& manager);

// Waits until no PinnedManager has that manager.
void UnregisterManager(uint32_t id);

// The manager with an id, which is not destroyed while this lives. Takes no lock and is
// signal-safe.
class PinnedManager {
 public:
  explicit PinnedManager(uint32_t id);
  ~PinnedManager();
  PinnedManager(const PinnedManager&) = delete;
  PinnedManager& operator=(const PinnedManager&) = delete;

  // Null if it is gone.
  TraceManager* get() const { return manager_; }

 private:
  uint32_t id_;
  TraceManager* manager_ = nullptr;
};

}  // namespace internal
}  // namespace irtrace

#endif  // IRTRACE_TRACE_INTERNAL_LIVE_MANAGERS_H_
