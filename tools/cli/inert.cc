#include "irtrace/tools/cli/inert.h"

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace irtrace::cli {
namespace {

// GitHub's runner trims all that Unicode counts as white space.
constexpr LazyRE2 kLeadingColons = {R"((?m)^([\t\pZ]*)::)"};

}  // namespace

std::string Inert(std::string_view lines) {
  std::string text = absl::StrReplaceAll(
      lines,
      {{"##[", R"(#\x23[)"}, {"##vso[", R"(#\x23vso[)"}, {"##teamcity[", R"(#\x23teamcity[)"}});
  if (absl::StrContains(text, "::")) RE2::GlobalReplace(&text, *kLeadingColons, R"(\1\\x3a:)");
  return text;
}

}  // namespace irtrace::cli
