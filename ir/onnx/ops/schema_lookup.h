// Finds an operator's schema in libonnx without building all the others.

#ifndef IRTRACE_IR_ONNX_OPS_SCHEMA_LOOKUP_H_
#define IRTRACE_IR_ONNX_OPS_SCHEMA_LOOKUP_H_

#include <cstdint>
#include <string>

namespace onnx {
class OpSchema;
}  // namespace onnx

namespace irtrace::onnx {

// The newest version of a domain that libonnx knows, or 0.
int64_t LatestVersion(const std::string& domain);

// The schema that is in force at `version`, as libonnx's registry gives it, or null. It lives as
// long as the process. Thread-safe.
const ::onnx::OpSchema* FindSchema(const std::string& domain, const std::string& name,
                                   int64_t version);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_SCHEMA_LOOKUP_H_
