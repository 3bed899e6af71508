// Parses the Python stacks that PyTorch's three exporters leave on a node.

#ifndef IRTRACE_IR_ONNX_PYTORCH_PYTHON_STACKS_H_
#define IRTRACE_IR_ONNX_PYTORCH_PYTHON_STACKS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/onnx/read/views.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::onnx {

struct PythonFrame {
  Location location;
  std::string_view function;

  friend bool operator==(const PythonFrame&, const PythonFrame&) = default;
};

// Outermost first, without the exporter's own frames, those of Module.__call__, and those of
// generated code.
using PythonStack = std::span<const PythonFrame>;

// Files are added to the manager, with the lines that the model quotes. The metadata's bytes
// outlive the parser.
class PythonStacks {
 public:
  // A deeper stack keeps its innermost frames.
  static constexpr size_t kMaxFrames = 1000;

  // Frames that come without their text are added to `frames`.
  PythonStacks(TraceManager& traces, ir::RecordedFrames& frames)
      : traces_(traces), frames_(frames) {}

  // The result is valid until the next call.
  PythonStack Parse(const NodeMetadata& metadata);

 private:
  enum class Role : uint8_t { kNotAFrame, kFrame, kMachinery, kExporter };

  struct Line {
    Role role = Role::kNotAFrame;
    PythonFrame frame;
  };

  // Where a frame starts in a traceback, and which of `parsed_` made up the stack before it.
  struct Mark {
    size_t offset = 0;
    size_t first = 0;
    size_t end = 0;
  };

  Line ClassifyFile(std::string_view path);
  Line Classify(std::string_view path, uint32_t line, std::string_view function);
  void RecordUnquoted(const Line& line);
  Line TracebackLine(std::string_view text);
  const Line& TracedLine(std::string_view text);

  // Drops the frames of the last traceback that `text` does not share, and says where to go on.
  Mark Rewind(std::string_view text);
  // `File "model.py", line 14, in forward` with the line's text below it, outermost first.
  PythonStack ParseTraceback(std::string_view text);
  // `model.py(14): forward`, innermost first.
  std::vector<PythonFrame> ParseTraced(std::string_view text);
  // `File "model.py", line 14` with the lines around it and a `~~~ <--- HERE` mark.
  std::vector<PythonFrame> ParseScripted(std::string_view text);

  TraceManager& traces_;
  ir::RecordedFrames& frames_;
  absl::flat_hash_map<std::string, Line> files_;
  absl::flat_hash_set<std::tuple<SourceId, uint32_t, std::string_view>> unquoted_;

  // Neighbouring nodes share their outer frames, so a traceback is read only from where it leaves
  // the last one.
  std::string_view traceback_;
  std::vector<Mark> marks_;
  std::vector<PythonFrame> parsed_;

  // The other two forms, of which each distinct stack and line is parsed once.
  absl::flat_hash_map<std::string_view, std::vector<PythonFrame>> stacks_;
  absl::flat_hash_map<std::string_view, Line> traced_lines_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_PYTORCH_PYTHON_STACKS_H_
