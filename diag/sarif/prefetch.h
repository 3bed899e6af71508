// The reports of a long run have left the caches, so each is loaded while earlier ones are written.

#ifndef IRTRACE_DIAG_SARIF_PREFETCH_H_
#define IRTRACE_DIAG_SARIF_PREFETCH_H_

#include <algorithm>
#include <cstddef>
#include <vector>

#include "irtrace/diag/report.h"

namespace irtrace::sarif {

// Starts to load the first few kilobytes of `items`.
template <typename T>
void Prefetch(const T* items, size_t count) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kMaxBytes = 4096;
  for (size_t at = 0; at < std::min(count * sizeof(T), kMaxBytes); at += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const char*>(items) + at);
  }
}

inline void PrefetchAfter(const Run& run, size_t index) {
  if (index + 2 >= run.reports.size()) return;
  Prefetch(run.reports[index + 2].get(), 1);
  const std::vector<StackFrame>& frames = run.reports[index + 1]->snapshot.frames;
  Prefetch(frames.data(), frames.size());
}

}  // namespace irtrace::sarif

#endif  // IRTRACE_DIAG_SARIF_PREFETCH_H_
