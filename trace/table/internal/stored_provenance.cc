#include "irtrace/trace/table/internal/stored_provenance.h"

#include <utility>

#include "irtrace/proto/provenance.pb.h"
#include "irtrace/trace/internal/saved_text.h"

namespace irtrace::internal {
namespace {

enum TextKnown : uint8_t { kNothing, kHash, kText };

constexpr uint64_t kPast32Bits = uint64_t{1} << 32;

}  // namespace

uint64_t SourceHash(std::string_view text) {
  text = WithoutByteOrderMark(text);
  uint64_t hash = 0xCBF29CE484222325;
  const char line_end = LineEndOf(text);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text.substr(i).starts_with("\r\n")) continue;
    hash = (hash ^ static_cast<uint8_t>(text[i] == line_end ? '\n' : text[i])) * 0x100000001B3;
  }
  return hash;
}

uint32_t ProvenanceEncoder::AddString(std::string_view text) {
  if (text.empty()) return 0;
  const auto [found, added] = string_rows_.try_emplace(text, strings_.size());
  if (added) strings_.Append({text_.append(text).size()});
  return found->second;
}

uint32_t ProvenanceEncoder::AddFile(const StoredFile& file) {
  const TextKnown known = !file.hash ? kNothing : (file.text ? kText : kHash);
  return files_.Intern({AddString(file.path), file.library, known, file.hash.value_or(0),
                        known == kText ? AddString(*file.text) : 0});
}

uint32_t ProvenanceEncoder::AddPlace(const StoredPlace& place) {
  return places_.Intern({place.file, place.line, place.column, place.end_line - place.line,
                         place.end_column, AddString(place.function),
                         AddString(place.recorded_line)});
}

uint32_t ProvenanceEncoder::AddModule(const StoredModule& module) {
  // Row 0 is no module, so one without any name needs a row of its own.
  const RowWriter<3>::Row row = {module.outer, AddString(module.instance), AddString(module.type)};
  const uint32_t number = modules_.Intern(row);
  return number != 0 ? number : modules_.Append(row);
}

uint32_t ProvenanceEncoder::AddFrame(const StoredFrame& frame) {
  return stacks_.Intern({frame.caller, frame.place, frame.module, frame.callers_omitted});
}

void ProvenanceEncoder::Pack(proto::Provenance& out) const {
  out.set_text(text_);
  strings_.Pack(*out.mutable_strings());
  files_.Pack(*out.mutable_files());
  places_.Pack(*out.mutable_places());
  modules_.Pack(*out.mutable_modules());
  stacks_.Pack(*out.mutable_stacks());
}

absl::Status ProvenanceDecoder::Load(proto::Provenance& stored) {
  using enum ColumnRule::Check;
  text_ = std::move(*stored.mutable_text());
  absl::Status status = strings_.Load("strings", *stored.mutable_strings(),
                                      {{"end", kAscendsBelow, text_.size() + 1}});
  status.Update(files_.Load("files", *stored.mutable_files(),
                            {{"path", kBelow, string_count()},
                             {"library flag", kBelow, 2},
                             {"kind of text", kBelow, kText + 1},
                             {"hash"},
                             {"text", kBelow, string_count()}}));
  status.Update(places_.Load("places", *stored.mutable_places(),
                             {{"file", kBelow, file_count()},
                              {"line", kBelow, kPast32Bits},
                              {"column", kBelow, kPast32Bits},
                              {"end line", kBelow, kPast32Bits},
                              {"end column", kBelow, kPast32Bits},
                              {"function", kBelow, string_count()},
                              {"recorded line", kBelow, string_count()}}));
  status.Update(modules_.Load("modules", *stored.mutable_modules(),
                              {{"outer module", kPointsBack},
                               {"instance", kBelow, string_count()},
                               {"type", kBelow, string_count()}}));
  status.Update(stacks_.Load("stacks", *stored.mutable_stacks(),
                             {{"caller", kPointsBack},
                              {"place", kBelow, place_count()},
                              {"module", kBelow, module_count()},
                              {"omission flag", kBelow, 2}}));
  return status;
}

std::string_view ProvenanceDecoder::String(uint64_t row) const {
  if (row == 0) return {};
  const uint64_t begin = strings_.at(row - 1, 0);
  return std::string_view(text_).substr(begin, strings_.at(row, 0) - begin);
}

StoredFile ProvenanceDecoder::File(uint32_t row) const {
  StoredFile file{String(files_.at(row, 0)), files_.at(row, 1) != 0};
  const uint64_t known = files_.at(row, 2);
  if (known != kNothing) file.hash = files_.at(row, 3);
  if (known == kText) file.text = String(files_.at(row, 4));
  return file;
}

StoredPlace ProvenanceDecoder::Place(uint32_t row) const {
  const uint32_t line = places_.at32(row, 1);
  return {.file = places_.at32(row, 0),
          .line = line,
          .column = places_.at32(row, 2),
          .end_line = line + places_.at32(row, 3),
          .end_column = places_.at32(row, 4),
          .function = String(places_.at(row, 5)),
          .recorded_line = String(places_.at(row, 6))};
}

StoredModule ProvenanceDecoder::Module(uint32_t row) const {
  return {modules_.at32(row, 0), String(modules_.at(row, 1)), String(modules_.at(row, 2))};
}

StoredFrame ProvenanceDecoder::Frame(uint32_t row) const {
  return {stacks_.at32(row, 0), stacks_.at32(row, 1), stacks_.at32(row, 2),
          stacks_.at(row, 3) != 0};
}

}  // namespace irtrace::internal
