#include "irtrace/trace/internal/spare_pages.h"

#include <array>
#include <atomic>
#include <cstring>

#include "irtrace/trace/internal/platform.h"

namespace irtrace::internal {
namespace {

template <size_t kBytes, size_t kSlots>
class Shelf {
 public:
  // Null if it is empty.
  std::byte* Take() {
    for (std::atomic<std::byte*>& slot : slots_) {
      if (slot.load(std::memory_order_relaxed) == nullptr) continue;
      if (std::byte* block = slot.exchange(nullptr)) return block;
    }
    return nullptr;
  }

  void KeepOrUnmap(std::byte* block) {
    for (std::atomic<std::byte*>& slot : slots_) {
      std::byte* held = slot.load(std::memory_order_relaxed);
      if (held == nullptr && slot.compare_exchange_strong(held, block)) return;
    }
    Unmap(block, kBytes);
  }

  void Clear() {
    while (std::byte* block = Take()) Unmap(block, kBytes);
  }

 private:
  std::array<std::atomic<std::byte*>, kSlots> slots_{};
};

constinit Shelf<kBlockBytes, kHugePageBytes / kBlockBytes> g_blocks;
constinit Shelf<kSparseBlockBytes, 4> g_sparse_blocks;

}  // namespace

std::byte* TakeSpareBlock() { return g_blocks.Take(); }

std::byte* TakeSparseBlock() {
  std::byte* block = g_sparse_blocks.Take();
  return block != nullptr ? block : MapZeroed(kSparseBlockBytes);
}

void ReturnBlock(std::byte* block, size_t dirty_bytes) {
  std::memset(block, 0, dirty_bytes);
  g_blocks.KeepOrUnmap(block);
}

void ReturnSparseBlock(std::byte* block) { g_sparse_blocks.KeepOrUnmap(block); }

void UnmapSparePages() {
  g_blocks.Clear();
  g_sparse_blocks.Clear();
}

}  // namespace irtrace::internal
