#include "irtrace/tools/file_test/file_test.h"

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"

namespace irtrace {
namespace {

std::string Program(std::string_view op, std::string_view comment) {
  return absl::StrCat("graph @g(%x: f32[2,3]) {\n  %y = ", op, "(%x, %x) ", comment,
                      "\n  return %y\n}\n");
}

size_t Failures(const std::string& text) { return RunFileTest("t.ir", text).failures.size(); }

TEST_CASE("a missing, unexpected or misplaced diagnostic fails the test") {
  CHECK(Failures(Program("MatMul", "// expected-error: inner sizes")) == 0);
  CHECK(Failures(Program("MatMul", "")) == 1);
  CHECK(Failures(Program("Add", "// expected-error: inner sizes")) == 1);
  CHECK(Failures(Program("MatMul", "// expected-error: broadcast")) == 2);
  CHECK(Failures(Program("MatMul", "// expected-error@+1: inner sizes")) == 2);
  CHECK(Failures(Program("MatMul", "// expected-warning: inner sizes")) == 2);
  CHECK(Failures(Program("Add", "// expected-eror: anything")) == 1);
  CHECK(Failures("// passes: nonsense\n" + Program("Add", "")) == 1);
}

TEST_CASE("golden output fails until it is updated") {
  const FileTestResult stale =
      RunFileTest("t.ir", "// golden: print\n" + Program("Add", "") + "//| old\n");
  CHECK(stale.failures.size() == 1);
  CHECK(Failures(stale.updated) == 0);
}

}  // namespace
}  // namespace irtrace
