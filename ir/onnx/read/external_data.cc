#include "irtrace/ir/onnx/read/external_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/onnx/read/file_kinds.h"
#include "irtrace/ir/text/model_format.h"
#include "irtrace/ir/text/source_search.h"
#include "irtrace/trace/files.h"
#include "irtrace/trace/text.h"
#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

namespace fs = std::filesystem;
using State = DataFile::State;

// What exporters add to a model's stem: .onnx.data, .onnx_data_1, .data.
constexpr LazyRE2 kDataSuffix = {R"((\.onnx[._]|\.)(data|weights)([._]\d+)?)", RE2::Latin1};
constexpr size_t kHeadBytes = 256;
// A few bytes of any tensor may happen to be letters.
constexpr size_t kLeastText = 32;

bool IsNamedAfter(const fs::path& file, const fs::path& model) {
  std::string_view suffix = file.native();
  return absl::ConsumePrefix(&suffix, fs::path(model).replace_extension().native()) &&
         RE2::FullMatch(suffix, *kDataSuffix);
}

bool IsHidden(const fs::path& relative) {
  return std::ranges::any_of(relative, [](const fs::path& part) {
    return part != ".." && part.native().starts_with('.');
  });
}

// Reads without mapping, which would bring in the weights around these bytes.
std::optional<std::string> HeadOf(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::string head(kHeadBytes, '\0');
  head.resize(file.read(head.data(), kHeadBytes).gcount());
  return head;
}

// Text and keys, read as numbers, are large or have long fractions.
bool LooksLikeSizes(const ir::Type& type) {
  const auto plain_integer = [&](int64_t value) {
    const int64_t limit = type.dtype == ir::DType::kI64 ? int64_t{1} << 31 : int64_t{1} << 20;
    // Slices use the extremes to mean "to the end".
    return (value >= -limit && value <= limit) || value == INT32_MAX || value == INT64_MAX ||
           value <= -INT64_MAX;
  };
  const auto plain_float = [](ir::Scalar value) {
    const double scaled = value.as_float() * 256;
    return std::abs(value.as_float()) <= 4096 && scaled == std::round(scaled);
  };
  if (ElementWidth(type.dtype) < 4)
    return type.dtype == ir::DType::kBool && type.values.size() == 1;
  if (!type.extremes.empty()) {
    return plain_integer(type.extremes[0].least.as_int()) &&
           plain_integer(type.extremes[0].greatest.as_int());
  }
  return ir::IsFloat(type.dtype)
             ? std::ranges::all_of(type.values, plain_float)
             : std::ranges::all_of(type.values, plain_integer, &ir::Scalar::as_int);
}

}  // namespace

void ExternalData::Note(const TensorView& tensor) {
  if (!tensor.external || examined_) return;
  const ExternalPlace& place = *tensor.external;
  DataFile& file = files_[place.location];
  ++file.tensors;
  file.end = std::max(file.end, place.offset + std::min(place.length, UINT64_MAX - place.offset));
}

const std::map<std::string_view, DataFile>& ExternalData::Finish() {
  if (std::exchange(examined_, true)) return files_;
  for (auto& [location, file] : files_) Examine(location, file);
  return files_;
}

void ExternalData::NoteWholeModel() {
  files_.clear();
  Damage damage = Damage::kNone;
  const auto add = [&](std::string_view bytes) { Note(ReadTensorView({bytes}, damage)); };
  const auto add_sparse = [&](std::string_view bytes) {
    for (Wire wire(bytes, damage); wire.Next();) {
      if (wire.HasBytes(SparseTensorField::kValues) || wire.HasBytes(SparseTensorField::kIndices))
        add(wire.bytes());
    }
  };
  WalkModel(
      model_,
      [&](const GraphView& graph) {
        std::ranges::for_each(graph.initializers, add);
        std::ranges::for_each(graph.sparse_initializers, add_sparse);
      },
      [&](const NodeView& node) {
        for (const std::string_view attribute : node.attributes) {
          for (Wire wire(attribute, damage); wire.Next();) {
            if (wire.HasBytes(AttributeField::kT) || wire.HasBytes(AttributeField::kTensors))
              add(wire.bytes());
            if (wire.HasBytes(AttributeField::kSparseTensor)) add_sparse(wire.bytes());
          }
        }
      });
}

void ExternalData::Examine(std::string_view location, DataFile& file) const {
  const auto broken = [&](std::string problem) { file.problem = std::move(problem); };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || (!relative.empty() && *relative.begin() == ".."))
    return broken("lies outside the model's folder");
  std::error_code error;
  const fs::path named = ir::FolderOf(model_path_) / relative;
  if (!fs::is_regular_file(named, error)) return broken("is not beside the model");

  // A model that is a link, as under Bazel, has its data beside the file that it leads to.
  const std::array<std::string, 1> anywhere = {"/"};
  const fs::path model =
      ir::RegularFileUnder(model_path_, anywhere).value_or(fs::absolute(model_path_, error));
  const std::array<std::string, 2> folders = {ir::FolderOf(model_path_), model.parent_path()};
  const std::optional<std::string> real = ir::RegularFileUnder(named, folders);
  if (!real) return broken("is a link that leads out of the model's folder");

  const bool own = IsNamedAfter(*real, model);
  if (!own &&
      (IsHidden(relative) || IsHidden(fs::path(*real).lexically_relative(model.parent_path())))) {
    file.state = State::kDoubtful;
    return;
  }
  const std::optional<std::string> head = HeadOf(*real);
  if (!head) return broken("cannot be opened");
  if (head->starts_with(ir::kLfsPointerStart))
    return broken("is a Git LFS pointer, not the data itself; run `git lfs pull`");
  if (own && head->size() >= kLeastText && IsText(*head) &&
      std::ranges::all_of(*head, absl::ascii_isascii) &&
      std::ranges::any_of(*head, absl::ascii_isspace)) {
    return broken("is text, not the tensors' data");
  }
  const uintmax_t size = fs::file_size(*real, error);
  if (own || size == file.end) file.path = *real;
  if (size < file.end) {
    return broken(absl::StrCat("is too short: the model needs ", Counted(file.end, "byte"),
                               own ? absl::StrCat(", but it has ", size) : ""));
  }
  file.state = own ? State::kOwn : size == file.end ? State::kFitting : State::kDoubtful;
}

const ir::Type* ExternalData::Read(ir::TypePool& types, TensorView tensor, std::string_view value) {
  if (!examined_) NoteWholeModel();
  Finish();
  const ExternalPlace place = tensor.external.value_or(ExternalPlace());
  const ir::Type* shape = types.Tensor(tensor.dtype, tensor.dims);
  const auto found = files_.find(place.location);
  if (found == files_.end()) return shape;
  DataFile& file = found->second;
  const absl::StatusOr<FileBytes> bytes =
      file.path.empty() ? absl::NotFoundError("") : FileBytes::Open(file.path, 0);
  if (bytes.ok() && place.offset < bytes->view().size()) {
    tensor.raw = bytes->view().substr(place.offset, place.length);
    Damage damage = Damage::kNone;
    const ir::Type* type = TypeWithElements(types, tensor, damage);
    if (type != shape && (file.state != State::kFitting || LooksLikeSizes(*type))) return type;
  }
  file.unread.push_back(value.empty() ? tensor.name : value);
  return shape;
}

}  // namespace irtrace::onnx
