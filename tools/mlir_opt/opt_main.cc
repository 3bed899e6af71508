#include "irtrace/tools/mlir_opt/opt_main.h"

#include <optional>
#include <string>
#include <utility>

#include "irtrace/tools/mlir_opt/crash_dump.h"
#include "irtrace/tools/mlir_opt/driver.h"
#include "irtrace/tools/mlir_opt/flags.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "mlir/Debug/Counter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

namespace irtrace {
namespace {

namespace cl = llvm::cl;

// The flags that list what the tool has, and read no input.
bool OnlyLists(const mlir::MlirOptMainConfig& config) {
#if LLVM_VERSION_MAJOR >= 20
  if (config.shouldListPasses()) return true;
#endif
  return config.shouldShowDialects();
}

// Calls `compile` with irtrace's flags, if there is something to compile.
MlirOptResult Start(std::string program, mlir::DialectRegistry& registry,
                    const mlir::MlirOptMainConfig& config,
                    llvm::function_ref<MlirOptResult(mlir_opt::Flags&)> compile) {
  if (OnlyLists(config)) {
    const mlir::LogicalResult listed =
        mlir::MlirOptMain(llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""), registry, config);
    return mlir::succeeded(listed) ? MlirOptResult::kSuccess : MlirOptResult::kErrors;
  }
  std::optional<mlir_opt::Flags> flags = mlir_opt::ReadFlags(std::move(program));
  return flags ? compile(*flags) : MlirOptResult::kBadUsage;
}

}  // namespace

void RegisterMlirOptFlags() { mlir_opt::RegisterFlags(); }

// mlir::registerAndParseCLIOptions would leave no moment at which to add flags after MLIR's.
MlirOptResult MlirOptMain(int argc, char** argv, llvm::StringRef name,
                          mlir::DialectRegistry& registry) {
  static cl::opt<std::string> input(cl::Positional, cl::desc("[INPUT]"), cl::init("-"));
  static cl::opt<std::string> output("o", cl::value_desc("filename"), cl::init("-"),
                                     cl::desc("Write the result here, if there is no failure"));
  mlir::MlirOptMainConfig::registerCLOptions(registry);
  mlir::registerMLIRContextCLOptions();
  mlir::registerAsmPrinterCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  mlir::tracing::DebugCounter::registerCLOptions();
  RegisterMlirOptFlags();

  // Tests of --help look for MLIR's heading.
  static const std::string overview =
      name.str() + "\nAvailable Dialects: " + llvm::join(registry.getDialectNames(), ", ");
  if (!cl::ParseCommandLineOptions(argc, argv, overview, &llvm::errs())) {
    return MlirOptResult::kBadUsage;
  }
  return irtrace::MlirOptMain(argc, argv, input, output, registry);
}

MlirOptResult MlirOptMain(int argc, char** argv, llvm::StringRef input, llvm::StringRef output,
                          mlir::DialectRegistry& registry) {
  // Ahead of LLVM's own hook, which takes its time to print the native stack.
  mlir_opt::InstallCrashHook();
  const llvm::InitLLVM llvm_runtime(argc, argv);
  const mlir::MlirOptMainConfig config = mlir::MlirOptMainConfig::createFromCLOptions();
  return Start(argv[0], registry, config, [&](mlir_opt::Flags& flags) {
    flags.input = input;
    flags.output = output;
    return mlir_opt::CompileFile({flags, registry, config});
  });
}

MlirOptResult MlirOptMain(llvm::raw_ostream& output, std::unique_ptr<llvm::MemoryBuffer> input,
                          mlir::DialectRegistry& registry, const mlir::MlirOptMainConfig& config) {
  mlir_opt::InstallCrashHook();
  static char in_program = 0;
  return Start(llvm::sys::fs::getMainExecutable("", &in_program), registry, config,
               [&](mlir_opt::Flags& flags) {
                 flags.input = input->getBufferIdentifier();
                 return mlir_opt::CompileBuffer({flags, registry, config}, *input, output);
               });
}

}  // namespace irtrace
