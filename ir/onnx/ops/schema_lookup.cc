#include "irtrace/ir/onnx/ops/schema_lookup.h"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <map>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "onnx/defs/schema.h"

namespace irtrace::onnx {
namespace {

using ::onnx::OpSchema;

// The registry's first look-up builds over 600 schemas, which takes longer than checking most
// models. Each has its own function, onnx::GetOpSchema<Relu_Onnx_ver14>(), which is found here by
// its symbol.
const OpSchema* BuildStandard(const std::string& name, int version) {
  for (version = std::min<int>(version, static_cast<int>(LatestVersion(""))); version > 0;
       --version) {
    const std::string tag = absl::StrCat(name, "_Onnx_ver", version);
    const std::string symbol =
        absl::StrCat("_ZN4onnx11GetOpSchemaINS_", tag.size(), tag, "EEENS_8OpSchemaEv");
    void* builder = dlsym(RTLD_DEFAULT, symbol.c_str());
    if (builder == nullptr) continue;
    static absl::NoDestructor<std::map<void*, OpSchema>> built;
    const auto found = built->find(builder);
    if (found != built->end()) return &found->second;
    OpSchema& schema =
        built->emplace(builder, reinterpret_cast<OpSchema (*)()>(builder)()).first->second;
    schema.Finalize();
    return &schema;
  }
  return nullptr;
}

}  // namespace

int64_t LatestVersion(const std::string& domain) {
  const auto& ranges = ::onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto found = ranges.find(domain);
  return found == ranges.end() ? 0 : found->second.second;
}

const OpSchema* FindSchema(const std::string& domain, const std::string& name, int64_t version) {
  if (LatestVersion(domain) == 0 || name.find('\0') != std::string::npos) return nullptr;
  const auto opset = static_cast<int>(std::min<int64_t>(version, INT_MAX));

  static absl::NoDestructor<std::mutex> mutex;
  static absl::NoDestructor<std::map<std::pair<std::string, int>, const OpSchema*>> standard;
  const std::lock_guard lock(*mutex);
  if (domain.empty()) {
    if (const auto known = standard->find({name, opset}); known != standard->end())
      return known->second;
    if (const OpSchema* schema = BuildStandard(name, opset))
      return (*standard)[{name, opset}] = schema;
  }
  return ::onnx::OpSchemaRegistry::Schema(name, opset, domain);
}

}  // namespace irtrace::onnx
