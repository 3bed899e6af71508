#include "irtrace/trace/internal/live_managers.h"

#include <array>
#include <atomic>
#include <thread>

#include "irtrace/trace/process.h"

namespace irtrace::internal {
namespace {

// An id is a slot's number, and above it a count of the slot's uses.
constexpr uint32_t kPageSlots = 1024;
constexpr uint32_t kSlots = 1024 * kPageSlots;

struct Slot {
  std::atomic<uint32_t> id = 0;
  std::atomic<uint32_t> pins = 0;
  TraceManager* manager = nullptr;
  uint64_t fork_count = 0;
  // In a free slot: the id that was freed before this slot's.
  uint32_t next_free = 0;
};

using Page = std::array<Slot, kPageSlots>;

constinit std::array<std::atomic<Page*>, kSlots / kPageSlots> g_pages{};
constinit uint32_t g_slots_made = 1;
constinit uint32_t g_last_freed = 0;

Slot& SlotOf(uint32_t id) { return (*g_pages[id % kSlots / kPageSlots].load())[id % kPageSlots]; }

}  // namespace

uint32_t RegisterManager(TraceManager& manager) {
  const uint64_t fork_count = ForkCount();
  const ShortLock lock(&g_pages);
  uint32_t id = g_last_freed + kSlots;
  if (g_last_freed != 0) {
    g_last_freed = SlotOf(id).next_free;
  } else if (g_slots_made < kSlots) {
    id = g_slots_made++;
    if (g_pages[id / kPageSlots].load() == nullptr) g_pages[id / kPageSlots].store(new Page);
  } else {
    return 0;
  }
  Slot& slot = SlotOf(id);
  slot.manager = &manager;
  slot.fork_count = fork_count;
  slot.id.store(id);
  return id;
}

void UnregisterManager(uint32_t id) {
  if (id == 0) return;
  Slot& slot = SlotOf(id);
  slot.id.store(0);
  // A pin from before a fork() may be that of a thread which the child lacks.
  if (slot.pins.load() != 0 && slot.fork_count != ForkCount()) return;
  while (slot.pins.load() != 0) std::this_thread::yield();
  const ShortLock lock(&g_pages);
  slot.next_free = g_last_freed;
  g_last_freed = id;
}

PinnedManager::PinnedManager(uint32_t id) : id_(id) {
  if (id == 0) return;
  Slot& slot = SlotOf(id);
  ++slot.pins;
  if (slot.id.load() == id) {
    manager_ = slot.manager;
  } else {
    --slot.pins;
  }
}

PinnedManager::~PinnedManager() {
  if (manager_ != nullptr) --SlotOf(id_).pins;
}

}  // namespace irtrace::internal
