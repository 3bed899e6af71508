// Evaluates conditions of one symbol at a size, and tells for how many periods that stays so.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_LINES_H_
#define IRTRACE_IR_ANALYSIS_SIZES_LINES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/graph/expr.h"

namespace irtrace::ir {

// A longer period is not looked for. Its quotients are followed one by one.
inline constexpr int64_t kMaxPeriod = 4096;

// value + slope * k, for k from 0 to `steps`.
struct Line {
  int64_t value = 0;
  int64_t slope = 0;
  int64_t steps = INT64_MAX;
};

class LineEvaluator {
 public:
  explicit LineEvaluator(std::span<const Expr> conditions);

  // Whether all hold, as 1 or 0, at size + period * k.
  Line At(int64_t size, int64_t period);

  // After At: what the period must be multiplied by for that to mean anything, if more than 1.
  int64_t missing_factor() const { return missing_factor_; }
  bool overflowed() const { return overflowed_; }
  size_t size() const { return program_.size(); }

 private:
  struct Step {
    Expr expr;
    std::vector<size_t> operands;
  };

  size_t Compile(Expr expr);
  Line Evaluate(const Step& step, int64_t period);
  Line Sum(const Line& a, const Line& b, int64_t times);
  Line Product(const Line& a, const Line& b);
  Line Quotient(const Line& a, const Line& b, int64_t period);
  // A truth value that `decisive` decides if any of `operands` has it.
  Line Combined(std::span<const size_t> operands, int64_t decisive) const;
  int64_t Number(Expr result);

  // Each after its operands.
  std::vector<Step> program_;
  absl::flat_hash_map<Expr, size_t> places_;
  std::vector<size_t> conditions_;
  std::vector<Line> lines_;
  int64_t missing_factor_ = 1;
  bool overflowed_ = false;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_LINES_H_
