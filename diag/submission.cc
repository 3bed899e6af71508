// What becomes of a Diagnostic when it is emitted.

#include <algorithm>
#include <cstdio>
#include <optional>
#include <utility>

#include "absl/strings/cord.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/diagnostic.h"
#include "irtrace/diag/internal/context_state.h"
#include "irtrace/diag/internal/routing.h"
#include "irtrace/diag/internal/stable_hash.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/trace/exception_notes.h"
#include "irtrace/trace/strings.h"

namespace irtrace {
namespace {

// The note on an exception that has been reported.
struct Receipt {
  // If no sink has the report, then another context may still make its own.
  bool has_sink = true;
  std::weak_ptr<internal::ContextState> context;
  absl::Status status;
};

// The same for any number of threads, and different for equal messages from different tasks.
std::string IdStem(std::string_view text, const OrderKey& key) {
  std::string stem = internal::StableHash(text);
  for (size_t task = 1; task < key.size(); task += 2) Append(stem, ".", key[task]);
  return stem;
}

absl::Status Brief(const Rule& rule, Report report, const absl::Status& cause) {
  if (!cause.ok()) return cause;
  report.rule = std::shared_ptr<const Rule>(std::shared_ptr<const Rule>(), &rule);
  return absl::InvalidArgumentError(RenderHeadline(report));
}

}  // namespace

bool Diagnostic::WillBeError() const {
  return !TrialScope::Open() &&
         (context_ != nullptr ? context_->LevelOf(rule_, level()) : level()) == Level::kError;
}

void Diagnostic::Emit() { Submit(false).IgnoreError(); }

absl::Status Diagnostic::Fail() {
  absl::Status status = Submit(true);
  if (!status.ok()) internal::NoteReportedFailure(status);
  return status;
}

void Diagnostic::NoteOn(const std::exception_ptr& exception) const {
  if (exception && receipt_ != nullptr) AddNotes(exception, {.report = receipt_});
}

absl::Status Diagnostic::Submit(bool fail) {
  const std::optional<Level> level =
      context_ != nullptr ? context_->LevelOf(rule_, report_.level) : report_.level;
  const bool is_failure =
      level == Level::kError || (fail && std::max(rule_.level, report_.level) == Level::kError);
  report_.level = level.value_or(report_.level);
  if (internal::DiscardInTrial(is_failure) || !level) {
    return is_failure ? Brief(rule_, std::move(report_), status_) : absl::OkStatus();
  }
  if (is_failure && exception_) {
    const auto earlier = std::static_pointer_cast<const Receipt>(NotesOn(exception_).report);
    if (earlier != nullptr && (earlier->has_sink || earlier->context.lock() == context_)) {
      receipt_ = earlier;
      return earlier->status;
    }
  }
  absl::Status status =
      context_ != nullptr ? SubmitTo(*context_, fail, is_failure) : PrintAlone(fail, is_failure);
  NoteOn(exception_);
  return status;
}

absl::Status Diagnostic::SubmitTo(internal::ContextState& context, bool fail, bool is_failure) {
  const ContextOptions& options = context.options;
  const bool is_error = report_.level == Level::kError;
  report_.rule = context.Own(rule_);
  report_.artifact = options.artifact;
  if (!has_snapshot_) {
    report_.snapshot =
        TakeSnapshot(is_error ? context.SnapshotOptionsForError() : options.snapshot);
  }
  const auto report = std::make_shared<const Report>(std::move(report_));
  internal::Ledger::Entry entry{
      .report = report, .payload_type = payload_type_, .payload = payload_};
  const bool carries_text = fail && is_failure && status_.ok();
  const std::string text = carries_text ? RenderText(*report, options.text) : "";
  if (carries_text) entry.id_stem = IdStem(text, entry.key);

  // The caller may well abort on this status, so the dump cannot wait for a flush.
  const internal::Delivery::Receipt taken =
      context.delivery->Add(std::move(entry), fail && is_error);
  if (options.payload_type != nullptr && payload_type_ != options.payload_type &&
      rule_.id != kWrongPayload.id) {
    Diagnostic wrong(kWrongPayload, rule_.id);
    wrong.context_ = context_;
    wrong.Emit();
  }
  if (!is_failure) return absl::OkStatus();

  absl::Status status =
      carries_text ? absl::InvalidArgumentError(text + RenderDumpNote(taken.dump_note))
                   : Brief(rule_, {.level = report->level, .message = report->message}, status_);
  if (carries_text) status.SetPayload(internal::kReportPayload, absl::Cord(taken.id));
  receipt_ = std::make_shared<Receipt>(Receipt{taken.has_sink, context_, status});
  return status;
}

absl::Status Diagnostic::PrintAlone(bool fail, bool is_failure) {
  if (report_.level == Level::kNone && !is_failure) return absl::OkStatus();
  report_.rule = CopyRule(rule_);
  if (!has_snapshot_) report_.snapshot = TakeSnapshot();
  const std::string text = RenderText(report_);
  absl::Status status;
  if (is_failure) status = status_.ok() ? absl::InvalidArgumentError(text) : status_;
  // The text goes to stderr unless the caller is going to pass it on.
  const bool passed_on = fail && is_failure && status_.ok() && !exception_;
  if (passed_on || report_.level == Level::kNone) return status;
  std::fputs(text.c_str(), stderr);
  if (is_failure) receipt_ = std::make_shared<Receipt>(Receipt{.status = status});
  return status;
}

}  // namespace irtrace
