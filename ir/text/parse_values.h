// Parses the types, attributes and origins of the text form. On an error these return something
// harmless, and the tokens keep the error.

#ifndef IRTRACE_IR_TEXT_PARSE_VALUES_H_
#define IRTRACE_IR_TEXT_PARSE_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/text/lexer.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {

const Type* ParseType(Tokens& tokens, TypePool& types, size_t depth = 0);

// Of a text that holds one type and nothing else.
absl::StatusOr<const Type*> ParseType(std::string_view text, TypePool& types);

// Reads `<name=value, ...>` if it is there.
std::vector<Attribute> ParseAttributes(Tokens& tokens, TypePool& types);

// The table that origin_table.h prints. `traces` is the current manager.
class OriginParser {
 public:
  OriginParser(Tokens& tokens, TraceManager& traces) : tokens_(tokens), traces_(traces) {}

  // `!3 = ...`
  void Definition();

  // `!3` or `lost`
  DebugInfo Reference();

 private:
  DebugInfo Frame();
  DebugInfo Relation();
  Location Place();

  Tokens& tokens_;
  TraceManager& traces_;
  absl::flat_hash_map<int64_t, DebugInfo> origins_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_PARSE_VALUES_H_
