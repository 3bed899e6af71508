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

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/types/span.h"

namespace irtrace::proto {
class Column;
class Rows;
}  // namespace irtrace::proto

namespace irtrace::internal {

// `values` holds the rows one after another.
void PackRows(absl::Span<const uint32_t> values, size_t columns, proto::Rows& out);
void PackRows(absl::Span<const uint64_t> values, size_t columns, proto::Rows& out);

// Collects rows, after a row 0 of zeros.
template <size_t kColumns, typename Value = uint32_t>
class RowWriter {
 public:
  using Row = std::array<Value, kColumns>;

  RowWriter() { Intern({}); }
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;

  uint32_t size() const { return static_cast<uint32_t>(rows_.size()); }

  bool Holds(uint32_t number, const Row& row) const {
    Value differences = 0;
#pragma GCC unroll 8
    for (size_t c = 0; c < kColumns; ++c) differences |= rows_[number][c] ^ row[c];
    return differences == 0;
  }

  void Reserve(size_t rows) { rows_.reserve(rows_.size() + rows); }

  uint32_t Append(const Row& row) {
    rows_.push_back(row);
    return size() - 1;
  }

  // Equal rows get one number.
  uint32_t Intern(const Row& row) {
    return *interned_.lazy_emplace(row, [&](const auto& make) { make(Append(row)); });
  }

  void Pack(proto::Rows& out) const {
    static_assert(sizeof(Row) == kColumns * sizeof(Value));
    PackRows(absl::Span<const Value>(rows_[0].data(), rows_.size() * kColumns), kColumns, out);
  }

 private:
  // The set holds only numbers, and reads each one's row.
  struct ByRow {
    using is_transparent = void;

    const Row* Of(const Row& row) const { return &row; }
    const Row* Of(uint32_t number) const { return &(*rows)[number]; }

    size_t operator()(const auto& key) const { return absl::Hash<Row>()(*Of(key)); }
    bool operator()(const auto& a, const auto& b) const { return *Of(a) == *Of(b); }

    const std::vector<Row>* rows = nullptr;
  };

  std::vector<Row> rows_;
  absl::flat_hash_set<uint32_t, ByRow, ByRow> interned_{0, ByRow{&rows_}, ByRow{&rows_}};
};

// Interned rows whose first column is the number of some row, such as a frame's caller. Few rows
// share that number, and they are added close together, so looking among them spares the cache
// misses of a hash table.
template <size_t kColumns>
class GroupedRowWriter : private RowWriter<kColumns> {
  using Base = RowWriter<kColumns>;

 public:
  using Base::Append;
  using Base::Pack;
  using Base::size;
  using typename Base::Row;

  void Reserve(size_t rows) {
    Base::Reserve(rows);
    groups_.reserve(size() + rows);
    earlier_in_group_.reserve(size() + rows);
  }

  // Equal rows get one number.
  uint32_t Intern(const Row& row) {
    if (Base::Holds(0, row)) return 0;
    while (groups_.size() <= row[0]) groups_.emplace_back();
    Group& group = groups_[row[0]];
    const auto mark = static_cast<uint16_t>(1U << row[1] % 16);
    for (uint32_t number = (group.marks & mark) != 0 ? group.latest : 0; number != 0;
         number = earlier_in_group_[number]) {
      if (Base::Holds(number, row)) return number;
    }
    if (group.size == kMaxGroup) return Base::Intern(row);
    while (earlier_in_group_.size() < size()) earlier_in_group_.push_back(0);
    earlier_in_group_.push_back(group.latest);
    ++group.size;
    group.marks |= mark;
    return group.latest = Append(row);
  }

 private:
  // The further rows of a group are hashed.
  static constexpr uint16_t kMaxGroup = 16;

  struct Group {
    uint32_t latest = 0;
    uint16_t size = 0;
    // A bit for each row, by its second column. Most new rows need no search.
    uint16_t marks = 0;
  };

  std::vector<Group> groups_;
  std::vector<uint32_t> earlier_in_group_;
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
