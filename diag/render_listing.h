// analyze_fail.ir: the message, and then each graph on the stack in the host's own syntax. All that
// diag/ adds is comments, so the host can parse the file again.

#ifndef IRTRACE_DIAG_RENDER_LISTING_H_
#define IRTRACE_DIAG_RENDER_LISTING_H_

#include <string>

#include "irtrace/diag/report.h"
#include "irtrace/trace/snapshot.h"

namespace irtrace {

// The run's first error with its graphs, and then the messages of the other reports.
std::string RenderListing(const Run& run);

// The same for stacks in which nothing has failed.
std::string RenderListing(const Snapshot& snapshot);

// "model.py:14 in forward, module up2": where a listed node came from.
std::string RenderOrigin(const SourceFrame& source);

// The same with the line's text and what made the node, and on a second line that of the library.
std::string RenderOrigin(const ListedLine& line);

// What starts a comment in the run's listing.
std::string CommentOf(const Run& run);

// The run's messages alone, to follow a listing.
std::string RenderAsComments(const Run& run, std::string comment);

}  // namespace irtrace

#endif  // IRTRACE_DIAG_RENDER_LISTING_H_
