// What lets irtrace carry on in the child of a fork(), whatever the other threads were doing.

#ifndef IRTRACE_TRACE_PROCESS_H_
#define IRTRACE_TRACE_PROCESS_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace irtrace {

// Guards the data of `owner` for a few instructions. fork() waits until none is held, so the child
// finds all such data whole and unlocked. Owners share the mutexes behind these locks: while one is
// held, take no other, and neither call nor destroy anything of the host's.
class ShortLock {
 public:
  [[nodiscard]] explicit ShortLock(const void* owner);

 private:
  const std::lock_guard<std::mutex> lock_;
};

// Differs between a process and its child, so that an object can tell that it was inherited.
uint64_t ForkCount();

// Keeps an inherited object, which is never to be freed, within a leak checker's sight.
void Abandon(const void* object);

// A value that each process has afresh, for what a mutex guards over longer stretches. The child of
// a fork() neither reads nor destroys its parent's, which a thread may have been changing.
template <typename T>
class ForkLocal {
 public:
  ForkLocal() : own_(new Owned) {}
  ~ForkLocal() {
    Owned* owned = own_.load();
    owned->fork_count == ForkCount() ? delete owned : Abandon(owned);
  }
  ForkLocal(const ForkLocal&) = delete;
  ForkLocal& operator=(const ForkLocal&) = delete;

  // Whether this process has yet to be given its own.
  bool inherited() const { return own_.load()->fork_count != ForkCount(); }

  T& get() {
    Owned* owned = own_.load();
    if (owned->fork_count == ForkCount()) return owned->value;
    auto fresh = std::make_unique<Owned>();
    if (!own_.compare_exchange_strong(owned, fresh.get())) return owned->value;
    Abandon(owned);
    return fresh.release()->value;
  }

 private:
  struct Owned {
    const uint64_t fork_count = ForkCount();
    T value{};
  };

  std::atomic<Owned*> own_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_PROCESS_H_
