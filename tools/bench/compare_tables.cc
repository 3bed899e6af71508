// The rows for a debug table of 125,000 handles. All figures are for one handle.

#include <optional>
#include <string>
#include <vector>

#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/mlir_peer.h"
#include "irtrace/trace/table/debug_table.h"
#include "irtrace/trace/testing/workload.h"

namespace irtrace::bench {
namespace {

constexpr size_t kHandles = 125'000;
constexpr int kRounds = 4;
constexpr std::string_view kPeer = "MLIR bytecode";

Cost PerHandle(Cost whole) { return {whole.ns / kHandles, whole.bytes / kHandles}; }

void CompareTable(const std::string& work, TableWorkload::Shape shape, Scoreboard& board) {
  if (!board.Wants(work)) return;
  const TableWorkload workload = MakeTableWorkload(kHandles, shape);
  TraceManager traces;
  const std::vector<DebugInfo> nodes = TraceWorkload(workload, traces);
  std::string bytes;
  std::string bytecode;
  const auto write = [&] {
    return PerHandle(CostOf([&] { bytes = WriteTable(workload, traces, nodes); }));
  };
  const auto write_mlir = [&] {
    Cost cost;
    bytecode = WriteMlirBytecode(workload, cost);
    return PerHandle(cost);
  };
  const std::vector<Cost> written = BestOf(kRounds, {write, write_mlir});
  const absl::StatusOr<DebugTable> table = DebugTable::FromBytes(bytes);
  if (!table.ok()) return board.Fail(work, table.status().message());
  if (!MlirReadLocations(bytecode, kHandles)) return board.Fail(work, "MLIR lost the locations");

  const auto open = [&] {
    absl::StatusOr<DebugTable> opened;
    return PerHandle(CostOf([&] { opened = DebugTable::FromBytes(bytes); }));
  };
  const auto look_up = [&] {
    return PerStep(kHandles, [&](size_t i) {
      Escape(table->Find(static_cast<DebugHandle>(i + 1))[0].node.Stack().frames.data());
    });
  };
  const std::vector<Cost> best =
      BestOf(kRounds, {open, [&] { return *MlirReadLocations(bytecode, kHandles); }, look_up});
  board.Add({work + ", write", "ns", written[0].ns, kPeer, written[1].ns, TimesBetter(2)});
  board.Add({work + ", open", "ns", best[0].ns, kPeer, best[1].ns, TimesBetter(20)});
  board.Add({work + ", file", "B", static_cast<double>(bytes.size()) / kHandles, kPeer,
             static_cast<double>(bytecode.size()) / kHandles});
  board.Add({work + ", heap", "B", best[0].bytes, kPeer, best[1].bytes});
  board.Add({work + ", look up a stack", "ns", best[2].ns});
}

}  // namespace

void CompareTables(Scoreboard& board) {
  CompareTable("table, repeated layers", TableWorkload::Shape::kRepeatedLayers, board);
  CompareTable("table, distinct places", TableWorkload::Shape::kDistinctPlaces, board);
}

}  // namespace irtrace::bench
