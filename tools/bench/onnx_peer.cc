// Checks a model with libonnx alone: parses it, then runs strict shape inference with data
// propagation.

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "google/protobuf/arena.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "onnx/shape_inference/implementation.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: onnx_peer MODEL\n", stderr);
    return 2;
  }
  // A stream holds the weights once, where a mapping would hold them twice.
  constexpr int kBlockBytes = 128 << 10;
  google::protobuf::io::FileInputStream file(open(argv[1], O_RDONLY), kBlockBytes);
  google::protobuf::ArenaOptions large_blocks;
  large_blocks.max_block_size = size_t{1} << 20;
  google::protobuf::Arena arena(large_blocks);
  auto* model = google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
  if (!model->ParseFromZeroCopyStream(&file) || file.GetErrno() != 0) {
    std::fprintf(stderr, "cannot read %s\n", argv[1]);
    return 2;
  }
  try {
    onnx::shape_inference::InferShapes(
        *model, onnx::OpSchemaRegistry::Instance(),
        onnx::ShapeInferenceOptions(/*check_type_val=*/true, /*strict_mode_val=*/1,
                                    /*data_prop_val=*/true));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%.300s\n", error.what());
    return 1;
  }
  // Freeing the model and the schemas is no part of the work.
  std::_Exit(0);
}
