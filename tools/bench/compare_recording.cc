// The rows for stamps, relations and eval frames, and what the machine allows for them.

#include <dlfcn.h>
#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/mlir_peer.h"
#include "irtrace/tools/bench/recording.h"
#include "irtrace/trace/eval_stack.h"

namespace irtrace::bench {
namespace {

struct Size {
  std::string_view name;
  size_t nodes;
  int rounds;
  // How many times as fast as the baseline a stamp or a relation is to be.
  double over_baseline;
  Pages pages = Pages::kFresh;
};
constexpr Size kSmall = {"10,000 nodes", 10'000, 40, 12};
constexpr Size kSmallAgain = {"10,000 nodes, reused pages", 10'000, 40, 12, Pages::kReused};
constexpr Size kLarge = {"1,000,000 nodes", 1'000'000, 3, 10};
constexpr size_t kFrames = 1'000'000;
// Runs of a few milliseconds are cheap to repeat, and need it most.
constexpr int kShortRounds = 20;
constexpr std::string_view kBaseline = "shared_ptr baseline";

Program MakeProgram(size_t nodes) {
  constexpr uint32_t kNodesPerFile = 2000;
  constexpr uint32_t kNodesPerLine = 4;
  Program program;
  program.places.reserve(nodes);
  for (uint32_t i = 0; i < nodes; ++i) {
    if (i % kNodesPerFile == 0) {
      program.files.push_back(absl::StrCat("project/models/layers_", i / kNodesPerFile, ".py"));
    }
    const auto column = static_cast<uint16_t>(9 + i % kNodesPerLine * 16);
    program.places.push_back({i / kNodesPerFile, i % kNodesPerFile / kNodesPerLine + 1, column,
                              static_cast<uint16_t>(column + 3 + i % 11)});
  }
  return program;
}

Trial Stamping(decltype(&IrtraceStampNodes) stamp, const Program& program) {
  return [stamp, &program] {
    Cost cost;
    stamp(program, cost);
    return cost;
  };
}

void CompareStamps(const Size& size, Scoreboard& board) {
  const std::string work = absl::StrCat("stamp, ", size.name);
  if (!board.Wants(work)) return;
  const Program program = MakeProgram(size.nodes);
  const std::vector<Cost> best =
      BestOf(size.rounds,
             {Stamping(IrtraceStampNodes, program), [&] { return MlirStampNodes(program); },
              [&] { return BaselineStampNodes(program); }},
             size.pages);
  board.Add({work, "ns", best[0].ns, "MLIR FileLineColRange", best[1].ns, TimesBetter(10)});
  board.Add({work, "ns", best[0].ns, kBaseline, best[2].ns, TimesBetter(size.over_baseline)});
  if (size.pages == Pages::kReused) return;
  board.Add(
      {work + ", memory", "B", best[0].bytes, "MLIR FileLineColRange", best[1].bytes, AtMost(24)});
}

void CompareRelation(std::string_view name, Relation relation, std::string_view mlir_name,
                     const Size& size, Scoreboard& board) {
  const std::string work = absl::StrCat("record ", name, ", ", size.name);
  if (!board.Wants(work)) return;
  const Program program = MakeProgram(size.nodes);
  std::vector<Trial> trials = {[&] { return IrtraceRelate(program, relation); },
                               [&] { return BaselineRelate(program, relation); }};
  if (!mlir_name.empty()) trials.emplace_back([&] { return MlirRelate(program, relation); });
  const std::vector<Cost> best = BestOf(size.rounds, trials, size.pages);
  if (!mlir_name.empty()) {
    board.Add({work, "ns", best[0].ns, mlir_name, best[2].ns, TimesBetter(10)});
  }
  board.Add({work, "ns", best[0].ns, kBaseline, best[1].ns, TimesBetter(size.over_baseline)});
  if (size.pages == Pages::kReused) return;
  board.Add({work + ", memory", "B", best[0].bytes, mlir_name.empty() ? kBaseline : mlir_name,
             best.back().bytes, AtMost(24)});
}

void CompareInlined(std::string_view name, TableWorkload::Shape shape, const Size& size,
                    Scoreboard& board) {
  constexpr std::array<std::pair<Guards, std::string_view>, 3> kStyles = {
      {{Guards::kCallSiteForEachCall, "a CallSite a call"},
       {Guards::kFrameForEachNode, "a TracedFrame a node"},
       {Guards::kCallSiteForEachNode, "a CallSite a node"}}};
  constexpr std::string_view kMlir = "MLIR locations";
  const std::string group = absl::StrCat("full node, ", name, ", ", size.name);
  if (!board.Wants(group)) return;
  const InlinedProgram program(size.nodes, shape);
  std::vector<Trial> trials = {[&] { return MlirStampInlined(program); },
                               [&] { return BaselineStampInlined(program); }};
  for (const auto& style : kStyles) {
    trials.emplace_back([&] { return IrtraceStampInlined(program, style.first); });
  }
  const std::vector<Cost> best = BestOf(size.rounds, trials, size.pages);
  for (size_t i = 0; i < kStyles.size(); ++i) {
    const std::string work = absl::StrCat(group, ", ", kStyles[i].second);
    const Cost& ours = best[2 + i];
    board.Add({work, "ns", ours.ns, kMlir, best[0].ns, TimesBetter(10)});
    board.Add({work, "ns", ours.ns, kBaseline, best[1].ns, TimesBetter(10)});
    if (size.pages == Pages::kReused) continue;
    board.Add({work + ", memory", "B", ours.bytes, kMlir, best[0].bytes, AtMost(40)});
  }
}

void CompareNodes(const Size& size, Scoreboard& board) {
  CompareStamps(size, board);
  CompareRelation("an inlining", Relation::kInlining, "MLIR CallSiteLoc", size, board);
  CompareRelation("a copy", Relation::kCopy, "", size, board);
  CompareRelation("a fusion", Relation::kFusion, "MLIR FusedLoc", size, board);
  CompareInlined("repeated layers", TableWorkload::Shape::kRepeatedLayers, size, board);
  CompareInlined("distinct places", TableWorkload::Shape::kDistinctPlaces, size, board);
}

void CompareCompilations(Scoreboard& board) {
  const std::string work = "compilation of 200 nodes, made and freed";
  if (!board.Wants(work)) return;
  const Program program = MakeProgram(200);
  const auto in_a_row = [&](void (*compile)(const Program&)) -> Trial {
    return [&program, compile] { return PerStep(200, [&](size_t) { compile(program); }); };
  };
  const std::vector<Cost> best =
      BestOf(kShortRounds, {in_a_row(IrtraceCompile), in_a_row(BaselineCompile)}, Pages::kReused);
  board.Add({work, "us", best[0].ns / 1e3, kBaseline, best[1].ns / 1e3, TimesBetter(5)});
}

[[gnu::noinline]] void VisitNode(DebugInfo info, const EvalHost* host, const void* node,
                                 const void* activation) {
  const NodeFrame frame("infer", info, host, node, activation);
  Escape(&frame);
}

double HeapWithinFrames(int depth) {
  const NodeFrame frame("infer", {});
  return depth == 1 ? HeapInUse() : HeapWithinFrames(depth - 1);
}

void CompareFrames(Scoreboard& board) {
  const std::string work = "eval frame, push and pop";
  if (!board.Wants(work)) return;
  const struct : EvalHost {
  } host;
  const auto ours = [&] {
    return PerStep(kFrames, [&](size_t i) {
      VisitNode(DebugInfo::FromBits(static_cast<uint32_t>(i)), &host, &work, &board);
    });
  };
  const std::vector<Cost> best =
      BestOf(kShortRounds, {ours, [] { return LlvmPushFrames(kFrames); }});
  board.Add({work, "ns", best[0].ns, "PrettyStackTraceEntry", best[1].ns, TimesBetter(2)});
  const double before = HeapInUse();
  const double held = HeapWithinFrames(1000) - before;
  board.Add({work + ", heap of 1,000", "B", held, "", 0, AtMost(0)});
}

void CompareThreads(Scoreboard& board) {
  const std::string work = "two threads, wall time a stamp";
  if (!board.Wants(work)) return;
  const Program program = MakeProgram(4 * kLarge.nodes);
  const std::vector<Cost> ours =
      BestOf(kShortRounds, {[&] { return IrtraceStampOnThreads(program, 2); },
                            [&] { return IrtraceStampOnThreads(program, 1); }});
  board.Add({work, "ns", ours[0].ns, "ours on one thread", ours[1].ns, TimesBetter(1.8)});
  const Program part = MakeProgram(kLarge.nodes / 4);
  const std::vector<Cost> mlir = BestOf(
      kLarge.rounds,
      {[&] { return MlirStampOnThreads(part, 2); }, [&] { return MlirStampOnThreads(part, 1); }});
  board.Add({work + ", in MLIR", "ns", mlir[0].ns, "MLIR on one thread", mlir[1].ns});
}

void CompareLinking(const std::string& shared_library, const Size& size, Scoreboard& board) {
  const std::string work = absl::StrCat("stamp from a shared library, ", size.name);
  if (!board.Wants(work)) return;
  // Never closed, because the library leaves a thread-local destructor behind.
  void* library = dlopen(shared_library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library == nullptr ? nullptr : dlsym(library, "IrtraceStampNodes");
  if (symbol == nullptr) return board.Fail(work, dlerror());
  const Program program = MakeProgram(size.nodes);
  const std::vector<Cost> best =
      BestOf(kShortRounds,
             {Stamping(reinterpret_cast<decltype(&IrtraceStampNodes)>(symbol), program),
              Stamping(IrtraceStampNodes, program)},
             Pages::kReused);
  board.Add({work, "ns", best[0].ns, "ours, static", best[1].ns, Within(1.3)});
}

struct BareRecord {
  uint64_t scope;
  uint64_t place;
};
struct BareFrame {
  const BareFrame* outer;
  const void* subject;
};
constinit thread_local uint64_t g_bare_scope = 0;
constinit thread_local BareRecord* g_bare_cursor = nullptr;
constinit thread_local const BareFrame* g_bare_top = nullptr;

Cost BareAppends(BareRecord* records, size_t count) {
  g_bare_cursor = records;
  return PerStep(count, [](size_t i) {
    const uint64_t outer = g_bare_scope;
    g_bare_scope = i;
    Escape();
    *g_bare_cursor++ = {g_bare_scope, i};
    g_bare_scope = outer;
    Escape();
  });
}

[[gnu::noinline]] void VisitBare(const void* subject) {
  const BareFrame frame = {g_bare_top, subject};
  g_bare_top = &frame;
  Escape();
  g_bare_top = frame.outer;
}

void ShowLimits(Scoreboard& board) {
  if (!board.Wants("machine limit")) return;
  std::vector<BareRecord> warm(kSmall.nodes);
  // Too small for a huge page, so one call that maps and fills them is the cheapest way.
  const auto fresh = [] {
    constexpr size_t kBytes = kSmall.nodes * sizeof(BareRecord);
    void* pages = nullptr;
    const Cost map = PerStep(1, [&](size_t) {
      pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    });
    const Cost append = BareAppends(static_cast<BareRecord*>(pages), kSmall.nodes);
    munmap(pages, kBytes);
    return Cost{append.ns + map.ns / kSmall.nodes};
  };
  const std::vector<Cost> best =
      BestOf(kShortRounds, {[&] { return BareAppends(warm.data(), warm.size()); }, fresh,
                            [&] { return PerStep(kFrames, [&](size_t) { VisitBare(&warm); }); }});
  board.Add({"machine limit: 16-byte append, warm", "ns", best[0].ns});
  board.Add({"machine limit: 16-byte append, fresh pages", "ns", best[1].ns});
  board.Add({"machine limit: frame push and pop", "ns", best[2].ns});
}

}  // namespace

void CompareRecording(const std::string& shared_library, Scoreboard& board) {
  // The first thread turns on locks in malloc and atomic counts in shared_ptr for good, so the
  // peers that these would slow go before it.
  for (const Size& size : {kSmall, kLarge, kSmallAgain}) CompareNodes(size, board);
  CompareCompilations(board);
  CompareFrames(board);
  for (const Size& size : {kSmall, kLarge}) CompareLinking(shared_library, size, board);
  ShowLimits(board);
  CompareThreads(board);
}

}  // namespace irtrace::bench
