#include "irtrace/diag/native_stack.h"

#include <cstdint>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"

namespace irtrace {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr uint32_t kCaptureLine = __LINE__ + 2;
[[gnu::noinline]] void CaptureHere(size_t skip, std::vector<Stack>& stacks) {
  stacks.push_back(CaptureNativeStack(skip));
}

TEST_CASE("the native stack has files, lines and functions, and skips frames") {
  std::vector<Stack> stacks;
  CaptureHere(0, stacks);
  CaptureHere(1, stacks);
  const SourceFrame& top = stacks[0].frames().back().source;
  CHECK(top.file == "diag/native_stack_test.cc");
  CHECK(top.begin.line == kCaptureLine);
  CHECK_THAT(top.function, ContainsSubstring("CaptureHere"));
  CHECK_THAT(top.excerpt.text, ContainsSubstring("CaptureNativeStack(skip)"));
  CHECK_THAT(stacks[1].frames().back().source.function, !ContainsSubstring("CaptureHere"));
}

TEST_CASE("stacks that share return addresses each have all their frames") {
  std::vector<Stack> stacks;
  CaptureHere(0, stacks);
  CaptureHere(0, stacks);
  const Stack::Frames& first = stacks[0].frames();
  const Stack::Frames& second = stacks[1].frames();
  REQUIRE(first.size() == second.size());
  REQUIRE(first.size() > 2);
  const size_t caller = first.size() - 2;
  CHECK(second[caller].source.begin.line == first[caller].source.begin.line + 1);
  CHECK(second.back() == first.back());
  CHECK(second.front() == first.front());
}

}  // namespace
}  // namespace irtrace
