#include "irtrace/trace/trace_manager.h"

#include <array>
#include <atomic>
#include <deque>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/internal/thread_state.h"
#include "irtrace/trace/process.h"

namespace irtrace {
namespace {

constexpr uint32_t kSourcesPerPage = 512;
using SourcePage = std::array<std::atomic<SourceFile*>, kSourcesPerPage>;

struct OwnedKind {
  std::string name;
  std::string symbol;
  std::string meaning;
  TraceKind kind;
};

}  // namespace

struct TraceManager::Tables {
  // Read without the lock, also from signal handlers.
  std::array<std::atomic<SourcePage*>, internal::kMaxSources / kSourcesPerPage> pages{};

  SourceLoader loader;

  // Under a ShortLock.
  std::deque<SourcePage> page_storage;
  std::deque<SourceFile> files;
  absl::flat_hash_map<std::string_view, SourceId> latest_by_path;
  absl::flat_hash_map<std::string_view, std::unique_ptr<OwnedKind>> kinds;
};

TraceManager::TraceManager(size_t max_records)
    : records_(*this, max_records), tables_(std::make_unique<Tables>()) {}

TraceManager::~TraceManager() { records_.Unregister(); }

TraceManager* TraceManager::Current() { return internal::State().writer->manager(); }

SourceId TraceManager::AddSource(std::string_view path, std::string text) {
  return Add(path, std::move(text));
}

SourceId TraceManager::AddSource(std::string_view path) { return Add(path, std::nullopt); }

SourceId TraceManager::Add(std::string_view path, std::optional<std::string> text) {
  Tables& tables = *tables_;
  const auto latest = [&] {
    const auto known = tables.latest_by_path.find(path);
    return known != tables.latest_by_path.end() ? known->second : SourceId::kUnknown;
  };
  const SourceId known = [&] {
    const ShortLock lock(&tables);
    return latest();
  }();
  const SourceFile* earlier = source(known);
  if (earlier != nullptr && (text ? earlier->given_text_ == text : !earlier->WasEdited())) {
    return known;
  }

  const ShortLock lock(&tables);
  // Another thread may have added the same.
  if (const SourceId now = latest(); now != known && (!text || source(now)->given_text_ == text)) {
    return now;
  }
  if (tables.files.size() + 1 >= internal::kMaxSources) return SourceId::kUnknown;
  const size_t index =
      (records_.Origin(internal::kMaxSources) + tables.files.size()) % (internal::kMaxSources - 1) +
      1;
  SourceFile& file = tables.files.emplace_back(std::string(path), std::move(text), &tables.loader);
  if (earlier != nullptr && earlier->is_library()) file.MarkAsLibrary();
  std::atomic<SourcePage*>& page = tables.pages[index / kSourcesPerPage];
  if (page.load() == nullptr) page.store(&tables.page_storage.emplace_back());
  (*page.load())[index % kSourcesPerPage].store(&file);
  return tables.latest_by_path[file.path()] = static_cast<SourceId>(index);
}

void TraceManager::SetSourceLoader(SourceLoader loader) { tables_->loader = std::move(loader); }

SourceFile* TraceManager::source(SourceId id) const {
  const auto index = static_cast<uint32_t>(id);
  if (index >= internal::kMaxSources) return nullptr;
  const SourcePage* page = tables_->pages[index / kSourcesPerPage].load();
  return page == nullptr ? nullptr : (*page)[index % kSourcesPerPage].load();
}

const TraceKind& TraceManager::DeclareKind(const TraceKind& kind) {
  const ShortLock lock(tables_.get());
  const auto known = tables_->kinds.find(kind.name);
  if (known != tables_->kinds.end()) return known->second->kind;
  auto owned = std::make_unique<OwnedKind>(
      OwnedKind{std::string(kind.name), std::string(kind.symbol), std::string(kind.meaning), kind});
  owned->kind.name = owned->name;
  owned->kind.symbol = owned->symbol;
  owned->kind.meaning = owned->meaning;
  const TraceKind& kept = owned->kind;
  tables_->kinds.emplace(kept.name, std::move(owned));
  return kept;
}

}  // namespace irtrace
