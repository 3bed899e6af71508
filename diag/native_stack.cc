#include "irtrace/diag/native_stack.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "cpptrace/basic.hpp"
#include "irtrace/trace/files.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {
namespace {

// The path comes from our own binary's line table, so it is trusted.
std::optional<LoadedSource> ReadSource(const SourceFile& file) {
  const absl::StatusOr<FileBytes> bytes = FileBytes::Open(file.path(), 0);
  if (!bytes.ok()) return std::nullopt;
  return LoadedSource{file.path(), std::string(bytes->view())};
}

Stack::Frames ResolveNative(const cpptrace::raw_trace& raw) {
  TraceManager sources;
  sources.SetSourceLoader(ReadSource);
  Stack::Frames frames;
  for (const cpptrace::stacktrace_frame& native : raw.resolve().frames) {
    SourceFrame source;
    if (native.line.value_or(0) != 0) {
      // Bazel compiles in a folder that it names this way.
      const std::string_view path = WithoutPrefix(native.filename, "/proc/self/cwd/");
      source = Resolve(sources, Location(sources.AddSource(path), {native.line.value()}));
    }
    source.function = native.symbol;
    frames.push_back({std::move(source)});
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
