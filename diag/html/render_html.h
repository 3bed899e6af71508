// analyze_fail.html: a run as one page that needs no network. Clicking a frame of the call stack
// shows its source and its place in the host's listing. Whatever bytes a report holds stay text.

#ifndef IRTRACE_DIAG_HTML_RENDER_HTML_H_
#define IRTRACE_DIAG_HTML_RENDER_HTML_H_

#include <string>

#include "irtrace/diag/report.h"

namespace irtrace {

// The run's first error comes first and is open. Up to 50 other reports follow it, closed.
std::string RenderHtml(const Run& run);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_HTML_RENDER_HTML_H_
