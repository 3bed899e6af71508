// Prints comparisons as a Markdown table, and counts the targets that were missed.

#ifndef IRTRACE_TOOLS_BENCH_SCOREBOARD_H_
#define IRTRACE_TOOLS_BENCH_SCOREBOARD_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace irtrace::bench {

struct Target {
  enum class Kind : uint8_t {
    kNone,
    // The peer's figure is at least `bound` times ours.
    kTimesBetter,
    // Ours is at most `bound` times the peer's.
    kWithin,
    // Ours is at most `bound`.
    kAtMost,
  };

  Kind kind = Kind::kNone;
  double bound = 0;
};

constexpr Target TimesBetter(double bound) { return {Target::Kind::kTimesBetter, bound}; }
constexpr Target Within(double bound) { return {Target::Kind::kWithin, bound}; }
constexpr Target AtMost(double bound) { return {Target::Kind::kAtMost, bound}; }

// In every unit, less is better.
struct Row {
  std::string work;
  std::string_view unit;
  double ours = 0;
  // Empty for a figure that stands alone.
  std::string_view peer_name;
  double peer = 0;
  Target target;
};

class Scoreboard {
 public:
  explicit Scoreboard(std::string only);

  // Whether to run the group of rows whose names start with `group`.
  bool Wants(std::string_view group) const;

  void Add(const Row& row);

  // For work that could not be measured, or whose two sides did not agree.
  void Fail(std::string_view work, std::string_view reason);

  int rows() const { return rows_; }
  int missed() const { return missed_; }
  int failed() const { return failed_; }

 private:
  std::string only_;
  int rows_ = 0;
  int missed_ = 0;
  int failed_ = 0;
};

}  // namespace irtrace::bench

#endif  // IRTRACE_TOOLS_BENCH_SCOREBOARD_H_
