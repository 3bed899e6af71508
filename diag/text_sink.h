// Prints reports as messages.

#ifndef IRTRACE_DIAG_TEXT_SINK_H_
#define IRTRACE_DIAG_TEXT_SINK_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "irtrace/diag/render_text.h"
#include "irtrace/diag/sink.h"

namespace irtrace {

class TextSink : public Sink {
 public:
  // Of each level, one flush prints this many reports and counts the rest.
  static constexpr size_t kMaxShown = 20;

  using Output = std::function<void(std::string_view)>;

  // To stderr, in colour if WantsColor.
  explicit TextSink(TextOptions options = {});
  TextSink(TextOptions options, Output output);

  // Reports of level none are a record for tools, and are not printed.
  void Write(const Run& run, const std::string& dump_note) override;
  bool precedes_dump() const override { return true; }

 private:
  TextOptions options_;
  Output output_;
  bool printed_ = false;
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_TEXT_SINK_H_
