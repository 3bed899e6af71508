// One thing to tell the user, put together and then handed to its context.
//
//   return Diagnostic(kRankMismatch, 2, rank)
//       .AddLocation(producer->debug_info, "this has the wrong rank")
//       .AddHelp("flatten it first")
//       .Fail();
//
// Emit and Fail add the thread's eval stacks, so most diagnostics need no location of their own. A
// diagnostic belongs to one thread at a time, and is used up by Emit or Fail.

#ifndef IRTRACE_DIAG_DIAGNOSTIC_H_
#define IRTRACE_DIAG_DIAGNOSTIC_H_

#include <cstddef>
#include <exception>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "irtrace/diag/internal/message_piece.h"
#include "irtrace/diag/report.h"
#include "irtrace/diag/rule.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/strings.h"

namespace irtrace {

class DiagnosticContext;

namespace internal {
struct ContextState;
}  // namespace internal

// Tells payload types apart without RTTI.
using PayloadType = const void*;
template <typename T>
inline constexpr char kPayloadTag = 0;
template <typename T>
constexpr PayloadType PayloadTypeOf() {
  return &kPayloadTag<T>;
}

class [[nodiscard]] Diagnostic {
 public:
  // For the context that is current on this thread. Arguments are anything that absl::StrCat takes,
  // or that has an operator<<.
  template <size_t kArguments, typename... Arguments,
            std::enable_if_t<sizeof...(Arguments) == kArguments, int> = 0>
  [[nodiscard]] explicit Diagnostic(const StaticRule<kArguments>& rule,
                                    const Arguments&... arguments)
      : Diagnostic(rule, nullptr, {internal::Spelled(arguments)...}) {}

  // For a rule that is known only at run time, which is copied. If the arguments do not fit, the
  // message says so.
  template <typename RunTimeRule, typename... Arguments,
            std::enable_if_t<std::is_same_v<RunTimeRule, Rule>, int> = 0>
  [[nodiscard]] explicit Diagnostic(const RunTimeRule& rule, const Arguments&... arguments)
      : Diagnostic(rule, CopyRule(rule), {internal::Spelled(arguments)...}) {}

  const Rule& rule() const { return rule_; }
  Level level() const { return report_.level; }
  const std::string& message() const { return report_.message; }
  bool has_log() const { return !report_.log.empty(); }

  // Whether Emit would report an error, given the context's settings and any open trial. A host can
  // skip work that only an error needs.
  bool WillBeError() const;

  Diagnostic& SetLevel(Level level);
  Diagnostic& SetMessage(std::string message);

  // Sends the reader here, and not to the innermost eval frame. A Location or DebugInfo is resolved
  // at once, in the current manager.
  Diagnostic& At(SourceFrame source);
  Diagnostic& At(const Location& location);

  // Stands in for the eval stacks: the stack is the calls that `info` was inlined through.
  Diagnostic& At(DebugInfo info);

  // Stacks that were taken earlier or on another thread.
  Diagnostic& SetSnapshot(Snapshot snapshot);

  Diagnostic& SetInferredModule(std::string path, std::string evidence);

  Diagnostic& AddLocation(SourceFrame source, std::string label);
  Diagnostic& AddLocation(const Location& location, std::string label);
  Diagnostic& AddLocation(DebugInfo info, std::string label);

  // The stack's top frame also becomes a location. native_stack.h gives the C++ stack.
  Diagnostic& AddStack(Stack stack);

  // A frontend's own stack, such as Python's, outermost first.
  Diagnostic& AddStack(std::string title, std::vector<SourceFrame> frames);

  Diagnostic& AddDiagram(Diagram diagram);
  Diagnostic& AddStep(FlowStep step);

  // A step for a call, with its arguments as the step's state.
  Diagnostic& AddCall(std::string_view function, SourceFrame source,
                      std::map<std::string, std::string> arguments = {});

  Diagnostic& AddTag(std::string tag);
  // SARIF has it among the result's properties, unless it writes one of that name itself.
  Diagnostic& SetProperty(std::string name, std::string value);
  Diagnostic& AddNote(std::string title, std::vector<std::string> lines = {});
  Diagnostic& AddHelp(std::string help);

  // Records the status that this diagnostic explains, which Fail then returns.
  Diagnostic& SetCause(absl::Status cause);

  // Records an exception with its nested causes. See throwing.h.
  Diagnostic& SetCause(std::exception_ptr exception, std::vector<Cause> causes);
  const std::exception_ptr& exception() const { return exception_; }

  // Any value of the host's own, which DiagnosticContext::Payload gives back.
  template <typename T>
  Diagnostic& SetPayload(T payload) {
    payload_type_ = PayloadTypeOf<T>();
    payload_ = std::make_shared<T>(std::move(payload));
    return *this;
  }

  // Adds a line to the diagnostic's own log, if the context's verbosity keeps it. A piece that can
  // be called is lazy: it is called once if the line is kept, and otherwise never.
  template <typename... Pieces>
  Diagnostic& Log(Verbosity verbosity, const Pieces&... pieces) {
    if (verbosity >= verbosity_) AddLogLine(verbosity, Cat(internal::Forced(pieces)...), false);
    return *this;
  }

  // Puts the lines that are logged in its scope under a heading. Sections nest.
  class Section {
   public:
    template <typename... Pieces>
    [[nodiscard]] Section(Diagnostic& diagnostic, Verbosity verbosity, const Pieces&... title)
        : diagnostic_(diagnostic), outer_depth_(diagnostic.section_depth_) {
      if (verbosity < diagnostic.verbosity_) return;
      ++diagnostic.section_depth_;
      diagnostic.AddLogLine(verbosity, Cat(internal::Forced(title)...), true);
    }
    ~Section() { diagnostic_.section_depth_ = outer_depth_; }
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;

   private:
    Diagnostic& diagnostic_;
    const size_t outer_depth_;
  };

  // Hands the diagnostic to its context. With no context at all it is printed to stderr. An error
  // whose cause is an exception that has been reported is not reported again.
  void Emit();

  // Emits, and fails if the rule or the diagnostic is an error, or the context makes it one. Hiding
  // or lowering the report does not make it succeed. The status is the cause, if one was set, and
  // otherwise holds the whole message and finds its report through DiagnosticContext::Find. The
  // dump holds the report by the time this returns.
  absl::Status Fail();

 private:
  friend void FailOrThrow(Diagnostic& diagnostic);

  // `owned` is null for a rule whose text is static.
  Diagnostic(const Rule& rule, std::shared_ptr<const Rule> owned,
             std::initializer_list<std::string_view> arguments);

  void AddLogLine(Verbosity verbosity, std::string text, bool heading);

  // These are in submission.cc. The status is OK unless the diagnostic is a failure.
  absl::Status Submit(bool fail);
  absl::Status SubmitTo(internal::ContextState& context, bool fail, bool is_failure);
  absl::Status PrintAlone(bool fail, bool is_failure);
  void NoteOn(const std::exception_ptr& exception) const;

  std::shared_ptr<internal::ContextState> context_;
  std::shared_ptr<const Rule> owned_rule_;
  Rule rule_;
  // Set once an error has been reported, for the notes on an exception.
  std::shared_ptr<const void> receipt_;
  Report report_;
  bool has_snapshot_ = false;
  Verbosity verbosity_;
  size_t section_depth_ = 0;
  absl::Status status_;
  std::exception_ptr exception_;
  PayloadType payload_type_ = nullptr;
  std::shared_ptr<const void> payload_;
};

// A frame of a frontend's stack, such as one entry of a Python traceback.
SourceFrame FrontendFrame(std::string file, uint32_t line, std::string function,
                          std::string line_text = "");

}  // namespace irtrace

#endif  // IRTRACE_DIAG_DIAGNOSTIC_H_
