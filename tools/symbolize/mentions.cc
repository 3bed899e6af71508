#include "irtrace/tools/symbolize/mentions.h"

#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace irtrace {

std::vector<Mention> FindMentions(std::string_view line) {
  // Latin-1, because a log need not be valid UTF-8. A file handle is matched only to pass over it.
  static const absl::NoDestructor<RE2> kMention(
      R"(Node \((.*?)\) Op \(|Name:\\?'([^']*?)\\?'|(?i:file[ _]handle)|)"
      R"(\b(?i:(?:debug_?)?handle(?:s|\(s\))?) ?[:=#]? ?[{\[]?(\d+(?:, ?\d+)*)\b)",
      RE2::Latin1);
  std::vector<Mention> mentions;
  absl::flat_hash_set<std::pair<std::string_view, bool>> seen;
  std::string_view checked;
  std::string_view running;
  std::string_view handles;
  while (RE2::FindAndConsume(&line, *kMention, &checked, &running, &handles)) {
    const std::string_view name = checked.empty() ? running : checked;
    const Mention mention{name.empty() ? handles : name, !name.empty()};
    if (!mention.text.empty() && seen.emplace(mention.text, mention.is_name).second) {
      mentions.push_back(mention);
    }
  }
  return mentions;
}

std::vector<DebugHandle> ParseHandles(std::string_view text) {
  std::vector<DebugHandle> handles;
  for (const std::string_view part : absl::StrSplit(text, ',')) {
    if (!absl::SimpleAtoi(part, &handles.emplace_back())) return {};
  }
  return handles;
}

}  // namespace irtrace
