// Turns reports and rules into SARIF's JSON.

#ifndef IRTRACE_DIAG_SARIF_RESULT_WRITER_H_
#define IRTRACE_DIAG_SARIF_RESULT_WRITER_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "irtrace/diag/report.h"

namespace irtrace::sarif {

// Appends to a buffer that the caller drains.
class ResultWriter {
 public:
  ResultWriter();
  ~ResultWriter();

  void BeginLog();
  void EndLog();

  void BeginRun(const Run& run);
  void AddResult(const Report& report);
  // `notices` say what was left out of the run.
  void EndRun(const Run& run, absl::Span<const Rule* const> rules,
              absl::Span<const std::string> notices);

  size_t buffered() const;

  // The buffer as valid UTF-8, which lasts until the next call. Empties the buffer.
  std::string_view Drain();

 private:
  class Json;

  std::unique_ptr<Json> json_;
};

}  // namespace irtrace::sarif

#endif  // IRTRACE_DIAG_SARIF_RESULT_WRITER_H_
