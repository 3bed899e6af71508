// What `check --json` prints, which docs/checking-models.md describes.

#ifndef IRTRACE_TOOLS_CLI_RESULTS_JSON_H_
#define IRTRACE_TOOLS_CLI_RESULTS_JSON_H_

#include <iosfwd>
#include <string_view>
#include <utility>

#include "irtrace/diag/render_text.h"
#include "irtrace/tools/cli/checked_model.h"

namespace irtrace::cli {

// Writes one object of ASCII, a model at a time.
class ResultsJson {
 public:
  ResultsJson(std::ostream& out, TextOptions text) : out_(out), text_(std::move(text)) {}

  // `dump` is the path of analyze_fail.ir, or empty.
  void Add(std::string_view path, const CheckedModel& checked, std::string_view dump);

  // Call this last, after at least one model.
  void Finish(bool ok);

 private:
  std::ostream& out_;
  const TextOptions text_;
  bool begun_ = false;
};

}  // namespace irtrace::cli

#endif  // IRTRACE_TOOLS_CLI_RESULTS_JSON_H_
