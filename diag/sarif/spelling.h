// How SARIF spells paths, regions and messages.

#ifndef IRTRACE_DIAG_SARIF_SPELLING_H_
#define IRTRACE_DIAG_SARIF_SPELLING_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "irtrace/diag/report.h"

namespace irtrace::sarif {

struct Uri {
  std::string text;
  bool under_root = false;
};

// Percent-encoded: relative to `root` if the file lies under it, and otherwise a file: URI. A
// relative `path` starts from `root`.
Uri UriOf(std::string_view path, std::string_view root);

// The file: URI of a folder, ending in a slash.
std::string FolderUri(std::string_view folder);

// A location in code points. Columns of 0 are left out, and so is an empty snippet.
struct Region {
  size_t start_line = 1;
  size_t start_column = 0;
  size_t end_line = 1;
  size_t end_column = 0;
  // Exactly the region's text.
  std::string_view snippet;
  // The whole lines, if they are more than the region.
  std::string_view context;
};

// The views point into `source`. A place without a line is given line 1, which GitHub requires.
Region RegionOf(const SourceFrame& source);

// Whether `text` has to go through MessageText.
bool NeedsEscaping(std::string_view text);

// Doubles braces, escapes brackets that would form a link, and spells out control characters.
std::string MessageText(std::string_view text);
std::string DoubleBraces(std::string_view text);

// What identifies a fault across edits: not its line number, nor a node's numbered name.
std::string Fingerprint(const Report& report, const SourceFrame* primary, std::string_view module);

}  // namespace irtrace::sarif

#endif  // IRTRACE_DIAG_SARIF_SPELLING_H_
