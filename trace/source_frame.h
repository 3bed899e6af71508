// A place in source with its text, complete in itself: it outlives the manager that it came from.

#ifndef IRTRACE_TRACE_SOURCE_FRAME_H_
#define IRTRACE_TRACE_SOURCE_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/equality.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/path_role.h"

namespace irtrace {

class TraceManager;
struct CallFrame;
struct CallStack;

struct ModuleName {
  std::string instance{};
  std::string type{};

  IRTRACE_EQUALITY(ModuleName);
};

// The instance names joined with dots.
std::string ModulePath(absl::Span<const ModuleName> modules);

enum class TextSource : uint8_t {
  kNone,
  // The file's own lines, so columns apply to them.
  kFile,
  // The line as a tracer recorded it. The file was not found.
  kRecorded,
  // The file says something else now. The text is the recorded line, if there is one.
  kChanged,
};

// The lines of a location. A long range keeps its first lines, and a long line a window around the
// location's first column.
struct Excerpt {
  static constexpr uint32_t kMaxLines = 8;
  static constexpr size_t kMaxBytes = 2048;

  // With the file's own line endings between the lines, and none after the last.
  std::string text{};
  TextSource source = TextSource::kNone;
  // What lies before the window on the first line.
  uint32_t skipped_bytes = 0;
  uint32_t skipped_code_points = 0;
  // The last line goes on after the window.
  bool cut = false;
  // For a frame of a stack: the few lines above and below, each with an LF at its end.
  std::string above{};
  std::string below{};

  IRTRACE_EQUALITY(Excerpt);
};

struct SourceFrame {
  // Empty if the place is unknown.
  std::string file{};
  LineColumn begin{};
  LineColumn end{};
  std::string function{};
  // The modules entered since the next outer frame, outermost first.
  std::vector<ModuleName> modules{};
  bool library = false;
  Excerpt excerpt{};
  // What made the node, where that is not just its line: "in the backward gradient of this line".
  std::string made_by{};

  bool known() const { return !file.empty(); }
  bool SamePlace(const SourceFrame& other) const {
    return begin == other.begin && end == other.end && file == other.file;
  }
  IRTRACE_EQUALITY(SourceFrame);
};

SourceFrame Resolve(const TraceManager& traces, const Location& at);
SourceFrame Resolve(const TraceManager& traces, const CallFrame& frame);

// `frame`, which was resolved from `at`, with Excerpt::above and Excerpt::below.
SourceFrame WithLinesAround(const TraceManager& traces, const Location& at, SourceFrame frame);

// Whose code a frame is. A file is the user's unless it was marked as a library.
PathRole RoleOf(const SourceFrame& frame);

// The frame that a reader should be sent to: the innermost in the user's own code, else in a
// library's, else in a framework's. Its `modules` are the whole path to the node.
SourceFrame UserFrame(const TraceManager& traces, const CallStack& stack);
SourceFrame UserFrame(const TraceManager& traces, DebugInfo info);

// The innermost line of a library's model code that the user's line leads to. Unknown if there is
// none.
SourceFrame LibraryFrame(const TraceManager& traces, const CallStack& stack);

}  // namespace irtrace

#endif  // IRTRACE_TRACE_SOURCE_FRAME_H_
