// A compiler for a language of one number, which writes a program and its debug table.
//
//   compile model.calc PROGRAM TABLE
//
// A line of source is one of
//
//   module TYPE           starts a module; the last one is the model
//   OPERATOR [NUMBER]     applies an operator
//   call INSTANCE TYPE    applies an earlier module
//
// Every call is inlined, and then each run of operators that ends in `log` or `sqrt` is fused into
// one kernel. A line of the program is a kernel: its debug handle, then its steps.

#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/table/table_builder.h"
#include "irtrace/trace/trace_guard.h"

namespace {

struct Node {
  std::string op;
  std::string operand;
  irtrace::DebugInfo debug_info;
};
using Graph = std::vector<Node>;

void Inline(const Graph& callee, const irtrace::ModuleScope& module, Graph& caller) {
  const irtrace::DebugInfo call = irtrace::Stamp();
  const irtrace::TraceGuard inlined(irtrace::CallSite{call, "forward", module});
  for (const Node& node : callee) {
    caller.push_back({node.op, node.operand, irtrace::Derive(irtrace::kInline, node.debug_info)});
  }
}

absl::StatusOr<Graph> Parse(std::string_view text, irtrace::SourceId file) {
  std::map<std::string, Graph> modules;
  std::string type;
  Graph graph;
  uint32_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string_view code = absl::StripAsciiWhitespace(line);
    const std::vector<std::string> words = absl::StrSplit(code, ' ', absl::SkipEmpty());
    if (words.empty()) continue;
    const auto column = static_cast<uint32_t>(code.data() - line.data() + 1);
    const irtrace::TraceGuard at(
        "forward", irtrace::Location(file, {number, column},
                                     {number, column + static_cast<uint32_t>(code.size())}));
    if (words[0] == "module" && words.size() == 2) {
      modules[std::exchange(type, words[1])] = std::exchange(graph, {});
    } else if (words[0] == "call" && words.size() == 3 && modules.contains(words[2])) {
      Inline(modules[words[2]], {words[1], words[2]}, graph);
    } else if (words[0] != "call" && words.size() <= 2) {
      graph.push_back({words[0], words.size() == 2 ? words[1] : "0", irtrace::Stamp()});
    } else {
      return absl::InvalidArgumentError(absl::StrCat("cannot compile line ", number));
    }
  }
  return graph;
}

std::string FuseAndEmit(const Graph& graph, irtrace::TableBuilder& table) {
  std::string program;
  std::string steps;
  std::vector<std::string_view> ops;
  std::vector<irtrace::DebugInfo> parts;
  for (const Node& node : graph) {
    absl::StrAppend(&steps, " ", node.op, " ", node.operand);
    ops.push_back(node.op);
    // The last step is the one that can fail, so it goes first and gives the kernel its place.
    parts.insert(parts.begin(), node.debug_info);
    if (node.op != "log" && node.op != "sqrt" && &node != &graph.back()) continue;
    const irtrace::DebugHandle handle = table.Add({irtrace::Fuse(parts), absl::StrJoin(ops, "_")});
    absl::StrAppend(&program, handle, std::exchange(steps, {}), "\n");
    ops.clear();
    parts.clear();
  }
  return program;
}

absl::Status Compile(const std::string& source, const char* program_path, const char* table_path) {
  const absl::StatusOr<irtrace::FileBytes> text = irtrace::FileBytes::Open(source);
  if (!text.ok()) return text.status();
  irtrace::TraceManager traces;
  const irtrace::TraceGuard active(traces);
  const absl::StatusOr<Graph> graph =
      Parse(text->view(), traces.AddSource(source, std::string(text->view())));
  if (!graph.ok()) return graph.status();

  irtrace::TableBuilder table(traces,
                              {.embed_source = true, .path_map = {{"examples/interpreter", ""}}});
  absl::Status status = irtrace::WriteFile(program_path, FuseAndEmit(*graph, table));
  status.Update(irtrace::WriteFile(table_path, table.Serialize()));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = argc == 4
                                  ? Compile(argv[1], argv[2], argv[3])
                                  : absl::InvalidArgumentError("expected SOURCE PROGRAM TABLE");
  if (!status.ok()) std::cerr << "error: " << status.message() << "\n";
  return status.ok() ? 0 : 2;
}
