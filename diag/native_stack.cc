#include "irtrace/diag/native_stack.h"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "cpptrace/basic.hpp"
#include "irtrace/trace/files.h"
#include "irtrace/trace/process.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/trace_manager.h"

#ifdef __linux__
#include <link.h>
#endif

namespace irtrace {
namespace {

// The path comes from our own binary's line table, so it is trusted.
std::optional<LoadedSource> ReadSource(const SourceFile& file) {
  const absl::StatusOr<FileBytes> bytes = FileBytes::Open(file.path(), 0);
  if (!bytes.ok()) return std::nullopt;
  return LoadedSource{file.path(), std::string(bytes->view())};
}

// Innermost first. There are several where calls were inlined.
Stack::Frames FramesAt(cpptrace::frame_ptr address, TraceManager& sources) {
  Stack::Frames frames;
  for (const cpptrace::stacktrace_frame& native : cpptrace::raw_trace{{address}}.resolve().frames) {
    SourceFrame source;
    if (native.line.value_or(0) != 0) {
      // Bazel compiles in a folder that it names this way.
      const std::string_view path = WithoutPrefix(native.filename, "/proc/self/cwd/");
      source = Resolve(sources, Location(sources.AddSource(path), {native.line.value()}));
    }
    source.function = native.symbol;
    frames.push_back({std::move(source)});
  }
  return frames;
}

// Changes when a library is unloaded, and so when an address may come to mean something else.
uint64_t CountUnloads() {
  uint64_t unloads = 0;
#ifdef __linux__
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* count) {
        *static_cast<uint64_t*>(count) = info->dlpi_subs;
        return 1;
      },
      &unloads);
#endif
  return unloads;
}

// A process reports from few places, and looking one up costs more than all the rest of a report.
struct KnownAddresses {
  std::mutex mutex;
  uint64_t unloads = 0;
  std::unordered_map<cpptrace::frame_ptr, Stack::Frames> frames;
};

Stack::Frames ResolveNative(const cpptrace::raw_trace& raw) {
  static auto* const of_process = new ForkLocal<KnownAddresses>;
  KnownAddresses& known = of_process->get();
  const uint64_t unloads = CountUnloads();
  const std::lock_guard lock(known.mutex);
  if (std::exchange(known.unloads, unloads) != unloads) known.frames.clear();
  std::optional<TraceManager> sources;
  Stack::Frames frames;
  for (const cpptrace::frame_ptr address : raw.frames) {
    auto found = known.frames.find(address);
    if (found == known.frames.end()) {
      if (!sources) sources.emplace().SetSourceLoader(ReadSource);
      found = known.frames.emplace(address, FramesAt(address, *sources)).first;
    }
    frames.insert(frames.end(), found->second.begin(), found->second.end());
  }
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace

[[gnu::noinline]] Stack CaptureNativeStack(size_t skip, size_t max_frames) {
  return Stack::Lazy("native stack", [raw = cpptrace::generate_raw_trace(skip + 1, max_frames)] {
    return ResolveNative(raw);
  });
}

}  // namespace irtrace
