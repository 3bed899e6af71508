#include "irtrace/trace/testing/workload.h"

#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace {
namespace {

using Site = TableWorkload::Site;

constexpr uint32_t kSharedClasses = 200;
constexpr uint32_t kClassesPerFile = 40;
constexpr uint32_t kLinesPerClass = 30;
constexpr uint32_t kOperators = 120;

// A statement of a class's `forward`. It depends on nothing else, so instances share it.
Site Statement(std::optional<size_t> caller, uint32_t type, uint32_t index) {
  std::seed_seq seed{type, index};
  std::minstd_rand random(seed);
  const auto column = static_cast<uint32_t>(9 + random() % 24);
  return {caller,
          absl::StrCat("models/layers_", type / kClassesPerFile, ".py"),
          type % kClassesPerFile * kLinesPerClass + index + 1,
          column,
          static_cast<uint32_t>(column + 8 + random() % 50),
          absl::StrCat("aten::op_", random() % kOperators)};
}

}  // namespace

TableWorkload MakeTableWorkload(size_t operations, TableWorkload::Shape shape) {
  struct Open {
    std::optional<size_t> call;
    uint32_t type = 0;
    uint32_t next_statement = 0;
  };
  TableWorkload workload;
  std::minstd_rand random(1);
  // The root has as many statements as it takes, so it has a file to itself.
  std::vector<Open> open = {{}};
  while (workload.operations.size() < operations) {
    Open& top = open.back();
    const size_t depth = open.size();
    if (depth > 1 && top.next_statement == 6 + top.type % 11) {
      open.pop_back();
      continue;
    }
    Site site = Statement(top.call, top.type, top.next_statement++);
    if (depth == 1) site.file = "models/net.py";
    if (depth == 6 || (depth >= 4 && random() % (depth == 4 ? 3 : 16) != 0)) {
      workload.operations.push_back(std::move(site));
      continue;
    }
    const auto type = static_cast<uint32_t>(shape == TableWorkload::Shape::kRepeatedLayers
                                                ? random() % kSharedClasses
                                                : workload.calls.size());
    site.name = absl::StrCat("layer", top.next_statement);
    site.type = absl::StrCat("Block", type);
    open.push_back({workload.calls.size(), type});
    workload.calls.push_back(std::move(site));
  }
  return workload;
}

std::vector<DebugInfo> TraceWorkload(const TableWorkload& workload, TraceManager& traces) {
  const TraceGuard active(traces);
  std::vector<DebugInfo> calls;
  const auto stamp = [&](const Site& site) {
    const TraceGuard at(Location(traces.AddSource(site.file), {site.line, site.column},
                                 {site.line, site.end_column}));
    if (!site.caller) return Stamp();
    const Site& call = workload.calls[*site.caller];
    const TraceGuard inlined(CallSite{calls[*site.caller], "forward", {call.name, call.type}});
    return Stamp();
  };
  calls.reserve(workload.calls.size());
  for (const Site& call : workload.calls) calls.push_back(stamp(call));
  std::vector<DebugInfo> operations;
  operations.reserve(workload.operations.size());
  for (const Site& operation : workload.operations) operations.push_back(stamp(operation));
  return operations;
}

std::string WriteTable(const TableWorkload& workload, const TraceManager& traces,
                       const std::vector<DebugInfo>& operations) {
  TableBuilder table(traces);
  for (size_t i = 0; i < operations.size(); ++i) {
    table.Add({operations[i], workload.operations[i].name});
  }
  return table.Serialize();
}

std::string WriteTable(const TableWorkload& workload) {
  TraceManager traces;
  return WriteTable(workload, traces, TraceWorkload(workload, traces));
}

}  // namespace irtrace
