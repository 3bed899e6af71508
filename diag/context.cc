#include "irtrace/diag/context.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "irtrace/diag/internal/context_state.h"
#include "irtrace/diag/internal/routing.h"
#include "irtrace/trace/process.h"

namespace irtrace {
namespace {

std::optional<Verbosity> VerbosityFromEnvironment() {
  constexpr std::array kNames = {"debug", "info", "warning", "error"};
  const char* value = std::getenv("IRTRACE_VERBOSITY");
  for (size_t i = 0; value != nullptr && i < kNames.size(); ++i) {
    if (absl::EqualsIgnoreCase(value, kNames[i])) return static_cast<Verbosity>(i);
  }
  return std::nullopt;
}

ContextOptions Completed(ContextOptions options) {
  options.verbosity = VerbosityFromEnvironment().value_or(options.verbosity);
  std::error_code ignored;
  options.source_root =
      std::filesystem::absolute(options.source_root.empty() ? "." : options.source_root, ignored)
          .lexically_normal();
  return options;
}

}  // namespace

namespace internal {

ContextState::ContextState(DiagnosticContext& context, ContextOptions given)
    : owner(&context),
      options(Completed(std::move(given))),
      echoes_log(VerbosityFromEnvironment().has_value()),
      delivery(std::make_shared<Delivery>(Delivery::Settings{
          .heading = {options.tool, options.version, options.category, options.source_root},
          .dump = options.dump,
          .dump_name = options.name,
          .max_retained = options.max_retained})) {
  Unfinished::Register(delivery);
}

std::optional<Level> ContextState::LevelOf(const Rule& rule, Level given) const {
  const std::optional<Level> level = levels.Of(rule, given);
  return options.warnings_as_errors && level == Level::kWarning ? Level::kError : level;
}

SnapshotOptions ContextState::SnapshotOptionsForError() const {
  SnapshotOptions snapshot = options.snapshot;
  snapshot.listings |= delivery->WantsListing();
  return snapshot;
}

std::shared_ptr<const Report> ContextState::Find(const absl::Status& status) const {
  const auto id = status.GetPayload(kReportPayload);
  return id ? delivery->ledger().Find(std::string(*id)) : nullptr;
}

std::shared_ptr<const Rule> ContextState::Own(const Rule& rule) {
  const ShortLock lock(this);
  std::shared_ptr<const Rule>& owned = rules_[std::string(rule.id)];
  if (owned == nullptr || *owned != rule) owned = CopyRule(rule);
  return owned;
}

}  // namespace internal

DiagnosticContext::DiagnosticContext(ContextOptions options)
    : state_(std::make_shared<internal::ContextState>(*this, std::move(options))) {}

DiagnosticContext::~DiagnosticContext() {
  state_->owner = nullptr;
  state_->delivery->Close();
}

DiagnosticContext* DiagnosticContext::Current() {
  const std::shared_ptr<internal::ContextState> state = internal::CurrentContext();
  return state != nullptr ? state->owner.load() : nullptr;
}

const ContextOptions& DiagnosticContext::options() const { return state_->options; }

bool DiagnosticContext::echoes_log() const { return state_->echoes_log; }

absl::Status DiagnosticContext::SetLevel(std::string_view pattern, Level level) {
  return state_->levels.Add(pattern, level);
}

absl::Status DiagnosticContext::Suppress(std::string_view pattern) {
  return state_->levels.Add(pattern, std::nullopt);
}

void DiagnosticContext::AddSink(Sink& sink) { state_->delivery->AddSink(sink); }

void DiagnosticContext::RemoveSink(Sink& sink) { state_->delivery->RemoveSink(sink); }

SnapshotOptions DiagnosticContext::snapshot_options() const {
  return state_->SnapshotOptionsForError();
}

void DiagnosticContext::Flush() { state_->delivery->Flush(); }

void DiagnosticContext::Clear() { state_->delivery->Clear(); }

Run DiagnosticContext::run() const {
  Run run = state_->delivery->heading();
  run.reports = state_->delivery->ledger().InOrder();
  return run;
}

size_t DiagnosticContext::count(Level level) const {
  return state_->delivery->ledger().count(level);
}

std::shared_ptr<const Report> DiagnosticContext::Find(const absl::Status& status) const {
  return state_->Find(status);
}

const void* DiagnosticContext::FindPayload(const Report& report, PayloadType type) const {
  return state_->delivery->ledger().Payload(report, type);
}

}  // namespace irtrace
