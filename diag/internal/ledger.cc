#include "irtrace/diag/internal/ledger.h"

#include <algorithm>
#include <utility>

#include "irtrace/trace/process.h"
#include "irtrace/trace/strings.h"

namespace irtrace::internal {

std::string Ledger::Add(Entry entry) {
  const auto kept = std::make_shared<Entry>(std::move(entry));
  const Level level = kept->report->level;
  const ShortLock lock(this);
  waiting_.emplace(kept->key, kept);
  recent_.push_back(kept->report);
  by_report_[kept->report.get()] = kept.get();
  ++counts_[static_cast<size_t>(level)];
  if (level == Level::kError && (!first_error_ || kept->key < *first_error_)) {
    first_error_ = kept->key;
  }
  if (kept->id_stem.empty()) return "";
  Uses& uses = stems_[kept->id_stem];
  ++uses.kept;
  kept->id = Cat(kept->id_stem, "-", ++uses.ever);
  by_id_[kept->id] = kept.get();
  return kept->id;
}

void Ledger::SettleFirst() {
  const ShortLock lock(this);
  settled_.push_back(waiting_.begin()->second);
  waiting_.erase(waiting_.begin());
}

bool Ledger::Settle(const std::function<void()>& retry) {
  while (!waiting_.empty() && waiting_.begin()->second->moment.IsSettled(since_, this, retry)) {
    SettleFirst();
  }
  return !waiting_.empty();
}

void Ledger::SettleAll() {
  while (!waiting_.empty()) SettleFirst();
  since_ = since_.Later();
}

size_t Ledger::begin() const {
  const ShortLock lock(this);
  return begin_;
}

size_t Ledger::end() const {
  const ShortLock lock(this);
  return begin_ + settled_.size();
}

Reports Ledger::Settled(size_t from, size_t limit) const {
  Reports reports;
  const ShortLock lock(this);
  for (size_t i = std::max(from, begin_) - begin_; i < settled_.size() && limit-- > 0; ++i) {
    reports.push_back(settled_[i]->report);
  }
  return reports;
}

Reports Ledger::InOrder(size_t from) const {
  std::vector<std::shared_ptr<const Entry>> entries;
  {
    const ShortLock lock(this);
    for (size_t i = std::max(from, begin_) - begin_; i < settled_.size(); ++i) {
      entries.push_back(settled_[i]);
    }
    for (const auto& [key, entry] : waiting_) entries.push_back(entry);
  }
  const auto earlier = [](const auto& a, const auto& b) { return a->key < b->key; };
  if (!std::ranges::is_sorted(entries, earlier)) std::ranges::sort(entries, earlier);
  Reports reports;
  reports.reserve(entries.size());
  for (const auto& entry : entries) reports.push_back(entry->report);
  return reports;
}

Reports Ledger::TakeRecent() {
  const ShortLock lock(this);
  return std::exchange(recent_, {});
}

size_t Ledger::count(Level level) const {
  const ShortLock lock(this);
  return counts_[static_cast<size_t>(level)];
}

std::optional<OrderKey> Ledger::first_error() const {
  const ShortLock lock(this);
  return first_error_;
}

void Ledger::ForgetErrors() {
  const Reports recent = TakeRecent();
  const ShortLock lock(this);
  first_error_.reset();
  for (const auto& [key, entry] : waiting_) {
    if (entry->report->level == Level::kError && !first_error_) first_error_ = key;
  }
}

std::shared_ptr<const Report> Ledger::Find(const std::string& id) const {
  const ShortLock lock(this);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second->report;
}

const void* Ledger::Payload(const Report& report, const void* type) const {
  const ShortLock lock(this);
  const auto found = by_report_.find(&report);
  const bool matches = found != by_report_.end() && found->second->payload_type == type;
  return matches ? found->second->payload.get() : nullptr;
}

void Ledger::ForgetBefore(size_t position) {
  // A payload's destructor is the host's, so these end after the lock does.
  std::vector<std::shared_ptr<const Entry>> forgotten;
  const ShortLock lock(this);
  for (; begin_ < position && !settled_.empty(); ++begin_, settled_.pop_front()) {
    const Entry& entry = *forgotten.emplace_back(settled_.front());
    by_report_.erase(entry.report.get());
    if (entry.id.empty()) continue;
    by_id_.erase(entry.id);
    if (--stems_[entry.id_stem].kept == 0) stems_.erase(entry.id_stem);
  }
}

void Ledger::Clear() {
  SettleAll();
  ForgetBefore(end());
  ForgetErrors();
  const ShortLock lock(this);
  counts_ = {};
}

}  // namespace irtrace::internal
