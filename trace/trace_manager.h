// The owner of all provenance in one compilation.
//
//   TraceManager traces;        // outlives the IR that refers to it
//   TraceGuard active(traces);  // makes it current on this thread
//   SourceId file = traces.AddSource("model.py", text);
//
// Any number of threads may stamp into and query one manager at once. Everything is freed together
// when it is destroyed, and a guard that outlives it then stands for no manager.

#ifndef IRTRACE_TRACE_TRACE_MANAGER_H_
#define IRTRACE_TRACE_TRACE_MANAGER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "irtrace/trace/internal/record_store.h"
#include "irtrace/trace/location.h"
#include "irtrace/trace/source_file.h"
#include "irtrace/trace/trace_kind.h"

namespace irtrace {

class TraceManager {
 public:
  static constexpr size_t kMaxRecords = size_t{1} << internal::kHandleBits;

  // Once `max_records` (rounded up to a multiple of 2,048) are used, new stamps are unknown.
  explicit TraceManager(size_t max_records = kMaxRecords);
  ~TraceManager();
  TraceManager(const TraceManager&) = delete;
  TraceManager& operator=(const TraceManager&) = delete;

  // The manager that is current on this thread, or null.
  static TraceManager* Current();

  // Adds a file with its text. The same path and text give the same id again.
  SourceId AddSource(std::string_view path, std::string text);

  // Adds a file whose text is left to the loader. A path that is known gives its latest id, unless
  // the file has been loaded and edited since.
  SourceId AddSource(std::string_view path);

  // Call this before any text is needed. Without a loader, no file is ever read.
  void SetSourceLoader(SourceLoader loader);

  // Null for an id that this manager did not give out. Takes no lock and is signal-safe.
  SourceFile* source(SourceId id) const;

  // Keeps a copy of a kind that is known only at run time. One name gives one kind.
  const TraceKind& DeclareKind(const TraceKind& kind);

  // Whether a stamp has been unknown for want of room. A full manager allocates no more for stamps.
  bool full() const { return records_.full(); }

  // The memory that records and names hold, without source text.
  size_t bytes_reserved() const { return records_.bytes_reserved(); }

  // For trace/ itself.
  internal::RecordStore& records() { return records_; }
  const internal::RecordStore& records() const { return records_; }

 private:
  struct Tables;

  SourceId Add(std::string_view path, std::optional<std::string> text);

  internal::RecordStore records_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_TRACE_MANAGER_H_
