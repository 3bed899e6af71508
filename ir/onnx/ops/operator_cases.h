// For tests: a use of each operator that runs, and one that does not.

#ifndef IRTRACE_IR_ONNX_OPS_OPERATOR_CASES_H_
#define IRTRACE_IR_ONNX_OPS_OPERATOR_CASES_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace irtrace::onnx {

struct OperatorCase {
  // As the table of definitions names them, each perhaps with #VERSION.
  std::string_view operators;
  std::string_view attributes;
  // Types without spaces, or "none".
  std::string_view operands;
  std::string_view result;
  // These may begin with attributes of their own.
  std::string_view bad_operands;
  std::string_view fault;
  int outputs = 1;
};

std::span<const OperatorCase> OperatorCases();

std::vector<std::string> Words(std::string_view text);

// An .ir program of one node, whose operands are its inputs a, b, c and so on.
std::string OneNode(std::string_view op, std::string_view attributes,
                    std::span<const std::string> operands, int outputs);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_OPERATOR_CASES_H_
