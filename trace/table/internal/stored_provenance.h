// The one encoder and decoder of files, places, modules and stacks, for tables and reports alike.
// Everything is named by its row, and row 0 is "none".

#ifndef IRTRACE_TRACE_TABLE_INTERNAL_STORED_PROVENANCE_H_
#define IRTRACE_TRACE_TABLE_INTERNAL_STORED_PROVENANCE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "irtrace/trace/table/internal/rows.h"

namespace irtrace::proto {
class Provenance;
}  // namespace irtrace::proto

namespace irtrace::internal {

struct StoredFile {
  std::string_view path;
  bool library = false;
  std::optional<uint64_t> hash;
  // Kept only together with a hash.
  std::optional<std::string_view> text;
};

struct StoredPlace {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t end_line = 0;
  uint32_t end_column = 0;
  std::string_view function;
  std::string_view recorded_line;
};

struct StoredModule {
  uint32_t outer = 0;
  std::string_view instance;
  std::string_view type;
};

struct StoredFrame {
  uint32_t caller = 0;
  uint32_t place = 0;
  uint32_t module = 0;
  bool callers_omitted = false;
};

// The same for a text however it was saved: with or without a byte order mark, with any line ends.
uint64_t SourceHash(std::string_view text);

// Equal things get one row. Rows are numbered in the order of the calls and by nothing else.
class ProvenanceEncoder {
 public:
  uint32_t AddString(std::string_view text);
  uint32_t AddFile(const StoredFile& file);
  uint32_t AddPlace(const StoredPlace& place);
  uint32_t AddModule(const StoredModule& module);
  uint32_t AddFrame(const StoredFrame& frame);

  void Pack(proto::Provenance& out) const;

 private:
  std::string text_;
  absl::flat_hash_map<std::string, uint32_t> string_rows_;
  RowWriter<1> strings_;
  RowWriter<5> files_;
  RowWriter<7> places_;
  RowWriter<3> modules_;
  RowWriter<4> stacks_;
};

// Once loaded, every row that one row names exists and no chain of rows is a cycle. Reading is
// thread-safe, and the views live as long as the decoder stays where it is.
class ProvenanceDecoder {
 public:
  // Takes the bytes out of `stored`.
  absl::Status Load(proto::Provenance& stored);

  uint32_t string_count() const { return strings_.size(); }
  uint32_t file_count() const { return files_.size(); }
  uint32_t place_count() const { return places_.size(); }
  uint32_t module_count() const { return modules_.size(); }
  uint32_t stack_count() const { return stacks_.size(); }

  std::string_view String(uint64_t row) const;
  StoredFile File(uint32_t row) const;
  StoredPlace Place(uint32_t row) const;
  StoredModule Module(uint32_t row) const;
  StoredFrame Frame(uint32_t row) const;

 private:
  std::string text_;
  PackedRows strings_;
  PackedRows files_;
  PackedRows places_;
  PackedRows modules_;
  PackedRows stacks_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_TABLE_INTERNAL_STORED_PROVENANCE_H_
