// Prints the size of a table of 125,000 handles, its heap when open, and the time to use it.
//
//   tools/bazel run -c opt //trace/table:table_benchmark

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <limits>
#include <string>

#include "irtrace/trace/table/debug_table.h"
#include "irtrace/trace/table/workload.h"

namespace irtrace {
namespace {

constexpr size_t kHandles = 125'000;

double PerHandle(size_t total) { return static_cast<double>(total) / kHandles; }

size_t HeapInUse() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// The fastest of `runs`, in nanoseconds a handle.
template <typename Work>
double Time(int runs, Work work) {
  double best = std::numeric_limits<double>::max();
  for (int i = 0; i < runs; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    best = std::min(best, took.count() / kHandles);
  }
  return best;
}

void Measure(const char* name, TableWorkload::Shape shape) {
  const TableWorkload workload = MakeTableWorkload(kHandles, shape);
  std::string bytes;
  const double write = Time(3, [&] { bytes = WriteTable(workload); });

  const size_t heap_before = HeapInUse();
  const DebugTable table = DebugTable::FromBytes(bytes).value();
  const size_t heap = HeapInUse() - heap_before;

  const double open = Time(50, [&] { (void)DebugTable::FromBytes(bytes).value(); });
  size_t frames = 0;
  const double look_up = Time(3, [&] {
    frames = 0;
    for (DebugHandle handle = 1; handle <= kHandles; ++handle) {
      frames += table.Find(handle)[0].node.Stack().frames.size();
    }
  });
  std::printf("%-16s %6.2f %7.2f %7.2f %8.1f %11.0f %9.0f\n", name, PerHandle(frames),
              PerHandle(bytes.size()), PerHandle(heap), open, look_up, write);
}

}  // namespace
}  // namespace irtrace

int main() {
  using Shape = irtrace::TableWorkload::Shape;
  std::puts("per handle       frames  file B  heap B  open ns  look up ns  write ns");
  irtrace::Measure("repeated layers", Shape::kRepeatedLayers);
  irtrace::Measure("distinct places", Shape::kDistinctPlaces);
}
