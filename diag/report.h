// Everything that is known of one diagnostic. A report outlives the IR, the manager and the
// context, and is all that a renderer reads, so frame #2 is the same frame in every output.

#ifndef IRTRACE_DIAG_REPORT_H_
#define IRTRACE_DIAG_REPORT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "irtrace/diag/rule.h"
#include "irtrace/trace/equality.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/source_frame.h"

namespace irtrace {

struct LabelledLocation {
  SourceFrame source{};
  std::string label{};

  IRTRACE_EQUALITY(LabelledLocation);
};

// A stack other than the eval stack, such as a Python or native one. Copies share their frames.
class Stack {
 public:
  using Frames = std::vector<StackFrame>;

  // Outermost first.
  Stack(std::string title, Frames frames);

  // `resolve` runs once, when the frames are first read.
  static Stack Lazy(std::string title, std::function<Frames()> resolve);

  const std::string& title() const { return title_; }
  const Frames& frames() const;

  IRTRACE_EQUALITY(Stack) { return title_ == other.title_ && frames() == other.frames(); }

 private:
  struct Shared;

  std::string title_;
  std::shared_ptr<Shared> shared_;
};

// A picture of a part of the program. Marks say where the fault runs.
struct Diagram {
  struct Node {
    std::string label{};
    SourceFrame source{};
    bool marked = false;

    IRTRACE_EQUALITY(Node);
  };
  struct Edge {
    // Indexes into `nodes`. An edge with a missing end is not drawn.
    size_t from = 0;
    size_t to = 0;
    std::string label{};
    // The bytes of `label` to highlight, such as one dim of a shape.
    size_t mark_begin = 0;
    size_t mark_end = 0;

    IRTRACE_EQUALITY(Edge);
  };

  std::string description{};
  std::vector<Node> nodes{};
  std::vector<Edge> edges{};

  IRTRACE_EQUALITY(Diagram);
};

// One step of what happened, in the order of execution.
struct FlowStep {
  SourceFrame source{};
  std::string message{};
  std::map<std::string, std::string> state{};
  std::optional<Stack> stack{};

  IRTRACE_EQUALITY(FlowStep);
};

enum class Verbosity : uint8_t { kDebug, kInfo, kWarning, kError };

struct LogLine {
  Verbosity verbosity = Verbosity::kInfo;
  // The number of sections that were open. A heading counts its own.
  size_t depth = 0;
  bool heading = false;
  std::string text{};

  IRTRACE_EQUALITY(LogLine);
};

struct Cause {
  // An exception's type or a status code.
  std::string type{};
  std::string message{};

  IRTRACE_EQUALITY(Cause);
};

// An explanation, shown as a title with indented lines.
struct Note {
  std::string title{};
  std::vector<std::string> lines{};

  IRTRACE_EQUALITY(Note);
};

// A module that no metadata gives, and what it was guessed from.
struct InferredModule {
  std::string path{};
  std::string evidence{};

  IRTRACE_EQUALITY(InferredModule);
};

struct Report {
  // Never null.
  std::shared_ptr<const Rule> rule{};
  Level level = Level::kError;
  std::string message{};
  Snapshot snapshot{};

  // Where to send the reader, if that is not the snapshot's innermost frame of user code.
  SourceFrame at{};
  // The input as a whole, for a report that has no better place.
  std::string artifact{};
  std::optional<InferredModule> inferred_module{};

  std::vector<LabelledLocation> locations{};
  std::vector<Stack> stacks{};
  std::vector<Diagram> diagrams{};
  std::vector<FlowStep> steps{};
  std::vector<std::string> tags{};
  std::vector<LogLine> log{};
  // Outermost first.
  std::vector<Cause> causes{};
  std::vector<Note> notes{};
  std::vector<std::string> help{};
  // For programs that read the report.
  std::map<std::string, std::string> properties{};

  IRTRACE_EQUALITY(Report);
};

// Where a report sends its reader.
struct Places {
  // Null if nothing but the artifact is known. Points into the report.
  const SourceFrame* primary = nullptr;
  // The library's line, the labelled locations, the origins of a fused node, and the top frame of
  // each stack.
  std::vector<LabelledLocation> related{};
  // See LibraryFrameOf. May be null.
  const SourceFrame* library = nullptr;
  // What made the failing node. See SourceFrame::made_by.
  std::string_view made_by{};
};
Places PlacesOf(const Report& report);

// The place that was set, else the innermost frame of user code, else null. It does not allocate.
const SourceFrame* UserPlaceOf(const Report& report);

// The modules around the failing node, outermost first, each with its own instance name.
std::vector<ModuleName> ModulesOf(const Report& report);

// The reports of one compilation, in program order.
struct Run {
  std::string tool{};
  std::string version{};
  // Tells this run from others of the same tool in one SARIF log. May be empty.
  std::string category{};
  // The absolute folder that relative paths start from.
  std::string source_root{};
  std::vector<std::shared_ptr<const Report>> reports{};
};

}  // namespace irtrace

#endif  // IRTRACE_DIAG_REPORT_H_
