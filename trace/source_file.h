// A file that locations point into, with whatever is known of its text.

#ifndef IRTRACE_TRACE_SOURCE_FILE_H_
#define IRTRACE_TRACE_SOURCE_FILE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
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

// Finds the text of a file that was added by its path alone. It runs when a message first needs the
// text, on that thread. After that, adding the path again may run it to see if the text is the
// same.
using SourceLoader = std::function<std::optional<LoadedSource>(const SourceFile&)>;

// Whether a line of a file says something else than a tracer recorded, apart from indentation.
bool LineDiffers(std::string_view in_file, std::string_view recorded);

// One version of a file. All methods are thread-safe.
class SourceFile {
 public:
  // `loader` outlives the file.
  SourceFile(std::string path, std::optional<std::string> text, const SourceLoader* loader);
  ~SourceFile();
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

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
  // says something else now. The latest record of a line stands.
  void RecordLine(uint32_t line, std::string_view text);
  std::optional<std::string> RecordedLine(uint32_t line) const;
  std::map<uint32_t, std::string> recorded_lines() const;

  // Whether the file's text lacks the line, or has another one than was recorded for it.
  bool LineHasChanged(uint32_t line) const;

  // For trace/ itself: a running count through the text, which `count` makes on the first call.
  struct Milestone {
    size_t bytes = 0;
    size_t code_points = 0;
  };
  const std::vector<Milestone>& milestones(
      std::vector<Milestone> (*count)(std::string_view text)) const;

 private:
  friend class TraceManager;

  struct Recorded;

  void Load() const;

  // Whether the loader has been asked for the text, and would now give another.
  bool WasEdited() const;

  const std::string path_;
  const std::optional<std::string> given_text_;
  const SourceLoader* const loader_;
  std::atomic<bool> library_ = false;

  mutable std::once_flag load_once_;
  mutable std::atomic<bool> asked_loader_ = false;
  // What the system said of the file when it last had the loaded text, or 0.
  mutable std::atomic<uint64_t> unchanged_stamp_ = 0;
  mutable std::optional<LoadedSource> loaded_;
  mutable std::optional<std::string_view> text_;
  mutable std::vector<size_t> line_starts_;
  mutable std::once_flag count_once_;
  mutable std::vector<Milestone> milestones_;

  // Under a ShortLock. Null until a line is recorded.
  std::unique_ptr<Recorded> recorded_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_SOURCE_FILE_H_
