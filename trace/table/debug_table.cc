#include "irtrace/trace/table/debug_table.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/internal/stored_table.h"
#include "irtrace/trace/table/path_prefix.h"

namespace irtrace {
namespace {

using encoding::ProvenanceDecoder;
using encoding::StoredFrame;
using encoding::StoredPlace;
using internal::TableDecoder;

DebugHandle HandleOf(const TableDecoder& table, uint32_t operation) {
  return table.operations.at(operation, internal::kOperationHandle);
}

// The first operation whose handle is at least `handle`, or the row past the last.
uint32_t LowerBound(const TableDecoder& table, DebugHandle handle) {
  uint32_t low = 1;
  for (uint32_t high = table.operations.size(); low < high;) {
    const uint32_t middle = std::midpoint(low, high);
    if (HandleOf(table, middle) < handle) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <typename Visit>
void ForEachOrigin(const TableDecoder& table, uint32_t operation, Visit visit) {
  const uint32_t last = table.operations.at32(operation, internal::kOperationLastOrigin);
  for (uint32_t row = table.operations.at32(operation - 1, internal::kOperationLastOrigin);
       row < last; ++row) {
    visit(table.origins.at32(row + 1, 0));
  }
}

// Calls visit(operation, node) for each operation's own node and its origins, in order of handles.
template <typename Visit>
void ForEachNode(const TableDecoder& table, Visit visit) {
  for (uint32_t operation = 1; operation < table.operations.size(); ++operation) {
    visit(operation, table.operations.at32(operation, internal::kOperationNode));
    ForEachOrigin(table, operation, [&](uint32_t node) { visit(operation, node); });
  }
}

void AddOnce(DebugHandle handle, std::vector<DebugHandle>& ascending) {
  if (ascending.empty() || ascending.back() != handle) ascending.push_back(handle);
}

template <typename Wanted>
std::vector<DebugHandle> HandlesWithStack(const TableDecoder& table, Wanted wanted) {
  std::vector<DebugHandle> handles;
  ForEachNode(table, [&](uint32_t operation, uint32_t node) {
    if (wanted(table.nodes.at32(node, internal::kNodeStack))) {
      AddOnce(HandleOf(table, operation), handles);
    }
  });
  return handles;
}

// Follows a dotted path through nested modules. A state is the number of its bytes matched so far.
class ModuleMatcher {
 public:
  static constexpr uint32_t kMatched = ~0U;
  static constexpr uint32_t kFailed = ~1U;

  ModuleMatcher(const ProvenanceDecoder& provenance, std::string_view path)
      : provenance_(provenance), path_(path) {}

  // Enters all the modules of one frame. Frames share them, so each is entered once per state.
  uint32_t Enter(uint32_t state, uint32_t module) {
    if (state == kMatched || state == kFailed) return state;
    std::vector<uint32_t> pending;
    for (; module != 0 && !entered_.contains({state, module});
         module = provenance_.Module(module).outer) {
      pending.push_back(module);
    }
    uint32_t reached = module == 0 ? state : entered_[{state, module}];
    std::ranges::reverse(pending);
    for (const uint32_t row : pending) {
      entered_[{state, row}] = reached = Step(reached, provenance_.Module(row).instance);
    }
    return reached;
  }

 private:
  // An instance name may itself have dots.
  uint32_t Step(uint32_t state, std::string_view instance) const {
    if (state == kMatched || state == kFailed || instance.empty()) return state;
    const std::string_view rest = path_.substr(state);
    const auto leads = [](std::string_view part, std::string_view whole) {
      return whole.starts_with(part) && (whole.size() == part.size() || whole[part.size()] == '.');
    };
    if (leads(rest, instance)) return kMatched;
    return leads(instance, rest) ? state + static_cast<uint32_t>(instance.size()) + 1 : kFailed;
  }

  const ProvenanceDecoder& provenance_;
  std::string_view path_;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> entered_;
};

struct NamedOperation {
  uint32_t name;
  uint32_t operation;
};

std::vector<NamedOperation> IndexNames(const TableDecoder& table) {
  std::vector<NamedOperation> index;
  ForEachNode(table, [&](uint32_t operation, uint32_t node) {
    const uint32_t name = table.nodes.at32(node, internal::kNodeName);
    if (name != 0) index.push_back({name, operation});
  });
  std::ranges::stable_sort(index, [&](const NamedOperation& a, const NamedOperation& b) {
    return a.name != b.name && table.provenance.String(a.name) < table.provenance.String(b.name);
  });
  index.shrink_to_fit();
  return index;
}

}  // namespace

std::string_view TableNode::name() const {
  return table_->provenance.String(table_->nodes.at(row_, internal::kNodeName));
}

TableStack TableNode::Stack() const {
  const ProvenanceDecoder& provenance = table_->provenance;
  TableStack stack;
  size_t module_count = 0;
  uint32_t row = table_->nodes.at32(row_, internal::kNodeStack);
  while (row != 0 && !stack.truncated) {
    const StoredFrame stored = provenance.Frame(row);
    const StoredPlace place = provenance.Place(stored.place);
    const encoding::StoredFile file = provenance.File(place.file);
    std::vector<TableModule> modules;
    uint32_t module = stored.module;
    for (; module != 0 && module_count < TableStack::kLimit; ++module_count) {
      const encoding::StoredModule entered = provenance.Module(module);
      modules.push_back({entered.instance, entered.type});
      module = entered.outer;
    }
    std::ranges::reverse(modules);
    stack.frames.push_back({.file = {file.path, file.library, file.hash, file.text},
                            .line = place.line,
                            .column = place.column,
                            .end_line = place.end_line,
                            .end_column = place.end_column,
                            .function = place.function,
                            .modules = std::move(modules),
                            .recorded_line = place.recorded_line,
                            .made_by = place.made_by});
    row = stored.caller;
    stack.truncated = stored.callers_omitted || module != 0 ||
                      (row != 0 && stack.frames.size() == TableStack::kLimit);
  }
  std::ranges::reverse(stack.frames);
  return stack;
}

std::string_view TableNode::derived_by() const {
  return table_->provenance.String(table_->nodes.at(row_, internal::kNodeKind));
}

std::optional<TableNode> TableNode::derived_from() const {
  const uint32_t parent = table_->nodes.at32(row_, internal::kNodeParent);
  if (parent == 0) return std::nullopt;
  return TableNode(*table_, parent);
}

bool TableNode::SameStack(const TableNode& other) const {
  return table_ == other.table_ && table_->nodes.at(row_, internal::kNodeStack) ==
                                       table_->nodes.at(other.row_, internal::kNodeStack);
}

struct DebugTable::Contents {
  TableDecoder table;
  std::once_flag index_once;
  std::vector<NamedOperation> by_name;
};

DebugTable::DebugTable() : contents_(std::make_unique<Contents>()) {}
DebugTable::DebugTable(DebugTable&& other) noexcept = default;
DebugTable& DebugTable::operator=(DebugTable&& other) noexcept = default;
DebugTable::~DebugTable() = default;

absl::StatusOr<DebugTable> DebugTable::Open(const std::string& path) {
  const absl::StatusOr<FileBytes> bytes = FileBytes::Open(path);
  if (!bytes.ok()) return bytes.status();
  absl::StatusOr<DebugTable> table = FromBytes(bytes->view());
  if (table.ok()) return table;
  return absl::Status(table.status().code(), Cat(path, ": ", table.status().message()));
}

absl::StatusOr<DebugTable> DebugTable::FromBytes(std::string_view bytes) {
  DebugTable opened;
  if (absl::Status status = opened.contents_->table.Load(bytes); !status.ok()) return status;
  return opened;
}

std::vector<TableOperation> DebugTable::Find(DebugHandle handle) const {
  const TableDecoder& table = contents_->table;
  std::vector<TableOperation> found;
  for (uint32_t row = LowerBound(table, handle);
       row < table.operations.size() && HandleOf(table, row) == handle; ++row) {
    TableOperation operation{
        .op = table.provenance.String(table.operations.at(row, internal::kOperationOp)),
        .node = TableNode(table, table.operations.at32(row, internal::kOperationNode)),
        .omitted_origins = table.operations.at(row, internal::kOperationOmittedOrigins)};
    ForEachOrigin(table, row,
                  [&](uint32_t node) { operation.origins.push_back(TableNode(table, node)); });
    found.push_back(std::move(operation));
  }
  return found;
}

std::vector<DebugHandle> DebugTable::Handles() const {
  return HandlesWithStack(contents_->table, [](uint32_t) { return true; });
}

std::vector<DebugHandle> DebugTable::HandlesNamed(std::string_view name) const {
  const TableDecoder& table = contents_->table;
  std::call_once(contents_->index_once, [&] { contents_->by_name = IndexNames(table); });
  const auto text = [&](const NamedOperation& each) { return table.provenance.String(each.name); };
  std::vector<DebugHandle> handles;
  for (auto each = std::ranges::lower_bound(contents_->by_name, name, {}, text);
       each != contents_->by_name.end() && text(*each) == name; ++each) {
    AddOnce(HandleOf(table, each->operation), handles);
  }
  return handles;
}

std::vector<DebugHandle> DebugTable::HandlesAt(std::string_view file, uint32_t line) const {
  const ProvenanceDecoder& provenance = contents_->table.provenance;
  std::vector<bool> files(provenance.file_count());
  for (uint32_t row = 1; row < files.size(); ++row) {
    files[row] = PathEndsWith(provenance.File(row).path, file);
  }
  std::vector<bool> places(provenance.place_count());
  for (uint32_t row = 1; row < places.size(); ++row) {
    const StoredPlace place = provenance.Place(row);
    places[row] =
        files[place.file] && (line == 0 || (place.line <= line && line <= place.end_line));
  }
  std::vector<bool> stacks(provenance.stack_count());
  for (uint32_t row = 1; row < stacks.size(); ++row) {
    const StoredFrame frame = provenance.Frame(row);
    stacks[row] = places[frame.place] || stacks[frame.caller];
  }
  return HandlesWithStack(contents_->table, [&](uint32_t row) -> bool { return stacks[row]; });
}

std::vector<DebugHandle> DebugTable::HandlesIn(std::string_view module) const {
  if (module.empty()) return Handles();
  const ProvenanceDecoder& provenance = contents_->table.provenance;
  ModuleMatcher matcher(provenance, module);
  std::vector<uint32_t> states(provenance.stack_count());
  for (uint32_t row = 1; row < states.size(); ++row) {
    const StoredFrame frame = provenance.Frame(row);
    states[row] = frame.callers_omitted ? ModuleMatcher::kFailed
                                        : matcher.Enter(states[frame.caller], frame.module);
  }
  return HandlesWithStack(contents_->table,
                          [&](uint32_t row) { return states[row] == ModuleMatcher::kMatched; });
}

}  // namespace irtrace
