#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/dump.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/tools/cli/checked_model.h"
#include "irtrace/tools/cli/commands.h"
#include "irtrace/tools/cli/models.h"
#include "irtrace/tools/cli/output_files.h"
#include "irtrace/tools/cli/results_json.h"
#include "irtrace/tools/cli/workers.h"
#include "irtrace/trace/text.h"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;

// SARIF paths are relative to the working directory, unless the one argument lies elsewhere.
std::string DefaultSourceRoot(const std::vector<std::string>& arguments) {
  std::error_code error;
  const fs::path relative = fs::relative(arguments[0], error);
  if (arguments.size() > 1 || relative.empty() || *relative.begin() != "..") return "";
  return fs::is_directory(arguments[0], error) ? arguments[0] : ir::FolderOf(arguments[0]);
}

ir::CompileOptions ForWorkers(const CheckOptions& options) {
  ir::CompileOptions compile = options.compile;
  ContextOptions& context = compile.context;
  if (context.source_root.empty()) context.source_root = DefaultSourceRoot(options.models);
  context.version = kVersion;
  // The workers leave dumps to this process, so that their number does not depend on --jobs.
  context.snapshot.listings = Dump(context.dump, "").enabled();
  context.dump.enabled = false;
  return compile;
}

// Passes each model's results on to all the outputs.
class Results {
 public:
  Results(const CheckOptions& options, const Console& console, size_t models)
      : options_(options),
        console_(console),
        models_(models),
        text_(console, options.all_frames, options.max_errors) {
    if (options.json)
      json_.emplace(console.out,
                    TextOptions{.all_frames = options.all_frames, .fold_hint = kFoldHint});
    if (options.sarif == "-") {
      sarif_.emplace([&console](std::string_view bytes) { console.out << bytes << std::flush; });
    } else if (!options.sarif.empty() && sarif_.emplace(options.sarif).status().ok()) {
      RemoveEarlierOutput(options.sarif);
    }
  }

  void Add(const std::string& path, const CheckedModel& checked) {
    const int exit_code = checked.ExitCode();
    text_.Print(checked.run);
    const std::string dump = exit_code == kExitErrors ? WriteDump(path, checked.run) : "";
    if (sarif_) sarif_->Write(checked.run, "");
    if (json_) json_->Add(path, checked, dump);
    if (options_.show_outputs && !json_) PrintOutputs(path, checked);

    const size_t unchecked = checked.coverage.unchecked();
    if (exit_code == kExitOk && (models_ == 1 || unchecked > 0))
      console_.Say(absl::StrCat(path, ": no errors in ", ToString(checked.coverage)));
    if (exit_code == kExitOk && !checked.conditions.empty())
      console_.Say(
          absl::StrCat(path, ": it needs ", checked.conditions, "; `irtrace shapes` shows where"));
    for (const std::string& doubt : checked.doubts)
      console_.Say(absl::StrCat(path, ": not decided: ", doubt));
    if (exit_code == kExitErrors && models_ > 1)
      console_.Say(absl::StrCat(path, ": ", Counted(checked.Count(Level::kError), "error")));
    failed_ += exit_code != kExitOk ? 1 : 0;
    incomplete_ += exit_code == kExitOk && unchecked > 0 ? 1 : 0;
    exit_code_ = std::max(exit_code_, exit_code);
  }

  // Returns the exit code.
  int Finish() {
    if (models_ > 1) {
      console_.err << absl::StrCat(
          "\n", models_, " models checked, ", failed_, " failed",
          incomplete_ > 0
              ? absl::StrCat(", ", incomplete_, " passed with nodes that were not checked")
              : "",
          "\n");
    }
    if (const absl::Status written = sarif_ ? sarif_->Close() : absl::OkStatus(); !written.ok())
      exit_code_ = console_.Refuse(written.message());
    if (json_) json_->Finish(exit_code_ == kExitOk);
    return exit_code_;
  }

 private:
  // Returns the path of analyze_fail.ir, or nothing.
  std::string WriteDump(const std::string& path, const Run& run) const {
    const std::string name = path == ir::kPipedModel ? "stdin" : fs::path(path).stem();
    Dump dump(options_.compile.context.dump, name);
    console_.err << WithoutRunnerCommands(RenderDumpNote(dump.Write(run)));
    return dump.listing_path();
  }

  void PrintOutputs(const std::string& path, const CheckedModel& checked) const {
    std::string lines =
        models_ > 1 && !checked.outputs.empty() ? "# " + Printable(path) + "\n" : "";
    for (const auto& [name, type] : checked.outputs)
      absl::StrAppend(&lines, Printable(name), ": ", type, "\n");
    console_.out << WithoutRunnerCommands(lines) << std::flush;
  }

  const CheckOptions& options_;
  const Console& console_;
  const size_t models_;
  ReportPrinter text_;
  std::optional<SarifSink> sarif_;
  std::optional<ResultsJson> json_;
  size_t failed_ = 0;
  size_t incomplete_ = 0;
  int exit_code_ = kExitOk;
};

CheckedModel Unusable(const std::string& path, const ir::CompileOptions& options,
                      const absl::Status& why) {
  ir::Compilation compilation(path, options, why);
  return Conclude(compilation);
}

}  // namespace

int Check(const CheckOptions& options, const Console& console) {
  if (options.sarif == "-" && (options.json || options.show_outputs))
    return console.Refuse(absl::StrCat("--sarif - and ", options.json ? "--json" : "--show-outputs",
                                       " would both write to stdout"));
  if (std::ranges::count(options.models, "-") > 1)
    return console.Refuse("stdin holds one model, but - is given twice");
  std::vector<std::string> models;
  // A folder that gives no models fails as an unreadable model does, and costs the others nothing.
  std::vector<absl::Status> listed;
  for (const std::string& argument : options.models) {
    const absl::StatusOr<std::vector<std::string>> found = ModelsAt(argument);
    for (std::string& model : found.value_or(std::vector{argument}))
      models.push_back(std::move(model));
    listed.resize(models.size(), found.status());
  }
  if (const absl::Status status =
          MayWrite(options.sarif, OutputKind::kSarif, InputsOf(models, options.compile));
      !status.ok())
    return console.Refuse(status.message());

  const ir::CompileOptions compile = ForWorkers(options);
  Results results(options, console, models.size());
  // A worker frees a model only to make room for its next.
  std::unique_ptr<ir::Compilation> latest;
  const auto check = [&](size_t i) {
    if (!listed[i].ok()) return Unusable(models[i], compile, listed[i]);
    latest.reset();
    latest = Compile(models[i], compile, console.in);
    return Conclude(*latest);
  };
  // A worker costs more than most checks, and here a crash has nothing else to take with it.
  if (models.size() == 1 && options.sarif.empty() && !options.json) {
    results.Add(NameOfModel(models[0]), check(0));
    return results.Finish();
  }
  Workers workers(models.size(), options.jobs, [&](size_t i) { return Encode(check(i)); });
  const bool shows_progress = console.interactive && models.size() > 1;
  for (size_t i = 0; i < models.size(); ++i) {
    const std::string path = NameOfModel(models[i]);
    if (shows_progress) {
      console.err << absl::StrCat("[", i + 1, "/", models.size(), "] ",
                                  Abbreviated(Printable(path), 60))
                  << std::flush;
    }
    const absl::StatusOr<std::string> encoded = workers.Take(i);
    if (shows_progress) console.err << "\r\x1b[K";
    const absl::StatusOr<CheckedModel> checked = encoded.ok() ? Decode(*encoded) : encoded.status();
    results.Add(path, checked.ok() ? *checked : Unusable(path, compile, checked.status()));
  }
  return results.Finish();
}

}  // namespace irtrace::cli
