#include "irtrace/trace/internal/record_store.h"

#include <algorithm>
#include <array>
#include <forward_list>
#include <new>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "absl/types/span.h"
#include "irtrace/trace/internal/live_managers.h"
#include "irtrace/trace/internal/platform.h"
#include "irtrace/trace/internal/short_text.h"
#include "irtrace/trace/internal/spare_pages.h"
#include "irtrace/trace/process.h"

namespace irtrace::internal {
namespace {

static_assert(kChunkRecords * sizeof(Record) == kBlockBytes);
static_assert(kChunks * sizeof(void*) <= kSparseBlockBytes);

// A writer's first strings lie on the heap, and so does any allocation that would waste much of a
// block.
constexpr size_t kHeapBytes = kBlockBytes / 8;

// Mapping a block costs about a tenth as much as its pages do, so several are mapped at once.
constexpr size_t kStretchBytes = 16 * kBlockBytes;

// A writer that has met so many strings forgets them, and copies anew those that come again. A
// larger table would leave the cache, and cost more memory than such copies do.
constexpr size_t kMaxKnownStrings = 7000;

constexpr int kRecentBits = 7;

size_t RecentSlot(uint64_t key) { return key * 0x9E3779B97F4A7C15 >> (64 - kRecentBits); }

constexpr InternedString kEmptyString = {0};

struct ByText {
  using is_transparent = void;

  static std::string_view Of(std::string_view text) { return text; }
  static std::string_view Of(const InternedString* text) { return text->view(); }

  size_t operator()(auto text) const { return absl::Hash<std::string_view>()(Of(text)); }
  bool operator()(auto a, auto b) const { return SameText(Of(a), Of(b)); }
};

[[gnu::always_inline]] inline bool Says(const Record& scope, std::string_view function,
                                        const ModuleScope& module) {
  const ScopeNames& names = *scope.pointer<ScopeNames>();
  return SameText(names.function->view(), function) &&
         SameText(names.instance->view(), module.instance) &&
         SameText(names.type->view(), module.type);
}

std::byte* CutBlock(absl::Span<std::byte>& rest) {
  std::byte* block = rest.data();
  rest.remove_prefix(kBlockBytes);
  return block;
}

// Null if there is no memory.
std::byte* NewBlock(absl::Span<std::byte>& stretch) {
  if (stretch.empty()) {
    std::byte* mapped = MapZeroed(kStretchBytes);
    if (mapped == nullptr) return nullptr;
    stretch = {mapped, kStretchBytes};
  }
  Populate(stretch.data(), kBlockBytes);
  return CutBlock(stretch);
}

// Multiples of the golden ratio, as fractions of 2^32: each falls into the widest gap so far.
uint32_t NextSpread() {
  static constinit std::atomic<uint32_t> managers = 0;
  return managers.fetch_add(1, std::memory_order_relaxed) * 0x9E3779B9U;
}

}  // namespace

struct Writer::Memory {
  ~Memory() {
    const std::array<const void*, 2> ends = {unwritten, free_bytes.data()};
    for (std::byte* block : blocks) {
      size_t dirty = kBlockBytes;
      // A block that is full ends where its neighbour starts.
      for (const void* end : ends) {
        if (const uint64_t used = Wide(end) - Wide(block); used != 0)
          dirty = std::min<uint64_t>(dirty, used);
      }
      ReturnBlock(block, dirty);
    }
    if (!rest_of_stretch.empty()) Unmap(rest_of_stretch.data(), rest_of_stretch.size());
    for (std::byte* page : huge_pages) Unmap(page, kHugePageBytes);
  }

  absl::InlinedVector<std::byte*, 4> blocks;
  absl::Span<std::byte> rest_of_stretch;
  std::vector<std::byte*> huge_pages;
  absl::Span<std::byte> rest_of_huge_page;
  std::vector<std::unique_ptr<std::byte[]>> on_heap;
  // Where the next string or list goes.
  absl::Span<std::byte> free_bytes;
  // Where the next record would have gone when the store ended.
  const Record* unwritten = nullptr;

  absl::flat_hash_set<const InternedString*, ByText, ByText> strings;
  // The last names with a function, with a module, with both and with neither.
  std::array<const ScopeNames*, 4> last_names{};
  std::array<const ScopeNames*, size_t{1} << kRecentBits> recent_names{};
  // Each lies under its whole record, and under just the scope or caller that it was entered from.
  std::array<uint32_t, size_t{1} << kRecentBits> recent_scopes{};
};

struct RecordStore::Pool {
  std::vector<Writer*> writers;
  std::forward_list<Writer::Memory> memories;
  std::vector<Writer*> idle;
};

std::byte* Writer::NextBlock() {
  Memory& memory = *memory_;
  if (memory.blocks.size() < kHugePageBytes / kBlockBytes) {
    std::byte* block = TakeSpareBlock();
    if (block == nullptr) block = NewBlock(memory.rest_of_stretch);
    if (block == nullptr) return nullptr;
    store_->bytes_reserved_.fetch_add(kBlockBytes, std::memory_order_relaxed);
    return memory.blocks.emplace_back(block);
  }
  if (memory.rest_of_huge_page.empty()) {
    std::byte* page = MapHugePage();
    if (page == nullptr) return nullptr;
    store_->bytes_reserved_.fetch_add(kHugePageBytes, std::memory_order_relaxed);
    memory.rest_of_huge_page = {memory.huge_pages.emplace_back(page), kHugePageBytes};
  }
  return CutBlock(memory.rest_of_huge_page);
}

bool Writer::NextChunk() {
  if (store_ == nullptr || store_->full()) return false;
  const size_t number = store_->next_chunk_.fetch_add(1, std::memory_order_relaxed);
  const bool allowed = number < store_->max_chunks_ && table_.count != 0;
  auto* chunk = reinterpret_cast<Record*>(allowed ? NextBlock() : nullptr);
  if (chunk == nullptr) {
    store_->full_.store(true, std::memory_order_relaxed);
    return false;
  }
  const size_t index = (store_->Origin(kChunks) + number) % kChunks;
  __atomic_store_n(&table_.chunks[index], chunk, __ATOMIC_RELEASE);
  const uint32_t reserved = index == 0 ? 1 : 0;  // Handle 0 is the unknown one.
  cursor_ = chunk + reserved;
  limit_ = chunk + kChunkRecords;
  next_handle_ = static_cast<uint32_t>(index << kChunkBits) + reserved;
  return true;
}

inline std::byte* Writer::AllocateAligned(size_t bytes, size_t alignment) {
  absl::Span<std::byte>& free = memory_->free_bytes;
  const size_t padding = -Wide(free.data()) & (alignment - 1);
  if (ABSL_PREDICT_FALSE(padding + bytes > free.size())) return AllocateElsewhere(bytes);
  std::byte* start = free.data() + padding;
  free = {start + bytes, free.size() - padding - bytes};
  return start;
}

std::byte* Writer::AllocateElsewhere(size_t bytes) {
  Memory& memory = *memory_;
  const auto from_heap = [&](size_t size) {
    store_->bytes_reserved_.fetch_add(size, std::memory_order_relaxed);
    return memory.on_heap.emplace_back(new std::byte[size]).get();
  };
  if (bytes > kHeapBytes) return from_heap(bytes);
  std::byte* block = memory.on_heap.empty() ? nullptr : NextBlock();
  const size_t size = block != nullptr ? kBlockBytes : kHeapBytes;
  if (block == nullptr) block = from_heap(size);
  memory.free_bytes = {block + bytes, size - bytes};
  return block;
}

void* Writer::Allocate(size_t bytes) { return AllocateAligned(bytes, alignof(void*)); }

std::string_view Writer::Copy(std::string_view text) {
  if (text.empty()) return {};
  text = text.substr(0, kHandleMask);
  std::byte* copy = AllocateAligned(text.size(), 1);
  CopyText(text, copy);
  return {reinterpret_cast<const char*>(copy), text.size()};
}

const InternedString* Writer::Intern(std::string_view text) {
  if (text.empty()) return &kEmptyString;
  text = text.substr(0, kHandleMask);
  auto& strings = memory_->strings;
  // Unlike clear(), this keeps the table.
  if (strings.size() == kMaxKnownStrings) strings.erase(strings.begin(), strings.end());
  return *strings.lazy_emplace(text, [&](const auto& make) {
    std::byte* copy =
        AllocateAligned(sizeof(InternedString) + text.size(), alignof(InternedString));
    CopyText(text, copy + sizeof(InternedString));
    make(new (copy) InternedString{static_cast<uint32_t>(text.size())});
  });
}

inline const ScopeNames* Writer::Intern(std::string_view function, const ModuleScope& module) {
  static constexpr ScopeNames kNoNames = {&kEmptyString, &kEmptyString, &kEmptyString};
  const ScopeNames*& last =
      memory_->last_names[(function.empty() ? 0 : 1) + (module.empty() ? 0 : 2)];
  if (last == nullptr) last = &kNoNames;
  const auto again = [this](const InternedString* kept, std::string_view text)
                         __attribute__((always_inline)) {
                           return SameText(kept->view(), text) ? kept : Intern(text);
                         };
  const ScopeNames names = {again(last->function, function), again(last->instance, module.instance),
                            again(last->type, module.type)};
  const auto matches = [&](const ScopeNames* other) {
    return other->function == names.function && other->instance == names.instance &&
           other->type == names.type;
  };
  if (matches(last)) return last;
  const ScopeNames*& recent = memory_->recent_names[RecentSlot(
      Wide(names.function) + 3 * Wide(names.instance) + 5 * Wide(names.type))];
  if (recent == nullptr || !matches(recent)) {
    recent = new (Allocate(sizeof(ScopeNames))) ScopeNames(names);
  }
  return last = recent;
}

uint32_t Writer::AppendScope(uint32_t head, uint32_t value, std::string_view function,
                             const ModuleScope& module) {
  if (!HasRoom()) return 0;
  // Its record is what tells one inlining at a caller from another.
  const bool shared = Record{head}.tag() != Tag::kCall || (value & kOneCallForCaller) != 0;
  const auto recall = [&](uint32_t handle) {
    const Record* seen = handle == 0 ? nullptr : table_.Slot(handle);
    return seen != nullptr && seen->head == head && seen->value == value ? seen : nullptr;
  };
  // What was last entered from here is mostly entered again, and its names need no look-up.
  uint32_t& last = memory_->recent_scopes[RecentSlot(head + value)];
  if (const Record* seen = recall(last); seen != nullptr && Says(*seen, function, module)) {
    return shared ? last : Append(*seen);
  }
  const Record scope = {head, value, Wide(Intern(function, module))};
  if (!shared) return last = Append(scope);
  uint32_t& recent = memory_->recent_scopes[RecentSlot(scope.wide + head + value)];
  if (const Record* seen = recall(recent); seen == nullptr || seen->wide != scope.wide) {
    recent = Append(scope);
  }
  return last = recent;
}

uint32_t Writer::AppendNamed(const Record& source, std::string_view name) {
  if (!HasRoom()) return 0;
  std::byte* place = AllocateAligned(sizeof(NamedPlace) + name.size(), alignof(NamedPlace));
  new (place) NamedPlace{source.wide, static_cast<uint8_t>(name.size())};
  CopyText(name, place + sizeof(NamedPlace));
  return Append({Head(Tag::kNamedSource, source.link()), source.value, Wide(place)});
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
  if (std::byte* memory = TakeSparseBlock()) {
    table_ = {reinterpret_cast<Record**>(memory), kChunks};
  }
}

void RecordStore::Unregister() { UnregisterManager(std::exchange(manager_id_, 0)); }

RecordStore::~RecordStore() {
  Unregister();
  {
    const ShortLock lock(this);
    for (Writer* writer : pool_->writers) {
      writer->memory_->unwritten = writer->cursor_;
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
  if (table_.count == 0) return;
  const size_t used = std::min<size_t>(next_chunk_, max_chunks_);
  for (size_t i = 0; i < used; ++i) table_.chunks[(Origin(kChunks) + i) % kChunks] = nullptr;
  ReturnSparseBlock(reinterpret_cast<std::byte*>(table_.chunks));
}

Writer* RecordStore::AcquireWriter() {
  const ShortLock lock(this);
  if (pool_->idle.empty()) {
    // Release must not fail for want of memory.
    pool_->idle.reserve(pool_->writers.size() + 1);
    Writer::Memory& memory = pool_->memories.emplace_front();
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
