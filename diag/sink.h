// Where a context's reports go. A context may have several sinks at once.

#ifndef IRTRACE_DIAG_SINK_H_
#define IRTRACE_DIAG_SINK_H_

#include <string>

#include "irtrace/diag/report.h"

namespace irtrace {

class Sink {
 public:
  virtual ~Sink() = default;

  // `run` holds the reports since the last call, in program order. `dump_note` is empty, or one
  // line that says where the dump is or why there is none. One context never calls a sink from two
  // threads at once.
  virtual void Write(const Run& run, const std::string& dump_note) = 0;

  // Whether to be given the reports before the dump is written, so that a kill during the dump
  // cannot lose them. The note then follows in a call with no reports.
  virtual bool precedes_dump() const { return false; }
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_SINK_H_
