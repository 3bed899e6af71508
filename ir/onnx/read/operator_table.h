// Looks an operator up in a table whose rows each name several.

#ifndef IRTRACE_IR_ONNX_READ_OPERATOR_TABLE_H_
#define IRTRACE_IR_ONNX_READ_OPERATOR_TABLE_H_

#include <cstddef>
#include <string_view>

namespace irtrace::onnx {

inline constexpr std::string_view kReductions =
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare";

// Whether `op` is one of the words of `operators`.
constexpr bool IsOneOf(std::string_view op, std::string_view operators) {
  for (size_t at = op.empty() ? std::string_view::npos : operators.find(op);
       at != std::string_view::npos; at = operators.find(op, at + 1)) {
    const size_t end = at + op.size();
    if ((at == 0 || operators[at - 1] == ' ') && (end == operators.size() || operators[end] == ' '))
      return true;
  }
  return false;
}

// The first row whose `operators` hold `op`, or null.
template <typename Rows>
constexpr auto FindRow(const Rows& rows, std::string_view op) -> decltype(&rows[0]) {
  for (const auto& row : rows) {
    if (IsOneOf(op, row.operators)) return &row;
  }
  return nullptr;
}

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_OPERATOR_TABLE_H_
