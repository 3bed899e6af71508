// Finds the handles and node names in a runtime's error messages.

#ifndef IRTRACE_TOOLS_SYMBOLIZE_MENTIONS_H_
#define IRTRACE_TOOLS_SYMBOLIZE_MENTIONS_H_

#include <string_view>
#include <vector>

#include "irtrace/trace/table/debug_handle.h"

namespace irtrace {

struct Mention {
  // Points into the line.
  std::string_view text;
  // Otherwise `text` is a list of handles.
  bool is_name = false;

  friend bool operator==(const Mention&, const Mention&) = default;
};

// In order, and each once.
std::vector<Mention> FindMentions(std::string_view line);

// "7" or "7, 12". Empty for any other text.
std::vector<DebugHandle> ParseHandles(std::string_view text);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_SYMBOLIZE_MENTIONS_H_
