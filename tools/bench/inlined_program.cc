#include "irtrace/tools/bench/inlined_program.h"

#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace irtrace::bench {

InlinedProgram::InlinedProgram(size_t node_count, TableWorkload::Shape shape) : nodes(node_count) {
  constexpr std::array<std::string_view, 8> kOperators = {
      "add", "linear", "view", "matmul", "transpose", "mul", "softmax", "layer_norm"};
  constexpr size_t kMaxBytesOfStatement = 40;
  const TableWorkload workload = MakeTableWorkload(nodes, shape);
  text.reserve((nodes + workload.calls.size()) * kMaxBytesOfStatement);
  const auto keep = [&](std::string_view word) {
    return std::string_view(text += word).substr(text.size() - word.size());
  };

  absl::flat_hash_map<std::string, uint32_t> file_numbers;
  std::vector<uint32_t> depth_within;
  const auto add = [&](const TableWorkload::Site& site, std::string_view name) -> Statement& {
    const auto [file, is_new] = file_numbers.try_emplace(site.file, files.size());
    if (is_new) files.push_back(site.file);
    const Place place = {file->second, site.line, static_cast<uint16_t>(site.column),
                         static_cast<uint16_t>(site.end_column)};
    return statements.emplace_back(place, site.caller ? depth_within[*site.caller] : 0, keep(name));
  };
  for (size_t i = 0; i < nodes; ++i) {
    const TableWorkload::Site& operation = workload.operations[i];
    while (depth_within.size() <= operation.caller) {
      const TableWorkload::Site& site = workload.calls[depth_within.size()];
      Statement& call = add(site, site.name);
      call.type = keep(site.type);
      call.function = keep("forward");
      depth_within.push_back(call.depth + 1);
    }
    const std::string_view op = kOperators[operation.column % kOperators.size()];
    name_bytes += add(operation, absl::StrCat("node_", op, "_", i)).name.size();
  }
}

Cost InlinedProgram::PerNode(Cost whole, size_t handle_bytes) const {
  const auto count = static_cast<double>(nodes);
  return {whole.ns / count, (whole.bytes - static_cast<double>(name_bytes)) / count +
                                static_cast<double>(handle_bytes)};
}

}  // namespace irtrace::bench
