// Finds the handles and node names in a runtime's error messages.

#ifndef IRTRACE_TOOLS_SYMBOLIZE_MENTIONS_H_
#define IRTRACE_TOOLS_SYMBOLIZE_MENTIONS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "irtrace/trace/table/debug_handle.h"

namespace irtrace {

struct Mention {
  enum class Kind : uint8_t { kHandles, kNode, kValue };

  // Points into the line.
  std::string_view text;
  Kind kind = Kind::kHandles;

  friend bool operator==(const Mention&, const Mention&) = default;
};

// In order, and each once. A name may be any word of the message that stands where a node's would.
std::vector<Mention> FindMentions(std::string_view line);

// "7" or "7, 12". Empty for any other text.
std::vector<DebugHandle> ParseHandles(std::string_view text);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_SYMBOLIZE_MENTIONS_H_
