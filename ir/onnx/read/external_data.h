// Reads tensors from the files beside a model, and says what is wrong with those files.
//
// A model is untrusted and may name any of its neighbours, and what is read ends up in reports. So
// a file must lie under the model's folder, and plainly be its data. That is one which is named
// after the model, as model.onnx.data is. From any other, elements are taken only if the file is
// not hidden, ends where the model's last tensor does, and holds numbers that look like sizes.

#ifndef IRTRACE_IR_ONNX_READ_EXTERNAL_DATA_H_
#define IRTRACE_IR_ONNX_READ_EXTERNAL_DATA_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/onnx/read/tensor_view.h"
#include "irtrace/ir/onnx/read/views.h"

namespace irtrace::onnx {

struct DataFile {
  enum class State : uint8_t {
    kOwn,
    // It has another name, but the size that the model needs.
    kFitting,
    // It may be something else.
    kDoubtful,
    // A runtime would refuse it, for the reason in `problem`.
    kBroken,
  };

  State state = State::kBroken;
  // "is not beside the model"
  std::string problem;
  // Empty if nothing may be read from it.
  std::string path;
  size_t tensors = 0;
  // Where the last of them ends.
  uint64_t end = 0;
  // The values whose elements were wanted, and could not be had.
  std::vector<std::string_view> unread;
};

class ExternalData {
 public:
  // `model` outlives this object.
  ExternalData(const ModelView& model, std::string model_path)
      : model_(model), model_path_(std::move(model_path)) {}

  // Call this for each tensor that is imported.
  void Note(const TensorView& tensor);

  // As TypeWithElements. `value` is the tensor's name in its graph.
  const ir::Type* Read(ir::TypePool& types, TensorView tensor, std::string_view value);

  // The files, by their names in the model.
  const std::map<std::string_view, DataFile>& Finish();

 private:
  // A file can be judged only once all its tensors are known, so reading has to walk ahead.
  void NoteWholeModel();
  void Examine(std::string_view location, DataFile& file) const;

  const ModelView& model_;
  const std::string model_path_;
  bool examined_ = false;
  std::map<std::string_view, DataFile> files_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_EXTERNAL_DATA_H_
