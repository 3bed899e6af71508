#include <sys/resource.h>

#include <cstdio>
#include <memory>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/dump.h"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace {
namespace {

TEST_CASE("a dump that does not fit in memory costs one line") {
  Dump dump({.directory = testing::NewFolder()}, "model");
  const auto report = std::make_shared<Report>();
  report->rule = CopyRule(kUnreadableInput);
  report->message.assign(size_t{64} << 20, 'x');
  const testing::Outcome outcome = testing::RunInChild([&] {
    // What is mapped already stays, but nothing can be added.
    const rlimit limit{0, 0};
    setrlimit(RLIMIT_AS, &limit);
    std::fputs(dump.Write({.reports = {report}}).c_str(), stderr);
  });
  CHECK(outcome.signal == 0);
  CHECK(outcome.output == "the dump is incomplete: there is not enough memory");
}

}  // namespace
}  // namespace irtrace
