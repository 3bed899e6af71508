// One model from its file to its analysis, which is what every subcommand that takes a model does.

#ifndef IRTRACE_TOOLS_CLI_COMPILATION_H_
#define IRTRACE_TOOLS_CLI_COMPILATION_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/diag/context.h"
#include "irtrace/ir/activation.h"
#include "irtrace/ir/graph.h"
#include "irtrace/ir/input_shapes.h"
#include "irtrace/ir/passes/passes.h"
#include "irtrace/trace/table/path_prefix.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::cli {

inline constexpr std::string_view kVersion = "0.1.0";

// The process's exit codes, from the best outcome to the worst.
inline constexpr int kExitOk = 0;
inline constexpr int kExitErrors = 1;
inline constexpr int kExitUnusable = 2;

struct CompileOptions {
  std::vector<ir::InputShape> input_shapes;
  std::vector<ir::Pass> passes;
  std::vector<PathPrefix> path_map;
  // The name, the artifact and the version are filled in for each model.
  ContextOptions context;
};

class Compilation {
 public:
  // Reads and analyses the model. `text` stands for the file's bytes if it is given.
  Compilation(std::string path, const CompileOptions& options,
              std::optional<std::string_view> text = {});

  const std::string& path() const { return path_; }
  int exit_code() const;

  // Holds the diagnostics, which have not been flushed. It may be taken, and outlives the rest.
  std::unique_ptr<DiagnosticContext>& context() { return context_; }

  // These are empty if the model could not be read. Make `traces` current to use the module.
  TraceManager& traces() { return traces_; }
  ir::Module& module() { return module_; }
  const ir::Analysis& analysis() const { return analysis_; }

 private:
  void Compile(std::string_view bytes, const CompileOptions& options);

  // Drops what has been reported, and reports only that the model cannot be checked.
  template <typename MakeDiagnostic>
  void Refuse(MakeDiagnostic make);
  void Refuse(std::string_view why);

  const std::string path_;
  TraceManager traces_;
  std::unique_ptr<DiagnosticContext> context_;
  ir::Module module_;
  ir::Analysis analysis_;
  bool refused_ = false;
};

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_COMPILATION_H_
