#include "irtrace/tools/mlir_opt/driver.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/tools/cli/output_files.h"
#include "irtrace/tools/mlir_opt/part.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"

namespace irtrace::mlir_opt {
namespace {

using Exit = MlirOptResult::Exit;

absl::Status MayWriteOutputs(const Flags& flags) {
  const std::span<const std::string> input(&flags.input, 1);
  absl::Status status = cli::MayWrite(flags.sarif, cli::OutputKind::kSarif, input);
  status.Update(cli::MayWrite(flags.debug_table, cli::OutputKind::kDebugTable, input));
  if (!status.ok()) return status;

  const std::array<std::tuple<const char*, std::string>, 3> outputs = {
      {{"-o", flags.output}, {"--sarif", flags.sarif}, {"--debug-table", flags.debug_table}}};
  std::map<std::filesystem::path, const char*> taken;
  for (const auto& [option, path] : outputs) {
    std::error_code error;
    if (path.empty() || (path != "-" && std::filesystem::is_other(path, error))) continue;
    const auto [other, is_new] = taken.emplace(
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error), option);
    if (is_new) continue;
    return absl::InvalidArgumentError(Cat(other->second, " and ", option, " would both write to ",
                                          path == "-" ? "stdout" : path));
  }
  return absl::OkStatus();
}

absl::Status FlushStandardOutput() {
  llvm::outs().flush();
  const std::error_code error = llvm::outs().error();
  // LLVM aborts at exit on an error that is still set.
  llvm::outs().clear_error();
  return error ? absl::UnknownError("cannot write to standard output: " + error.message())
               : absl::OkStatus();
}

class AtomicFileStream final : public llvm::raw_ostream {
 public:
  explicit AtomicFileStream(const std::string& path) : file_(path) {
    SetBufferSize(kBufferBytes);
    if (!file_.temporary_path().empty()) llvm::sys::RemoveFileOnSignal(file_.temporary_path());
  }
  ~AtomicFileStream() override { flush(); }

  const absl::Status& status() const { return file_.status(); }
  absl::Status Commit() {
    flush();
    return file_.Commit();
  }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  void write_impl(const char* bytes, size_t size) override {
    file_.Append({bytes, size});
    written_ += size;
  }
  uint64_t current_pos() const override { return written_; }

  AtomicFile file_;
  uint64_t written_ = 0;
};

// Finds where the parts of a split file begin. MLIR gives a copy of each, in order.
class PartFinder {
 public:
  PartFinder(llvm::StringRef file, llvm::StringRef marker) : file_(file), marker_(marker) {}

  LineColumn Next(llvm::StringRef part) {
    if (marker_.empty()) return {1, 1};
    const size_t begin = std::min(file_.find(part, earliest_), file_.size());
    line_ += file_.slice(counted_, begin).count('\n');
    counted_ = begin;
    earliest_ = begin + part.size() + marker_.size();
    // The rest of an overlong marker does not parse. MLIR puts that error in the first column.
    if (part.starts_with(marker_.take_back())) return {line_, 1};
    return {line_, static_cast<uint32_t>(begin - file_.rfind('\n', begin))};
  }

 private:
  const llvm::StringRef file_;
  const llvm::StringRef marker_;
  size_t earliest_ = 0;
  size_t counted_ = 0;
  uint32_t line_ = 1;
};

class Driver {
 public:
  explicit Driver(const Job& job) : flags_(job.flags), shared_(job) {}

  // Runs `compile` with the SARIF log open.
  Exit Logged(llvm::function_ref<Exit()> compile) {
    if (!Check(MayWriteOutputs(flags_)) || !Check(shared_.reporting.OpenSarif())) {
      return Exit::kBadUsage;
    }
    const Exit exit = compile();
    return Check(shared_.reporting.CloseSarif()) && Check(FlushStandardOutput()) ? exit
                                                                                 : Exit::kBadUsage;
  }

  Exit CompileFile() {
    if (flags_.input == "-" && llvm::sys::Process::StandardInIsUserInput()) {
      flags_.Complain("reading from the terminal, until Ctrl-D");
    }
    std::string error;
    const std::unique_ptr<llvm::MemoryBuffer> input = mlir::openInputFile(flags_.input, &error);
    if (input == nullptr) return Refuse(error);
    if (flags_.output == "-") return Compile(*input, llvm::outs());

    AtomicFileStream output(flags_.output);
    if (!Check(output.status())) return Exit::kBadUsage;
    const Exit exit = Compile(*input, output);
    return exit != Exit::kSuccess || Check(output.Commit()) ? exit : Exit::kBadUsage;
  }

  Exit Compile(const llvm::MemoryBuffer& input, llvm::raw_ostream& output) {
    const SourceId file = AddSource(input);
    const mlir::MlirOptMainConfig& config = shared_.job.config;
    PartFinder finder(input.getBuffer(), config.inputSplitMarker());
    Exit exit = Exit::kSuccess;
    const auto compile = [&](std::unique_ptr<llvm::MemoryBuffer> text, llvm::raw_ostream& out) {
      const LineColumn begin = finder.Next(text->getBuffer());
      exit = std::max(exit, CompilePart(shared_, {std::move(text), file, begin}, out));
      return mlir::success();
    };
    static_cast<void>(mlir::splitAndProcessBuffer(
        llvm::MemoryBuffer::getMemBuffer(input.getMemBufferRef(), /*RequiresNullTerminator=*/false),
        compile, output, config.inputSplitMarker(), config.outputSplitMarker()));
    return exit != Exit::kSuccess || Check(WriteTable()) ? exit : Exit::kBadUsage;
  }

 private:
  bool Check(const absl::Status& status) const {
    if (!status.ok()) flags_.Complain(StdView(status.message()));
    return status.ok();
  }

  Exit Refuse(std::string_view cause) {
    const std::unique_ptr<DiagnosticContext> diagnostics =
        shared_.reporting.NewContextWithoutDump();
    const DiagnosticScope current(*diagnostics);
    Diagnostic(kUnreadableInput, cause).Emit();
    return Exit::kBadUsage;
  }

  // The input's text is copied only if a message needs it.
  SourceId AddSource(const llvm::MemoryBuffer& input) {
    shared_.traces.SetSourceLoader(
        [&input, search = ir::SearchForSources({ir::FolderOf(flags_.input)}, flags_.path_map)](
            const SourceFile& file) -> std::optional<LoadedSource> {
          if (file.path() != input.getBufferIdentifier()) return search(file);
          if (mlir::isBytecode(input)) return std::nullopt;
          return LoadedSource{file.path(), input.getBuffer().str()};
        });
    return shared_.traces.AddSource(input.getBufferIdentifier());
  }

  absl::Status WriteTable() const {
    if (flags_.debug_table.empty()) return absl::OkStatus();
    if (flags_.debug_table != "-") return WriteFile(flags_.debug_table, shared_.table.Serialize());
    llvm::outs() << shared_.table.Serialize();
    return absl::OkStatus();
  }

  const Flags& flags_;
  SharedByParts shared_;
};

}  // namespace

MlirOptResult CompileFile(const Job& job) {
  Driver driver(job);
  return driver.Logged([&] { return driver.CompileFile(); });
}

MlirOptResult CompileBuffer(const Job& job, const llvm::MemoryBuffer& input,
                            llvm::raw_ostream& output) {
  Driver driver(job);
  return driver.Logged([&] { return driver.Compile(input, output); });
}

}  // namespace irtrace::mlir_opt
