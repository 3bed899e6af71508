#include "irtrace/trace/table/stored_provenance.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "irtrace/proto/provenance.pb.h"
#include "irtrace/trace/internal/saved_text.h"
#include "irtrace/trace/internal/short_text.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/internal/rows.h"

namespace irtrace::encoding {
namespace {

using internal::GroupedRowWriter;
using internal::PackedRows;
using internal::RowWriter;

enum TextKnown : uint8_t { kNothing, kHash, kText };

constexpr uint64_t kPast32Bits = uint64_t{1} << 32;

}  // namespace

uint64_t SourceHash(std::string_view text) {
  text = internal::WithoutByteOrderMark(text);
  uint64_t hash = 0xCBF29CE484222325;
  const char line_end = internal::LineEndOf(text);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text.substr(i).starts_with("\r\n")) continue;
    hash = (hash ^ static_cast<uint8_t>(text[i] == line_end ? '\n' : text[i])) * 0x100000001B3;
  }
  return hash;
}

struct ProvenanceEncoder::Rows {
  std::string text;
  absl::flat_hash_map<std::string, uint32_t> string_rows;
  // Most places lie in the same function as the one before.
  std::string last_function;
  uint32_t last_function_row = 0;
  uint32_t last_place = 0;
  RowWriter<1, uint64_t> strings;
  RowWriter<5, uint64_t> files;
  RowWriter<8> places;
  GroupedRowWriter<3> modules;
  GroupedRowWriter<4> stacks;
};

ProvenanceEncoder::ProvenanceEncoder() : rows_(std::make_unique<Rows>()) {}
ProvenanceEncoder::~ProvenanceEncoder() = default;

void ProvenanceEncoder::ReserveFrames(size_t frames) {
  rows_->places.Reserve(frames);
  rows_->stacks.Reserve(frames);
}

uint32_t ProvenanceEncoder::AddString(std::string_view text) {
  if (text.empty()) return 0;
  const auto [found, added] = rows_->string_rows.try_emplace(AbslView(text), rows_->strings.size());
  if (added) rows_->strings.Append({rows_->text.append(text).size()});
  return found->second;
}

uint32_t ProvenanceEncoder::AddFile(const StoredFile& file) {
  const TextKnown known = !file.hash ? kNothing : (file.text ? kText : kHash);
  return rows_->files.Intern({AddString(file.path), file.library, known, file.hash.value_or(0),
                              known == kText ? AddString(*file.text) : 0});
}

uint32_t ProvenanceEncoder::AddPlace(const StoredPlace& place) {
  if (!internal::SameText(place.function, rows_->last_function)) {
    rows_->last_function = place.function;
    rows_->last_function_row = AddString(place.function);
  }
  const uint32_t recorded_line = place.recorded_line.empty() ? 0 : AddString(place.recorded_line);
  const uint32_t made_by = place.made_by.empty() ? 0 : AddString(place.made_by);
  const RowWriter<8>::Row row = {place.file,       place.line,
                                 place.column,     place.end_line - place.line,
                                 place.end_column, rows_->last_function_row,
                                 recorded_line,    made_by};
  // A function's places come in the same order at each of its calls.
  const uint32_t next = rows_->last_place + 1;
  const bool follows = next < rows_->places.size() && rows_->places.Holds(next, row);
  return rows_->last_place = follows ? next : rows_->places.Intern(row);
}

uint32_t ProvenanceEncoder::AddModule(const StoredModule& module) {
  // Row 0 is no module, so one without any name needs a row of its own.
  const RowWriter<3>::Row row = {module.outer, AddString(module.instance), AddString(module.type)};
  const uint32_t number = rows_->modules.Intern(row);
  return number != 0 ? number : rows_->modules.Append(row);
}

uint32_t ProvenanceEncoder::AddFrame(const StoredFrame& frame) {
  return rows_->stacks.Intern({frame.caller, frame.place, frame.module, frame.callers_omitted});
}

void ProvenanceEncoder::Pack(proto::Provenance& out) const {
  out.set_text(rows_->text);
  rows_->strings.Pack(*out.mutable_strings());
  rows_->files.Pack(*out.mutable_files());
  rows_->places.Pack(*out.mutable_places());
  rows_->modules.Pack(*out.mutable_modules());
  rows_->stacks.Pack(*out.mutable_stacks());
}

struct ProvenanceDecoder::Rows {
  std::string text;
  PackedRows strings;
  PackedRows files;
  PackedRows places;
  PackedRows modules;
  PackedRows stacks;
};

ProvenanceDecoder::ProvenanceDecoder() : rows_(std::make_unique<Rows>()) {}
ProvenanceDecoder::~ProvenanceDecoder() = default;

uint32_t ProvenanceDecoder::string_count() const { return rows_->strings.size(); }
uint32_t ProvenanceDecoder::file_count() const { return rows_->files.size(); }
uint32_t ProvenanceDecoder::place_count() const { return rows_->places.size(); }
uint32_t ProvenanceDecoder::module_count() const { return rows_->modules.size(); }
uint32_t ProvenanceDecoder::stack_count() const { return rows_->stacks.size(); }

absl::Status ProvenanceDecoder::Load(proto::Provenance& stored) {
  using enum internal::ColumnRule::Check;
  rows_->text = std::move(*stored.mutable_text());
  absl::Status status = rows_->strings.Load("strings", *stored.mutable_strings(),
                                            {{"end", kAscendsBelow, rows_->text.size() + 1}});
  status.Update(rows_->files.Load("files", *stored.mutable_files(),
                                  {{"path", kBelow, string_count()},
                                   {"library flag", kBelow, 2},
                                   {"kind of text", kBelow, kText + 1},
                                   {"hash"},
                                   {"text", kBelow, string_count()}}));
  status.Update(rows_->places.Load("places", *stored.mutable_places(),
                                   {{"file", kBelow, file_count()},
                                    {"line", kBelow, kPast32Bits},
                                    {"column", kBelow, kPast32Bits},
                                    {"end line", kBelow, kPast32Bits},
                                    {"end column", kBelow, kPast32Bits},
                                    {"function", kBelow, string_count()},
                                    {"recorded line", kBelow, string_count()},
                                    {"maker", kBelow, string_count(), /*optional=*/true}}));
  status.Update(rows_->modules.Load("modules", *stored.mutable_modules(),
                                    {{"outer module", kPointsBack},
                                     {"instance", kBelow, string_count()},
                                     {"type", kBelow, string_count()}}));
  status.Update(rows_->stacks.Load("stacks", *stored.mutable_stacks(),
                                   {{"caller", kPointsBack},
                                    {"place", kBelow, place_count()},
                                    {"module", kBelow, module_count()},
                                    {"omission flag", kBelow, 2}}));
  return status;
}

std::string_view ProvenanceDecoder::String(uint64_t row) const {
  if (row == 0) return {};
  const uint64_t begin = rows_->strings.at(row - 1, 0);
  return std::string_view(rows_->text).substr(begin, rows_->strings.at(row, 0) - begin);
}

StoredFile ProvenanceDecoder::File(uint32_t row) const {
  StoredFile file{String(rows_->files.at(row, 0)), rows_->files.at(row, 1) != 0};
  const uint64_t known = rows_->files.at(row, 2);
  if (known != kNothing) file.hash = rows_->files.at(row, 3);
  if (known == kText) file.text = String(rows_->files.at(row, 4));
  return file;
}

StoredPlace ProvenanceDecoder::Place(uint32_t row) const {
  const uint32_t line = rows_->places.at32(row, 1);
  return {.file = rows_->places.at32(row, 0),
          .line = line,
          .column = rows_->places.at32(row, 2),
          .end_line = line + rows_->places.at32(row, 3),
          .end_column = rows_->places.at32(row, 4),
          .function = String(rows_->places.at(row, 5)),
          .recorded_line = String(rows_->places.at(row, 6)),
          .made_by = String(rows_->places.columns() > 7 ? rows_->places.at(row, 7) : 0)};
}

StoredModule ProvenanceDecoder::Module(uint32_t row) const {
  return {rows_->modules.at32(row, 0), String(rows_->modules.at(row, 1)),
          String(rows_->modules.at(row, 2))};
}

StoredFrame ProvenanceDecoder::Frame(uint32_t row) const {
  return {rows_->stacks.at32(row, 0), rows_->stacks.at32(row, 1), rows_->stacks.at32(row, 2),
          rows_->stacks.at(row, 3) != 0};
}

}  // namespace irtrace::encoding
