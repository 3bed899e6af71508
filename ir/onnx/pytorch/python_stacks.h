// Parses the Python stacks that PyTorch's three exporters leave on a node.

#ifndef IRTRACE_IR_ONNX_PYTORCH_PYTHON_STACKS_H_
#define IRTRACE_IR_ONNX_PYTORCH_PYTHON_STACKS_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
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
using PythonStack = std::vector<PythonFrame>;

// Files are added to the manager, with the lines that the model quotes. Each distinct stack and
// frame is parsed once. Results live as long as the parser and the metadata's bytes.
class PythonStacks {
 public:
  // A deeper stack keeps its innermost frames.
  static constexpr size_t kMaxFrames = 1000;

  // Frames that come without their text are added to `frames`.
  PythonStacks(TraceManager& traces, ir::RecordedFrames& frames)
      : traces_(traces), frames_(frames) {}

  // Growing the tables would read every text again.
  void Reserve(size_t nodes);

  const PythonStack& Parse(const NodeMetadata& metadata);

 private:
  enum class Role : uint8_t { kNotAFrame, kFrame, kMachinery, kExporter };

  struct Line {
    Role role = Role::kNotAFrame;
    PythonFrame frame;
    // Its text or its function has been recorded.
    bool recorded = false;
  };

  Line ClassifyFile(std::string_view path);
  Line Classify(std::string_view path, uint32_t line, std::string_view function);
  void RecordUnquoted(Line& line);
  Line& TracebackLine(std::string_view text);
  const Line& TracedLine(std::string_view text);

  // `File "model.py", line 14, in forward` with the line's text below it, outermost first.
  PythonStack ParseTraceback(std::string_view text);
  // `model.py(14): forward`, innermost first.
  PythonStack ParseTraced(std::string_view text);
  // `File "model.py", line 14` with the lines around it and a `~~~ <--- HERE` mark.
  PythonStack ParseScripted(std::string_view text);

  TraceManager& traces_;
  ir::RecordedFrames& frames_;
  absl::node_hash_map<std::string_view, PythonStack> stacks_;
  absl::flat_hash_map<std::string_view, Line> files_;
  absl::flat_hash_map<std::string_view, Line> traceback_lines_;
  absl::flat_hash_map<std::string_view, Line> traced_lines_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_PYTORCH_PYTHON_STACKS_H_
