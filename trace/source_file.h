// A file that locations point into, with whatever is known of its text.

#ifndef IRTRACE_TRACE_SOURCE_FILE_H_
#define IRTRACE_TRACE_SOURCE_FILE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace irtrace {

class SourceFile;

struct LoadedSource {
  // Where the file was found, which is what messages show.
  std::string path{};
  std::string text{};
};

// Finds the text of a file that was added by its path alone. It runs at most once for each file,
// when a message first needs the text, on that thread.
using SourceLoader = std::function<std::optional<LoadedSource>(const SourceFile&)>;

// All methods are thread-safe.
class SourceFile {
 public:
  // `loader` outlives the file.
  SourceFile(std::string path, std::optional<std::string> text, const SourceLoader* loader);

  // The path as it was added. Signal-safe.
  const std::string& path() const { return path_; }

  // The path at which the loader found the file, else `path()`.
  const std::string& display_path() const;

  // Library code is folded in messages, so that the user's own line comes first.
  bool is_library() const { return library_.load(std::memory_order_relaxed); }
  void MarkAsLibrary() { library_.store(true, std::memory_order_relaxed); }

  // The whole text, if it was given or can be loaded. It has no byte order mark, and an LF at the
  // end of each line.
  std::optional<std::string_view> text() const;

  // Lines `first` to `last` as they stand in the text, without the final line ending. A `last` past
  // the end is cut short.
  std::optional<std::string_view> Lines(uint32_t first, uint32_t last) const;

  // Keeps what a line said when the program was traced. It is shown if the file cannot be found, or
  // says something else now.
  void RecordLine(uint32_t line, std::string_view text);
  std::optional<std::string> RecordedLine(uint32_t line) const;
  std::map<uint32_t, std::string> recorded_lines() const;

 private:
  friend class TraceManager;

  void Load() const;

  const std::string path_;
  const std::optional<std::string> given_text_;
  const SourceLoader* const loader_;
  std::atomic<bool> library_ = false;

  mutable std::once_flag load_once_;
  mutable std::optional<LoadedSource> loaded_;
  mutable std::optional<std::string_view> text_;
  mutable std::vector<size_t> line_starts_;

  mutable std::mutex recorded_mutex_;
  std::map<uint32_t, std::string> recorded_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_SOURCE_FILE_H_
