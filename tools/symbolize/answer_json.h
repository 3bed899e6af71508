// The JSON form of an answer, which docs/debug-table.md describes.

#ifndef IRTRACE_TOOLS_SYMBOLIZE_ANSWER_JSON_H_
#define IRTRACE_TOOLS_SYMBOLIZE_ANSWER_JSON_H_

#include <iosfwd>
#include <span>
#include <string_view>
#include <vector>

#include "irtrace/trace/table/symbolizer.h"

namespace irtrace {

// Writes one line of ASCII. Each match is a list of handles, innermost first.
// `inferred` says that they are a guess at what `query` names.
void WriteAnswerJson(const DebugTable& table, const Symbolizer& symbolizer, std::string_view query,
                     std::span<const std::vector<DebugHandle>> matches, bool inferred,
                     std::ostream& out);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_SYMBOLIZE_ANSWER_JSON_H_
