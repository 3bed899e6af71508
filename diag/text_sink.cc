#include "irtrace/diag/text_sink.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <utility>

#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {

TextSink::TextSink(TextOptions options)
    : TextSink(std::move(options),
               [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }) {
  options_.color = WantsColor(STDERR_FILENO);
}

TextSink::TextSink(TextOptions options, Output output)
    : options_(std::move(options)), output_(std::move(output)) {}

void TextSink::Write(const Run& run, const std::string& dump_note) {
  std::array<size_t, 4> counts{};
  std::string text;
  for (const auto& report : run.reports) {
    if (report->level == Level::kNone || ++counts[static_cast<size_t>(report->level)] > kMaxShown) {
      continue;
    }
    // Contexts on several threads may share a sink.
    Append(text, __atomic_exchange_n(&printed_, true, __ATOMIC_RELAXED) ? "\n" : "",
           RenderText(*report, options_));
  }
  for (const Level level : {Level::kError, Level::kWarning, Level::kNote}) {
    if (const size_t count = counts[static_cast<size_t>(level)]; count > kMaxShown) {
      Append(text, "\n... and ", Counted(count - kMaxShown, Cat("more ", LevelName(level))), "\n");
    }
  }
  text += RenderDumpNote(dump_note);
  if (!text.empty()) output_(text);
}

}  // namespace irtrace
