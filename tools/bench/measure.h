// Measures CPU time and memory in a way that other work on the machine disturbs little.

#ifndef IRTRACE_TOOLS_BENCH_MEASURE_H_
#define IRTRACE_TOOLS_BENCH_MEASURE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace irtrace::bench {

struct Cost {
  double ns = 0;
  double bytes = 0;
};

using Trial = std::function<Cost()>;

enum class Pages : uint8_t {
  // Free memory goes back to the system before every run, as in a process's first compilation.
  kFresh,
  // Every run follows one of its own, and neither malloc nor irtrace has given memory back.
  kReused,
};

// Runs the trials in turn, `rounds` times over, and gives the fastest run of each.
std::vector<Cost> BestOf(int rounds, const std::vector<Trial>& trials, Pages pages = Pages::kFresh);

double ThreadCpuNs();
double HeapInUse();

// Makes the compiler finish every store before this point, and load again after it, as a call into
// a host's own code would.
inline void Escape(const void* pointer = nullptr) { asm volatile("" : : "g"(pointer) : "memory"); }

// Calls step(0) to step(count - 1), and gives the CPU time and the growth of the heap for each.
template <typename Step>
Cost PerStep(size_t count, Step step) {
  const double heap = HeapInUse();
  const double start = ThreadCpuNs();
  for (size_t i = 0; i < count; ++i) step(i);
  const double ns = ThreadCpuNs() - start;
  return {ns / static_cast<double>(count), (HeapInUse() - heap) / static_cast<double>(count)};
}

template <typename Work>
Cost CostOf(Work work) {
  return PerStep(1, [&](size_t) { work(); });
}

// The wall time from the first start to the last end of `work`, run once on each of `threads`.
double WallNsOnThreads(int threads, const std::function<void(int thread)>& work);

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_MEASURE_H_
