#include "irtrace/trace/table/internal/rows.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "irtrace/proto/provenance.pb.h"
#include "irtrace/trace/strings.h"

namespace irtrace::internal {
namespace {

static_assert(std::endian::native == std::endian::little);

// A value is read with one 8-byte load, after a shift of up to 7 bits.
constexpr size_t kPadding = 8;
constexpr int kMaxUnalignedWidth = 56;

struct Line {
  uint64_t base;
  uint64_t rise;
  int width;
};

// The line of this slope that lies just under `values`.
Line Fit(absl::Span<const uint64_t> values, uint64_t rise) {
  int64_t lowest = 0;
  int64_t highest = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < values.size(); ++i) {
    const auto residue = static_cast<int64_t>(values[i] - values[0] - rise * i / kBlockRows);
    lowest = std::min(lowest, residue);
    highest = std::max(highest, residue);
  }
  const int width = std::bit_width(static_cast<uint64_t>(highest) - static_cast<uint64_t>(lowest));
  return {values[0] + static_cast<uint64_t>(lowest), rise, width > kMaxUnalignedWidth ? 64 : width};
}

Line BestFit(absl::Span<const uint64_t> values) {
  if (values.back() <= values.front()) return Fit(values, 0);
  const Line rising = Fit(values, (values.back() - values[0]) * kBlockRows / (values.size() - 1));
  if (rising.width == 0) return rising;
  const Line level = Fit(values, 0);
  return rising.width < level.width ? rising : level;
}

size_t BytesOf(size_t rows, size_t width) { return (rows * width + 7) / 8; }

// Appends how far each value lies above `line`, from the lowest bit of a new byte on.
void AppendBits(absl::Span<const uint64_t> values, const Line& line, std::string& bits) {
  if (line.width == 0) return;
  std::array<uint64_t, kBlockRows + 1> words;
  size_t full = 0;
  uint64_t word = 0;
  int used = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t residue = values[i] - line.base - line.rise * i / kBlockRows;
    word |= residue << used;
    used += line.width;
    if (used < 64) continue;
    words[full++] = word;
    used -= 64;
    word = used == 0 ? 0 : residue >> (line.width - used);
  }
  words[full] = word;
  bits.append(reinterpret_cast<const char*>(words.data()), BytesOf(values.size(), line.width));
}

// What is wrong with the column, or nothing.
std::string_view FaultOf(const PackedColumn& column, const ColumnRule& rule) {
  if (column[0] != 0) return "does not start with 0";
  const bool bounded = rule.check == ColumnRule::kBelow || rule.check == ColumnRule::kAscendsBelow;
  const bool sorted = rule.check == ColumnRule::kAscends || rule.check == ColumnRule::kAscendsBelow;
  if (bounded && !column.AllBelow(rule.limit)) return "is out of range";
  if (sorted && !column.Ascends()) return "is out of order";
  if (rule.check == ColumnRule::kPointsBack && !column.PointsBack()) {
    return "is not an earlier row, which allows a cycle";
  }
  return {};
}

}  // namespace

RowPacker::RowPacker(size_t columns)
    : packed_(std::make_unique<proto::Rows>()), last_bases_(columns) {
  for (size_t c = 0; c < columns; ++c) packed_->add_columns();
}

RowPacker::~RowPacker() = default;

// Block by block, so that the rows are read from memory once.
template <typename Value>
void RowPacker::AddBlocks(absl::Span<const Value> values) {
  const size_t columns = last_bases_.size();
  const size_t rows = values.size() / columns;
  packed_->set_count(packed_->count() + static_cast<uint32_t>(rows));
  std::array<uint64_t, kBlockRows> storage;
  for (size_t first = 0; first < rows; first += kBlockRows) {
    const absl::Span<uint64_t> block(storage.data(), std::min(kBlockRows, rows - first));
    for (size_t c = 0; c < columns; ++c) {
      const Value* value = &values[first * columns + c];
      uint64_t differences = 0;
#pragma GCC unroll 4
      for (size_t i = 0; i < block.size(); ++i) {
        block[i] = value[i * columns];
        differences |= block[i] ^ *value;
      }
      const Line line = differences == 0 ? Line{*value, 0, 0} : BestFit(block);
      proto::Column& column = *packed_->mutable_columns(static_cast<int>(c));
      column.add_base_deltas(
          static_cast<int64_t>(line.base - std::exchange(last_bases_[c], line.base)));
      column.add_rises(line.rise);
      column.mutable_widths()->push_back(static_cast<char>(line.width));
      AppendBits(block, line, *column.mutable_bits());
    }
  }
}

void RowPacker::Add(absl::Span<const uint32_t> values) { AddBlocks(values); }

void RowPacker::Add(absl::Span<const uint64_t> values) { AddBlocks(values); }

void RowPacker::Finish(proto::Rows& out) && {
  out = std::move(*packed_);
  for (proto::Column& column : *out.mutable_columns()) column.mutable_bits()->append(kPadding, 0);
}

bool PackedColumn::Load(proto::Column& stored, size_t rows) {
  const size_t count = (rows + kBlockRows - 1) / kBlockRows;
  if (stored.widths().size() != count || std::cmp_not_equal(stored.rises_size(), count) ||
      std::cmp_not_equal(stored.base_deltas_size(), count)) {
    return false;
  }
  rows_ = rows;
  blocks_.reserve(count);
  uint64_t base = 0;
  size_t offset = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto width = static_cast<uint8_t>(stored.widths()[i]);
    if (width > kMaxUnalignedWidth && width != 64) return false;
    base += static_cast<uint64_t>(stored.base_deltas(static_cast<int>(i)));
    blocks_.push_back(
        {base, stored.rises(static_cast<int>(i)), static_cast<uint32_t>(offset), width});
    offset += BytesOf(std::min(kBlockRows, rows - i * kBlockRows), width);
  }
  bits_ = std::move(*stored.mutable_bits());
  return bits_.size() == offset + kPadding;
}

bool PackedColumn::Block::SurelyBelow(uint64_t limit) const {
  constexpr uint64_t kSmall = std::numeric_limits<uint32_t>::max();
  return (base | rise | mask()) <= kSmall && base + rise + mask() < limit;
}

template <typename Skip, typename Holds>
bool PackedColumn::All(Skip skip_block, Holds holds) const {
  bool all = true;
  for (size_t first = 0; all && first < rows_; first += kBlockRows) {
    const Block block = blocks_[first / kBlockRows];
    if (skip_block(block, first)) continue;
    const size_t count = std::min(kBlockRows, rows_ - first);
    for (size_t i = 0; i < count; ++i) all &= holds(Value(block, i), first + i);
  }
  return all;
}

bool PackedColumn::AllBelow(uint64_t limit) const {
  return All([&](const Block& block, size_t) { return block.SurelyBelow(limit); },
             [&](uint64_t value, size_t) { return value < limit; });
}

bool PackedColumn::PointsBack() const {
  return All([](const Block& block, size_t first) { return block.SurelyBelow(first); },
             [](uint64_t value, size_t row) { return value < row || row == 0; });
}

bool PackedColumn::Ascends() const {
  uint64_t last = 0;
  return All([](const Block&, size_t) { return false; },
             [&](uint64_t value, size_t) { return std::exchange(last, value) <= value; });
}

absl::Status PackedRows::Load(std::string_view name, proto::Rows& stored,
                              std::initializer_list<ColumnRule> rules) {
  if (stored.count() == 0 ||
      stored.columns_size() < std::ranges::count(rules, false, &ColumnRule::optional)) {
    return absl::DataLossError(Cat("its ", name, " are missing"));
  }
  size_ = stored.count();
  columns_.reserve(rules.size());
  for (const ColumnRule& rule : rules) {
    if (std::cmp_equal(columns_.size(), stored.columns_size())) break;
    proto::Column& packed = *stored.mutable_columns(static_cast<int>(columns_.size()));
    PackedColumn& column = columns_.emplace_back();
    const std::string_view fault =
        column.Load(packed, size_) ? FaultOf(column, rule) : "is packed wrongly";
    if (!fault.empty()) {
      return absl::DataLossError(Cat("in its ", name, ", the ", rule.name, " ", fault));
    }
  }
  return absl::OkStatus();
}

}  // namespace irtrace::internal
