#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/proto/table.pb.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/checksum.h"
#include "irtrace/trace/table/file_header.h"
#include "irtrace/trace/table/internal/rows.h"
#include "irtrace/trace/table/symbolizer.h"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;
using encoding::FileKind;
using Handles = std::vector<DebugHandle>;

std::string Contents(const std::string& path) {
  return std::string(FileBytes::Open(path).value().view());
}

std::string VersionOne() { return Contents("testdata/formats/v1.table"); }

std::string ErrorOf(std::string_view bytes) {
  return std::string(DebugTable::FromBytes(bytes).status().message());
}

// The error after an edit that keeps the checksum right.
std::string ErrorAfter(const std::function<void(proto::Table&)>& edit) {
  proto::Table stored;
  REQUIRE(stored.ParseFromString(VersionOne()));
  stored.clear_header();
  edit(stored);
  return ErrorOf(encoding::WithHeader(FileKind::kTable, 1, stored.SerializeAsString()));
}

// Replaces a column with zeros, but for `value` in row 1.
void Plant(proto::Rows& rows, int column, uint64_t value) {
  std::vector<uint64_t> values(rows.count());
  values.at(1) = value;
  proto::Rows packed;
  internal::PackRows<uint64_t>(values, 1, packed);
  *rows.mutable_columns(column) = packed.columns(0);
}

TEST_CASE("columns keep any values, and their checks are exact") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 400; ++round) {
    std::vector<uint64_t> values(1 + random() % 300);
    const uint64_t noise = round % 65 == 64 ? 0 : ~uint64_t{0} >> round % 65;
    const uint64_t step = round % 3 == 0 ? 0 : random() >> random() % 64;
    for (size_t i = 1; i < values.size(); ++i) values[i] = i * step + (random() & noise);
    proto::Rows rows;
    internal::PackRows<uint64_t>(values, 1, rows);
    internal::PackedColumn column;
    REQUIRE(column.Load(*rows.mutable_columns(0), values.size()));

    std::vector<uint64_t> read(values.size());
    bool points_back = true;
    for (size_t i = 0; i < read.size(); ++i) {
      read[i] = column[i];
      points_back &= i == 0 || values[i] < i;
    }
    REQUIRE(read == values);
    const uint64_t largest = std::ranges::max(values);
    REQUIRE(!column.AllBelow(largest));
    REQUIRE(column.AllBelow(largest + 1));
    REQUIRE(column.Ascends() == std::ranges::is_sorted(values));
    REQUIRE(column.PointsBack() == points_back);
  }
}

TEST_CASE("a stream packs rows as a whole table does") {
  for (const uint64_t count : {1, 127, 128, 129, 256, 300}) {
    internal::RowStream<2> stream;
    std::vector<uint64_t> values = {0, 0};
    for (uint64_t i = 1; i < count; ++i) {
      stream.Append({i, i * i % 17});
      values.insert(values.end(), {i, i * i % 17});
    }
    proto::Rows streamed;
    proto::Rows whole;
    std::move(stream).Pack(streamed);
    internal::PackRows<uint64_t>(values, 2, whole);
    CHECK(streamed.SerializeAsString() == whole.SerializeAsString());
  }
}

TEST_CASE("equal rows get one number, in groups of any size") {
  std::mt19937_64 random(1);
  internal::GroupedRowWriter<2> rows;
  std::map<std::array<uint32_t, 2>, size_t> numbers = {{{0, 0}, 0}};
  for (uint32_t i = 0; i < 20'000; ++i) {
    const auto group = static_cast<uint32_t>(random() % (1 + i / 100));
    const std::array<uint32_t, 2> row = {group, static_cast<uint32_t>(random() % 100)};
    const size_t expected = numbers.emplace(row, numbers.size()).first->second;
    REQUIRE(rows.Intern(row) == expected);
  }
}

TEST_CASE("the table of format version 1 opens whole") {
  const DebugTable table = DebugTable::Open("testdata/formats/v1.table").value();
  const Symbolizer symbolizer(table);
  std::string text;
  for (const DebugHandle handle : table.Handles()) {
    text += std::to_string(handle) + "\n" + symbolizer.Describe(Handles{handle}).value();
  }
  CHECK(text == Contents("testdata/formats/v1.table.txt"));

  const TableOperation fused = table.Find(2).at(0);
  CHECK(fused.node.name() == "kernel");
  CHECK(fused.node.derived_by() == "optimize");
  CHECK(fused.node.derived_from().value().Stack().frames.back().line == 7);
  CHECK(fused.origins.size() == 2);
  CHECK(fused.omitted_origins == 1);
  CHECK(table.HandlesNamed("scores") == Handles{1, 2});

  const TableFile library = table.Find(DebugHandle{1} << 63).at(1).node.Stack().frames.back().file;
  CHECK(library.library);
  CHECK(!library.hash.has_value());

  // The hash is part of the format too.
  TableFile model = fused.node.Stack().frames.back().file;
  const std::string source(model.text.value());
  model.text.reset();
  const TableSources sources([&](std::string_view) { return std::optional(source); });
  CHECK(sources.Line(model, 1) == "class Net(Module):");
}

TEST_CASE("damaged and foreign tables are named as such") {
  const std::string bytes = VersionOne();
  for (size_t i = 0; i < bytes.size(); ++i) {
    REQUIRE_THAT(ErrorOf(bytes.substr(0, i)), ContainsSubstring("the debug table is truncated"));
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ 1 << i % 8);
    REQUIRE(!DebugTable::FromBytes(flipped).ok());
  }
  CHECK(ErrorOf(encoding::WithHeader(FileKind::kTable, 2, "anything")) ==
        "the debug table has format version 2, but this release reads only up to version 1");
  CHECK(ErrorOf(encoding::WithHeader(FileKind::kTable, 1, "")) ==
        "the debug table is corrupted: its strings are missing");
  CHECK(DebugTable::Open("testdata/formats/v1.report").status().message() ==
        "testdata/formats/v1.report: not a debug table: it is an irtrace report");
}

TEST_CASE("cycles and loose references are refused") {
  const auto cycle = ContainsSubstring("allows a cycle");
  CHECK_THAT(ErrorAfter([](auto& t) { Plant(*t.mutable_nodes(), 3, 1); }), cycle);
  CHECK_THAT(ErrorAfter([](auto& t) { Plant(*t.mutable_provenance()->mutable_stacks(), 0, 2); }),
             cycle);
  CHECK_THAT(ErrorAfter([](auto& t) { Plant(*t.mutable_provenance()->mutable_modules(), 0, 1); }),
             cycle);
  CHECK(ErrorAfter([](auto& t) { Plant(*t.mutable_operations(), 2, t.nodes().count()); }) ==
        "the debug table is corrupted: in its operations, the node is out of range");
  CHECK_THAT(ErrorAfter([](auto& t) { Plant(*t.mutable_operations(), 0, 9); }),
             ContainsSubstring("the handle is out of order"));
  CHECK_THAT(ErrorAfter([](auto& t) { t.mutable_provenance()->mutable_text()->pop_back(); }),
             ContainsSubstring("in its strings, the end is out of range"));
  CHECK_THAT(ErrorAfter([](auto& t) { t.mutable_nodes()->set_count(~0U); }),
             ContainsSubstring("packed wrongly"));
  CHECK_THAT(ErrorAfter([](auto& t) { t.mutable_nodes()->mutable_columns(0)->clear_bits(); }),
             ContainsSubstring("packed wrongly"));
}

TEST_CASE("a later release may add columns") {
  CHECK(ErrorAfter([](auto& t) { t.mutable_nodes()->add_columns(); }).empty());
}

TEST_CASE("the checksum is CRC-32C, however the text is split") {
  CHECK(encoding::Crc32c("123456789") == 0xE3069283);
  // From RFC 3720, B.4.
  CHECK(encoding::Crc32c(std::string(32, '\0')) == 0x8A9136AA);
  CHECK(encoding::Crc32c(std::string(32, '\xFF')) == 0x62A8AB43);
  const std::string text = VersionOne().substr(0, 100);
  for (size_t i = 0; i <= text.size(); ++i) {
    CHECK(encoding::Crc32c(text.substr(i), encoding::Crc32c(text.substr(0, i))) ==
          encoding::Crc32c(text));
  }
}

}  // namespace
}  // namespace irtrace
