// Finds the Python files that a model names, for any frontend.
//
// A model is untrusted, and what is read here ends up in reports. So only regular .py files are
// read, and only from under the model's folder, the working directory or the target of a path map,
// once all symbolic links are resolved.

#ifndef IRTRACE_IR_SOURCE_SEARCH_H_
#define IRTRACE_IR_SOURCE_SEARCH_H_

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/trace/source_file.h"
#include "irtrace/trace/table/path_prefix.h"

namespace irtrace::ir {

// A larger file is not read.
inline constexpr size_t kMaxSourceBytes = size_t{16} << 20;

// Tries the mappings, then the path as it is, and then, for the user's own files, ever shorter
// tails of it under the model's folder and the working directory. A file that holds the lines which
// the model recorded wins over one that does not.
SourceLoader SearchForSources(std::string model_folder, std::vector<PathPrefix> mappings);

// The real path of `file`, if that is a regular file under one of `folders`.
std::optional<std::string> RegularFileUnder(const std::filesystem::path& file,
                                            std::span<const std::string> folders);

// The folder of a file, "." if the path has none.
std::string FolderOf(std::string_view path);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_SOURCE_SEARCH_H_
