#include "irtrace/tools/mlir_opt/crash_dump.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/strings/str_replace.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/ir/mlir/rules.h"
#include "irtrace/trace/crash_hooks.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/signal_line.h"
#include "irtrace/trace/strings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

namespace irtrace::mlir_opt {
namespace {

// Reports are written by a copy of the process, in which a lock that another thread held is never
// released. So the other workers stop before their next pass, and are given a moment to get there.
constinit std::atomic<int> g_crashed_threads = 0;
constexpr std::chrono::milliseconds kPause(50);

void OnCrash(void* /*cookie*/) {
  ++g_crashed_threads;
  std::this_thread::sleep_for(kPause);
  WriteWaitingReports();
  --g_crashed_threads;
}

std::string ForShell(const std::string& word) {
  const auto is_plain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("-_./=+").contains(c);
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  return Cat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

// The flags that say how the input is read and checked.
std::vector<std::string> ReadingFlags(const Job& job) {
  const mlir::MlirOptMainConfig& config = job.config;
  std::vector<std::string> flags = job.flags.plugins;
  if (!config.getIrdlFile().empty()) flags.push_back("--irdl-file=" + config.getIrdlFile().str());
  if (config.shouldAllowUnregisteredDialects()) flags.emplace_back("--allow-unregistered-dialect");
  if (config.shouldUseExplicitModule()) flags.emplace_back("--no-implicit-module");
  if (!config.shouldVerifyPasses()) flags.emplace_back("--verify-each=false");
  if (!VerifiesInput(config)) flags.emplace_back("--mlir-very-unsafe-disable-verifier-on-parsing");
  return flags;
}

}  // namespace

void InstallCrashHook() {
  static constinit std::once_flag once;
  std::call_once(once, [] { llvm::sys::AddSignalHandler(OnCrash, nullptr); });
}

class CrashDump::Follower final : public mlir::PassInstrumentation {
 public:
  explicit Follower(CrashDump& dump) : dump_(dump) {}
  ~Follower() override { dump_.passes_ = nullptr; }

  void runBeforePass(mlir::Pass* /*pass*/, mlir::Operation* /*op*/) override {
    // For a pass that overflows its stack. LLVM gives only its first thread one.
    thread_local const AlternateStack alternate;
    while (g_crashed_threads > 0) std::this_thread::sleep_for(kPause);
  }

 private:
  CrashDump& dump_;
};

std::shared_ptr<CrashDump> CrashDump::Arm(const Job& job, llvm::StringRef input,
                                          const DiagnosticContext& earlier,
                                          const DiagnosticContext& crashes) {
  std::shared_ptr<CrashDump> dump(new CrashDump(job, input, earlier, crashes));
  Register(dump);
  return dump;
}

void CrashDump::Follow(mlir::PassManager& passes) {
  passes_ = &passes;
  passes.addInstrumentation(std::make_unique<Follower>(*this));
}

void CrashDump::Finish(Stage stage) {
  if (stage != Stage::kFiles) return;
  Run run = crashes_.run();
  if (run.reports.empty() || run.reports.back()->rule->id != kMlirCrash.id) return;
  // The crash comes first, as what the dump is about.
  std::ranges::rotate(run.reports, run.reports.end() - 1);
  const Run earlier = earlier_.run();
  run.reports.insert(run.reports.begin() + 1, earlier.reports.begin(), earlier.reports.end());

  Dump dump(job_.flags.dump, crashes_.options().name);
  if (!dump.enabled()) return;
  WriteAll(STDERR_FILENO, RenderDumpNote(dump.Write(run)));
  if (dump.listing_path().empty()) return;
  const absl::StatusOr<std::string> command = WriteReproducer(run, dump.listing_path());
  WriteAll(STDERR_FILENO,
           RenderDumpNote(command.ok() ? Cat("to reproduce: ", *command)
                                       : Cat("no reproducer: ", command.status().message())));
}

absl::StatusOr<std::string> CrashDump::WriteReproducer(const Run& run,
                                                       const std::string& listing) const {
  std::string pipeline;
  llvm::raw_string_ostream stream(pipeline);
  if (passes_ != nullptr) passes_->printAsTextualPipeline(stream);

  // Text takes its pipeline as a resource. Bytecode gets a file of its own, and a flag.
  const bool is_text = !mlir::isBytecode({input_, ""});
  const std::string path =
      is_text ? listing : llvm::sys::path::parent_path(listing).str() + "/input.mlirbc";
  std::string command = Cat(ForShell(job_.flags.program), " ", ForShell(path));
  if (passes_ != nullptr) {
    Append(command, " ", is_text ? "--run-reproducer" : ForShell("--pass-pipeline=" + pipeline));
  }
  for (const std::string& flag : ReadingFlags(job_)) Append(command, " ", ForShell(flag));

  AtomicFile file(listing, FileAccess::kOwnerOnly);
  file.Append(
      Cat("// ", RenderDumpNote(Cat("to reproduce: ", command)), RenderAsComments(run, "//")));
  if (is_text) file.Append(Cat("\n// The input, before any pass:\n", input_.str()));
  if (is_text && passes_ != nullptr) {
    std::string quoted;
    llvm::raw_string_ostream quoter(quoted);
    llvm::printEscapedString(pipeline, quoter);
    file.Append(Cat("\n{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: \"",
                    quoted, "\",\n      disable_threading: ",
                    passes_->getContext()->isMultithreadingEnabled() ? "false" : "true",
                    "\n    }\n  }\n#-}\n"));
  }
  absl::Status status = file.Commit();
  if (!is_text) status.Update(WriteFile(path, input_, FileAccess::kOwnerOnly));
  if (!status.ok()) return status;
  return command;
}

}  // namespace irtrace::mlir_opt
