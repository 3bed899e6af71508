// Takes a context's reports to its sinks and its dump, each of them once: as soon as it can, at a
// flush, or when the process ends.

#ifndef IRTRACE_DIAG_INTERNAL_DELIVERY_H_
#define IRTRACE_DIAG_INTERNAL_DELIVERY_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "irtrace/diag/dump.h"
#include "irtrace/diag/internal/dump_keeper.h"
#include "irtrace/diag/internal/ledger.h"
#include "irtrace/diag/sink.h"
#include "irtrace/diag/text_sink.h"
#include "irtrace/trace/process.h"
#include "irtrace/trace/unfinished.h"

namespace irtrace::internal {

// Thread-safe. It is owned by a shared_ptr.
class Delivery final : public SinkFeed,
                       public Unfinished,
                       public std::enable_shared_from_this<Delivery> {
 public:
  struct Settings {
    // A run without reports.
    Run heading{};
    DumpOptions dump{};
    std::string dump_name{};
    size_t max_retained = 0;
  };

  struct Receipt {
    std::string id{};
    std::string dump_note{};
    // Something other than the context will have the report.
    bool has_sink = false;
  };

  explicit Delivery(Settings settings);

  const Ledger& ledger() const { return ledger_; }
  const Run& heading() const { return settings_.heading; }

  // Whether an error made now would be the one whose graphs the dump lists.
  bool WantsListing() const;

  // With `dump_now`, the dump holds the report by the time this returns.
  Receipt Add(Ledger::Entry entry, bool dump_now);

  void AddSink(Sink& sink);
  void RemoveSink(Sink& sink);

  // From now on, reports go to stderr whenever no sink shows them.
  void PrintUnlessShown();

  // A stretch of work is over, so sinks can sum it up.
  void EndEarly();

  void Clear();

  // Writes out everything. A report that comes later goes to stderr.
  void Close();

  void Flush() override;
  void Lose(Sink& sink) override;
  void Finish(Stage stage) override;
  void WriteHeadlines(int file_descriptor) const override;

 private:
  enum class When { kEarly, kAtFlush };
  enum class Note { kWithout, kWith };
  struct Subscription;
  using Subscriptions = std::vector<std::shared_ptr<Subscription>>;

  // What belongs to one process. The mutex is held while sinks or files are written, and a sink may
  // itself report.
  struct Output {
    std::recursive_mutex mutex;
    std::optional<DumpKeeper> dump{};
    bool advancing = false;
  };

  std::unique_lock<std::recursive_mutex> Hold();
  DumpKeeper& dump() { return *output_.get().dump; }
  void BeginDump();
  void Unsubscribe(Sink& sink);
  Subscriptions Active();

  void Advance();
  void GiveEarly(const Subscriptions& all, size_t position);
  void Give(Subscription& to, Reports reports, When when, Note with_note);
  void EndSeries(Subscription& to);
  void ShowSettled();
  void WriteSettled(DumpKeeper::Need need);
  void Forget(size_t before);

  const Settings settings_;
  const bool dumps_;
  Ledger ledger_;
  ForkLocal<Output> output_;

  // These are used under the output's mutex. The list changes under a ShortLock as well.
  Subscriptions subscriptions_;
  std::unique_ptr<TextSink> spare_sink_;
  std::shared_ptr<Subscription> spare_;
  // Where a new sink starts, and where the latest flush ended.
  size_t unclaimed_ = 0;
  size_t flushed_ = 0;
  bool closed_ = false;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_DELIVERY_H_
