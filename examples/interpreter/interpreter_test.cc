#include <sys/wait.h>

#include <cstdio>
#include <string>

#include "catch2/catch_test_macros.hpp"

namespace {

struct Outcome {
  int code = 0;
  std::string output;
};

// The test's files include the program and its table, but not the source.
Outcome Interpret(const std::string& input) {
  const std::string command =
      "cd examples/interpreter && ./interpret model.program model.table " + input + " 2>&1";
  FILE* pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  Outcome outcome;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) outcome.output += static_cast<char>(c);
  const int status = pclose(pipe);
  outcome.code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return outcome;
}

TEST_CASE("a good input gives a number") {
  const Outcome outcome = Interpret("169");
  CHECK(outcome.code == 0);
  CHECK(outcome.output.starts_with("0.946"));
}

TEST_CASE("a fused kernel names the line of each of its steps") {
  const Outcome outcome = Interpret("25");
  CHECK(outcome.code == 1);
  CHECK(outcome.output == R"(error: the kernel with handle 3 gave no finite number
Module hierarchy:top(Net)::<unknown>.second(Block)::forward.norm(Norm)::forward.mul_add_log
Traceback of Calc (most recent call last):
  File "model.calc", line 12, in forward
    call second Block
    ~~~~~~~~~~~~~~~~~ <--- HERE
  File "model.calc", line 6, in forward
    call norm Norm
    ~~~~~~~~~~~~~~ <--- HERE
  File "model.calc", line 3, in forward
    log
    ~~~ <--- HERE
Fused with:
Module hierarchy:top(Net)::<unknown>.second(Block)::forward.norm(Norm)::forward.mul_add_log
Traceback of Calc (most recent call last):
  File "model.calc", line 12, in forward
    call second Block
    ~~~~~~~~~~~~~~~~~ <--- HERE
  File "model.calc", line 6, in forward
    call norm Norm
    ~~~~~~~~~~~~~~ <--- HERE
  File "model.calc", line 2, in forward
    add -3
    ~~~~~~ <--- HERE
Fused with:
Module hierarchy:top(Net)::<unknown>.first(Block)::forward.mul_add_log
Traceback of Calc (most recent call last):
  File "model.calc", line 11, in forward
    call first Block
    ~~~~~~~~~~~~~~~~ <--- HERE
  File "model.calc", line 7, in forward
    mul 2
    ~~~~~ <--- HERE
)");
}

TEST_CASE("the same line fails under another caller") {
  const Outcome outcome = Interpret("4");
  CHECK(outcome.code == 1);
  CHECK(outcome.output.starts_with(R"(error: the kernel with handle 2 gave no finite number
Module hierarchy:top(Net)::<unknown>.first(Block)::forward.norm(Norm)::forward.add_log
Traceback of Calc (most recent call last):
  File "model.calc", line 11, in forward
)"));
}

}  // namespace
