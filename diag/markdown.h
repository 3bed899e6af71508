// Markdown in which users' text stays text: it forms no link, heading, table or HTML.

#ifndef IRTRACE_DIAG_MARKDOWN_H_
#define IRTRACE_DIAG_MARKDOWN_H_

#include <string>
#include <string_view>

#include "irtrace/diag/report.h"

namespace irtrace {

// Lines stay lines.
std::string EscapeMarkdown(std::string_view text);

// A fenced block that `text` cannot close.
std::string MarkdownBlock(std::string_view text, std::string_view language = "text");

// The report's causes and log, with sections as headings from `##` down. Empty if it has neither.
std::string RenderLogAsMarkdown(const Report& report);

// The whole report, for a pull request or an issue tracker.
std::string RenderMarkdown(const Report& report);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_MARKDOWN_H_
