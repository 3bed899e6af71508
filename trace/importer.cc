#include "irtrace/trace/importer.h"

#include <new>
#include <string>
#include <vector>

#include "irtrace/trace/internal/ancestry.h"

namespace irtrace {

using internal::Record;
using internal::Tag;
using internal::Wide;

ProvenanceImporter::ProvenanceImporter(const TraceManager& from, TraceManager& to)
    : from_(from), to_(to), writer_(*to.records().AcquireWriter()) {}

ProvenanceImporter::~ProvenanceImporter() { writer_.Release(); }

Location ProvenanceImporter::Import(const Location& at) {
  const SourceFile* file = from_.source(at.file());
  if (file == nullptr) return {};
  const auto [entry, is_new] = sources_.try_emplace(at.file());
  if (is_new) {
    const auto text = file->text();
    entry->second = text ? to_.AddSource(file->display_path(), std::string(*text))
                         : to_.AddSource(file->path());
    if (SourceFile* copy = to_.source(entry->second)) {
      if (file->is_library()) copy->MarkAsLibrary();
      for (const auto& [line, recorded] : file->recorded_lines()) copy->RecordLine(line, recorded);
    }
  }
  return Location(entry->second, at.begin(), at.end());
}

uint32_t ProvenanceImporter::Copy(Record record) {
  record.head = internal::Head(record.tag(), handles_[record.link()]);
  switch (record.tag()) {
    case Tag::kSource:
    case Tag::kNamedSource:
    case Tag::kPlaced:
    case Tag::kRelocated: {
      const Location at = Import(internal::OwnLocation(record));
      const Record placed =
          at.known() ? writer_.Located(record.head, record.flags(), at) : Record{record.head};
      return record.tag() == Tag::kNamedSource
                 ? writer_.AppendNamed(placed, internal::OwnName(record))
                 : writer_.Append(placed);
    }
    case Tag::kNamed:
      record.wide = Wide(writer_.Copy(internal::OwnName(record)).data());
      return writer_.Append(record);
    case Tag::kScope:
    case Tag::kCall: {
      const internal::ScopeNames& names = *record.pointer<internal::ScopeNames>();
      return writer_.AppendScope(record.head, record.flags() | handles_[record.payload()],
                                 names.function->view(), names.module());
    }
    case Tag::kGraph: {
      const GraphNames& names = *record.pointer<GraphNames>();
      record.wide = Wide(new (writer_.Allocate(sizeof(GraphNames))) GraphNames{
          writer_.Intern(names.name)->view(), writer_.Intern(names.full_name)->view(),
          writer_.Intern(names.python_function)->view(), Import(names.decorators)});
      return writer_.Append(record);
    }
    case Tag::kFused: {
      auto* parents =
          static_cast<DebugInfo*>(writer_.Allocate(record.payload() * sizeof(DebugInfo)));
      for (size_t i = 0; i < record.payload(); ++i) {
        parents[i] = DebugInfo::FromBits(handles_[internal::ParentAt(record, i).bits()]);
      }
      record.wide = Wide(parents);
      return writer_.Append(record);
    }
    case Tag::kDerived:
      record.wide = Wide(&to_.DeclareKind(*internal::KindOf(record)));
      break;
    case Tag::kFusedPair:
      record.wide = handles_[static_cast<uint32_t>(record.wide)];
      break;
    case Tag::kUnwritten:
    case Tag::kCalled:
      break;
  }
  record.value = record.flags() | handles_[record.payload()];
  return writer_.Append(record);
}

DebugInfo ProvenanceImporter::Import(DebugInfo info) {
  const internal::RecordStore& store = from_.records();
  if (!store.Node(info).is_node()) return {};
  std::vector<uint32_t> pending = {info.bits()};
  while (!pending.empty()) {
    const uint32_t handle = pending.back();
    if (handles_.contains(handle)) {
      pending.pop_back();
      continue;
    }
    const Record record = store.Read(handle);
    const size_t before = pending.size();
    const auto need = [&](uint32_t other) {
      if (!handles_.contains(other)) pending.push_back(other);
    };
    need(record.link());
    if (record.tag() == Tag::kCalled || record.tag() == Tag::kCall) need(record.payload());
    for (size_t i = 0; i < internal::ParentCount(record); ++i) {
      need(internal::ParentAt(record, i).bits());
    }
    if (pending.size() == before) {
      const uint32_t copy = writer_.HasRoom() ? Copy(record) : 0;
      handles_[handle] = copy;
    }
  }
  return DebugInfo::FromBits(handles_[info.bits()]);
}

}  // namespace irtrace
