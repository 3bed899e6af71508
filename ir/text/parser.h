// Parses the text form, whose grammar is in docs/ir.md.

#ifndef IRTRACE_IR_TEXT_PARSER_H_
#define IRTRACE_IR_TEXT_PARSER_H_

#include <optional>

#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/text/lexer.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {

// Reads `file`, which `traces` has with its text, into the empty `module`. `traces` is the current
// manager. A node that names no origin has its own place in the file.
std::optional<SyntaxError> Parse(SourceId file, TraceManager& traces, Module& module);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_PARSER_H_
