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

Record ProvenanceImporter::Translate(Record record) {
  record.head = internal::Head(record.tag(), handles_[record.link()]);
  switch (record.tag()) {
    case Tag::kSource:
    case Tag::kPlaced:
    case Tag::kRelocated: {
      const Location at = Import(internal::OwnLocation(record));
      return at.known() ? writer_.Located(record.head, record.flags(), at) : Record{record.head};
    }
    case Tag::kNamed:
    case Tag::kFunction:
      record.wide = Wide(writer_.Intern(internal::TextOf(record)).data());
      return record;
    case Tag::kModule:
      record.wide = Wide(writer_.Intern(*record.pointer<ModuleScope>()));
      return record;
    case Tag::kGraph: {
      const GraphNames& names = *record.pointer<GraphNames>();
      record.wide = Wide(new (writer_.Allocate(sizeof(GraphNames))) GraphNames{
          writer_.Intern(names.name), writer_.Intern(names.full_name),
          writer_.Intern(names.python_function), Import(names.decorators)});
      return record;
    }
    case Tag::kFused: {
      auto* parents =
          static_cast<DebugInfo*>(writer_.Allocate(record.payload() * sizeof(DebugInfo)));
      for (size_t i = 0; i < record.payload(); ++i) {
        parents[i] = DebugInfo::FromBits(handles_[internal::ParentAt(record, i).bits()]);
      }
      record.wide = Wide(parents);
      return record;
    }
    case Tag::kDerived:
      record.wide = Wide(&to_.DeclareKind(*internal::KindOf(record)));
      break;
    case Tag::kFusedPair:
      record.wide = handles_[static_cast<uint32_t>(record.wide)];
      break;
    case Tag::kUnwritten:
    case Tag::kCalled:
    case Tag::kCall:
      break;
  }
  record.value = record.flags() | handles_[record.payload()];
  return record;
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
      const uint32_t copy = writer_.HasRoom() ? writer_.Append(Translate(record)) : 0;
      handles_[handle] = copy;
    }
  }
  return DebugInfo::FromBits(handles_[info.bits()]);
}

}  // namespace irtrace
