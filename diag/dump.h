// The files that a failed compilation leaves behind:
//
//   <dir>/rank_<N>/<name>-<unique>/analyze_fail.{ir,sarif,html,pb}
//
// Each appears atomically and is readable by its owner only. Building with
// --define=irtrace_dumps=off compiles all of this out.

#ifndef IRTRACE_DIAG_DUMP_H_
#define IRTRACE_DIAG_DUMP_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "irtrace/diag/report.h"

namespace irtrace {

struct DumpOptions {
  bool enabled = true;
  // The default is $IRTRACE_DUMP_DIR, else $TEST_UNDECLARED_OUTPUTS_DIR, else a private folder in
  // the system's temporary directory.
  std::string directory{};
  // No dump is begun once the process has made this many, or once its dumps take this many bytes.
  // $IRTRACE_DUMP_MAX_BYTES, such as 500000, 200M or 16G, overrides the second.
  size_t max_per_process = SIZE_MAX;
  uint64_t max_bytes_per_process = uint64_t{4} << 30;
};

namespace internal {

struct DumpFolder {
  // Empty until it has been made.
  std::string path{};
  std::string listing{};
  // What starts a comment in that listing.
  std::string comment{};
  uint64_t bytes_on_disk = 0;
  uint64_t bytes_written = 0;
};

}  // namespace internal

// One compilation's dump. Not thread-safe.
class Dump {
 public:
  Dump(DumpOptions options, std::string name);

  bool enabled() const;

  // The first call makes a new folder, and a later one brings the files in it up to date. Returns
  // one line for the user: where the dump is, or why there is none.
  std::string Write(const Run& run);

  // Adds the messages of further reports to the end of analyze_fail.ir, in a time that does not
  // depend on those before them. The other files lack them until the next Write.
  std::string Append(const Run& run);

  // Where analyze_fail.ir is. Empty until it has been written.
  const std::string& listing_path() const { return folder_.listing; }

  // What all calls have written.
  uint64_t bytes_written() const { return folder_.bytes_written; }

 private:
  DumpOptions options_;
  std::string name_;
  internal::DumpFolder folder_;
  std::string note_;
};

// This process's rank in a distributed job, from RANK, RANK_ID, OMPI_COMM_WORLD_RANK or
// SLURM_PROCID. 0 if none is set.
size_t ProcessRank();

// Writes this thread's eval stacks and graphs to `path` in the form of analyze_fail.ir, though
// nothing has failed.
absl::Status DumpEvalStacks(const std::string& path);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_DUMP_H_
