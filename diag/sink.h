// Where a context's reports go. A context may have several sinks at once, and either may end first.

#ifndef IRTRACE_DIAG_SINK_H_
#define IRTRACE_DIAG_SINK_H_

#include <memory>
#include <string>
#include <vector>

#include "irtrace/diag/report.h"

namespace irtrace {

class Sink;

namespace internal {

class Delivery;

// A context, as its sinks see it.
class SinkFeed {
 public:
  virtual void Flush() = 0;
  // The sink is being destroyed, and must not be called.
  virtual void Lose(Sink& sink) = 0;

 protected:
  ~SinkFeed() = default;
};

}  // namespace internal

// A sink is called on whichever thread reports, flushes or ends a task. One context never calls it
// from two threads at once.
class Sink {
 public:
  Sink() = default;
  // A copy belongs to no context.
  Sink(const Sink& /*other*/) {}
  Sink& operator=(const Sink& /*other*/) { return *this; }  // NOLINT
  virtual ~Sink();

  // `run` holds the reports since the last call, in program order. `dump_note` is empty, or one
  // line that says where the dump is or why there is none.
  virtual void Write(const Run& run, const std::string& dump_note) = 0;

  // The same for a report that comes ahead of a flush, as soon as its place in the order is
  // certain. A series of these calls is followed by Write or by EndEarly.
  virtual void WriteEarly(const Run& run, const std::string& dump_note) { Write(run, dump_note); }
  virtual void EndEarly() {}

  // Whether to be given reports only at a flush, all together.
  virtual bool waits_for_flush() const { return false; }

  // Whether to be given the reports before the dump is written, so that a kill during the dump
  // cannot lose them. The note then follows in a call with no reports.
  virtual bool precedes_dump() const { return false; }

 protected:
  // Flushes the contexts that have this sink.
  void FlushContexts();

  // Does that, and leaves them. A sink that may end while its context has reports for it, or while
  // other threads report, calls this first in its own destructor.
  void LeaveContexts();

 private:
  friend class internal::Delivery;

  void Join(std::weak_ptr<internal::SinkFeed> feed);
  void Part(const std::weak_ptr<internal::SinkFeed>& feed);
  std::vector<std::shared_ptr<internal::SinkFeed>> LiveFeeds() const;

  // Under a ShortLock.
  std::vector<std::weak_ptr<internal::SinkFeed>> feeds_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_SINK_H_
