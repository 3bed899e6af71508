#include "irtrace/ir/onnx/pytorch/module_paths.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/stamp_frame.h"
#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

// Other exporters than dynamo record no types, and a root needs one to be told from nothing at all.
constexpr std::string_view kUntypedRoot = "Module";

using Names = absl::InlinedVector<std::string_view, 16>;

constexpr LazyRE2 kCallNumber = {R"((.+)_\d+)", RE2::Latin1};

// All before the last `separator`. In every list the last item is the operator, not a module.
std::string_view WithoutLast(std::string_view list, char separator) {
  const size_t last = list.rfind(separator);
  return last == std::string_view::npos ? "" : list.substr(0, last + 1);
}

// The strings of a list as Python's repr() spells it. Those that had escapes are kept in
// `unescaped`.
Names Items(std::string_view python_list, std::deque<std::string>& unescaped) {
  Names items;
  for (size_t end = 0; items.size() < ir::kMaxModulesInFrame; ++end) {
    while (end < python_list.size() && python_list[end] != '\'' && python_list[end] != '"') ++end;
    const size_t quote = end;
    for (++end; end < python_list.size() && python_list[end] != python_list[quote];)
      end += python_list[end] == '\\' ? 2 : 1;
    if (end >= python_list.size()) break;
    std::string_view item = python_list.substr(quote + 1, end - quote - 1);
    if (absl::StrContains(item, '\\') && absl::CUnescape(item, &unescaped.emplace_back()))
      item = unescaped.back();
    items.push_back(item);
  }
  return items;
}

// Turns full paths into names relative to the module before.
ModuleChain Chain(const Names& paths, const Names& types) {
  ModuleChain chain;
  chain.reserve(paths.size());
  std::string_view outer;
  for (size_t i = 0; i < paths.size(); ++i) {
    std::string_view instance = paths[i];
    const bool is_inside =
        outer.empty() || (absl::ConsumePrefix(&instance, outer) &&
                          (instance.empty() || absl::ConsumePrefix(&instance, ".")));
    if (!is_inside) {
      // A module may call one that belongs to another, whose path then stands alone.
      for (ModuleScope& earlier : chain) earlier.instance = {};
      instance = paths[i];
    }
    const std::string_view type = i < types.size() ? types[i] : "";
    chain.push_back({instance, type.substr(type.rfind('.') + 1)});
    outer = paths[i];
  }
  return chain;
}

ModuleChain FromNamespace(std::string_view scopes) {
  Names paths;
  Names types;
  for (const std::string_view scope : absl::StrSplit(scopes, '/', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(scope, absl::MaxSplits(": ", 1));
    paths.push_back(parts.first);
    types.push_back(parts.second);
  }
  return Chain(paths, types);
}

}  // namespace

void ModulePaths::IndexWeights() {
  for (std::string_view name : std::exchange(new_weights_, {})) {
    for (size_t dot = name.rfind('.'); dot != std::string_view::npos; dot = name.rfind('.')) {
      name = name.substr(0, dot);
      if (!with_weights_.insert(name).second) break;
    }
  }
}

ModuleChain ModulePaths::FromName(std::string_view scopes) {
  IndexWeights();
  ModuleChain chain = {{"", kUntypedRoot}};
  std::string path;
  std::string_view outer;
  for (const std::string_view scope : absl::StrSplit(scopes, '/', absl::SkipEmpty())) {
    if (chain.size() == ir::kMaxModulesInFrame) break;
    // The items of a Sequential repeat its name: "/head/head.0/".
    std::string_view instance = scope;
    if (outer.empty() || !absl::ConsumePrefix(&instance, outer) ||
        !absl::ConsumePrefix(&instance, ".") || instance.empty() ||
        !absl::ascii_isdigit(instance[0])) {
      instance = scope;
    }
    if (!path.empty()) path += '.';
    std::string_view first_call;
    if (!with_weights_.contains(absl::StrCat(path, instance)) &&
        RE2::FullMatch(instance, *kCallNumber, &first_call) &&
        seen_.contains(absl::StrCat(path, first_call))) {
      instance = first_call;
    }
    seen_.insert(path += instance);
    chain.push_back({instance});
    outer = scope;
  }
  return chain;
}

const ModuleChain& ModulePaths::Of(const NodeView& node) {
  const NodeMetadata& metadata = node.metadata;
  Key key;
  if (!metadata.name_scopes.empty()) {
    key = {WithoutLast(metadata.name_scopes, ','), WithoutLast(metadata.class_hierarchy, ',')};
  } else if (!metadata.name_space.empty()) {
    key.second = WithoutLast(metadata.name_space, '/');
  } else if (from_names_ && node.name.starts_with('/')) {
    key.first = WithoutLast(node.name, '/');
  }
  if (std::exchange(latest_key_, key) == key && latest_ != nullptr) return *latest_;
  const auto [entry, is_new] = chains_.try_emplace(key);
  latest_ = &entry->second;
  if (!is_new) return entry->second;
  if (!metadata.name_scopes.empty())
    return entry->second = Chain(Items(key.first, unescaped_), Items(key.second, unescaped_));
  return entry->second = key.first.empty() ? FromNamespace(key.second) : FromName(key.first);
}

}  // namespace irtrace::onnx
