// Collects the diagnostics of one compilation.
//
//   TextSink terminal;
//   DiagnosticContext context({.tool = "mycc", .name = "model"});
//   context.AddSink(terminal);
//   DiagnosticScope current(context);
//   ...  // Diagnostic(...).Emit(), from any thread that has adopted this one's context
//
// Reports wait in the context until Flush or its destructor puts them in program order, writes the
// dump and passes them to the sinks. All methods are thread-safe.

#ifndef IRTRACE_DIAG_CONTEXT_H_
#define IRTRACE_DIAG_CONTEXT_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/diag/dump.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/diag/report.h"
#include "irtrace/diag/sink.h"

namespace irtrace {

struct ContextOptions {
  std::string tool = "irtrace";
  std::string version{};
  // Names the compilation's dump folder.
  std::string name{};
  // See Run::category.
  std::string category{};
  // The file that is being compiled, where a report with no better place points.
  std::string artifact{};
  // SARIF paths are relative to this folder. The default is the working directory.
  std::string source_root{};

  // The least that a diagnostic's log keeps. $IRTRACE_VERBOSITY (debug, info, warning or error)
  // overrides it, and also has the kept lines echoed to stderr.
  Verbosity verbosity = Verbosity::kInfo;
  bool warnings_as_errors = false;
  // If set, a diagnostic without a payload of this type also raises kWrongPayload.
  PayloadType payload_type = nullptr;

  DumpOptions dump{};
  SnapshotOptions snapshot{};
  // For the text in a failed Status.
  TextOptions text{};
};

class DiagnosticContext {
 public:
  explicit DiagnosticContext(ContextOptions options = {});
  ~DiagnosticContext();
  DiagnosticContext(const DiagnosticContext&) = delete;
  DiagnosticContext& operator=(const DiagnosticContext&) = delete;

  // The context of the innermost DiagnosticScope, else an Engine's background, else null.
  static DiagnosticContext* Current();

  const ContextOptions& options() const { return options_; }
  Verbosity verbosity() const { return options_.verbosity; }
  bool echoes_log() const { return echoes_log_; }

  // `pattern` is an RE2 pattern for a rule's whole id or name. The last one that matches wins, and
  // warnings_as_errors applies after it. These fail only if the pattern is malformed.
  absl::Status SetLevel(std::string_view pattern, Level level);
  absl::Status Suppress(std::string_view pattern);

  // A sink gets every later flush. It outlives the context, or is removed first.
  void AddSink(Sink& sink);
  void RemoveSink(Sink& sink);

  // Call this when no worker is running, or the order of reports depends on scheduling.
  void Flush();

  // Forgets all reports. What has not been flushed is lost.
  void Clear();

  // All reports so far, flushed or not, in program order.
  Run run() const;
  size_t count(Level level) const;

  // The report that a status from Diagnostic::Fail stands for, or null.
  std::shared_ptr<const Report> Find(const absl::Status& status) const;

  // The payload of one of this context's reports, or null if it has none of that type.
  template <typename T>
  const T* Payload(const Report& report) const {
    return static_cast<const T*>(FindPayload(report, PayloadTypeOf<T>()));
  }

  // What a snapshot needs to serve as this context's next error, for a host that takes its own.
  SnapshotOptions snapshot_options() const;

 private:
  friend class Diagnostic;
  struct State;

  absl::Status Accept(Diagnostic& diagnostic, bool fail);
  const void* FindPayload(const Report& report, PayloadType type) const;

  ContextOptions options_;
  bool echoes_log_ = false;
  std::unique_ptr<State> state_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_CONTEXT_H_
