// What a fuzz target demands of an output, beyond that nothing crashes.

#ifndef IRTRACE_TOOLS_FUZZ_REQUIRE_H_
#define IRTRACE_TOOLS_FUZZ_REQUIRE_H_

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "simdjson.h"

namespace irtrace::fuzz {

inline void Require(bool holds, std::string_view what, std::string_view output = "") {
  if (holds) return;
  std::cerr << output << "\nexpected " << what << "\n";
  std::abort();
}

inline void RequirePlainText(std::string_view output) {
  Require(simdjson::validate_utf8(output) && output.find('\x1b') == std::string_view::npos,
          "UTF-8 without an escape sequence", output);
}

}  // namespace irtrace::fuzz

#endif  // IRTRACE_TOOLS_FUZZ_REQUIRE_H_
