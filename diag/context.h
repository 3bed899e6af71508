// Collects the diagnostics of one compilation.
//
//   TextSink terminal;
//   DiagnosticContext context({.tool = "mycc", .name = "model"});
//   context.AddSink(terminal);
//   DiagnosticScope current(context);
//   ...  // Diagnostic(...).Emit(), from any thread that has adopted this one's context
//
// A report goes to the sinks as soon as its place in program order is certain, which is at once
// unless a ThreadContext from before it is still alive. What waits is written out by Flush, by the
// destructor, at exit and on a crash. All methods are thread-safe.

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

  // The reports of earlier flushes that the context keeps. Past this it forgets the older half, and
  // its next error begins a new dump. Without flushes it keeps ten times as many.
  size_t max_retained = 10'000;
};

class DiagnosticContext {
 public:
  explicit DiagnosticContext(ContextOptions options = {});
  ~DiagnosticContext();
  DiagnosticContext(const DiagnosticContext&) = delete;
  DiagnosticContext& operator=(const DiagnosticContext&) = delete;

  // The context of the innermost DiagnosticScope, else an Engine's background, else null.
  static DiagnosticContext* Current();

  const ContextOptions& options() const;
  Verbosity verbosity() const { return options().verbosity; }
  bool echoes_log() const;

  // `pattern` is an RE2 pattern for a rule's whole id or name. The last one that matches wins, and
  // warnings_as_errors applies after it. These fail only if the pattern is malformed.
  absl::Status SetLevel(std::string_view pattern, Level level);
  absl::Status Suppress(std::string_view pattern);

  // A sink gets the later reports, and those since the last flush that had a sink. If the last sink
  // is destroyed without being removed, reports go to stderr.
  void AddSink(Sink& sink);
  void RemoveSink(Sink& sink);

  // Passes on all that waits, and brings the dump up to date. Call this when no worker is running,
  // or the order of reports depends on scheduling.
  void Flush();

  // Forgets all reports. What no sink has had is lost.
  void Clear();

  // The reports that it keeps, in program order, and the count of all so far.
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
  friend class DiagnosticScope;
  friend class Engine;

  const void* FindPayload(const Report& report, PayloadType type) const;

  const std::shared_ptr<internal::ContextState> state_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_CONTEXT_H_
