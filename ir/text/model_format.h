// Tells the forms in which a model may be saved apart.

#ifndef IRTRACE_IR_TEXT_MODEL_FORMAT_H_
#define IRTRACE_IR_TEXT_MODEL_FORMAT_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace irtrace::ir {

// What a file holds until `git lfs pull` has fetched it.
inline constexpr std::string_view kLfsPointerStart = "version https://git-lfs";

enum class ModelFormat : uint8_t { kBinary, kOnnxText, kTextProto, kJson, kIr };

// By how the bytes begin, since a pipe has no name. Where they leave it open, by the extension.
ModelFormat FormatOf(std::string_view path, std::string_view bytes);

// Whether a file that was found in a folder is a model. It is opened only if other programs use its
// extension too, as they do .json.
bool IsModelFile(const std::string& path);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_MODEL_FORMAT_H_
