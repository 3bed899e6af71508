#include <span>
#include <vector>

#include "irtrace/tools/bench/recording.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::bench {
namespace {

std::vector<SourceId> AddFiles(const Program& program, TraceManager& traces) {
  std::vector<SourceId> files;
  files.reserve(program.files.size());
  for (const std::string& file : program.files) files.push_back(traces.AddSource(file));
  return files;
}

[[gnu::always_inline]] inline DebugInfo StampAt(const Place& place, const SourceId* files) {
  const TraceGuard at(
      Location(files[place.file], {place.line, place.column}, {place.line, place.end_column}));
  Escape();
  return Stamp();
}

template <typename Make>
Cost Record(const TraceManager& traces, std::span<DebugInfo> nodes, Make make) {
  const size_t reserved = traces.bytes_reserved();
  Cost cost = PerStep(nodes.size(), [=](size_t i) {
    nodes[i] = make(i);
    Escape(nodes.data());
  });
  // Records lie in mapped memory, which the heap's figures leave out.
  cost.bytes += sizeof(DebugInfo) + static_cast<double>(traces.bytes_reserved() - reserved) /
                                        static_cast<double>(nodes.size());
  return cost;
}

Cost StampAll(const Program& program, TraceManager& traces, std::span<DebugInfo> nodes) {
  const std::vector<SourceId> files = AddFiles(program, traces);
  return Record(traces, nodes, [places = program.places.data(), ids = files.data()](size_t i) {
    return StampAt(places[i], ids);
  });
}

}  // namespace

void IrtraceStampNodes(const Program& program, Cost& cost) {
  TraceManager traces;
  const TraceGuard active(traces);
  std::vector<DebugInfo> nodes(program.places.size());
  cost = StampAll(program, traces, nodes);
}

Cost IrtraceRelate(const Program& program, Relation relation) {
  TraceManager traces;
  const TraceGuard active(traces);
  std::vector<DebugInfo> parents(program.places.size());
  std::vector<DebugInfo> nodes(parents.size());
  StampAll(program, traces, parents);
  // Coming back by way of another manager gives a new writer, which has no room left over from the
  // parents.
  TraceManager other;
  const TraceGuard away(other);
  const TraceGuard back(traces);
  const DebugInfo* old = parents.data();
  switch (relation) {
    case Relation::kInlining:
      return Record(traces, nodes, [=](size_t i) { return CalledFrom(old[i], old[PartnerOf(i)]); });
    case Relation::kCopy:
      return Record(traces, nodes, [=](size_t i) { return Derive(kCopy, old[i]); });
    case Relation::kFusion:
      return Record(traces, nodes, [=](size_t i) { return Fuse(old[i], old[PartnerOf(i)]); });
  }
  return {};
}

Cost IrtraceStampOnThreads(const Program& program, int threads) {
  TraceManager traces;
  const std::vector<SourceId> files = AddFiles(program, traces);
  std::vector<DebugInfo> nodes(program.places.size());
  const double ns = WallNsOnThreads(threads, [&](int thread) {
    const TraceGuard active(traces);
    const std::span<const Place> places = program.Part(thread, threads);
    DebugInfo* node = &nodes[thread * places.size()];
    for (const Place& place : places) {
      *node++ = StampAt(place, files.data());
      Escape(node);
    }
  });
  return {ns / static_cast<double>(nodes.size())};
}

}  // namespace irtrace::bench
