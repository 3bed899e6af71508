#include <malloc.h>
#include <sys/resource.h>

#include <cstdio>
#include <fstream>
#include <memory>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/dump.h"
#include "irtrace/diag/testing/sample_failure.h"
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

// Mappings as well as the heap, because a manager maps its records itself.
size_t BytesInUse() {
  std::ifstream maps("/proc/self/maps");
  size_t mapped = 0;
  for (std::string line; std::getline(maps, line);) {
    mapped +=
        std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  REQUIRE(mapped > 0);
  return mapped + mallinfo2().uordblks;
}

TEST_CASE("1,000 failed compilations do not grow the process") {
  const auto compile = [](int count) {
    for (int i = 0; i < count; ++i) {
      const testing::Reporting reporting;
      REQUIRE_FALSE(testing::FailInSampleModel().ok());
    }
  };
  compile(20);
  const size_t before = BytesInUse();
  compile(1000);
  const size_t after = BytesInUse();
  CAPTURE(before, after);
  // A manager alone maps more than this.
  CHECK(after < before + (size_t{256} << 10));
}

}  // namespace
}  // namespace irtrace
