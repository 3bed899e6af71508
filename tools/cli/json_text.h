// JSON as the command prints it.

#ifndef IRTRACE_TOOLS_CLI_JSON_TEXT_H_
#define IRTRACE_TOOLS_CLI_JSON_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace irtrace::cli {

using Json = nlohmann::ordered_json;

inline Json OrNull(std::string_view text) { return text.empty() ? Json() : Json(text); }
inline Json OrNull(uint32_t number) { return number == 0 ? Json() : Json(number); }

// One line of ASCII.
inline std::string JsonText(const Json& json) {
  // A CI runner obeys "##[" even within a string.
  return absl::StrReplaceAll(
      json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace),
      {{"##", R"(\u0023\u0023)"}});
}

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_JSON_TEXT_H_
