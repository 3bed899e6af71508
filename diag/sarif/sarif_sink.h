// Writes reports as a SARIF 2.1.0 log.
//
//   SarifSink sarif("model.sarif");  // or model.sarif.gz
//   context.AddSink(sarif);
//   ...
//   context.Flush();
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

// Thread-safe.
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

  // Whether the file could be opened and written so far.
  absl::Status status() const;

  // Later writes are ignored.
  absl::Status Close();

 private:
  class Log;

  std::unique_ptr<Log> log_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_SARIF_SARIF_SINK_H_
