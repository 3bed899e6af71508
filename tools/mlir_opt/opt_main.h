// mlir::MlirOptMain, with irtrace installed. A project's opt tool changes one line:
//
//   int main(int argc, char** argv) {
//     mlir::DialectRegistry registry;
//     ...
//     return mlir::asMainReturnCode(irtrace::MlirOptMain(argc, argv, "my-opt", registry));
//   }
//
// It keeps all of MLIR's flags, and gains call stacks, SARIF, dumps, reports of crashes and the
// audit of lost locations. docs/mlir.md lists the flags that it adds.

#ifndef IRTRACE_TOOLS_MLIR_OPT_OPT_MAIN_H_
#define IRTRACE_TOOLS_MLIR_OPT_OPT_MAIN_H_

#include <memory>

#include "llvm/ADT/StringRef.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace irtrace {

// MLIR's result, which also tells errors in the input from a command that could not be carried out.
class MlirOptResult : public mlir::LogicalResult {
 public:
  enum Exit { kSuccess = 0, kErrors = 1, kBadUsage = 2 };

  MlirOptResult(Exit exit) : LogicalResult(success(exit == kSuccess)), exit_(exit) {}  // NOLINT

  Exit exit_status() const { return exit_; }

 private:
  Exit exit_;
};

// Parses the command line, and does what it says. `name` heads the text of --help.
MlirOptResult MlirOptMain(int argc, char** argv, llvm::StringRef name,
                          mlir::DialectRegistry& registry);

// The other two are for a tool that parses its command line itself. For irtrace's flags, it calls
// this before it does so. A flag whose name is taken by then is called --irtrace-NAME.
void RegisterMlirOptFlags();

// "-" is standard input or output.
MlirOptResult MlirOptMain(int argc, char** argv, llvm::StringRef input, llvm::StringRef output,
                          mlir::DialectRegistry& registry);

MlirOptResult MlirOptMain(llvm::raw_ostream& output, std::unique_ptr<llvm::MemoryBuffer> input,
                          mlir::DialectRegistry& registry, const mlir::MlirOptMainConfig& config);

}  // namespace irtrace

#endif  // IRTRACE_TOOLS_MLIR_OPT_OPT_MAIN_H_
