// The source lines behind a table's frames.

#ifndef IRTRACE_TRACE_TABLE_TABLE_SOURCES_H_
#define IRTRACE_TRACE_TABLE_TABLE_SOURCES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "irtrace/trace/table/debug_table.h"

namespace irtrace {

// Offers the text of a file that the table does not embed. It is used only if its hash is the
// table's. It runs at most once for each file, on one thread at a time.
using TableSourceReader = std::function<std::optional<std::string>(std::string_view path)>;

// Thread-safe. The table outlives it.
class TableSources {
 public:
  explicit TableSources(TableSourceReader reader = nullptr) : reader_(std::move(reader)) {}

  // A line exactly as it was compiled, without its ending, or nothing.
  std::optional<std::string_view> Line(const TableFile& file, uint32_t line) const;

 private:
  struct Text {
    std::string offered;
    std::vector<std::string_view> lines;
  };

  void Load(const TableFile& file, Text& text) const;

  const TableSourceReader reader_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<uint64_t, std::string_view>, Text> texts_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TABLE_TABLE_SOURCES_H_
