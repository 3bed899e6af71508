// Makes bytes from a user's files safe to show, and measures them.

#ifndef IRTRACE_TRACE_TEXT_H_
#define IRTRACE_TRACE_TEXT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace irtrace {

// `bytes` with each invalid sequence replaced by U+FFFD.
std::string ValidUtf8(std::string_view bytes);

// The number of code points in ValidUtf8(bytes).
size_t CountCodePoints(std::string_view bytes);

// Valid UTF-8 on one line that cannot steer a terminal: control characters and changes of writing
// direction are spelled out (\x1b, \u202e), and a tab is a space.
std::string Printable(std::string_view bytes);

// CI runners obey commands in what a job prints: a line that starts with "::", after any spaces,
// and
// "##[", "##vso[" or "##teamcity[" anywhere. This spells one character of each as an escape.
std::string WithoutRunnerCommands(std::string_view lines);

// The terminal cells that Printable(bytes) takes.
size_t DisplayWidth(std::string_view bytes);

// The largest offset, at most `offset`, that does not split a character.
size_t CharacterStart(std::string_view bytes, size_t offset);

// `bytes`, cut to about `limit` bytes with "..." if it is longer.
std::string Abbreviated(std::string_view bytes, size_t limit);

// Without the ASCII white space at the start, the end or both.
std::string_view TrimStart(std::string_view text);
std::string_view TrimEnd(std::string_view text);
std::string_view Trim(std::string_view text);

// The pieces between separators, of which there is at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

// The same for lines, which lose a CR at their end.
std::vector<std::string_view> SplitLines(std::string_view text);

// "1 node", "2 nodes".
std::string Counted(size_t count, std::string_view noun);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TEXT_H_
