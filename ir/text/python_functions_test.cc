#include "irtrace/ir/text/python_functions.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"

namespace irtrace::ir {
namespace {

TEST_CASE("each line of Python has its innermost function") {
  const std::vector<std::string_view> expected = {
      "<module>", "Net",     "Net",     "Net",   "Net",     "forward", "forward", "forward", "",
      "forward",  "forward", "forward", "inner", "forward", "forward", "short",   "<module>"};
  const std::string text = R"py(class Net(Base):
    @wraps(":")
    def forward(
        self, x  # (
    ) -> Tensor:
        """It's a
def not_one():
        """
# def neither():
        y = f(x,
  1)
        async def inner():
            return '\'('
        return y + \
1
def short(x): return x
run()
)py";
  CHECK(FunctionOfEachLine(text) == expected);
  const std::string from_windows = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  CHECK(FunctionOfEachLine(from_windows) == expected);
}

}  // namespace
}  // namespace irtrace::ir
