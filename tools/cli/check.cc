#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <ostream>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/ir/source_search.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/thread_context.h"

namespace irtrace::cli {
namespace {

// What is left of a model once its IR is gone.
struct Checked {
  std::unique_ptr<DiagnosticContext> context;
  int exit_code = kExitOk;
  size_t nodes = 0;
  std::string outputs;
};

// As ToString, but a symbol never holds a comma or a bracket, so that a script can split the line.
std::string OutputType(const ir::TypePool& types, const ir::Type* type) {
  if (type == nullptr || type->kind < ir::TypeKind::kTensor) return "?[*]";
  if (!type->ranked) return Printable(ToString(types, *type));
  const auto spell = [&](std::string* out, ir::Dim dim) {
    *out += dim >= ir::kUnknownDim ? DimToString(types, dim)
                                   : absl::StrReplaceAll(Printable(types.SymbolName(dim)),
                                                         {{",", ";"}, {"[", "("}, {"]", ")"}});
  };
  return absl::StrCat(DTypeName(type->dtype), "[", absl::StrJoin(type->dims, ",", spell), "]");
}

Checked CheckOne(const std::string& path, const ir::CompileOptions& options, bool show_outputs) {
  ir::Compilation compilation(path, options);
  Checked checked{.exit_code = ExitCodeOf(compilation)};
  checked.context = std::move(compilation.context());
  if (checked.exit_code == kExitUnusable) return checked;
  ir::Module& module = compilation.module();
  for (const ir::Graph* graph : module.graphs()) {
    checked.nodes += std::ranges::count_if(graph->nodes, [](const ir::Node* node) {
      return node->kind == ir::NodeKind::kCall && !IsBuiltin(*node, "get");
    });
  }
  const ir::Activation& main = compilation.analysis().storage.front();
  for (const ir::Node* output : module.main().outputs) {
    if (!show_outputs || output == nullptr) continue;
    absl::StrAppend(&checked.outputs, Printable(output->name), ": ",
                    OutputType(module.types(), main.TypeOf(output)), "\n");
  }
  return checked;
}

// SARIF paths are relative to the working directory, unless the one model lies elsewhere.
std::string DefaultSourceRoot(const std::vector<std::string>& models) {
  std::error_code error;
  const std::filesystem::path relative = std::filesystem::relative(models[0], error);
  const bool elsewhere = !relative.empty() && *relative.begin() == "..";
  return models.size() == 1 && elsewhere ? ir::FolderOf(models[0]) : "";
}

// Checks the models on `jobs` threads, and hands them over in order.
class Batch {
 public:
  Batch(const CheckOptions& options, ir::CompileOptions compile)
      : options_(options), compile_(std::move(compile)), results_(options.models.size()) {
    const size_t jobs = std::min(options.jobs, options.models.size());
    try {
      while (jobs > 1 && workers_.size() < jobs) workers_.emplace_back([this] { Work(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The threads that the system did allow do all the work.
    }
  }

  Checked Take(size_t index) {
    return workers_.empty() ? Run(index) : results_[index].get_future().get();
  }

 private:
  void Work() {
    for (size_t index = next_++; index < results_.size(); index = next_++)
      results_[index].set_value(Run(index));
  }

  Checked Run(size_t index) const {
    const AdoptContext task(parent_, index);
    return CheckOne(options_.models[index], compile_, options_.show_outputs);
  }

  const CheckOptions& options_;
  const ir::CompileOptions compile_;
  const ThreadContext parent_ = ThreadContext::Borrow();
  std::vector<std::promise<Checked>> results_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace

int Check(const CheckOptions& options, const Console& console) {
  ConsoleSink text(console, options.all_frames);
  std::optional<SarifSink> sarif;
  if (!options.sarif.empty()) sarif.emplace(options.sarif);

  ir::CompileOptions compile = options.compile;
  if (compile.context.source_root.empty())
    compile.context.source_root = DefaultSourceRoot(options.models);
  compile.context.version = kVersion;
  Batch batch(options, std::move(compile));
  const size_t count = options.models.size();
  const bool shows_progress = console.interactive && count > 1;
  int exit_code = kExitOk;
  size_t failed = 0;
  for (size_t i = 0; i < count; ++i) {
    const std::string path = Printable(options.models[i]);
    if (shows_progress)
      console.err << absl::StrCat("[", i + 1, "/", count, "] ", Abbreviated(path, 60))
                  << std::flush;
    Checked checked = batch.Take(i);
    if (shows_progress) console.err << "\r\x1b[K";

    // Dumps are written here too, so that their number does not depend on the threads.
    checked.context->AddSink(text);
    if (sarif) checked.context->AddSink(*sarif);
    const size_t errors = checked.context->count(Level::kError);
    checked.context.reset();
    if (!checked.outputs.empty())
      console.out << (count > 1 ? "# " + path + "\n" : "") << checked.outputs << std::flush;
    if (checked.exit_code == kExitOk && count == 1)
      console.err << absl::StrCat(path, ": no errors in ", Counted(checked.nodes, "node"), "\n");
    if (checked.exit_code == kExitErrors && count > 1)
      console.err << absl::StrCat(path, ": ", Counted(errors, "error"), "\n");
    failed += checked.exit_code != kExitOk ? 1 : 0;
    exit_code = std::max(exit_code, checked.exit_code);
  }
  if (count > 1) console.err << absl::StrCat("\n", count, " models checked, ", failed, " failed\n");
  const absl::Status written = sarif ? sarif->Close() : absl::OkStatus();
  return written.ok() ? exit_code : console.Refuse(written.message());
}

}  // namespace irtrace::cli
