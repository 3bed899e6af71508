// One model from its file to its analysis, in any of the formats.
//
//   Compilation compilation("model.onnx", {});
//   for (const auto& report : compilation.Finish().reports) ...

#ifndef IRTRACE_IR_DRIVER_COMPILATION_H_
#define IRTRACE_IR_DRIVER_COMPILATION_H_

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "irtrace/diag/context.h"
#include "irtrace/diag/sink.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/analysis/coverage.h"
#include "irtrace/ir/analysis/sizes/contract.h"
#include "irtrace/ir/driver/inputs.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/onnx/import/importer.h"
#include "irtrace/ir/passes/passes.h"
#include "irtrace/trace/table/path_prefix.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {

// The path of a model that was piped in.
inline constexpr const char* kPipedModel = "<stdin>";

// kNone hides the rule.
struct RuleLevel {
  std::string id;
  Level level;
};

struct CompileOptions {
  InputOptions inputs;
  // Also check that onnxruntime's CPU provider can load and run the model.
  bool for_onnxruntime = false;
  bool warn_of_frozen_dims = true;
  std::vector<Pass> passes;
  std::vector<PathPrefix> path_map;
  // The model from before optimising, which lends its Python stacks. May be empty.
  std::string lines_from;
  // The last one for a rule wins.
  std::vector<RuleLevel> levels;
  // The name and the artifact are filled in for each model.
  ContextOptions context;
};

class Compilation {
 public:
  // Reads and analyses the model. `text` stands for the file's bytes if it is given.
  Compilation(const std::string& path, const CompileOptions& options,
              std::optional<std::string_view> text = {});

  // Stands for a model whose check came to nothing, and reports only why.
  Compilation(const std::string& path, const CompileOptions& options, const absl::Status& failure);

  // The model could not be read, or the options do not fit it. The one report says why.
  bool refused() const { return refused_; }

  // Null after Finish.
  const DiagnosticContext* context() const { return context_.get(); }

  // Ends the context, and returns all that it reported, however much. Call it once.
  Run Finish();

  // These are empty if the model could not be read. Make `traces` current to use the module.
  TraceManager& traces() { return traces_; }
  Module& module() { return module_; }
  const Analysis& analysis() const { return analysis_; }
  Coverage coverage() const { return CoverageOf(module_, analysis_, imported_.unread); }
  // Null if the analysis has failed.
  Contract* contract() { return contract_ ? &*contract_ : nullptr; }
  // What was asked about open sizes, and could not be answered.
  const std::vector<std::string>& doubts() const { return doubts_; }
  // The name and the type of each, as simple as the contract allows. A type may be null.
  std::vector<std::pair<std::string_view, const Type*>> Outputs();

 private:
  struct Collector final : Sink {
    void Write(const Run& more, const std::string& dump_note) override;

    std::vector<std::shared_ptr<const Report>> reports;
  };

  void Prepare(const CompileOptions& options);
  absl::Status ImportOnnx(const onnx::ModelFile& model, const CompileOptions& options);
  // Returns false if it has refused the model.
  bool Read(const onnx::ModelFile& model, const CompileOptions& options);
  // Binds each dim that is given one size, and returns the ranges of the others.
  absl::StatusOr<std::vector<SymbolRange>> BindDims(std::span<const DimRange> dims);
  AnalysisOptions OptionsFor(std::span<const ReshapedInput> reshaped);
  void CheckOpenSizes(const AnalysisOptions& analysis, std::span<const SymbolRange> ranges,
                      bool warn_of_frozen, const std::function<void(Diagnostic&)>& advise);
  void Compile(const onnx::ModelFile& model, const CompileOptions& options);

  // Drops what has been reported, and reports only that the model cannot be checked.
  template <typename MakeDiagnostic>
  void Refuse(MakeDiagnostic make);
  void Refuse(std::string_view why);

  const std::string path_;
  // The loader of `traces_` refers to it.
  onnx::ImportedModel imported_;
  TraceManager traces_;
  Collector collector_;
  std::unique_ptr<DiagnosticContext> context_;
  Module module_;
  Analysis analysis_;
  std::optional<Contract> contract_;
  std::vector<std::string> doubts_;
  bool refused_ = false;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_DRIVER_COMPILATION_H_
