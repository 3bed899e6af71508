// Zeroed memory that one manager hands on to the next.
//
// Mapping and first touching its pages would be most of what a small compilation costs. So, like
// malloc, the process keeps a few megabytes that managers have freed. Nothing here takes a lock.

#ifndef IRTRACE_TRACE_INTERNAL_SPARE_PAGES_H_
#define IRTRACE_TRACE_INTERNAL_SPARE_PAGES_H_

#include <cstddef>

namespace irtrace::internal {

inline constexpr size_t kBlockBytes = size_t{32} << 10;
inline constexpr size_t kSparseBlockBytes = size_t{1} << 20;

// Null if none is kept.
std::byte* TakeSpareBlock();
// Few of its pages are ever touched. Null if there is no memory.
std::byte* TakeSparseBlock();

// Only the first `dirty_bytes` may be other than zero.
void ReturnBlock(std::byte* block, size_t dirty_bytes);
// All of it is zero again.
void ReturnSparseBlock(std::byte* block);

// Gives all that is kept back to the system.
void UnmapSparePages();

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_SPARE_PAGES_H_
