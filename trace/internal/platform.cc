#include "irtrace/trace/internal/platform.h"

#include <sys/mman.h>

#include <cstdint>

namespace irtrace::internal {
namespace {

std::byte* Map(size_t bytes, int flags) {
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<std::byte*>(memory);
}

}  // namespace

std::byte* MapZeroed(size_t bytes) { return Map(bytes, 0); }

std::byte* MapSlab(size_t bytes) {
#ifdef __linux__
  if (bytes < kHugePageBytes) return Map(bytes, MAP_POPULATE);
  std::byte* mapping = MapZeroed(bytes + kHugePageBytes);
  if (mapping == nullptr) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePageBytes;
  if (lead != 0) Unmap(mapping, lead);
  Unmap(mapping + lead + bytes, kHugePageBytes - lead);
  madvise(mapping + lead, bytes, MADV_HUGEPAGE);
  return mapping + lead;
#else
  return MapZeroed(bytes);
#endif
}

void Unmap(void* memory, size_t bytes) { munmap(memory, bytes); }

}  // namespace irtrace::internal
