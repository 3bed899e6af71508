#include <array>
#include <span>
#include <vector>

#include "irtrace/tools/bench/inlined_program.h"
#include "irtrace/tools/bench/recording.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::bench {
namespace {

std::vector<SourceId> AddFiles(const std::vector<std::string>& paths, TraceManager& traces) {
  std::vector<SourceId> files;
  files.reserve(paths.size());
  for (const std::string& file : paths) files.push_back(traces.AddSource(file));
  return files;
}

[[gnu::always_inline]] inline Location LocationOf(const Place& place, const SourceId* files) {
  return Location(files[place.file], {place.line, place.column}, {place.line, place.end_column});
}

[[gnu::always_inline]] inline DebugInfo StampAt(const Place& place, const SourceId* files) {
  const TraceGuard at(LocationOf(place, files));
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
  const std::vector<SourceId> files = AddFiles(program.files, traces);
  return Record(traces, nodes, [places = program.places.data(), ids = files.data()](size_t i) {
    return StampAt(places[i], ids);
  });
}

class InlinedStamper {
 public:
  InlinedStamper(const InlinedProgram& program, TraceManager& traces)
      : files_(AddFiles(program.files, traces)),
        nodes_(program.nodes),
        node_(nodes_.data()),
        next_(program.statements.data()),
        end_(next_ + program.statements.size()) {}

  void WithCallsOpen(uint32_t depth) {
    while (next_ != end_ && next_->depth == depth) {
      const Statement& each = *next_++;
      const TraceGuard at(LocationOf(each.place, files_.data()));
      Escape();
      if (each.is_call()) {
        const TraceGuard call(CallAt(each));
        WithCallsOpen(depth + 1);
      } else {
        *node_++ = Stamp(each.name);
      }
    }
  }

  // `under` opens guards for a call and a place, and runs a function within them.
  void WithNothingOpen(auto under) {
    std::array<CallSite, InlinedProgram::kMaxDepth> open;
    for (const Statement& each : std::span(next_, end_)) {
      under(open[each.depth], LocationOf(each.place, files_.data()), [&] {
        Escape();
        if (each.is_call()) {
          open[each.depth + 1] = CallAt(each);
        } else {
          *node_++ = Stamp(each.name);
        }
      });
    }
  }

 private:
  static CallSite CallAt(const Statement& call) {
    return {Stamp(), call.function, {call.name, call.type}};
  }

  const std::vector<SourceId> files_;
  std::vector<DebugInfo> nodes_;
  DebugInfo* node_;
  const Statement* next_;
  const Statement* const end_;
};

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

void IrtraceCompile(const Program& program) {
  TraceManager traces;
  const TraceGuard active(traces);
  const std::vector<SourceId> files = AddFiles(program.files, traces);
  std::vector<DebugInfo> nodes(program.places.size());
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i] = StampAt(program.places[i], files.data());
  Escape(nodes.data());
}

Cost IrtraceStampInlined(const InlinedProgram& program, Guards guards) {
  TraceManager traces;
  const TraceGuard active(traces);
  InlinedStamper stamper(program, traces);
  Cost cost = CostOf([&] {
    switch (guards) {
      case Guards::kCallSiteForEachCall:
        return stamper.WithCallsOpen(0);
      case Guards::kFrameForEachNode:
        return stamper.WithNothingOpen([](const CallSite& call, const Location& at, auto stamp) {
          const TraceGuard frame(TracedFrame{at, call.function, {&call.module, 1}, call.caller});
          stamp();
        });
      case Guards::kCallSiteForEachNode:
        return stamper.WithNothingOpen([](const CallSite& call, const Location& at, auto stamp) {
          const TraceGuard inlined(call);
          const TraceGuard placed(at);
          stamp();
        });
    }
  });
  cost.bytes += static_cast<double>(traces.bytes_reserved());
  return program.PerNode(cost, sizeof(DebugInfo));
}

Cost IrtraceStampOnThreads(const Program& program, int threads) {
  TraceManager traces;
  const std::vector<SourceId> files = AddFiles(program.files, traces);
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
