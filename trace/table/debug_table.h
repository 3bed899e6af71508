// Reads a debug table. It needs neither the compiler nor its TraceManager.
//
//   absl::StatusOr<DebugTable> table = DebugTable::Open("model.table");
//   for (const TableOperation& operation : table->Find(handle)) {
//     for (const TableFrame& frame : operation.node.Stack().frames) ...
//   }
//
// symbolizer.h turns the answers into text. A table is checked whole when it is opened, so any
// bytes are safe and no query fails. Queries are thread-safe. What they return points into the
// table, and stays valid when the table is moved.

#ifndef IRTRACE_TRACE_TABLE_DEBUG_TABLE_H_
#define IRTRACE_TRACE_TABLE_DEBUG_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "irtrace/trace/table/debug_handle.h"

namespace irtrace {

namespace internal {
struct TableDecoder;
}  // namespace internal

struct TableFile {
  // Empty if the place is unknown.
  std::string_view path;
  bool library = false;
  // Absent if the compiler did not have the text.
  std::optional<uint64_t> hash;
  // Present if it was embedded.
  std::optional<std::string_view> text;
};

struct TableModule {
  // Relative to the enclosing module, and empty for the root.
  std::string_view instance;
  std::string_view type;
};

struct TableFrame {
  TableFile file;
  // They count from 1, and 0 is unknown. Columns count bytes, and the end is exclusive.
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t end_line = 0;
  uint32_t end_column = 0;
  // The function that the place lies in.
  std::string_view function;
  // The modules entered since the next outer frame, outermost first.
  std::vector<TableModule> modules;
  // The line as a tracer recorded it, embedded where the compiler did not have the file.
  std::string_view recorded_line{};
  // What made the node, where that is not just its line: "in the backward gradient of this line".
  std::string_view made_by{};
};

struct TableStack {
  // The most frames, and the most modules, in one stack.
  static constexpr size_t kLimit = 4096;

  // Outermost first.
  std::vector<TableFrame> frames;
  // There are outer frames or modules beyond the limit.
  bool truncated = false;
};

// A node of the program, at some stage of its compilation. Cheap to copy.
class TableNode {
 public:
  std::string_view name() const;

  // The node's place and the calls that it was inlined through.
  TableStack Stack() const;

  // The kind of the latest transform that led to the node, or empty, and what it was applied to. A
  // fusion is followed through the parent that gave the location. Ancestors have no names.
  std::string_view derived_by() const;
  std::optional<TableNode> derived_from() const;

  bool SameStack(const TableNode& other) const;

 private:
  friend class DebugTable;

  TableNode(const internal::TableDecoder& table, uint32_t row) : table_(&table), row_(row) {}

  const internal::TableDecoder* table_;
  uint32_t row_;
};

struct TableOperation {
  std::string_view op;
  TableNode node;
  // If the node was fused: the unfused nodes that it stands for, and how many more were not kept.
  std::vector<TableNode> origins;
  size_t omitted_origins = 0;
};

class DebugTable {
 public:
  static absl::StatusOr<DebugTable> Open(const std::string& path);

  // Keeps no reference to `bytes`.
  static absl::StatusOr<DebugTable> FromBytes(std::string_view bytes);

  DebugTable(DebugTable&& other) noexcept;
  DebugTable& operator=(DebugTable&& other) noexcept;
  ~DebugTable();

  // The operations that `handle` stands for, in the order given. Empty for an unknown handle.
  std::vector<TableOperation> Find(DebugHandle handle) const;

  // These give handles in ascending order. A fused node counts for each of its origins.
  std::vector<DebugHandle> Handles() const;

  // The first call builds an index of 8 bytes a name.
  std::vector<DebugHandle> HandlesNamed(std::string_view name) const;

  // Those with any frame on that line, or in that file for line 0. `file` may leave out leading
  // folders. Takes time linear in the table, as does HandlesIn.
  std::vector<DebugHandle> HandlesAt(std::string_view file, uint32_t line = 0) const;

  // Those in the module with this dotted path, such as "encoder.blocks.0", or in one within it.
  std::vector<DebugHandle> HandlesIn(std::string_view module) const;

 private:
  struct Contents;

  DebugTable();

  std::unique_ptr<Contents> contents_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TABLE_DEBUG_TABLE_H_
