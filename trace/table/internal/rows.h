// Tables of integers that are read in their packed form, which proto/provenance.proto describes.

#ifndef IRTRACE_TRACE_TABLE_INTERNAL_ROWS_H_
#define IRTRACE_TRACE_TABLE_INTERNAL_ROWS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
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

inline constexpr size_t kBlockRows = 128;

class RowPacker {
 public:
  explicit RowPacker(size_t columns);
  ~RowPacker();

  // `values` holds the rows one after another. Only the last call may end within a block.
  void Add(absl::Span<const uint32_t> values);
  void Add(absl::Span<const uint64_t> values);

  void Finish(proto::Rows& out) &&;

 private:
  template <typename Value>
  void AddBlocks(absl::Span<const Value> values);

  const std::unique_ptr<proto::Rows> packed_;
  std::vector<uint64_t> last_bases_;
};

template <typename Value>
void PackRows(absl::Span<const Value> values, size_t columns, proto::Rows& out) {
  RowPacker packer(columns);
  packer.Add(values);
  std::move(packer).Finish(out);
}

// Rows that are never read back, after a row 0 of zeros. It holds only one block unpacked.
template <size_t kColumns>
class RowStream {
 public:
  uint32_t size() const { return size_; }

  void Append(const std::array<uint64_t, kColumns>& row) {
#pragma GCC unroll 8
    for (size_t c = 0; c < kColumns; ++c) block_[size_ % kBlockRows * kColumns + c] = row[c];
    if (++size_ % kBlockRows == 0) packer_.Add(block_);
  }

  void Pack(proto::Rows& out) && {
    packer_.Add(absl::MakeConstSpan(block_.data(), size_ % kBlockRows * kColumns));
    std::move(packer_).Finish(out);
  }

 private:
  RowPacker packer_{kColumns};
  std::array<uint64_t, kBlockRows * kColumns> block_{};
  uint32_t size_ = 1;
};

// Collects rows, after a row 0 of zeros.
template <size_t kColumns, typename Value = uint32_t>
class RowWriter {
 public:
  using Row = std::array<Value, kColumns>;

  RowWriter() { Intern({}); }
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;

  uint32_t size() const { return static_cast<uint32_t>(rows_.size()); }

  const Row& At(uint32_t number) const { return rows_[number]; }

  bool Holds(uint32_t number, const Row& row) const {
    Value differences = 0;
#pragma GCC unroll 8
    for (size_t c = 0; c < kColumns; ++c) differences |= rows_[number][c] ^ row[c];
    return differences == 0;
  }

  void Reserve(size_t rows) { rows_.reserve(rows_.size() + rows); }

  // A row that was just put together lies in registers. Copying it whole would take it through
  // memory, and wait for that.
  [[gnu::always_inline]] uint32_t Append(const Row& row) {
    Row& kept = rows_.emplace_back();
#pragma GCC unroll 8
    for (size_t c = 0; c < kColumns; ++c) kept[c] = row[c];
    return size() - 1;
  }

  // Equal rows get one number.
  uint32_t Intern(const Row& row) {
    return *interned_.lazy_emplace(row, [&](const auto& make) { make(Append(row)); });
  }

  // Lets Intern find a row that was appended.
  void Index(uint32_t number) { interned_.insert(number); }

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
  [[gnu::always_inline]] uint32_t Intern(const Row& row) {
    if (row[0] > highest_group_) {
      highest_group_ = row[0];
      return Append(row);
    }
    if (Base::Holds(0, row)) return 0;
    while (earlier_in_group_.size() < size()) JoinGroup();
    const Group group = groups_[row[0]];
    if (group.size == kMaxGroup) return Base::Intern(row);
    for (uint32_t number = (group.marks & MarkOf(row)) != 0 ? group.latest : 0; number != 0;
         number = earlier_in_group_[number]) {
      if (Base::Holds(number, row)) return number;
    }
    return Append(row);
  }

 private:
  // A group that reaches this size is hashed.
  static constexpr uint16_t kMaxGroup = 32;

  struct Group {
    uint32_t latest = 0;
    uint16_t size = 0;
    // A bit for each row, by its second column. Most new rows need no search.
    uint16_t marks = 0;
  };

  static uint16_t MarkOf(const Row& row) { return static_cast<uint16_t>(1U << row[1] % 16); }

  // Puts the oldest row that is in no group into its own. That waits until a search needs it.
  void JoinGroup() {
    const auto number = static_cast<uint32_t>(earlier_in_group_.size());
    const Row& row = Base::At(number);
    while (groups_.size() <= row[0]) groups_.emplace_back();
    Group& group = groups_[row[0]];
    earlier_in_group_.push_back(std::exchange(group.latest, number));
    group.marks |= MarkOf(row);
    if (group.size == kMaxGroup) return;
    if (++group.size < kMaxGroup) return;
    for (uint32_t each = number; each != 0; each = earlier_in_group_[each]) Base::Index(each);
  }

  uint32_t highest_group_ = 0;
  std::vector<Group> groups_ = {Group()};
  std::vector<uint32_t> earlier_in_group_ = {0};
};

class PackedColumn {
 public:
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
