// Append-only storage for records: one table of chunks that any thread may read, and one writer for
// each thread that is stamping.

#ifndef IRTRACE_TRACE_INTERNAL_RECORD_STORE_H_
#define IRTRACE_TRACE_INTERNAL_RECORD_STORE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/base/optimization.h"
#include "irtrace/trace/debug_info.h"
#include "irtrace/trace/internal/record.h"
#include "irtrace/trace/names.h"

namespace irtrace {
class TraceManager;
}  // namespace irtrace

namespace irtrace::internal {

inline constexpr int kChunkBits = 11;
inline constexpr uint32_t kChunkRecords = 1U << kChunkBits;
inline constexpr uint32_t kChunks = 1U << (kHandleBits - kChunkBits);

class RecordStore;

// Finds the record behind any handle. Takes no lock and is signal-safe.
struct ChunkTable {
  // Where the record is or will be, or null.
  Record* Slot(uint32_t handle) const {
    if (ABSL_PREDICT_FALSE(handle >> kChunkBits >= count)) {
      return nullptr;
    }
    Record* chunk = __atomic_load_n(&chunks[handle >> kChunkBits], __ATOMIC_ACQUIRE);
    return chunk == nullptr ? nullptr : chunk + handle % kChunkRecords;
  }

  // The rest of a record may be read once its head is seen to be written.
  static Record HeadOf(Record* slot) {
    if (ABSL_PREDICT_FALSE(slot == nullptr)) {
      return {};
    }
    return {__atomic_load_n(&slot->head, __ATOMIC_ACQUIRE)};
  }

  // Null unless the handle is a node's.
  const Record* FindNode(DebugInfo info) const {
    Record* slot = Slot(info.bits());
    return HeadOf(slot).is_node() ? slot : nullptr;
  }

  Record** chunks = nullptr;
  size_t count = 0;
};

// Appends to a store from one thread at a time. A writer without a store drops everything.
class alignas(64) Writer {
 public:
  constexpr Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  // Returns the new record's handle, or 0 if there is no room.
  uint32_t Append(Record record) {
    if (ABSL_PREDICT_FALSE(cursor_ == limit_ && !NextChunk())) {
      return 0;
    }
    Record* slot = cursor_++;
    slot->value = record.value;
    slot->wide = record.wide;
    // The head goes last, so that a reader with a stray handle sees a whole record or none.
    __atomic_store_n(&slot->head, record.head, __ATOMIC_RELEASE);
    return next_handle_++;
  }

  // The node record behind a handle, or an unwritten record.
  Record Node(DebugInfo info) const {
    const Record* record = table_.FindNode(info);
    return record == nullptr ? Record() : *record;
  }

  // A copy stays in registers from one look-up to the next.
  ChunkTable table() const { return table_; }

  // Null for a writer without a store.
  TraceManager* manager() const { return manager_; }
  uint32_t manager_id() const { return manager_id_; }

  // Whether the next Append will succeed.
  bool HasRoom() { return cursor_ != limit_ || NextChunk(); }

  // Gives a writer back to its store, which may be gone by now.
  void Release();

  // These need room, and what they return lives as long as it does.
  void* Allocate(size_t bytes);
  std::string_view Copy(std::string_view text);
  const InternedString* Intern(std::string_view text);

  // Appends a kScope or kCall record that enters `function` and `module`, or gives a recent one
  // that says the same. Returns 0 if there is no room.
  uint32_t AppendScope(uint32_t head, uint32_t value, std::string_view function,
                       const ModuleScope& module);

  // Appends a kSource record under a name. Needs a packed location and a short name.
  uint32_t AppendNamed(const Record& source, std::string_view name);

  // A record with a location, packed if it fits.
  Record Located(uint32_t head, uint32_t flags, const Location& at) {
    if (ABSL_PREDICT_TRUE(FitsPacked(at))) {
      return Packed(head, flags, at);
    }
    return Unpacked(head, flags, at);
  }

 private:
  friend class RecordStore;
  struct Memory;

  bool NextChunk();
  std::byte* NextBlock();
  std::byte* AllocateAligned(size_t bytes, size_t alignment);
  std::byte* AllocateElsewhere(size_t bytes);
  const ScopeNames* Intern(std::string_view function, const ModuleScope& module);
  Record Unpacked(uint32_t head, uint32_t flags, Location at);

  Record* cursor_ = nullptr;
  Record* limit_ = nullptr;
  uint32_t next_handle_ = 0;
  ChunkTable table_;
  RecordStore* store_ = nullptr;
  Memory* memory_ = nullptr;
  TraceManager* manager_ = nullptr;
  uint32_t manager_id_ = 0;
  bool in_use_ = false;
  // The store's address, which names its lock even after its end.
  const void* owner_ = nullptr;
};

class RecordStore {
 public:
  RecordStore(TraceManager& manager, size_t max_records);

  // A writer that is still in use is left without a store.
  ~RecordStore();

  // The record behind any handle, or an unwritten record. Takes no lock and is signal-safe.
  Record Read(uint32_t handle) const {
    Record* slot = table_.Slot(handle);
    return ChunkTable::HeadOf(slot).head == 0 ? Record() : *slot;
  }

  Record Node(DebugInfo info) const {
    const Record record = Read(info.bits());
    return record.is_node() ? record : Record();
  }

  // Writers are pooled, so a thread that comes back carries on in a half-filled chunk.
  Writer* AcquireWriter();

  // Whether a record has been dropped for want of room.
  bool full() const { return full_.load(std::memory_order_relaxed); }

  // Where this manager starts in a range of `size` ids, a power of two. Managers that follow each
  // other start far apart, so that one's ids are nearly always unknown to another.
  uint32_t Origin(uint32_t size) const { return static_cast<uint64_t>(spread_) * size >> 32; }

  // Waits for those who have found the manager by its id, and lets no more do so.
  void Unregister();

  size_t bytes_reserved() const { return bytes_reserved_.load(std::memory_order_relaxed); }

 private:
  friend class Writer;
  struct Pool;

  ChunkTable table_;
  std::unique_ptr<Pool> pool_;
  TraceManager& manager_;
  uint32_t manager_id_;
  const uint32_t spread_;
  const size_t max_chunks_;
  std::atomic<bool> full_ = false;
  std::atomic<size_t> next_chunk_ = 0;
  std::atomic<size_t> bytes_reserved_ = 0;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_RECORD_STORE_H_
