#include "irtrace/diag/render_text.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "irtrace/trace/render_location.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kMaxRelated = 12;
constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kBlue = "\x1b[1;34m";
constexpr std::string_view kPlain = "\x1b[0m";

std::string_view ColorOf(Level level) {
  if (level == Level::kError) return "\x1b[1;31m";
  return level == Level::kWarning ? "\x1b[1;33m" : "\x1b[1;36m";
}

std::vector<std::string> PrintableLines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : SplitLines(TrimEnd(text))) {
    lines.push_back(Printable(line));
  }
  return lines;
}

std::string RuleTag(const Report& report) {
  return Printable(Cat(LevelName(report.level), "[", report.rule->id,
                       report.rule->name.empty() ? "" : " ", report.rule->name, "]"));
}

class TextWriter {
 public:
  TextWriter(const Report& report, const TextOptions& options)
      : report_(report), options_(options), places_(PlacesOf(report)) {}

  std::string Render() && {
    const std::vector<std::string> message = PrintableLines(report_.message);
    Append(out_, Paint(ColorOf(report_.level), RuleTag(report_)), Paint(kBold, ": " + message[0]),
           "\n");
    for (size_t i = 1; i < message.size(); ++i) Append(out_, "  ", message[i], "\n");
    Primary();
    Stacks();
    for (const Note& note : report_.notes) Block(note.title, note.lines);
    Related();
    Steps();
    for (const Cause& cause : report_.causes) {
      Labelled("caused by", Cat(cause.type, cause.message.empty() ? "" : ": ", cause.message));
    }
    Log();
    for (const std::string& help : report_.help) Labelled("help", help);
    return WithoutRunnerCommands(out_);
  }

 private:
  std::string Paint(std::string_view color, std::string_view text) const {
    return options_.color ? Cat(color, text, kPlain) : std::string(text);
  }

  void Labelled(std::string_view label, std::string_view text) {
    std::string lead = Cat("  ", Paint(kBold, Cat(label, ":")), " ");
    for (const std::string& line : PrintableLines(text)) {
      Append(out_, std::exchange(lead, "    "), line, "\n");
    }
  }

  void Block(std::string_view title, const std::vector<std::string>& lines) {
    if (lines.empty()) return Labelled("note", title);
    Append(out_, "  ", Paint(kBold, Printable(title) + ":"), "\n");
    for (const std::string& line : lines) Append(out_, "    ", Printable(line), "\n");
  }

  void Snippet(std::string_view where, const SourceFrame* frame, std::string_view made_by) {
    const std::string margin(frame != nullptr && frame->begin.line != 0 ? GutterWidth(*frame) : 2,
                             ' ');
    if (!where.empty()) Append(out_, margin, Paint(kBlue, "-->"), " ", where, "\n");
    if (frame == nullptr) return;
    CaretStyle style =
        options_.color ? CaretStyle{'^', kBlue, ColorOf(report_.level), kPlain} : CaretStyle();
    const std::string label = made_by.empty() ? "" : " " + Printable(made_by);
    style.label = label;
    if (const std::string carets = RenderCarets(*frame, style); !carets.empty()) {
      Append(out_, margin, Paint(kBlue, " |"), "\n", carets);
    } else if (!made_by.empty()) {
      Labelled("note", made_by);
    }
    if (frame->excerpt.source == TextSource::kChanged) {
      Labelled("note", Cat(frame->file, " has changed since it was traced",
                           frame->excerpt.text.empty() ? "" : "; this is the line as it was then"));
    }
  }

  void Primary() {
    const SourceFrame* primary = places_.primary;
    std::string where =
        primary != nullptr ? RenderPlaceAndFunction(*primary) : Printable(report_.artifact);
    if (const std::string module = RenderModule(report_); !module.empty()) {
      Append(where, where.empty() ? "" : ", ", module);
    }
    Snippet(where, primary, places_.made_by);
    if (const SourceFrame* library = places_.library) {
      Snippet(RenderPlaceAndFunction(*library) + ", in a library", library, "");
    }
    if (report_.snapshot.manager_was_full) Labelled("note", kManagerWasFull);
    if (report_.snapshot.node) {
      const std::string node = RenderNode(*report_.snapshot.node);
      if (!node.empty()) Append(out_, "  ", node, "\n");
    }
  }

  void Stacks() {
    const Snapshot& snapshot = report_.snapshot;
    // A single frame has been shown already, unless it is not where the reader was sent.
    const bool shown =
        snapshot.frames.size() == 1 && (&snapshot.frames[0].source == places_.primary ||
                                        snapshot.frames[0].source.begin.line == 0);
    if (!shown) CallStack("call stack", snapshot.frames);
    if (GraphStackSaysMore(snapshot.graphs)) {
      Block("graphs, outermost first", RenderGraphStack(snapshot.graphs));
    }
    for (const Stack& stack : report_.stacks) CallStack(stack.title(), stack.frames());
  }

  void CallStack(std::string_view title, const std::vector<StackFrame>& frames) {
    if (frames.empty()) return;
    Block(Cat(title, ", outermost first"),
          RenderCallStack(frames, !options_.all_frames, options_.fold_hint));
  }

  void Related() {
    // The tops of stacks come last, and have been shown with their stacks.
    const auto& node = report_.snapshot.node;
    const size_t origins = node ? node->origins.size() : 0;
    size_t labelled = 0;
    for (const LabelledLocation& location : report_.locations) {
      if (location.label.empty() && &location.source == places_.primary) continue;
      if (++labelled > kMaxRelated) continue;
      Labelled("note", location.label.empty() ? "see also" : location.label);
      if (location.source.known()) {
        Append(out_, "    ", RenderOneLine(location.source), "\n");
      }
    }
    if (labelled > kMaxRelated) {
      Labelled("note", Cat("and ", labelled - kMaxRelated, " more"));
    }
    if (origins == 0) return;
    std::vector<std::string> lines;
    for (const SourceFrame& origin : node->origins) lines.push_back(RenderOneLine(origin));
    if (node->origin_count > origins) {
      lines.push_back(Cat("and ", node->origin_count - origins, " more"));
    }
    Block("fused from", lines);
  }

  void Steps() {
    std::vector<std::string> lines;
    for (const FlowStep& step : report_.steps) {
      std::string& line = lines.emplace_back(Cat(lines.size() + 1, ". ", step.message));
      if (step.source.known()) Append(line, " at ", RenderPlace(step.source));
      for (const auto& [name, value] : step.state) Append(line, ", ", name, " = ", value);
    }
    if (!lines.empty()) Block("steps", lines);
  }

  void Log() {
    std::vector<std::string> lines;
    for (const LogLine& entry : report_.log) {
      const size_t depth = std::min<size_t>(entry.depth - (entry.heading && entry.depth > 0), 16);
      for (const std::string& line : PrintableLines(entry.text)) {
        lines.push_back(Cat(std::string(2 * depth, ' '), line, entry.heading ? ":" : ""));
      }
    }
    if (!lines.empty()) Block("log", lines);
  }

  const Report& report_;
  const TextOptions& options_;
  const Places places_;
  std::string out_;
};

}  // namespace

std::string RenderHeadline(const Report& report) {
  return Cat(RuleTag(report), ": ", PrintableLines(report.message)[0]);
}

std::string RenderText(const Report& report, const TextOptions& options) {
  return TextWriter(report, options).Render();
}

std::string RenderModule(const Report& report) {
  const std::vector<ModuleName> modules = ModulesOf(report);
  const std::string path = ModulePath(modules);
  if (path.empty()) return "";
  const std::string detail = report.inferred_module
                                 ? "inferred from " + report.inferred_module->evidence
                                 : modules.back().type;
  return Printable(Cat("module ", path, detail.empty() ? "" : " (" + detail + ")"));
}

std::string RenderDumpNote(std::string_view dump_note) {
  return dump_note.empty() ? "" : Cat("  ", Printable(dump_note), "\n");
}

bool WantsColor(int file_descriptor) {
  const char* no_color = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(file_descriptor) != 0 && (no_color == nullptr || *no_color == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace irtrace
