// Runs what compile.cc wrote. It has no compiler and no source, only an integer for each kernel,
// and opens the debug table only when a kernel fails.
//
//   interpret PROGRAM TABLE NUMBER

#include <cmath>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "absl/strings/numbers.h"
#include "irtrace/trace/table/symbolizer.h"

namespace {

double Apply(const std::string& op, double x, double operand) {
  if (op == "add") return x + operand;
  if (op == "mul") return x * operand;
  if (op == "sqrt") return std::sqrt(x);
  return op == "log" ? std::log(x) : NAN;
}

std::string Explain(const char* table_path, irtrace::DebugHandle handle) {
  const absl::StatusOr<irtrace::DebugTable> table = irtrace::DebugTable::Open(table_path);
  if (!table.ok()) return std::string(table.status().message()) + "\n";
  const irtrace::Symbolizer symbolizer(*table,
                                       {.top_type = "Net", .title = "Calc", .context_lines = 0});
  return *symbolizer.Describe({&handle, 1});
}

}  // namespace

int main(int argc, char** argv) {
  double x = 0;
  std::ifstream program(argc == 4 ? argv[1] : "");
  if (!program || !absl::SimpleAtod(argv[3], &x)) {
    std::cerr << "error: expected PROGRAM TABLE NUMBER\n";
    return 2;
  }
  for (std::string line; std::getline(program, line);) {
    std::istringstream kernel(line);
    irtrace::DebugHandle handle = 0;
    kernel >> handle;
    std::string op;
    for (double operand = 0; kernel >> op >> operand;) x = Apply(op, x, operand);
    if (!std::isfinite(x)) {
      std::cerr << "error: the kernel with handle " << handle << " gave no finite number\n"
                << Explain(argv[2], handle);
      return 1;
    }
  }
  std::cout << x << "\n";
}
