// Tables of integers that are read in their packed form, which proto/provenance.proto describes.

#ifndef IRTRACE_TRACE_TABLE_INTERNAL_ROWS_H_
#define IRTRACE_TRACE_TABLE_INTERNAL_ROWS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"

namespace irtrace::proto {
class Column;
class Rows;
}  // namespace irtrace::proto

namespace irtrace::internal {

// `values` holds the rows one after another.
void PackRows(absl::Span<const uint64_t> values, size_t columns, proto::Rows& out);

// Collects rows, after a row 0 of zeros.
template <size_t kColumns>
class RowWriter {
 public:
  using Row = std::array<uint64_t, kColumns>;

  RowWriter() { Intern({}); }

  uint32_t size() const { return static_cast<uint32_t>(values_.size() / kColumns); }
  uint64_t at(uint32_t row, size_t column) const { return values_[row * kColumns + column]; }

  uint32_t Append(const Row& row) {
    values_.insert(values_.end(), row.begin(), row.end());
    return size() - 1;
  }

  // Equal rows get one number.
  uint32_t Intern(const Row& row) {
    const auto [found, added] = numbers_.try_emplace(row, size());
    return added ? Append(row) : found->second;
  }

  void Pack(proto::Rows& out) const { PackRows(values_, kColumns, out); }

 private:
  std::vector<uint64_t> values_;
  absl::flat_hash_map<Row, uint32_t> numbers_;
};

class PackedColumn {
 public:
  static constexpr size_t kBlockRows = 128;

  // Takes the bits out of `stored`. False if it does not hold exactly `rows` values.
  bool Load(proto::Column& stored, size_t rows);

  uint64_t operator[](size_t row) const {
    return Value(blocks_[row / kBlockRows], row % kBlockRows);
  }

  bool AllBelow(uint64_t limit) const;
  // Every value after the first is less than its row's number.
  bool PointsBack() const;
  bool Ascends() const;

 private:
  struct Block {
    uint64_t base;
    uint64_t rise;
    uint32_t offset;
    uint8_t width;

    uint64_t mask() const { return width == 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1; }
    // True only if every value that the block could hold is below `limit`.
    bool SurelyBelow(uint64_t limit) const;
  };

  uint64_t Value(const Block& block, size_t index) const {
    const size_t bit = index * block.width;
    uint64_t word = 0;
    std::memcpy(&word, bits_.data() + block.offset + bit / 8, sizeof(word));
    return block.base + block.rise * index / kBlockRows + (word >> bit % 8 & block.mask());
  }

  template <typename Skip, typename Holds>
  bool All(Skip skip_block, Holds holds) const;

  size_t rows_ = 0;
  std::vector<Block> blocks_;
  std::string bits_;
};

// What a column's values must satisfy before anything follows them.
struct ColumnRule {
  enum Check : uint8_t { kAny, kBelow, kPointsBack, kAscends, kAscendsBelow };

  std::string_view name;
  Check check = kAny;
  uint64_t limit = 0;
  // A file may end its columns before this one.
  bool optional = false;
};

class PackedRows {
 public:
  // Takes the bits out of `stored`, and checks one column against each rule.
  absl::Status Load(std::string_view name, proto::Rows& stored,
                    std::initializer_list<ColumnRule> rules);

  // At least 1 once loaded.
  uint32_t size() const { return size_; }
  size_t columns() const { return columns_.size(); }

  uint64_t at(size_t row, size_t column) const { return columns_[column][row]; }
  uint32_t at32(size_t row, size_t column) const { return static_cast<uint32_t>(at(row, column)); }

 private:
  uint32_t size_ = 0;
  std::vector<PackedColumn> columns_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_TABLE_INTERNAL_ROWS_H_
