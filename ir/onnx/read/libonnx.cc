#include "irtrace/ir/onnx/read/libonnx.h"

#include <dlfcn.h>

#include <exception>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "onnx/defs/parser.h"

namespace irtrace::onnx {
namespace {

namespace protobuf = google::protobuf;
using ::onnx::Common::Status;

struct Library {
  const protobuf::Message* prototype = nullptr;
  // OnnxParser::Parse(ModelProto&), Status::IsOK() and Status::ErrorMessage()
  Status (*parse)(::onnx::OnnxParser*, protobuf::Message&) = nullptr;
  bool (*is_ok)(const Status*) = nullptr;
  const std::string& (*error_message)(const Status*) = nullptr;
};

absl::StatusOr<Library> Load() {
  Library library;
  void* handle = dlopen("libonnx.so", RTLD_LAZY);
  const auto bind = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(handle, symbol));
    return function != nullptr;
  };
  if (handle == nullptr || !bind(library.parse, "_ZN4onnx10OnnxParser5ParseERNS_10ModelProtoE") ||
      !bind(library.is_ok, "_ZNK4onnx6Common6Status4IsOKEv") ||
      !bind(library.error_message, "_ZNK4onnx6Common6Status12ErrorMessageB5cxx11Ev")) {
    return absl::UnavailableError(absl::StrCat("a model in text needs libonnx: ", dlerror()));
  }
  library.prototype = protobuf::MessageFactory::generated_factory()->GetPrototype(
      protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName("onnx.ModelProto"));
  return library;
}

const absl::StatusOr<Library>& Loaded() {
  static const absl::NoDestructor<absl::StatusOr<Library>> library(Load());
  return *library;
}

}  // namespace

absl::StatusOr<std::unique_ptr<protobuf::Message>> NewModelProto() {
  if (!Loaded().ok()) return Loaded().status();
  return std::unique_ptr<protobuf::Message>(Loaded()->prototype->New());
}

absl::Status ParseWithLibonnx(const std::string& text, protobuf::Message& model) {
  ::onnx::OnnxParser parser(text.c_str());
  try {
    const Status status = Loaded()->parse(&parser, model);
    return Loaded()->is_ok(&status) ? absl::OkStatus()
                                    : absl::InvalidArgumentError(Loaded()->error_message(&status));
  } catch (const std::exception&) {
    return absl::InvalidArgumentError(parser.GetCurrentPos() + "\na number is out of range");
  }
}

}  // namespace irtrace::onnx
