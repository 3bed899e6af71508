// Turns Python stacks into the provenance of one manager. It is used with the GIL held, and while
// that manager is current.

#ifndef IRTRACE_PYTHON_NATIVE_STACK_TABLE_H_
#define IRTRACE_PYTHON_NATIVE_STACK_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "irtrace/python/native/conversions.h"
#include "irtrace/python/native/frames.h"
#include "irtrace/trace/call_tree.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::python {

// What becomes of the frames in a file. _sources.py names them in this order.
enum class Treatment : uint8_t { kKeep, kFold, kDrop, kEntry };

// File, line, column, end line, end column and function.
using Place = std::tuple<std::string, uint32_t, uint32_t, uint32_t, uint32_t, std::string>;

class StackTable {
 public:
  explicit StackTable(TraceManager& traces) : traces_(traces), tree_(traces) {}

  // Sets the function that gives a path's treatment and lines, and has all tables ask it anew.
  static void SetFileDescriber(nb::handle describe);

  static void UsePublicApi(bool use);
  static const IrtraceWalker& walker();

  // A new node with the live stack. This runs Python code only at a site that it has not seen.
  DebugInfo StampLive();

  // Each gives a new node with the given stack, outermost first.
  DebugInfo StampFrames(const std::vector<IrtraceFrame>& frames);
  DebugInfo StampPlaces(const std::vector<Place>& places);

  Location Locate(const Place& place);

  // Gives the text of a file, in place of what linecache has.
  void AddSource(const std::string& path, std::string text);

  size_t bytes_reserved() const;

 private:
  struct File {
    SourceId id = SourceId::kUnknown;
    Treatment treatment = Treatment::kKeep;
    nb::object lines{};
    bool given = false;
  };

  // A place as Python counts it, from the instruction at `offset` on.
  struct Position {
    int offset, line, end_line, column, end_column;
  };

  struct Code {
    // Held so that no other code gets its address.
    nb::object object;
    SourceId file;
    Treatment treatment;
    std::string function;
    // Only of long code, for which the interpreter's look-up from the start would take too long.
    std::vector<Position> positions{};
  };

  struct Site {
    DebugInfo info{};
    Treatment treatment = Treatment::kDrop;
    // A lambda that was compiled from a string. Within an entry, it is taken for the tracer's own.
    bool is_glue = false;
  };

  // A stack up to some frame: its innermost site that is kept, and that site's callers.
  struct Prefix {
    DebugInfo site{};
    DebugInfo caller{};
    // The two as one call, once a frame within them has needed that.
    DebugInfo call{};
    // The frames so far lie outside an entry, and count only if none is kept within it.
    bool outside = false;
    bool entered = false;
  };

  using SiteKey = std::pair<const PyCodeObject*, Py_ssize_t>;

  void ForgetIfStale();
  const File& FileAt(const std::string& path, bool refresh);
  const Code& CodeOf(PyCodeObject* code);
  Site Resolve(const IrtraceFrame& frame);
  Prefix Extend(Prefix& outer, Site site);

  TraceManager& traces_;
  CallTree tree_;
  uint64_t generation_ = 0;
  absl::node_hash_map<std::string, File> files_;
  absl::node_hash_map<const PyCodeObject*, Code> codes_;
  absl::flat_hash_map<SiteKey, Site> sites_;
  absl::flat_hash_map<std::pair<SourceId, Place>, DebugInfo> places_;
  // Room for the stack being stamped. All of these vectors have the same size, but for one more
  // prefix, the empty one.
  std::vector<uintptr_t> keys_;
  std::vector<IrtraceFrame> frames_;
  // The last stack, outermost first.
  size_t last_depth_ = 0;
  std::vector<uintptr_t> last_keys_;
  std::vector<Prefix> prefixes_;
};

}  // namespace irtrace::python

#endif  // IRTRACE_PYTHON_NATIVE_STACK_TABLE_H_
