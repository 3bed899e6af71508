// How names, strings and numbers are written in the text form.

#ifndef IRTRACE_IR_GRAPH_SPELLING_H_
#define IRTRACE_IR_GRAPH_SPELLING_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace irtrace::ir {

// Whether the byte may be part of a name that is not quoted.
bool IsNameCharacter(char c);

// Of the name at the start of the text, which may be empty.
size_t NameLength(std::string_view text);

// Of the quoted string at the start. 0 if it does not end on its line, or has a bad escape.
size_t QuotedLength(std::string_view text);

// The bytes of a string that QuotedLength accepts.
std::string Unquoted(std::string_view quoted);

// In double quotes, with \xNN for every byte that a terminal would not show as itself.
std::string Quoted(std::string_view bytes);

// After % or @: as it is, or quoted if need be.
std::string SpellName(std::string_view name);

// Where a number could stand too: also quoted if it starts with a digit.
std::string SpellWord(std::string_view word);

// The shortest text that reads back as the same number, and never looks like an integer.
std::string SpellFloat(double value, bool single_precision);

// What to add to a syntax error in a line that only looks right, as text from a web page may.
std::string_view InvisibleCause(std::string_view line);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_SPELLING_H_
