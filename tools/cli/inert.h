// CI runners obey commands in what a job prints: a line that starts with "::", after any spaces,
// and
// "##[", "##vso[" or "##teamcity[" anywhere. A model's names must not be taken for those.

#ifndef IRTRACE_TOOLS_CLI_INERT_H_
#define IRTRACE_TOOLS_CLI_INERT_H_

#include <string>
#include <string_view>

namespace irtrace::cli {

// `lines` with one character of each such mark spelled as an escape.
std::string Inert(std::string_view lines);

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_INERT_H_
