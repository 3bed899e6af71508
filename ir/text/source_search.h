// Finds the Python files that a model names, for any frontend.
//
// A model is untrusted, and what is read here ends up in reports. So only regular .py files are
// read, and only from under the model's folder, the working directory or the target of a path map.

#ifndef IRTRACE_IR_TEXT_SOURCE_SEARCH_H_
#define IRTRACE_IR_TEXT_SOURCE_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/trace/source_file.h"
#include "irtrace/trace/table/path_prefix.h"

namespace irtrace::ir {

// A larger file is not read.
inline constexpr size_t kMaxSourceBytes = size_t{16} << 20;

// The frames that a model recorded without their text, for each file.
struct RecordedFrame {
  uint32_t line = 0;
  std::string function;
};
using RecordedFrames = absl::flat_hash_map<const SourceFile*, std::vector<RecordedFrame>>;

// Tries the mappings, then the path as it is, and then, for the user's own files, ever shorter
// tails of it under the models' folders and the working directory. Another project's file may have
// the same tail, so such a file must also hold the recorded lines, or else the recorded functions
// at their lines. `frames` may be null, and otherwise outlives the loader.
SourceLoader SearchForSources(std::vector<std::string> model_folders,
                              std::vector<PathPrefix> mappings,
                              const RecordedFrames* frames = nullptr);

// The real path of `file`, if that is a regular file under one of `folders`. In a model hub's
// cache, a link from a snapshot into its own store counts as a file of the snapshot.
std::optional<std::string> RegularFileUnder(const std::filesystem::path& file,
                                            std::span<const std::string> folders);

// The folder of a file, "." if the path has none.
std::string FolderOf(std::string_view path);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_SOURCE_SEARCH_H_
