#include "irtrace/diag/scopes.h"

#include <string>

#include "irtrace/diag/context.h"
#include "irtrace/diag/internal/context_state.h"
#include "irtrace/diag/internal/routing.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/program_order.h"
#include "irtrace/trace/strings.h"

namespace irtrace {
namespace {

using internal::Routing;

InFlight* ScopeOf(const Attachment* attachment) {
  return attachment != nullptr ? static_cast<InFlight*>(attachment->value()) : nullptr;
}

InFlight* InnermostScope() { return ScopeOf(Attachment::Local()); }

const Routing& CurrentRouting() {
  static const auto* const kNone = new Routing;
  const auto* routing = static_cast<const Routing*>(Attachment::Inherited().get());
  return routing != nullptr ? *routing : *kNone;
}

}  // namespace

namespace internal {

std::shared_ptr<ContextState> CurrentContext() {
  const std::shared_ptr<ContextState>& context = CurrentRouting().context;
  return context != nullptr && context->owner != nullptr ? context : BackgroundContext();
}

bool DiscardInTrial(bool is_failure) {
  // A host that fails while it describes a frame would bury the failure that is being reported.
  if (IsDescribing()) return true;
  const auto& errors = CurrentRouting().trial_errors;
  if (errors != nullptr && is_failure) ++*errors;
  return errors != nullptr;
}

void NoteReportedFailure(const absl::Status& status) {
  InFlight* scope = InnermostScope();
  if (scope != nullptr && !TrialScope::Open()) scope->NoteReported(status);
}

}  // namespace internal

DiagnosticScope::DiagnosticScope(DiagnosticContext& context)
    : is_outermost_(CurrentRouting().context != context.state_ && !InTask()),
      attachment_(std::make_shared<Routing>(Routing{context.state_})) {}

DiagnosticScope::~DiagnosticScope() {
  if (is_outermost_) static_cast<Routing*>(attachment_.value())->context->delivery->EndEarly();
}

TrialScope::TrialScope()
    : errors_(std::make_shared<std::atomic<size_t>>(0)),
      attachment_(std::make_shared<Routing>(Routing{CurrentRouting().context, errors_})) {}

TrialScope::~TrialScope() = default;

bool TrialScope::Open() { return CurrentRouting().trial_errors != nullptr || IsDescribing(); }

InFlight::InFlight(Diagnostic& diagnostic) : diagnostic_(diagnostic), attachment_(this) {}

InFlight::~InFlight() {
  InFlight* outer = ScopeOf(attachment_.outer());
  if (outer != nullptr && !reported_status_.ok()) outer->NoteReported(reported_status_);
}

absl::StatusOr<Diagnostic*> InFlight::Innermost() {
  if (InnermostScope() == nullptr) {
    return absl::NotFoundError("no diagnostic is in flight on this thread");
  }
  return &InnermostScope()->diagnostic_;
}

absl::StatusOr<Diagnostic*> InFlight::Innermost(const Rule& rule) {
  std::string others;
  for (InFlight* scope = InnermostScope(); scope != nullptr;
       scope = ScopeOf(scope->attachment_.outer())) {
    if (scope->diagnostic_.rule().id == rule.id) return &scope->diagnostic_;
    Append(others, others.empty() ? ", only " : ", ", scope->diagnostic_.rule().id);
  }
  return absl::NotFoundError(
      Cat("no diagnostic of rule ", rule.id, " is in flight on this thread", others));
}

bool InFlight::WasReported(const absl::Status& status) const {
  const auto context = internal::CurrentContext();
  return status == reported_status_ || (context != nullptr && context->Find(status) != nullptr);
}

absl::Status InFlight::Finish(absl::Status outcome) {
  if (outcome.ok()) {
    if (diagnostic_.has_log()) diagnostic_.SetLevel(Level::kNone).Emit();
    return outcome;
  }
  if (!WasReported(outcome)) {
    diagnostic_.SetLevel(Level::kError).SetCause(outcome).Fail().IgnoreError();
  }
  return outcome;
}

}  // namespace irtrace
