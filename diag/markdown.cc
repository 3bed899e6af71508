#include "irtrace/diag/markdown.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"

namespace irtrace {
namespace {

constexpr size_t kDeepestHeading = 6;

void AppendEscapedLine(std::string_view raw, std::string& out) {
  const std::string line = Printable(Trim(raw));
  // Before the first letter, almost any mark can start a block.
  bool in_lead = true;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    in_lead &= !absl::ascii_isalpha(c);
    const bool starts_link = (c == ':' && line.compare(i, 3, "://") == 0) ||
                             (c == '.' && i >= 3 && line.compare(i - 3, 3, "www") == 0);
    if (std::string_view("\\`*_[]<>&|~#$@!").find(c) != std::string_view::npos || starts_link ||
        (in_lead && std::string_view("+-=.)").find(c) != std::string_view::npos)) {
      out += '\\';
    }
    out += c;
  }
}

}  // namespace

std::string EscapeMarkdown(std::string_view text) {
  std::string out;
  for (const std::string_view line : SplitLines(text)) {
    if (Trim(line).empty()) continue;
    if (!out.empty()) out += "  \n";
    AppendEscapedLine(line, out);
  }
  return out;
}

std::string MarkdownBlock(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += fence;
  return Cat(fence, language, "\n", WithoutSuffix(text, "\n"), "\n", fence, "\n");
}

std::string RenderLogAsMarkdown(const Report& report) {
  std::string out;
  for (const Cause& cause : report.causes) {
    Append(out, "\nCaused by ", EscapeMarkdown(cause.type), cause.message.empty() ? "" : ": ",
           EscapeMarkdown(cause.message), "\n");
  }
  for (const LogLine& line : report.log) {
    out += '\n';
    if (line.heading) {
      out.append(std::min(line.depth, kDeepestHeading - 1) + 1, '#') += ' ';
      AppendEscapedLine(line.text, out);
    } else {
      out += EscapeMarkdown(line.text);
    }
    out += '\n';
  }
  return out.empty() ? out : "## Additional Message\n" + out;
}

std::string RenderMarkdown(const Report& report) {
  const std::string text = RenderText(report);
  const std::string_view details = std::string_view(text).substr(text.find('\n') + 1);
  return Cat("### ", EscapeMarkdown(RenderHeadline(report)), "\n",
             details.empty() ? "" : "\n" + MarkdownBlock(details));
}

}  // namespace irtrace
