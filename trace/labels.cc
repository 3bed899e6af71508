#include "irtrace/trace/labels.h"

#include "irtrace/trace/internal/ancestry.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/strings.h"

namespace irtrace {

std::string Labeler::Spell(DebugInfo info) {
  const internal::RecordStore& store = traces_.records();
  std::string label;
  std::string_view name;
  size_t steps = 0;
  DebugInfo root = info;
  for (internal::Record record = store.Node(info); record.is_node() && name.empty();
       record = store.Node(info)) {
    root = info;
    name = internal::OwnName(record);
    const TraceKind* kind = internal::KindOf(record);
    if (kind != nullptr && !kind->symbol.empty() && ++steps <= kMaxSteps) {
      style_ == LabelStyle::kNames ? Append(label, kind->name, ".") : Append(label, kind->symbol);
    }
    info = internal::MainParent(store, record);
  }
  if (steps > kMaxSteps) Append(label, "(", steps - kMaxSteps, " more).");
  if (!name.empty()) return Cat(label, name);
  return Cat(label, numbers_.try_emplace(root, numbers_.size() + 1).first->second);
}

const std::string& Labeler::Label(DebugInfo info) {
  const auto [entry, is_new] = by_identity_.try_emplace(Identity(traces_, info));
  if (!is_new) return entry->second;
  const std::string stem = entry->first.known() ? Spell(info) : "unknown";
  std::string label = stem;
  while (!uses_.try_emplace(label, 1).second) label = Cat(stem, "#", ++uses_[stem]);
  return entry->second = label;
}

}  // namespace irtrace
