#include "irtrace/ir/onnx/ops/schema_lookup.h"

#include "catch2/catch_test_macros.hpp"
#include "onnx/defs/schema.h"

namespace irtrace::onnx {
namespace {

using ::onnx::OpSchema;
using ::onnx::OpSchemaRegistry;

TEST_CASE("each operator has the registry's schema at each version") {
  size_t built_alone = 0;
  for (const OpSchema& latest : OpSchemaRegistry::get_all_schemas()) {
    for (int version = 0; version <= LatestVersion(latest.domain()) + 1; ++version) {
      CAPTURE(latest.Name(), version);
      const OpSchema* registered =
          OpSchemaRegistry::Schema(latest.Name(), version, latest.domain());
      const OpSchema* found = FindSchema(latest.domain(), latest.Name(), version);
      if (found == registered) continue;
      ++built_alone;
      REQUIRE((found != nullptr && registered != nullptr));
      CHECK((found->since_version() == registered->since_version() &&
             found->deprecated() == registered->deprecated() &&
             found->min_input() == registered->min_input() &&
             found->max_output() == registered->max_output()));
    }
  }
  CHECK(built_alone > 3000);
}

}  // namespace
}  // namespace irtrace::onnx
