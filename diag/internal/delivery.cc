#include "irtrace/diag/internal/delivery.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "irtrace/trace/signal_line.h"

namespace irtrace::internal {
namespace {

using Need = DumpKeeper::Need;

// A context that is never flushed keeps this many times what it may keep from earlier flushes.
constexpr size_t kUnflushedFactor = 10;
// What sinks themselves report is passed on too, but one that always does must not loop.
constexpr int kMaxRounds = 2;

bool IsError(const std::shared_ptr<const Report>& report) { return report->level == Level::kError; }

}  // namespace

struct Delivery::Subscription {
  Subscription(Sink& to, size_t from)
      : sink(&to), next(from), takes_early(!to.waits_for_flush()), shows(to.precedes_dump()) {}

  // Null once it has left.
  Sink* sink;
  size_t next;
  const bool takes_early;
  const bool shows;
  bool written = false;
  bool in_early_series = false;
  // It has had an error, and not yet the note that goes with it.
  bool awaits_note = false;
  std::string last_note;
};

Delivery::Delivery(Settings settings)
    : settings_(std::move(settings)), dumps_(Dump(settings_.dump, "").enabled()) {
  BeginDump();
}

std::unique_lock<std::recursive_mutex> Delivery::Hold() {
  Output& output = output_.get();
  std::unique_lock lock(output.mutex);
  if (output.dump) return lock;
  // This is the child of a fork(). What was reported before that is for the parent to write.
  ledger_.SettleAll();
  unclaimed_ = ledger_.end();
  Subscriptions all = subscriptions_;
  if (spare_ != nullptr) all.push_back(spare_);
  for (const auto& each : all) {
    each->next = unclaimed_;
    each->written = true;
    each->in_early_series = each->awaits_note = false;
  }
  BeginDump();
  return lock;
}

void Delivery::BeginDump() {
  ledger_.ForgetErrors();
  output_.get().dump.emplace(
      Dump(closed_ ? DumpOptions{.enabled = false} : settings_.dump, settings_.dump_name),
      ledger_.end());
}

bool Delivery::WantsListing() const {
  if (!dumps_) return false;
  if (output_.inherited()) return true;
  const std::optional<OrderKey> first = ledger_.first_error();
  return !first || NextOrderKey() < *first;
}

Delivery::Receipt Delivery::Add(Ledger::Entry entry, bool dump_now) {
  const auto lock = Hold();
  if (closed_) PrintUnlessShown();
  Receipt receipt{.id = ledger_.Add(std::move(entry)), .has_sink = !Active().empty()};
  Advance();
  if (dump_now) {
    dump().Update(ledger_, heading(), Need::kAllIfCheap);
    receipt.dump_note = dump().note();
  }
  if ((ledger_.end() - ledger_.begin()) / kUnflushedFactor > settings_.max_retained) {
    ShowSettled();
    WriteSettled(Need::kAll);
    Forget((ledger_.begin() + ledger_.end()) / 2);
  }
  return receipt;
}

void Delivery::AddSink(Sink& sink) {
  const auto lock = Hold();
  if (std::ranges::any_of(subscriptions_, [&](const auto& each) { return each->sink == &sink; })) {
    return;
  }
  auto subscription = std::make_shared<Subscription>(sink, unclaimed_);
  if (subscription->shows && spare_ != nullptr) {
    subscription->next = std::max(unclaimed_, spare_->next);
  }
  sink.Join(weak_from_this());
  const ShortLock short_lock(this);
  subscriptions_.push_back(std::move(subscription));
}

void Delivery::Unsubscribe(Sink& sink) {
  sink.Part(weak_from_this());
  const ShortLock lock(this);
  std::erase_if(subscriptions_, [&](const std::shared_ptr<Subscription>& each) {
    if (each->sink != &sink) return false;
    each->sink = nullptr;
    unclaimed_ = std::max(unclaimed_, each->next);
    return true;
  });
}

void Delivery::RemoveSink(Sink& sink) {
  const auto lock = Hold();
  for (const auto& each : Active()) {
    if (each->sink == &sink) Give(*each, ledger_.Settled(each->next), When::kAtFlush, Note::kWith);
  }
  Unsubscribe(sink);
}

void Delivery::Lose(Sink& sink) {
  const auto lock = Hold();
  Unsubscribe(sink);
  if (subscriptions_.empty()) PrintUnlessShown();
}

void Delivery::PrintUnlessShown() {
  const auto lock = Hold();
  if (spare_ != nullptr) return;
  spare_sink_ = std::make_unique<TextSink>();
  spare_ = std::make_shared<Subscription>(*spare_sink_, unclaimed_);
}

Delivery::Subscriptions Delivery::Active() {
  Subscriptions active = subscriptions_;
  if (spare_ == nullptr) return active;
  if (std::ranges::none_of(active, [](const auto& each) { return each->shows; })) {
    spare_->next = std::max(spare_->next, unclaimed_);
    active.push_back(spare_);
  }
  return active;
}

void Delivery::Give(Subscription& to, Reports reports, When when, Note with_note) {
  const bool early = when == When::kEarly;
  if (to.sink == nullptr) return;
  to.next = std::max(to.next, ledger_.begin()) + reports.size();
  to.awaits_note |= std::ranges::any_of(reports, IsError);
  std::string note;
  if (with_note == Note::kWith && std::exchange(to.awaits_note, false) &&
      dump().note() != to.last_note) {
    note = to.last_note = dump().note();
  }
  // A sink learns that a run had no reports, but only once.
  const bool has_news = !std::exchange(to.written, true) || !reports.empty() || !note.empty();
  const bool ends_series = std::exchange(to.in_early_series, early) && !early;
  Run run = heading();
  run.reports = std::move(reports);
  if (has_news) {
    early ? to.sink->WriteEarly(run, note) : to.sink->Write(run, note);
  } else if (ends_series) {
    to.sink->EndEarly();
  }
}

// Reports go one at a time, so that no output depends on how many came due together.
void Delivery::GiveEarly(const Subscriptions& all, size_t position) {
  const Reports one = ledger_.Settled(position, 1);
  if (one.empty()) return;
  for (const auto& each : all) {
    if (each->shows && each->next <= position) Give(*each, one, When::kEarly, Note::kWithout);
  }
  if (IsError(one[0])) dump().Update(ledger_, heading(), Need::kListing);
  for (const auto& each : all) {
    if (each->next <= position) {
      Give(*each, one, When::kEarly, Note::kWith);
    } else if (each->awaits_note) {
      Give(*each, {}, When::kEarly, Note::kWith);
    }
  }
}

void Delivery::Advance() {
  const auto lock = Hold();
  bool& advancing = output_.get().advancing;
  if (std::exchange(advancing, true)) return;
  const absl::Cleanup done = [&advancing] { advancing = false; };
  for (int round = 0; round < kMaxRounds; ++round) {
    const bool waits = ledger_.Settle([weak = weak_from_this()] {
      if (const std::shared_ptr<Delivery> self = weak.lock()) self->Advance();
    });
    Subscriptions early = Active();
    if (waits && !early.empty()) FinishOnUnhandledSignals();
    std::erase_if(early, [](const auto& each) { return !each->takes_early; });
    const size_t end = ledger_.end();
    size_t position = end;
    for (const auto& each : early) position = std::min(position, each->next);
    if (position == end) return;
    for (position = std::max(position, ledger_.begin()); position < end; ++position) {
      GiveEarly(early, position);
    }
    // Nothing may ever flush a context that has no sink of its own.
    if (early.back() == spare_) EndSeries(*spare_);
  }
}

void Delivery::EndSeries(Subscription& to) {
  if (to.in_early_series) Give(to, {}, When::kAtFlush, Note::kWithout);
  to.last_note.clear();
}

void Delivery::EndEarly() {
  const auto lock = Hold();
  for (const auto& each : Active()) EndSeries(*each);
}

void Delivery::ShowSettled() {
  for (const auto& each : Active()) {
    if (each->shows) Give(*each, ledger_.Settled(each->next), When::kAtFlush, Note::kWithout);
  }
}

void Delivery::WriteSettled(Need need) {
  dump().Update(ledger_, heading(), need);
  const size_t end = ledger_.end();
  const Subscriptions all = Active();
  for (const auto& each : all) {
    Give(*each, ledger_.Settled(each->next), When::kAtFlush, Note::kWith);
    each->last_note.clear();
  }
  if (!all.empty()) unclaimed_ = end;
}

// What is forgotten stays in its dump, and the next error begins another.
void Delivery::Forget(size_t before) {
  dump().Update(ledger_, heading(), Need::kAll);
  ledger_.ForgetBefore(before);
  BeginDump();
}

void Delivery::Flush() {
  const auto lock = Hold();
  ledger_.SettleAll();
  ShowSettled();
  WriteSettled(Need::kAllIfCheap);
  const size_t earlier = std::exchange(flushed_, ledger_.end());
  if (earlier - std::min(earlier, ledger_.begin()) > settings_.max_retained) {
    Forget(earlier - settings_.max_retained / 2);
  }
}

void Delivery::Finish(Stage stage) {
  const auto lock = Hold();
  ledger_.SettleAll();
  if (stage == Stage::kMessages) ShowSettled();
  if (stage == Stage::kFiles) WriteSettled(Need::kAll);
}

void Delivery::WriteHeadlines(int file_descriptor) const {
  if (subscriptions_.empty() && spare_ == nullptr) return;
  ledger_.ForEachWaitingUnlocked([&](const Report& report) {
    if (report.level == Level::kNone) return;
    SignalLine line;
    if (const SourceFrame* user = UserPlaceOf(report)) {
      line << user->file << ":" << user->begin.line << ": ";
    }
    line << LevelName(report.level) << "[" << report.rule->id << "]: " << report.message;
    line.WriteTo(file_descriptor);
  });
}

void Delivery::Clear() {
  const auto lock = Hold();
  ledger_.Clear();
  BeginDump();
}

void Delivery::Close() {
  const auto lock = Hold();
  Finish(Stage::kMessages);
  Finish(Stage::kFiles);
  while (!subscriptions_.empty()) Unsubscribe(*subscriptions_.back()->sink);
  closed_ = true;
  Clear();
}

}  // namespace irtrace::internal
