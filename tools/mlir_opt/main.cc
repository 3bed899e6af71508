// The command line of irtrace-mlir-opt. It is LLVM's, so that MLIR's own flags work unchanged.

#include <string>

#include "irtrace/tools/mlir_opt/driver.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "mlir-c/RegisterEverything.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/ToolUtilities.h"

namespace {

namespace cl = llvm::cl;

constexpr const char* kOverview =
    "mlir-opt with call stacks, SARIF, failure dumps and an audit of lost locations.\n\n"
    "Passes are given as for mlir-opt: --pass-pipeline='builtin.module(cse)', or --cse.\n"
    "Its --mlir-print-* flags work too.\n"
    "Exit status: 0 without errors, 1 with errors, 2 for bad usage or an unusable file.\n";

int BadUsage(const llvm::Twine& message) {
  llvm::errs() << "irtrace-mlir-opt: " << message << "\n";
  return static_cast<int>(irtrace::MlirOptExit::kBadUsage);
}

}  // namespace

int main(int argc, char** argv) {
  const llvm::InitLLVM llvm_runtime(argc, argv);
  mlir::DialectRegistry dialects;
  mlirRegisterAllDialects(wrap(&dialects));
  mlirRegisterAllPasses();
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  const mlir::PassPipelineCLParser pipeline("", "Passes to run", "p");

  cl::OptionCategory category("Options");
  const cl::cat ours(category);
  const cl::value_desc file("FILE");
  cl::opt<std::string> input(cl::Positional, ours, cl::desc("[INPUT]"), cl::init("-"));
  cl::opt<std::string> output("o", ours, file, cl::desc("Write the result here"), cl::init("-"));
  cl::opt<std::string> split("split-input-file", ours, cl::ValueOptional, cl::value_desc("MARKER"),
                             cl::desc("Compile each part between '// -----' lines by itself"));
  cl::opt<bool> unregistered("allow-unregistered-dialect", ours,
                             cl::desc("Accept operations of unknown dialects"));
  cl::opt<unsigned> jobs("jobs", ours, cl::value_desc("N"),
                         cl::desc("Run passes on N threads (default: one for each core)"));
  cl::opt<std::string> sarif("sarif", ours, file, cl::desc("Also write diagnostics as SARIF"));
  cl::opt<std::string> table("debug-table", ours, file,
                             cl::desc("Write a debug table of the result's operations"));
  cl::opt<std::string> dump_dir("dump-dir", ours, cl::value_desc("DIR"),
                                cl::desc("Leave failure dumps under DIR"));
  cl::opt<bool> no_dump("no-dump", ours, cl::desc("Leave no failure dump"));
  cl::opt<bool> no_audit("no-audit", ours, cl::desc("Do not look for passes that drop locations"));
  cl::list<std::string> path_map("path-map", ours, cl::value_desc("FROM=TO"),
                                 cl::desc("Look under TO for Python files that were under FROM"));
  cl::opt<bool> all_frames("all-frames", ours, cl::desc("Show library frames one by one"));
  cl::opt<bool> strict("warnings-as-errors", ours, cl::desc("Treat warnings as errors"));

  // The shared library brings hundreds of LLVM's own flags with it.
  cl::HideUnrelatedOptions(category);
  cl::Option& pass_pipeline = *cl::getRegisteredOptions()["pass-pipeline"];
  pass_pipeline.addCategory(category);
  pass_pipeline.setHiddenFlag(cl::NotHidden);
  if (!cl::ParseCommandLineOptions(argc, argv, kOverview, &llvm::errs())) {
    return static_cast<int>(irtrace::MlirOptExit::kBadUsage);
  }
  if (no_dump && !dump_dir.empty()) return BadUsage("--dump-dir and --no-dump exclude each other");

  irtrace::MlirOptOptions options{
      .input = input,
      .output = output,
      .split_marker = split,
      .allow_unregistered_dialects = unregistered,
      .audit = !no_audit,
      .jobs = jobs,
      .sarif = sarif,
      .debug_table = table,
      .dump = {.enabled = !no_dump, .directory = dump_dir},
      .all_frames = all_frames,
      .warnings_as_errors = strict,
  };
  if (split.getNumOccurrences() > 0 && split.empty()) {
    options.split_marker = mlir::kDefaultSplitMarker;
  }
  for (const llvm::StringRef mapping : path_map) {
    if (!mapping.contains('=')) return BadUsage("--path-map takes FROM=TO, not '" + mapping + "'");
    const auto [from, to] = mapping.split('=');
    options.path_map.push_back({from.str(), to.str()});
  }
  return static_cast<int>(irtrace::RunMlirOpt(options, dialects, pipeline));
}
