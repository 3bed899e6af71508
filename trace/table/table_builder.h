// Writes the side file from which a runtime turns integers back into source stacks.
//
//   TableBuilder table(traces, {.embed_source = true});
//   for (Node* node : schedule) Emit(node, table.Add({node->debug_info, node->op}));
//   WriteFile("model.table", table.Serialize());
//
// The file holds only what the handles reach. Its bytes follow from the handles and their
// provenance alone, so they are the same for any number of threads.

#ifndef IRTRACE_TRACE_TABLE_TABLE_BUILDER_H_
#define IRTRACE_TRACE_TABLE_TABLE_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/table/debug_handle.h"
#include "irtrace/trace/table/path_prefix.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {

struct TableOptions {
  // Keep the text of each file that is reached, and not only its hash.
  bool embed_source = false;
  // Keep the names of nodes, so that they can be looked up.
  bool names = true;
  std::vector<PathPrefix> path_map{};
  // The origins kept for one fused node. The rest are counted.
  size_t max_origins = 1024;
};

// One operation of the compiled program. The views are copied.
struct TableEntry {
  DebugInfo info{};
  std::string_view op{};
  // If empty, the name that `info` carries.
  std::string_view name{};
};

// All methods are thread-safe. Where a method takes several entries, one handle stands for all of
// them, as for a delegated kernel.
class TableBuilder {
 public:
  // `traces` outlives the builder.
  explicit TableBuilder(const TraceManager& traces, TableOptions options = {});

  // Gives the lowest free handle, from 1. Call it in program order: parallel code has no such
  // order, and uses AddAs.
  DebugHandle Add(const TableEntry& entry) { return Add(absl::MakeConstSpan(&entry, 1)); }
  DebugHandle Add(absl::Span<const TableEntry> entries);

  // Takes the host's own handle, in any order. Fails if it is taken.
  absl::Status AddAs(DebugHandle handle, const TableEntry& entry) {
    return AddAs(handle, absl::MakeConstSpan(&entry, 1));
  }
  absl::Status AddAs(DebugHandle handle, absl::Span<const TableEntry> entries);

  std::string Serialize() const;

 private:
  struct Operation {
    DebugHandle handle;
    DebugInfo info;
    uint32_t op;
  };

  void Keep(DebugHandle handle, absl::Span<const TableEntry> entries);
  std::string_view NameOf(size_t operation) const;

  const TraceManager& traces_;
  const TableOptions options_;

  mutable std::mutex mutex_;
  std::deque<Operation> operations_;
  absl::flat_hash_map<std::string, uint32_t> op_numbers_;
  std::string names_;
  // Where each operation's name begins and ends, up to the last one that has a name.
  std::vector<size_t> name_bounds_ = {0};
  // Those that AddAs took. All from 1 to before `next_` are taken too.
  absl::flat_hash_set<DebugHandle> taken_;
  DebugHandle next_ = 1;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TABLE_TABLE_BUILDER_H_
