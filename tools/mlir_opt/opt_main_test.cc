// A tool with flags and passes of its own. Each case has a process, because flags are global.

#include "irtrace/tools/mlir_opt/opt_main.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "catch2/matchers/catch_matchers_string.hpp"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/tools/mlir_opt/test_command.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace irtrace::mlir_opt {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr StaticRule<0> kOwn({.id = "OWN001", .message = "not for MLIR's eyes"});

class OwnPass : public mlir::PassWrapper<OwnPass, mlir::OperationPass<>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OwnPass)

  void runOnOperation() override {
    getOperation()->emitWarning("for everyone");
    Diagnostic(kOwn).Emit();
    signalPassFailure();
  }
};

// Parses its own command line, which has a --sarif of its own, and sets up its own pipeline.
std::string OutputOfTool(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "own-opt");
  return testing::RunInChild([&] {
           llvm::cl::opt<bool> taken("sarif");
           mlir::registerPassManagerCLOptions();
           RegisterMlirOptFlags();
           llvm::cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data());
           mlir::MlirOptMainConfig config;
           config.setPassPipelineSetupFn([](mlir::PassManager& passes) {
             passes.addPass(std::make_unique<OwnPass>());
             return mlir::success();
           });
           mlir::DialectRegistry registry;
           const bool failed = mlir::failed(irtrace::MlirOptMain(
               llvm::outs(), llvm::MemoryBuffer::getMemBuffer("\nmodule {}", "in.mlir"), registry,
               config));
           llvm::errs() << "failed: " << failed << ", own flag: " << taken << "\n";
         })
      .output;
}

TEST_CASE("a tool keeps its own pipeline, and a flag that has the name of one of ours") {
  const std::string flag = "--irtrace-sarif=" + Temporary("own.log");
  CHECK_THAT(OutputOfTool({"--sarif", flag.c_str(), "--no-dump"}),
             ContainsSubstring("warning[MLR006 mlir-warning]: for everyone\n --> in.mlir:2:1") &&
                 ContainsSubstring("2 | module {}") && ContainsSubstring("failed: 1, own flag: 1"));
  CHECK_THAT(Read(Temporary("own.log")), ContainsSubstring("OWN001"));
}

TEST_CASE("what a pass reports through Diagnostic is printed beside MLIR's messages") {
  CHECK_THAT(OutputOfTool({"--message-format=mlir"}),
             ContainsSubstring("in.mlir:2:1: warning: for everyone") &&
                 ContainsSubstring("error[OWN001") && !ContainsSubstring("MLR006"));
}

}  // namespace
}  // namespace irtrace::mlir_opt
