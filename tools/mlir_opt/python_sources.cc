#include "irtrace/tools/mlir_opt/python_sources.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "irtrace/trace/files.h"

namespace irtrace {
namespace {

namespace fs = std::filesystem;

// Empty if there is no such file.
fs::path RealPath(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path.empty() ? "." : path, ignored);
}

bool MayRead(const fs::path& real, const std::vector<fs::path>& roots) {
  std::error_code ignored;
  return real.extension() == ".py" && fs::is_regular_file(real, ignored) &&
         std::ranges::any_of(roots, [&](const fs::path& root) {
           return !root.empty() && std::ranges::mismatch(root, real).in1 == root.end();
         });
}

}  // namespace

SourceLoader PythonSourceLoader(const std::string& input, std::vector<PathPrefix> path_map) {
  const fs::path folder = fs::path(input).parent_path();
  std::vector<fs::path> roots = {RealPath("."), RealPath(folder)};
  for (const PathPrefix& prefix : path_map) roots.push_back(RealPath(prefix.to));

  return [folder, roots,
          path_map = std::move(path_map)](const SourceFile& file) -> std::optional<LoadedSource> {
    const fs::path mapped = ReplacePrefix(file.path(), path_map);
    for (const fs::path& candidate : {mapped, folder / mapped}) {
      const fs::path real = RealPath(candidate);
      if (!MayRead(real, roots)) continue;
      const absl::StatusOr<FileBytes> bytes = FileBytes::Open(real);
      if (bytes.ok()) return LoadedSource{candidate, std::string(bytes->view())};
    }
    return std::nullopt;
  };
}

}  // namespace irtrace
