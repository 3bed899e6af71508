#include "irtrace/tools/bench/measure.h"

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <limits>
#include <thread>

#include "irtrace/trace/internal/spare_pages.h"

namespace irtrace::bench {
namespace {

constexpr int kLargestMmapThreshold = 32 << 20;

double Now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

// The scheduler may leave two new threads on one core for longer than they run.
void MoveToAllowedCore(int index) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && index-- != 0) CPU_CLR(core, &cores);
  }
  sched_setaffinity(0, sizeof(cores), &cores);
}

}  // namespace

std::vector<Cost> BestOf(int rounds, const std::vector<Trial>& trials, Pages pages) {
  if (pages == Pages::kReused) {
    // For good, but malloc_trim still works.
    mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
    mallopt(M_MMAP_THRESHOLD, kLargestMmapThreshold);
  }
  std::vector<Cost> best(trials.size(), {std::numeric_limits<double>::infinity()});
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < trials.size(); ++i) {
      if (pages == Pages::kReused) {
        trials[i]();
      } else {
        malloc_trim(0);
        internal::UnmapSparePages();
      }
      const Cost cost = trials[i]();
      if (cost.ns < best[i].ns) best[i] = cost;
    }
  }
  return best;
}

double ThreadCpuNs() { return Now(CLOCK_THREAD_CPUTIME_ID); }

double HeapInUse() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

double WallNsOnThreads(int threads, const std::function<void(int thread)>& work) {
  std::vector<double> starts(threads);
  std::vector<double> ends(threads);
  std::atomic<int> absent = threads;
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    workers.emplace_back([&, i] {
      MoveToAllowedCore(i);
      // Waking a sleeping thread takes a good part of the time that the work does.
      for (--absent; absent > 0;) Escape();
      starts[i] = Now(CLOCK_MONOTONIC);
      work(i);
      ends[i] = Now(CLOCK_MONOTONIC);
    });
  }
  workers.clear();
  return std::ranges::max(ends) - std::ranges::min(starts);
}

}  // namespace irtrace::bench
