#include "irtrace/trace/table/path_prefix.h"

#include <algorithm>

#include "irtrace/trace/strings.h"

namespace irtrace {
namespace {

bool IsSeparator(char c) { return c == '/' || c == '\\'; }

bool StartsWithFolder(std::string_view path, std::string_view folder) {
  if (path.empty() || !path.starts_with(folder)) return false;
  if (folder.empty()) return !IsSeparator(path[0]) && !path.substr(1).starts_with(':');
  return path.size() == folder.size() || IsSeparator(folder.back()) ||
         IsSeparator(path[folder.size()]);
}

}  // namespace

std::string ReplacePrefix(std::string_view path, absl::Span<const PathPrefix> prefixes) {
  const PathPrefix* best = nullptr;
  for (const PathPrefix& prefix : prefixes) {
    const bool longer = best == nullptr || prefix.from.size() > best->from.size();
    if (longer && StartsWithFolder(path, prefix.from)) best = &prefix;
  }
  if (best == nullptr) return std::string(path);
  std::string rest(path.substr(best->from.size()));
  std::ranges::replace(rest, '\\', '/');
  rest.erase(0, rest.find_first_not_of('/'));
  if (rest.empty() && best->to.empty()) return std::string(path);
  const bool joined = rest.empty() || best->to.empty() || IsSeparator(best->to.back());
  return Cat(best->to, joined ? "" : "/", rest);
}

bool PathEndsWith(std::string_view path, std::string_view tail) {
  if (tail.empty() || !path.ends_with(tail)) return false;
  return path.size() == tail.size() || IsSeparator(path[path.size() - tail.size() - 1]);
}

}  // namespace irtrace
