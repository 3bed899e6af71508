#include "irtrace/trace/internal/platform.h"

#include <cxxabi.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace irtrace::internal {

std::byte* MapZeroed(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<std::byte*>(memory);
}

void Populate([[maybe_unused]] std::byte* memory, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  // MADV_POPULATE_WRITE, which older headers lack and kernels before 5.14 refuse.
  constexpr int kPopulateWrite = 23;
  madvise(memory, bytes, kPopulateWrite);
#endif
}

std::byte* MapHugePage() {
#ifdef __linux__
  std::byte* mapping = MapZeroed(2 * kHugePageBytes);
  if (mapping == nullptr) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePageBytes;
  if (lead != 0) Unmap(mapping, lead);
  Unmap(mapping + lead + kHugePageBytes, kHugePageBytes - lead);
  madvise(mapping + lead, kHugePageBytes, MADV_HUGEPAGE);
  return mapping + lead;
#else
  return MapZeroed(kHugePageBytes);
#endif
}

void Unmap(void* memory, size_t bytes) { munmap(memory, bytes); }

void* ThrownObject(const std::exception_ptr& exception) {
  static_assert(sizeof(exception) == sizeof(void*));
  void* object = nullptr;
  std::memcpy(static_cast<void*>(&object), static_cast<const void*>(&exception), sizeof(object));
  return object;
}

Destructor* DestructorOf([[maybe_unused]] const std::exception_ptr& exception) {
#if __cpp_exceptions
  // The ABI's header, which lies just before the object.
  struct Header {
    const void* type;
    Destructor destructor;
    std::array<void*, 3> handlers_and_next;
    std::array<int, 2> counts;
    std::array<void*, 4> cached_by_personality;
    _Unwind_Exception unwind;
  };
  if (!exception) return nullptr;
  Header* header = static_cast<Header*>(ThrownObject(exception)) - 1;
  try {
    std::rethrow_exception(exception);
  } catch (...) {
    if (header->type == abi::__cxa_current_exception_type()) return &header->destructor;
  }
#endif
  return nullptr;
}

int ForkAtOnce() {
#ifdef __linux__
  return static_cast<int>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
#else
  return fork();
#endif
}

}  // namespace irtrace::internal
