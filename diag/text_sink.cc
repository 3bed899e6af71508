#include "irtrace/diag/text_sink.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <mutex>
#include <utility>

#include "irtrace/diag/repeats.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {

class TextSink::Tally {
 public:
  // The text of the report, unless it is only counted.
  std::string Add(const std::shared_ptr<const Report>& report, const TextOptions& options) {
    if (report->level == Level::kNone || shown_.CountRepeat(*report)) return "";
    if (++counts_[static_cast<size_t>(report->level)] > options.max_shown) return "";
    if (shown_.all().size() < kMaxCompared) shown_.Add(report);
    return Cat(std::exchange(printed_, true) ? "\n" : "", RenderText(*report, options));
  }

  std::string TakeCounts(const TextOptions& options) {
    std::string text;
    for (const auto& [report, times] : shown_.all()) {
      if (times == 1) continue;
      const SourceFrame* primary = PlacesOf(*report).primary;
      Append(text, "\n... ", Counted(times, "time"), " in all: ", LevelName(report->level), " ",
             Printable(report->rule->id), primary != nullptr ? " at " + RenderPlace(*primary) : "",
             ", ", Printable(Abbreviated(SplitLines(report->message)[0], kMaxQuotedBytes)), "\n");
    }
    for (const Level level : {Level::kError, Level::kWarning, Level::kNote}) {
      if (const size_t count = counts_[static_cast<size_t>(level)]; count > options.max_shown) {
        Append(text, "\n... and ",
               Counted(count - options.max_shown, Cat("more ", LevelName(level))), "\n");
      }
    }
    shown_ = {};
    counts_ = {};
    return WithoutRunnerCommands(text);
  }

  // Contexts on several threads may share a sink, and what it prints to may itself report.
  std::recursive_mutex mutex;

 private:
  // Each report is compared with these, whatever the limit.
  static constexpr size_t kMaxCompared = 256;
  static constexpr size_t kMaxQuotedBytes = 80;

  DistinctReports shown_;
  std::array<size_t, 4> counts_{};
  bool printed_ = false;
};

TextSink::TextSink(TextOptions options)
    : TextSink(std::move(options), [](std::string_view text) {
        std::fwrite(text.data(), 1, text.size(), stderr);
        std::fflush(stderr);
      }) {
  options_.color = WantsColor(STDERR_FILENO);
}

TextSink::TextSink(TextOptions options, Output output)
    : options_(std::move(options)),
      output_(std::move(output)),
      tally_(std::make_unique<ForkLocal<Tally>>()) {}

TextSink& TextSink::operator=(const TextSink& other) {
  if (this == &other) return *this;
  options_ = other.options_;
  output_ = other.output_;
  return *this;
}

TextSink::~TextSink() { LeaveContexts(); }

void TextSink::Write(const Run& run, const std::string& dump_note) {
  Print(run, dump_note, /*with_counts=*/true);
}

void TextSink::WriteEarly(const Run& run, const std::string& dump_note) {
  Print(run, dump_note, /*with_counts=*/false);
}

void TextSink::EndEarly() { Print({}, "", /*with_counts=*/true); }

void TextSink::Print(const Run& run, const std::string& dump_note, bool with_counts) {
  Tally& tally = tally_->get();
  const std::lock_guard lock(tally.mutex);
  std::string text;
  for (const auto& report : run.reports) text += tally.Add(report, options_);
  if (with_counts) text += tally.TakeCounts(options_);
  text += RenderDumpNote(dump_note);
  if (!text.empty()) output_(text);
}

}  // namespace irtrace
