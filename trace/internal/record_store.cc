#include "irtrace/trace/internal/record_store.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <memory_resource>
#include <new>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "irtrace/trace/internal/live_managers.h"
#include "irtrace/trace/internal/platform.h"
#include "irtrace/trace/process.h"

namespace irtrace::internal {
namespace {

constexpr size_t kChunkBytes = kChunkRecords * sizeof(Record);

// Multiples of the golden ratio, as fractions of 2^32: each falls into the widest gap so far.
uint32_t NextSpread() {
  static constinit std::atomic<uint32_t> managers = 0;
  return managers.fetch_add(1, std::memory_order_relaxed) * 0x9E3779B9U;
}

}  // namespace

struct Writer::Memory {
  ~Memory() {
    for (const absl::Span<std::byte> slab : slabs) Unmap(slab.data(), slab.size());
  }

  std::vector<absl::Span<std::byte>> slabs;
  absl::Span<std::byte> spare;
  size_t mapped = 0;
  std::pmr::monotonic_buffer_resource arena;
  absl::flat_hash_set<std::string_view> strings;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, const ModuleScope*> modules;
};

struct RecordStore::Pool {
  std::vector<Writer*> writers;
  std::deque<Writer::Memory> memories;
  std::vector<Writer*> idle;
};

bool Writer::NextChunk() {
  if (store_ == nullptr || store_->full()) return false;
  const auto give_up = [this] {
    store_->full_.store(true, std::memory_order_relaxed);
    return false;
  };
  const size_t number = store_->next_chunk_.fetch_add(1, std::memory_order_relaxed);
  if (number >= store_->max_chunks_ || table_.count == 0) return give_up();
  Memory& memory = *memory_;
  if (memory.spare.empty()) {
    // Small slabs grow by an eighth of what is in use, which bounds the waste.
    const size_t bytes = memory.mapped >= kHugePageBytes
                             ? kHugePageBytes
                             : std::max(kChunkBytes, memory.mapped / 8 / kChunkBytes * kChunkBytes);
    std::byte* slab = MapSlab(bytes);
    if (slab == nullptr) return give_up();
    memory.spare = memory.slabs.emplace_back(slab, bytes);
    memory.mapped += bytes;
    store_->bytes_reserved_.fetch_add(bytes, std::memory_order_relaxed);
  }
  const size_t index = (store_->Origin(kChunks) + number) % kChunks;
  auto* chunk = reinterpret_cast<Record*>(memory.spare.data());
  memory.spare.remove_prefix(kChunkBytes);
  __atomic_store_n(&table_.chunks[index], chunk, __ATOMIC_RELEASE);
  const uint32_t reserved = index == 0 ? 1 : 0;  // Handle 0 is the unknown one.
  cursor_ = chunk + reserved;
  limit_ = chunk + kChunkRecords;
  next_handle_ = static_cast<uint32_t>(index << kChunkBits) + reserved;
  return true;
}

void* Writer::Allocate(size_t bytes) {
  store_->bytes_reserved_.fetch_add(bytes, std::memory_order_relaxed);
  return memory_->arena.allocate(bytes, alignof(void*));
}

std::string_view Writer::Copy(std::string_view text) {
  if (text.empty()) return {};
  text = text.substr(0, kHandleMask);
  auto* copy = static_cast<char*>(Allocate(text.size()));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

std::string_view Writer::Intern(std::string_view text) {
  return *memory_->strings.lazy_emplace(text, [&](const auto& make) { make(Copy(text)); });
}

const ModuleScope* Writer::Intern(const ModuleScope& module) {
  auto found = memory_->modules.find(std::pair(module.instance, module.type));
  if (found != memory_->modules.end()) return found->second;
  const auto* copy =
      new (Allocate(sizeof(ModuleScope))) ModuleScope{Intern(module.instance), Intern(module.type)};
  memory_->modules.emplace(std::pair(copy->instance, copy->type), copy);
  return copy;
}

Record Writer::Unpacked(uint32_t head, uint32_t flags, Location at) {
  if (!HasRoom()) return {head};
  return {head, flags | kLocated | kUnpacked, Wide(new (Allocate(sizeof(Location))) Location(at))};
}

void Writer::Release() {
  {
    const ShortLock lock(owner_);
    in_use_ = false;
    if (store_ != nullptr) return store_->pool_->idle.push_back(this);
  }
  delete this;
}

RecordStore::RecordStore(TraceManager& manager, size_t max_records)
    : pool_(std::make_unique<Pool>()),
      manager_(manager),
      manager_id_(RegisterManager(manager)),
      spread_(NextSpread()),
      max_chunks_((std::min<size_t>(max_records, kHandleMask) + kChunkRecords - 1) >> kChunkBits) {
  if (std::byte* memory = MapZeroed(kChunks * sizeof(void*))) {
    table_ = {reinterpret_cast<Record**>(memory), kChunks};
  }
}

void RecordStore::Unregister() { UnregisterManager(std::exchange(manager_id_, 0)); }

RecordStore::~RecordStore() {
  Unregister();
  {
    const ShortLock lock(this);
    for (Writer* writer : pool_->writers) {
      if (!writer->in_use_) {
        delete writer;
        continue;
      }
      writer->cursor_ = writer->limit_ = nullptr;
      writer->table_ = {};
      writer->store_ = nullptr;
      writer->manager_ = nullptr;
    }
  }
  if (table_.count != 0) Unmap(static_cast<void*>(table_.chunks), table_.count * sizeof(void*));
}

Writer* RecordStore::AcquireWriter() {
  const ShortLock lock(this);
  if (pool_->idle.empty()) {
    // Release must not fail for want of memory.
    pool_->idle.reserve(pool_->writers.size() + 1);
    Writer::Memory& memory = pool_->memories.emplace_back();
    pool_->writers.reserve(pool_->writers.size() + 1);
    auto* writer = new Writer;
    writer->table_ = table_;
    writer->owner_ = writer->store_ = this;
    writer->memory_ = &memory;
    writer->manager_ = &manager_;
    writer->manager_id_ = manager_id_;
    pool_->writers.push_back(writer);
    pool_->idle.push_back(writer);
  }
  Writer* writer = pool_->idle.back();
  pool_->idle.pop_back();
  writer->in_use_ = true;
  return writer;
}

}  // namespace irtrace::internal
