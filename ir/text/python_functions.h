// Tells which function each line of a Python file lies in.

#ifndef IRTRACE_IR_TEXT_PYTHON_FUNCTIONS_H_
#define IRTRACE_IR_TEXT_PYTHON_FUNCTIONS_H_

#include <string_view>
#include <vector>

namespace irtrace::ir {

// For each line, from 0: the name that a traceback would give a frame there. That is the innermost
// `def` or `class`, or "<module>". It is empty for a line that runs nothing, such as a comment.
// Lines end in LF, and the result points into `text`.
std::vector<std::string_view> FunctionOfEachLine(std::string_view text);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_PYTHON_FUNCTIONS_H_
