// Keeps a context's dump up to date, at a total cost that is linear in its reports.

#ifndef IRTRACE_DIAG_INTERNAL_DUMP_KEEPER_H_
#define IRTRACE_DIAG_INTERNAL_DUMP_KEEPER_H_

#include <cstddef>
#include <string>
#include <utility>

#include "irtrace/diag/dump.h"
#include "irtrace/diag/internal/ledger.h"

namespace irtrace::internal {

// Not thread-safe.
class DumpKeeper {
 public:
  // Which files must hold every report after an update.
  enum class Need { kListing, kAllIfCheap, kAll };

  // The dump is for the reports from position `from` on.
  DumpKeeper(Dump dump, size_t from) : dump_(std::move(dump)), from_(from) {}

  // Begins the dump if there has been an error. `heading` is a run without reports.
  void Update(Ledger& ledger, const Run& heading, Need need);

  // Empty if there is no dump to speak of.
  const std::string& note() const { return note_; }

 private:
  bool RewriteIsCheap() const;

  Dump dump_;
  size_t from_;
  std::string note_;
  size_t rewrites_ = 0;
  size_t in_all_files_ = 0;
  size_t in_listing_only_ = 0;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_DUMP_KEEPER_H_
