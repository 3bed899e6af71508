// Catch2 matchers for a host's tests. A failure lists what was reported instead.
//
//   CHECK_THAT(context, Reported(kRankMismatch, Level::kError));
//   CHECK_THAT(context, ReportedAll({{kRankMismatch}, {kUnusedInput, Level::kWarning}}));
//   CHECK_THAT(context, ReportedOnly({{kRankMismatch}}));
//   CHECK_THAT(context, ReportedNothing());

#ifndef IRTRACE_DIAG_TESTING_MATCHERS_H_
#define IRTRACE_DIAG_TESTING_MATCHERS_H_

#include <string>
#include <utility>
#include <vector>

#include "catch2/catch_tostring.hpp"
#include "catch2/matchers/catch_matchers.hpp"
#include "irtrace/diag/context.h"
#include "irtrace/diag/rule.h"

namespace irtrace::testing {

// A rule at a level, which is the rule's own unless another is given.
struct Expected {
  Expected(const Rule& rule) : Expected(rule, rule.level) {}  // NOLINT(google-explicit-constructor)
  Expected(const Rule& rule, Level at) : id(rule.id), level(at) {}

  std::string id;
  Level level;
};

class ReportsMatcher : public Catch::Matchers::MatcherBase<DiagnosticContext> {
 public:
  ReportsMatcher(std::vector<Expected> expected, bool allow_others)
      : expected_(std::move(expected)), allow_others_(allow_others) {}

  bool match(const DiagnosticContext& context) const override;
  std::string describe() const override;

 private:
  std::vector<Expected> expected_;
  bool allow_others_;
};

inline ReportsMatcher ReportedAll(std::vector<Expected> all) { return {std::move(all), true}; }
inline ReportsMatcher ReportedOnly(std::vector<Expected> all) { return {std::move(all), false}; }
inline ReportsMatcher ReportedNothing() { return ReportedOnly({}); }
inline ReportsMatcher Reported(const Rule& rule) { return ReportedAll({{rule}}); }
inline ReportsMatcher Reported(const Rule& rule, Level level) {
  return ReportedAll({{rule, level}});
}

}  // namespace irtrace::testing

template <>
struct Catch::StringMaker<irtrace::DiagnosticContext> {
  static std::string convert(const irtrace::DiagnosticContext& context);
};

#endif  // IRTRACE_DIAG_TESTING_MATCHERS_H_
