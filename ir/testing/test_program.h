// A program that a test has compiled, with what came of it as text.

#ifndef IRTRACE_IR_TESTING_TEST_PROGRAM_H_
#define IRTRACE_IR_TESTING_TEST_PROGRAM_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/diag/report.h"

namespace irtrace::ir {

struct TestProgram {
  bool refused = false;
  std::vector<std::shared_ptr<const Report>> reports;
  // The whole message of each report, one after the other.
  std::string messages;
  // The types of the main graph's outputs, with up to 64 elements each.
  std::string outputs;
  // What the last line says of the nodes that were checked.
  std::string coverage;
  // The contract's requirements, as "a == b [or b == 1] (in a branch); ...".
  std::string conditions;
  // What was not decided of the sizes, with "; " between.
  std::string doubts;
  std::string printed;
  // analyze_fail.ir
  std::string dump;

  // The first report's call stack without library frames, as "file:line file:line".
  std::string Stack() const;
};

struct TestOptions {
  std::vector<std::string> input_shapes;
  std::vector<std::string> passes;
  bool print = false;
  std::string lines_from;
  // As --input and --dim take them.
  std::vector<std::string> inputs;
  std::vector<std::string> dims;
  bool for_onnxruntime = false;
  // Otherwise a test asks only what the graph would do at the shapes that it gives.
  bool fixed_dims = false;
};

// The extension of `path` gives the format of `bytes`.
TestProgram CompileForTest(const std::string& path, std::string_view bytes,
                           const TestOptions& options = {});
TestProgram CompileFileForTest(const std::string& path, const TestOptions& options = {});

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TESTING_TEST_PROGRAM_H_
