#include "irtrace/ir/text/origin_table.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/trace/source_frame.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxTextBytes = 400;

std::string Number(size_t number) { return absl::StrCat("!", number); }

std::string Range(const Location& at) {
  if (at.begin().line == 0) return "";
  std::string text = absl::StrCat(":", at.begin().line);
  if (at.begin().column != 0 || at.end() != at.begin())
    absl::StrAppend(&text, ":", at.begin().column);
  if (at.end() != at.begin()) absl::StrAppend(&text, " to ", at.end().line, ":", at.end().column);
  return text;
}

}  // namespace

size_t OriginTable::Add(const std::string& definition) {
  const auto [entry, is_new] = numbers_.try_emplace(definition, lines_.size());
  if (is_new) lines_.push_back(absl::StrCat(Number(entry->second), " = ", entry->first));
  return entry->second;
}

size_t OriginTable::AddFrame(const CallFrame& frame, std::optional<size_t> caller) {
  const SourceFile* file = traces_->source(frame.location.file());
  std::string definition = file == nullptr
                               ? "nowhere"
                               : absl::StrCat(Quoted(file->path()), Range(frame.location),
                                              file->is_library() ? " library" : "");
  if (!frame.function.empty()) absl::StrAppend(&definition, " in ", SpellWord(frame.function));
  for (const ModuleScope& module : frame.modules) {
    absl::StrAppend(&definition, " module ", SpellWord(module.instance));
    if (!module.type.empty()) absl::StrAppend(&definition, "(", SpellWord(module.type), ")");
  }
  if (caller) absl::StrAppend(&definition, " from ", Number(*caller));

  const size_t count = lines_.size();
  const size_t number = Add(definition);
  if (lines_.size() > count) {
    const Excerpt excerpt = Resolve(*traces_, frame.location).excerpt;
    const std::string_view text = absl::StripAsciiWhitespace(
        std::string_view(excerpt.text).substr(0, excerpt.text.find('\n')));
    // A part of a line would pass for a change of the file.
    if (!text.empty() && text.size() <= kMaxTextBytes && !excerpt.cut &&
        excerpt.skipped_bytes == 0) {
      absl::StrAppend(&lines_.back(), " text ", Quoted(text));
    }
  }
  return number;
}

std::optional<size_t> OriginTable::AddStack(CallStack stack) {
  const auto spelled = [](const CallFrame& frame) {
    return std::tie(frame.location, frame.function, frame.modules);
  };
  std::optional<size_t> number;
  for (size_t depth = 0; depth < stack.frames.size(); ++depth) {
    CallFrame& frame = stack.frames[stack.frames.size() - 1 - depth];
    if (depth == latest_.size() || spelled(latest_[depth].first) != spelled(frame)) {
      const size_t added = AddFrame(frame, number);
      latest_.resize(depth);
      latest_.emplace_back(std::move(frame), added);
    }
    number = latest_[depth].second;
  }
  return number;
}

std::string OriginTable::Reference(DebugInfo info) {
  if (traces_ == nullptr || !HasOrigin(*traces_, info)) return "lost";
  std::vector<size_t> parts;
  for (Origin& origin : FusedOrigins(*traces_, info, std::numeric_limits<size_t>::max()).shown) {
    if (const std::optional<size_t> stack = AddStack(std::move(origin.stack)))
      parts.push_back(*stack);
  }
  // Sorting would move the origin that gives the location, so duplicates are dropped in place.
  absl::flat_hash_map<size_t, bool> seen;
  std::erase_if(parts, [&](size_t part) { return std::exchange(seen[part], true); });
  std::string reference = parts.empty() ? "" : Number(parts[0]);
  if (parts.size() > 1) {
    const auto spell = [](std::string* out, size_t part) { *out += Number(part); };
    reference = Number(Add(absl::StrCat("fused(", absl::StrJoin(parts, ", ", spell), ")")));
  }
  const std::vector<Derivation> history = History(*traces_, info);
  for (size_t i = history.size(); i-- > 0;) {
    reference = Number(Add(absl::StrCat(SpellWord(history[i].kind->name), "(", reference, ")")));
  }
  return reference.empty() ? "lost" : reference;
}

}  // namespace irtrace::ir
