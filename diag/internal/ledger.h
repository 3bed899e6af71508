// A context's reports. Each one waits until its place in program order is certain, and then takes
// the next position in a sequence that only grows at its end and is only forgotten from its start.

#ifndef IRTRACE_DIAG_INTERNAL_LEDGER_H_
#define IRTRACE_DIAG_INTERNAL_LEDGER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/diag/report.h"
#include "irtrace/trace/program_order.h"

namespace irtrace::internal {

using Reports = std::vector<std::shared_ptr<const Report>>;

// Any thread may read while one thread at a time makes changes.
class Ledger {
 public:
  struct Entry {
    Moment moment = Moment::Now();
    OrderKey key = moment.key();
    std::shared_ptr<const Report> report{};
    const void* payload_type = nullptr;
    std::shared_ptr<const void> payload{};
    // For a report that a status stands for: what its id starts with.
    std::string id_stem{};
    std::string id{};
  };

  // Returns the report's id, if it has a stem.
  std::string Add(Entry entry);

  // Gives positions to the reports that need wait no longer, and says whether any still does. Then
  // `retry` is called when that may have changed.
  bool Settle(const std::function<void()>& retry);

  // The host says that no task is running.
  void SettleAll();

  // The positions that have a report.
  size_t begin() const;
  size_t end() const;

  // Those from a position on, in the order of positions.
  Reports Settled(size_t from, size_t limit = SIZE_MAX) const;

  // Those from a position on and those that wait, in program order.
  Reports InOrder(size_t from = 0) const;

  // Those added since the last call.
  Reports TakeRecent();

  // It takes no lock, for when the process has crashed.
  template <typename Visit>
  void ForEachWaitingUnlocked(Visit visit) const {
    for (const auto& [key, entry] : waiting_) visit(*entry->report);
  }

  // Reports that were forgotten still count.
  size_t count(Level level) const;

  // The earliest error since the last ForgetErrors.
  std::optional<OrderKey> first_error() const;
  void ForgetErrors();

  std::shared_ptr<const Report> Find(const std::string& id) const;
  const void* Payload(const Report& report, const void* type) const;

  void ForgetBefore(size_t position);
  void Clear();

 private:
  struct Uses {
    size_t ever = 0;
    size_t kept = 0;
  };

  void SettleFirst();

  Moment since_ = Moment::Now();

  // Under a ShortLock.
  std::map<OrderKey, std::shared_ptr<const Entry>> waiting_;
  std::deque<std::shared_ptr<const Entry>> settled_;
  size_t begin_ = 0;
  Reports recent_;
  absl::flat_hash_map<const Report*, const Entry*> by_report_;
  absl::flat_hash_map<std::string, const Entry*> by_id_;
  absl::flat_hash_map<std::string, Uses> stems_;
  std::array<size_t, 4> counts_{};
  std::optional<OrderKey> first_error_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_LEDGER_H_
