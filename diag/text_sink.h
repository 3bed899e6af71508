// Prints reports as messages.

#ifndef IRTRACE_DIAG_TEXT_SINK_H_
#define IRTRACE_DIAG_TEXT_SINK_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "irtrace/diag/render_text.h"
#include "irtrace/diag/sink.h"
#include "irtrace/trace/process.h"

namespace irtrace {

// Reports that read the same are printed once and counted, and so are those past the limit. The
// counts are printed, and start again, at each flush and when a DiagnosticScope ends. Thread-safe.
class TextSink : public Sink {
 public:
  // The default of TextOptions::max_shown.
  static constexpr size_t kMaxShown = TextOptions::kDefaultMaxShown;

  using Output = std::function<void(std::string_view)>;

  // To stderr, in colour if WantsColor.
  explicit TextSink(TextOptions options = {});
  TextSink(TextOptions options, Output output);
  TextSink(const TextSink& other) : TextSink(other.options_, other.output_) {}
  TextSink& operator=(const TextSink& other);
  ~TextSink() override;

  // Reports of level none are a record for tools, and are not printed.
  void Write(const Run& run, const std::string& dump_note) override;
  void WriteEarly(const Run& run, const std::string& dump_note) override;
  void EndEarly() override;
  bool precedes_dump() const override { return true; }

 private:
  class Tally;

  void Print(const Run& run, const std::string& dump_note, bool with_counts);

  TextOptions options_;
  Output output_;
  std::unique_ptr<ForkLocal<Tally>> tally_;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_TEXT_SINK_H_
