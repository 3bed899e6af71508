// Writes reports as a SARIF 2.1.0 log.
//
//   SarifSink sarif("model.sarif");  // or model.sarif.gz
//   context.AddSink(sarif);
//   ...
//   absl::Status written = sarif.Close();
//
// The log is streamed, and appears under its name only when it is complete. It keeps within the
// limits of GitHub code scanning, and says what it left out to do so.

#ifndef IRTRACE_DIAG_SARIF_SARIF_SINK_H_
#define IRTRACE_DIAG_SARIF_SARIF_SINK_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "irtrace/diag/sink.h"
#include "irtrace/trace/files.h"

namespace irtrace {

namespace sarif {
class Log;
}  // namespace sarif

// Thread-safe. The log belongs to the process that made the sink, and not to a child of it.
class SarifSink : public Sink {
 public:
  // A path that ends in .gz is compressed.
  explicit SarifSink(std::string path, FileAccess access = FileAccess::kByUmask);

  // Passes the log to `output` in pieces.
  explicit SarifSink(std::function<void(std::string_view)> output);

  // Closes the log if that has not been done, and prints a failure to stderr.
  ~SarifSink() override;

  // Calls in a row with the same tool, version and category add to one SARIF run.
  void Write(const Run& run, const std::string& dump_note) override;

  // Each context is one run, so its reports come together.
  bool waits_for_flush() const override { return true; }

  // Whether the file could be opened and written so far.
  absl::Status status() const;

  // Flushes the contexts that have this sink, and completes the log. Later writes are ignored. A
  // log that has results is also closed at exit and by the crash hooks.
  absl::Status Close();

 private:
  const std::shared_ptr<sarif::Log> log_;
};

// Writes a log with every result of the run, whatever GitHub's limits.
absl::Status WriteWholeSarif(std::string path, const Run& run,
                             FileAccess access = FileAccess::kByUmask);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_SARIF_SARIF_SINK_H_
