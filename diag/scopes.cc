#include "irtrace/diag/scopes.h"

#include <string>

#include "irtrace/diag/context.h"
#include "irtrace/diag/internal/thread_slots.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/thread_context.h"

namespace irtrace {
namespace {

InFlight* InnermostScope() { return static_cast<InFlight*>(LocalSlot()); }

std::shared_ptr<void> Route(internal::Routing routing) {
  return std::exchange(InheritedSlot(), std::make_shared<internal::Routing>(std::move(routing)));
}

}  // namespace

namespace internal {

const Routing& CurrentRouting() {
  static constinit const Routing kNone;
  const auto* routing = static_cast<const Routing*>(InheritedSlot().get());
  return routing != nullptr ? *routing : kNone;
}

bool DiscardInTrial(Level level) {
  // A host that fails while it describes a frame would bury the failure that is being reported.
  if (State().describing) return true;
  const auto& errors = CurrentRouting().trial_errors;
  if (errors != nullptr && level == Level::kError) ++*errors;
  return errors != nullptr;
}

absl::Status TrialStatus(const Report& report, const absl::Status& cause) {
  if (report.level != Level::kError) return absl::OkStatus();
  return cause.ok() ? absl::InvalidArgumentError(RenderHeadline(report)) : cause;
}

void NoteReportedFailure(const absl::Status& status, const std::exception_ptr& exception) {
  InFlight* scope = InnermostScope();
  if (scope != nullptr && !TrialScope::Open()) scope->NoteReported(status, exception);
}

}  // namespace internal

DiagnosticScope::DiagnosticScope(DiagnosticContext& context) : outer_(Route({&context})) {}

DiagnosticScope::~DiagnosticScope() { InheritedSlot() = std::move(outer_); }

TrialScope::TrialScope()
    : errors_(std::make_shared<std::atomic<size_t>>(0)),
      outer_(Route({internal::CurrentRouting().context, errors_})) {}

TrialScope::~TrialScope() { InheritedSlot() = std::move(outer_); }

bool TrialScope::Open() {
  return internal::CurrentRouting().trial_errors != nullptr || internal::State().describing;
}

InFlight::InFlight(Diagnostic& diagnostic) : diagnostic_(diagnostic), outer_(InnermostScope()) {
  LocalSlot() = this;
}

InFlight::~InFlight() {
  if (InnermostScope() == this) {
    LocalSlot() = outer_;
  } else {
    for (InFlight* inner = InnermostScope(); inner != nullptr; inner = inner->outer_) {
      if (inner->outer_ == this) inner->outer_ = outer_;
    }
  }
  if (outer_ != nullptr && !reported_status_.ok()) {
    outer_->NoteReported(reported_status_, reported_exception_);
  }
}

absl::StatusOr<Diagnostic*> InFlight::Innermost() {
  if (InnermostScope() == nullptr) {
    return absl::NotFoundError("no diagnostic is in flight on this thread");
  }
  return &InnermostScope()->diagnostic_;
}

absl::StatusOr<Diagnostic*> InFlight::Innermost(const Rule& rule) {
  std::string others;
  for (InFlight* scope = InnermostScope(); scope != nullptr; scope = scope->outer_) {
    if (scope->diagnostic_.rule().id == rule.id) return &scope->diagnostic_;
    Append(others, others.empty() ? ", only " : ", ", scope->diagnostic_.rule().id);
  }
  return absl::NotFoundError(
      Cat("no diagnostic of rule ", rule.id, " is in flight on this thread", others));
}

void InFlight::NoteReported(const absl::Status& status, const std::exception_ptr& exception) {
  reported_status_ = status;
  reported_exception_ = exception;
}

absl::Status InFlight::Finish(absl::Status outcome) {
  if (outcome.ok()) {
    if (diagnostic_.has_log()) diagnostic_.SetLevel(Level::kNone).Emit();
    return outcome;
  }
  const DiagnosticContext* context = DiagnosticContext::Current();
  if (outcome != reported_status_ && (context == nullptr || context->Find(outcome) == nullptr)) {
    diagnostic_.SetLevel(Level::kError).SetCause(outcome).Fail().IgnoreError();
  }
  return outcome;
}

}  // namespace irtrace
