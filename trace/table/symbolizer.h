// Turns debug handles into the strings that TorchScript prints.
//
//   const Symbolizer symbolizer(*table, {.top_type = "Net"});
//   std::cerr << *symbolizer.Describe({{kernel_handle, delegate_call_handle}});
//
//   Module hierarchy:top(Net)::<unknown>.attn(Attn)::forward.aten::matmul
//   Traceback of TorchScript (most recent call last):
//     File "model.py", line 6, in forward
//           k = torch.tanh(x)
//           s = torch.matmul(q, k)
//               ~~~~~~~~~~~~ <--- HERE
//           p = torch.sigmoid(s)
//
// Text from the table is made printable, so it cannot steer a terminal.

#ifndef IRTRACE_TRACE_TABLE_SYMBOLIZER_H_
#define IRTRACE_TRACE_TABLE_SYMBOLIZER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "irtrace/trace/table/debug_handle.h"
#include "irtrace/trace/table/debug_table.h"
#include "irtrace/trace/table/table_sources.h"

namespace irtrace {

struct SymbolizerOptions {
  // If empty, the type of the root module in the table, else UNKNOWN_TYPE.
  std::string top_type{};
  // Follows "Traceback of ". If it is empty, the heading is Python's.
  std::string title = "TorchScript";
  // Lines shown before and after the marked one.
  uint32_t context_lines = 1;
  // The stacks described for a handle that stands for several. The rest are counted.
  size_t max_stacks = 8;
  TableSourceReader read_source{};
  // Leaves out of a hierarchy what TorchScript spells UNKNOWN_INSTANCE, UNKNOWN_TYPE or <unknown>,
  // and so gives "Net.attn(Attn)::forward.aten::matmul".
  bool plain_hierarchy = false;
};

// One way to have reached an operator, through all the handles of a list.
struct SymbolizedStack {
  TableStack stack;
  // "top(Net)::<unknown>.attn(Attn)::forward.aten::matmul"
  std::string module_hierarchy;
};

struct Symbolized {
  // One for each distinct operation and fused origin of the innermost known handle. The first is
  // that of its first operation. Empty if no handle is known.
  std::vector<SymbolizedStack> stacks;
  size_t omitted_stacks = 0;
  // Outer handles that stand for several stacks, of which only the first is used.
  std::vector<DebugHandle> ambiguous;
  std::vector<DebugHandle> missing;
};

// Each method takes the handles of nested interpreter or delegate frames, innermost first, and
// fails only if there are none. All are thread-safe.
class Symbolizer {
 public:
  // `table` outlives the symbolizer, and is not moved.
  explicit Symbolizer(const DebugTable& table, SymbolizerOptions options = {});

  absl::StatusOr<Symbolized> Symbolize(absl::Span<const DebugHandle> handles) const;

  // The hierarchy of the first stack, or "Debug info for handle(s): 7, was not found." if no handle
  // is known. It has no line ending.
  absl::StatusOr<std::string> ModuleHierarchy(absl::Span<const DebugHandle> handles) const;

  // The hierarchy and traceback of each stack, then what was left out or not found.
  absl::StatusOr<std::string> Describe(absl::Span<const DebugHandle> handles) const;

  std::string Traceback(const TableStack& stack) const;

  const TableSources& sources() const { return sources_; }

 private:
  const DebugTable& table_;
  const SymbolizerOptions options_;
  const TableSources sources_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TABLE_SYMBOLIZER_H_
