#include "irtrace/diag/diagnostic.h"

#include <algorithm>
#include <cstdio>

#include "irtrace/diag/context.h"
#include "irtrace/diag/internal/context_state.h"
#include "irtrace/diag/internal/routing.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {

Diagnostic::Diagnostic(const Rule& rule, std::shared_ptr<const Rule> owned,
                       std::initializer_list<std::string_view> arguments)
    : context_(internal::CurrentContext()),
      owned_rule_(std::move(owned)),
      rule_(owned_rule_ != nullptr ? *owned_rule_ : rule),
      verbosity_(context_ != nullptr ? context_->options.verbosity : ContextOptions().verbosity) {
  absl::StatusOr<std::string> message = FormatMessage(rule, {arguments.begin(), arguments.size()});
  report_.level = rule.level;
  report_.message =
      message.ok() ? *std::move(message) : Cat(rule.message, " (", message.status().message(), ")");
}

Diagnostic& Diagnostic::SetLevel(Level level) {
  report_.level = level;
  return *this;
}

Diagnostic& Diagnostic::SetMessage(std::string message) {
  report_.message = std::move(message);
  return *this;
}

Diagnostic& Diagnostic::At(SourceFrame source) {
  report_.at = std::move(source);
  return *this;
}

Diagnostic& Diagnostic::At(const Location& location) {
  const TraceManager* traces = TraceManager::Current();
  return traces != nullptr ? At(WithLinesAround(*traces, location, Resolve(*traces, location)))
                           : *this;
}

Diagnostic& Diagnostic::At(DebugInfo info) {
  const TraceManager* traces = TraceManager::Current();
  return traces != nullptr ? SetSnapshot(SnapshotOf(*traces, info)) : *this;
}

Diagnostic& Diagnostic::SetSnapshot(Snapshot snapshot) {
  report_.snapshot = std::move(snapshot);
  has_snapshot_ = true;
  return *this;
}

Diagnostic& Diagnostic::SetInferredModule(std::string path, std::string evidence) {
  report_.inferred_module = {std::move(path), std::move(evidence)};
  return *this;
}

Diagnostic& Diagnostic::AddLocation(SourceFrame source, std::string label) {
  report_.locations.push_back({std::move(source), std::move(label)});
  return *this;
}

Diagnostic& Diagnostic::AddLocation(const Location& location, std::string label) {
  const TraceManager* traces = TraceManager::Current();
  return AddLocation(traces != nullptr ? Resolve(*traces, location) : SourceFrame(),
                     std::move(label));
}

Diagnostic& Diagnostic::AddLocation(DebugInfo info, std::string label) {
  const TraceManager* traces = TraceManager::Current();
  return AddLocation(traces != nullptr ? UserFrame(*traces, info) : SourceFrame(),
                     std::move(label));
}

Diagnostic& Diagnostic::AddStack(Stack stack) {
  report_.stacks.push_back(std::move(stack));
  return *this;
}

Diagnostic& Diagnostic::AddStack(std::string title, std::vector<SourceFrame> frames) {
  Stack::Frames numbered;
  numbered.reserve(frames.size());
  for (SourceFrame& frame : frames) numbered.push_back({std::move(frame)});
  return AddStack(Stack(std::move(title), std::move(numbered)));
}

Diagnostic& Diagnostic::AddDiagram(Diagram diagram) {
  std::erase_if(diagram.edges, [&](const Diagram::Edge& edge) {
    return std::max(edge.from, edge.to) >= diagram.nodes.size();
  });
  for (Diagram::Edge& edge : diagram.edges) {
    edge.mark_end = std::min(edge.mark_end, edge.label.size());
    edge.mark_begin = std::min(edge.mark_begin, edge.mark_end);
  }
  report_.diagrams.push_back(std::move(diagram));
  return *this;
}

Diagnostic& Diagnostic::AddStep(FlowStep step) {
  report_.steps.push_back(std::move(step));
  return *this;
}

Diagnostic& Diagnostic::AddCall(std::string_view function, SourceFrame source,
                                std::map<std::string, std::string> arguments) {
  return AddStep({std::move(source), Cat("call to ", function), std::move(arguments)});
}

Diagnostic& Diagnostic::SetProperty(std::string name, std::string value) {
  report_.properties[std::move(name)] = std::move(value);
  return *this;
}

Diagnostic& Diagnostic::AddTag(std::string tag) {
  if (std::ranges::find(report_.tags, tag) == report_.tags.end()) {
    report_.tags.push_back(std::move(tag));
  }
  return *this;
}

Diagnostic& Diagnostic::AddNote(std::string title, std::vector<std::string> lines) {
  report_.notes.push_back({std::move(title), std::move(lines)});
  return *this;
}

Diagnostic& Diagnostic::AddHelp(std::string help) {
  report_.help.push_back(std::move(help));
  return *this;
}

Diagnostic& Diagnostic::SetCause(absl::Status cause) {
  if (cause.ok()) return *this;
  report_.causes = {{absl::StatusCodeToString(cause.code()), std::string(cause.message())}};
  // A status that came from a report brings that report's causes and stack.
  if (const auto inner = context_ != nullptr ? context_->Find(cause) : nullptr) {
    report_.causes = {{std::string(inner->rule->id), inner->message}};
    report_.causes.insert(report_.causes.end(), inner->causes.begin(), inner->causes.end());
    if (!inner->snapshot.frames.empty()) {
      AddStack(Stack("stack of the cause", inner->snapshot.frames));
    }
  }
  status_ = std::move(cause);
  return *this;
}

Diagnostic& Diagnostic::SetCause(std::exception_ptr exception, std::vector<Cause> causes) {
  exception_ = std::move(exception);
  report_.causes = std::move(causes);
  return *this;
}

void Diagnostic::AddLogLine(Verbosity verbosity, std::string text, bool heading) {
  if (context_ != nullptr && context_->echoes_log) {
    std::fputs(Cat(rule_.id, ": ", Printable(text), "\n").c_str(), stderr);
  }
  report_.log.push_back({verbosity, section_depth_, heading, std::move(text)});
}

SourceFrame FrontendFrame(std::string file, uint32_t line, std::string function,
                          std::string line_text) {
  const TextSource source = line_text.empty() ? TextSource::kNone : TextSource::kRecorded;
  line_text = Abbreviated(line_text, Excerpt::kMaxBytes);
  return {.file = std::move(file),
          .begin = {line},
          .end = {line},
          .function = std::move(function),
          .excerpt = {std::move(line_text), source}};
}

}  // namespace irtrace
