#include "irtrace/diag/context.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "irtrace/diag/builtin_rules.h"
#include "irtrace/diag/internal/stable_hash.h"
#include "irtrace/diag/internal/thread_slots.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/thread_context.h"
#include "re2/re2.h"

namespace irtrace {
namespace {

constexpr absl::string_view kReportPayload = "irtrace/report";

std::optional<Verbosity> VerbosityFromEnvironment() {
  constexpr std::array kNames = {"debug", "info", "warning", "error"};
  const char* value = std::getenv("IRTRACE_VERBOSITY");
  for (size_t i = 0; value != nullptr && i < kNames.size(); ++i) {
    if (absl::EqualsIgnoreCase(value, kNames[i])) return static_cast<Verbosity>(i);
  }
  return std::nullopt;
}

struct Override {
  std::unique_ptr<RE2> pattern;
  // Empty for a rule that is suppressed.
  std::optional<Level> level;
};

struct Entry {
  std::shared_ptr<const Report> report;
  PayloadType payload_type = nullptr;
  std::shared_ptr<const void> payload;
};

struct Subscription {
  Sink* sink;
  bool written = false;
};

// The same for any number of threads, and different for equal messages from different tasks.
std::string IdStem(std::string_view text, const OrderKey& key) {
  std::string stem = internal::StableHash(text);
  for (size_t task = 1; task < key.size(); task += 2) Append(stem, ".", key[task]);
  return stem;
}

// A later error may have listings only because it happened to come first in time.
void KeepFirstListing(Run& run) {
  bool seen_error = false;
  for (std::shared_ptr<const Report>& report : run.reports) {
    if (report->level != Level::kError || !std::exchange(seen_error, true)) continue;
    const auto listed = [](const GraphActivation& graph) { return !graph.comment.empty(); };
    if (std::ranges::none_of(report->snapshot.graphs, listed)) continue;
    auto unlisted = std::make_shared<Report>(*report);
    for (GraphActivation& graph : unlisted->snapshot.graphs) {
      graph.comment.clear();
      graph.lines.clear();
      graph.omitted_nodes = 0;
    }
    report = std::move(unlisted);
  }
}

}  // namespace

struct DiagnosticContext::State {
  explicit State(const ContextOptions& options) : dump(options.dump, options.name) {}

  absl::Status AddOverride(std::string_view pattern, std::optional<Level> level) {
    auto compiled = std::make_unique<RE2>(std::string(pattern), RE2::Quiet);
    if (!compiled->ok()) {
      return absl::InvalidArgumentError(
          Cat("'", pattern, "' is not a valid pattern: ", compiled->error()));
    }
    const std::lock_guard lock(mutex);
    overrides.push_back({std::move(compiled), level});
    return absl::OkStatus();
  }

  std::optional<Level> LevelOf(const Rule& rule, Level given) const {
    for (size_t i = overrides.size(); i-- > 0;) {
      const RE2& pattern = *overrides[i].pattern;
      if (RE2::FullMatch(std::string(rule.id), pattern) ||
          RE2::FullMatch(std::string(rule.name), pattern)) {
        // The record of a call that went well must not become a failure.
        const bool lowered = given == Level::kNone && rule.level != Level::kNone;
        return lowered && overrides[i].level ? given : overrides[i].level;
      }
    }
    return given;
  }

  std::shared_ptr<const Rule> Own(const Rule& rule) {
    std::shared_ptr<const Rule>& owned = rules[std::string(rule.id)];
    if (owned == nullptr || *owned != rule) owned = CopyRule(rule);
    return owned;
  }

  void WriteDump(Run run) {
    dumped_reports = run.reports.size();
    KeepFirstListing(run);
    dump_note = dump.Write(run);
  }

  // Guards all below it. It is never held while a host or a sink is called.
  mutable std::mutex mutex;
  std::vector<Override> overrides;
  std::vector<Subscription> subscriptions;
  absl::flat_hash_map<std::string, std::shared_ptr<const Rule>> rules;
  std::map<OrderKey, Entry> entries;
  std::map<OrderKey, std::shared_ptr<const Report>> unflushed;
  absl::flat_hash_map<const Report*, const Entry*> by_report;
  absl::flat_hash_map<std::string, std::shared_ptr<const Report>> by_id;
  absl::flat_hash_map<std::string, size_t> uses_of_stem;
  std::array<size_t, 4> counts{};
  std::optional<OrderKey> first_error;

  // Held while files or sinks are written, and taken before `mutex`. A sink may itself report.
  std::recursive_mutex output_mutex;
  Dump dump;
  size_t dumped_reports = 0;
  std::string dump_note;
};

DiagnosticContext::DiagnosticContext(ContextOptions options)
    : options_(std::move(options)), state_(std::make_unique<State>(options_)) {
  if (const std::optional<Verbosity> verbosity = VerbosityFromEnvironment()) {
    options_.verbosity = *verbosity;
    echoes_log_ = true;
  }
  std::error_code ignored;
  options_.source_root =
      std::filesystem::absolute(options_.source_root.empty() ? "." : options_.source_root, ignored)
          .lexically_normal();
}

DiagnosticContext::~DiagnosticContext() { Flush(); }

DiagnosticContext* DiagnosticContext::Current() {
  DiagnosticContext* context = internal::CurrentRouting().context;
  return context != nullptr ? context : internal::FallbackContext();
}

absl::Status DiagnosticContext::SetLevel(std::string_view pattern, Level level) {
  return state_->AddOverride(pattern, level);
}

absl::Status DiagnosticContext::Suppress(std::string_view pattern) {
  return state_->AddOverride(pattern, std::nullopt);
}

void DiagnosticContext::AddSink(Sink& sink) {
  const std::lock_guard lock(state_->mutex);
  state_->subscriptions.push_back({&sink});
}

void DiagnosticContext::RemoveSink(Sink& sink) {
  const std::scoped_lock lock(state_->output_mutex, state_->mutex);
  std::erase_if(state_->subscriptions, [&](const auto& each) { return each.sink == &sink; });
}

SnapshotOptions DiagnosticContext::snapshot_options() const {
  SnapshotOptions options = options_.snapshot;
  const std::lock_guard lock(state_->mutex);
  // Only the first error in program order is listed in the dump.
  options.listings |=
      state_->dump.enabled() && (!state_->first_error || NextOrderKey() < *state_->first_error);
  return options;
}

absl::Status DiagnosticContext::Accept(Diagnostic& diagnostic, bool fail) {
  State& state = *state_;
  Report& draft = diagnostic.report_;
  {
    const std::lock_guard lock(state.mutex);
    const std::optional<Level> level = state.LevelOf(diagnostic.rule(), draft.level);
    if (!level) return absl::OkStatus();
    draft.level = options_.warnings_as_errors && *level == Level::kWarning ? Level::kError : *level;
    draft.rule = state.Own(diagnostic.rule());
  }
  if (internal::DiscardInTrial(draft.level)) {
    return internal::TrialStatus(draft, diagnostic.status_);
  }

  const bool is_error = draft.level == Level::kError;
  if (!diagnostic.has_snapshot_) {
    draft.snapshot = TakeSnapshot(is_error ? snapshot_options() : options_.snapshot);
  }
  draft.artifact = options_.artifact;
  const auto report = std::make_shared<const Report>(std::move(draft));
  const OrderKey key = NextOrderKey();
  {
    const std::lock_guard lock(state.mutex);
    if (is_error && (!state.first_error || key < *state.first_error)) state.first_error = key;
    ++state.counts[static_cast<size_t>(report->level)];
    state.unflushed[key] = report;
    state.by_report[report.get()] =
        &(state.entries[key] = {report, diagnostic.payload_type_, diagnostic.payload_});
  }
  if (options_.payload_type != nullptr && diagnostic.payload_type_ != options_.payload_type &&
      report->rule->id != kWrongPayload.id) {
    Diagnostic(this, kWrongPayload, {report->rule->id}).Emit();
  }
  if (!fail || !is_error) return absl::OkStatus();

  // The caller may well abort on this status, so the dump cannot wait for a flush.
  std::string dump_note;
  {
    const std::lock_guard lock(state.output_mutex);
    if (state.dumped_reports == 0 && state.dump.enabled()) {
      state.WriteDump(run());
    }
    dump_note = state.dump_note;
  }
  if (!diagnostic.status_.ok()) return diagnostic.status_;

  const std::string text = RenderText(*report, options_.text);
  absl::Status status = absl::InvalidArgumentError(text + RenderDumpNote(dump_note));
  const std::string stem = IdStem(text, key);
  const std::lock_guard lock(state.mutex);
  const std::string id = Cat(stem, "-", ++state.uses_of_stem[stem]);
  status.SetPayload(kReportPayload, absl::Cord(id));
  state.by_id[id] = report;
  return status;
}

void DiagnosticContext::Flush() {
  State& state = *state_;
  const std::lock_guard output_lock(state.output_mutex);
  const Run no_reports{options_.tool, options_.version, options_.category, options_.source_root};
  Run batch = no_reports;
  std::vector<Sink*> sinks;
  bool has_error = false;
  bool dump_is_stale = false;
  {
    const std::lock_guard lock(state.mutex);
    dump_is_stale = state.first_error && state.entries.size() != state.dumped_reports;
    // A sink learns that a run had no reports, but only once.
    for (Subscription& each : state.subscriptions) {
      if (!std::exchange(each.written, true) || !state.unflushed.empty()) {
        sinks.push_back(each.sink);
      }
    }
    if (!sinks.empty()) {
      for (auto& [key, report] : std::exchange(state.unflushed, {})) {
        has_error |= report->level == Level::kError;
        batch.reports.push_back(std::move(report));
      }
    }
  }
  const bool dumps = dump_is_stale && state.dump.enabled();
  const auto is_early = [&](const Sink* sink) { return dumps && sink->precedes_dump(); };
  for (Sink* sink : sinks) {
    if (is_early(sink)) sink->Write(batch, "");
  }
  if (dumps) state.WriteDump(run());
  for (Sink* sink : sinks) {
    sink->Write(is_early(sink) ? no_reports : batch, has_error ? state.dump_note : "");
  }
}

void DiagnosticContext::Clear() {
  State& state = *state_;
  const std::scoped_lock lock(state.output_mutex, state.mutex);
  state.entries.clear();
  state.by_report.clear();
  state.unflushed.clear();
  state.by_id.clear();
  state.uses_of_stem.clear();
  state.counts = {};
  state.first_error.reset();
  state.dump = Dump(options_.dump, options_.name);
  state.dumped_reports = 0;
  state.dump_note.clear();
}

Run DiagnosticContext::run() const {
  Run run{options_.tool, options_.version, options_.category, options_.source_root};
  const std::lock_guard lock(state_->mutex);
  for (const auto& [key, entry] : state_->entries) run.reports.push_back(entry.report);
  return run;
}

size_t DiagnosticContext::count(Level level) const {
  const std::lock_guard lock(state_->mutex);
  return state_->counts[static_cast<size_t>(level)];
}

std::shared_ptr<const Report> DiagnosticContext::Find(const absl::Status& status) const {
  const auto id = status.GetPayload(kReportPayload);
  if (!id) return nullptr;
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->by_id.find(std::string(*id));
  return found == state_->by_id.end() ? nullptr : found->second;
}

const void* DiagnosticContext::FindPayload(const Report& report, PayloadType type) const {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->by_report.find(&report);
  const bool matches = found != state_->by_report.end() && found->second->payload_type == type;
  return matches ? found->second->payload.get() : nullptr;
}

}  // namespace irtrace
