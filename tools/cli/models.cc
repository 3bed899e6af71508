#include "irtrace/tools/cli/models.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <istream>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/text/model_format.h"

namespace irtrace::cli {
namespace {

namespace fs = std::filesystem;

std::string ReadAll(std::istream& in) {
  std::string bytes;
  std::array<char, 65536> block{};
  while (in.read(block.data(), block.size()).gcount() > 0) bytes.append(block.data(), in.gcount());
  return bytes;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ModelsAt(const std::string& argument) {
  std::error_code error;
  if (argument == "-" || !fs::is_directory(argument, error)) return std::vector{argument};
  std::vector<std::string> models;
  fs::path last = argument;
  for (fs::recursive_directory_iterator each(argument, error); !error && each != fs::end(each);
       each.increment(error)) {
    last = each->path();
    // A link that leads nowhere is kept, so that its model is missed aloud.
    std::error_code unknown;
    const bool is_file = each->is_regular_file(unknown) || !each->exists(unknown);
    if (last.filename().native().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (is_file && last.filename() != "analyze_fail.ir" && ir::IsModelFile(last)) {
      models.emplace_back(absl::StripPrefix(last.native(), "./"));
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", last.native()));
  if (models.empty()) return absl::NotFoundError("there is no model under it");
  std::ranges::sort(models);
  return models;
}

std::unique_ptr<ir::Compilation> Compile(const std::string& path, const ir::CompileOptions& options,
                                         std::istream& in) {
  if (path != "-") return std::make_unique<ir::Compilation>(path, options);
  const std::string bytes = ReadAll(in);
  return std::make_unique<ir::Compilation>(ir::kPipedModel, options, std::string_view(bytes));
}

}  // namespace irtrace::cli
