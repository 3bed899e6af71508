// The one encoder and decoder of files, places, modules and stacks, for tables and reports alike.
// Everything is named by its row, and row 0 is "none". How rows are packed is its own affair.
//
//   ProvenanceEncoder encoder;
//   uint32_t place = encoder.AddPlace({encoder.AddFile({"model.py"}), 14});
//   uint32_t stack = encoder.AddFrame({/*caller=*/0, place});
//   encoder.Pack(*message.mutable_provenance());

#ifndef IRTRACE_TRACE_TABLE_STORED_PROVENANCE_H_
#define IRTRACE_TRACE_TABLE_STORED_PROVENANCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"

namespace irtrace::proto {
class Provenance;
}  // namespace irtrace::proto

namespace irtrace::encoding {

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
  std::string_view made_by;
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
  ProvenanceEncoder();
  ~ProvenanceEncoder();

  // A hint of how many distinct frames are to come.
  void ReserveFrames(size_t frames);

  uint32_t AddString(std::string_view text);
  uint32_t AddFile(const StoredFile& file);
  uint32_t AddPlace(const StoredPlace& place);
  uint32_t AddModule(const StoredModule& module);
  uint32_t AddFrame(const StoredFrame& frame);

  void Pack(proto::Provenance& out) const;

 private:
  struct Rows;

  const std::unique_ptr<Rows> rows_;
};

// Once loaded, every row that one row names exists and no chain of rows is a cycle. Reading is
// thread-safe, and the views live as long as the decoder.
class ProvenanceDecoder {
 public:
  ProvenanceDecoder();
  ~ProvenanceDecoder();

  // Takes the bytes out of `stored`.
  absl::Status Load(proto::Provenance& stored);

  uint32_t string_count() const;
  uint32_t file_count() const;
  uint32_t place_count() const;
  uint32_t module_count() const;
  uint32_t stack_count() const;

  std::string_view String(uint64_t row) const;
  StoredFile File(uint32_t row) const;
  StoredPlace Place(uint32_t row) const;
  StoredModule Module(uint32_t row) const;
  StoredFrame Frame(uint32_t row) const;

 private:
  struct Rows;

  const std::unique_ptr<Rows> rows_;
};

}  // namespace irtrace::encoding

#endif  // IRTRACE_TRACE_TABLE_STORED_PROVENANCE_H_
