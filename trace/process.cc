#include "irtrace/trace/process.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <vector>

namespace irtrace {
namespace {

constexpr int kStripeBits = 4;

struct alignas(64) Stripe {
  std::mutex mutex;
};

// Never destroyed, since the host's own static objects may still need them.
union Stripes {
  constexpr Stripes() noexcept : all() {}
  ~Stripes() {}

  std::array<Stripe, size_t{1} << kStripeBits> all;
};

constinit Stripes g_stripes;
constinit std::atomic<uint64_t> g_fork_count = 0;

void LockAll() {
  for (Stripe& stripe : g_stripes.all) stripe.mutex.lock();
}

void UnlockAll() {
  for (Stripe& stripe : g_stripes.all) stripe.mutex.unlock();
}

void WatchForks() {
  static constinit std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork(LockAll, UnlockAll, [] {
      ++g_fork_count;
      UnlockAll();
    });
  });
}

std::mutex& MutexOf(const void* owner) {
  WatchForks();
  const uint64_t mixed = uint64_t{reinterpret_cast<uintptr_t>(owner)} * 0x9E3779B97F4A7C15;
  return g_stripes.all[mixed >> (64 - kStripeBits)].mutex;
}

}  // namespace

ShortLock::ShortLock(const void* owner) : lock_(MutexOf(owner)) {}

void Abandon(const void* object) {
  static auto* const abandoned = new std::vector<const void*>;
  const ShortLock lock(abandoned);
  abandoned->push_back(object);
}

uint64_t ForkCount() {
  WatchForks();
  return g_fork_count.load(std::memory_order_relaxed);
}

}  // namespace irtrace
