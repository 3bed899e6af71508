// Opens arbitrary tables and asks them everything.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "irtrace/tools/fuzz/require.h"
#include "irtrace/trace/table/file_header.h"
#include "irtrace/trace/table/symbolizer.h"

namespace irtrace {
namespace {

void Ask(const DebugTable& table) {
  const Symbolizer symbolizer(table, {.read_source = [](std::string_view) { return "x\n"; }});
  std::vector<DebugHandle> handles = table.Handles();
  handles.resize(std::min<size_t>(handles.size(), 4));
  for (const DebugHandle handle : handles) {
    const TableNode node = table.Find(handle).at(0).node;
    for (auto at = node.derived_from(); at; at = at->derived_from()) at->derived_by();
    fuzz::Require(
        node.name().empty() || std::ranges::binary_search(table.HandlesNamed(node.name()), handle),
        "a node is found by its name");
    fuzz::RequirePlainText(*symbolizer.Describe({&handle, 1}));
  }
  symbolizer.Describe(handles).IgnoreError();
  table.HandlesAt("model.py", 7);
  table.HandlesIn("block.attn");
}

}  // namespace
}  // namespace irtrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  irtrace::DebugTable::FromBytes(file).IgnoreError();
  // No mutation survives the checksum, so the body also gets a header that fits it.
  const auto table = irtrace::DebugTable::FromBytes(irtrace::encoding::WithHeader(
      irtrace::encoding::FileKind::kTable, 1,
      file.substr(std::min(size, irtrace::encoding::kFileHeaderSize))));
  if (table.ok()) irtrace::Ask(*table);
  return 0;
}
