// Written by generate_tables.py from ONNX 1.22.0 and onnxruntime 1.24.2. Do not edit.

#ifndef IRTRACE_IR_ONNX_READ_FIELD_NUMBERS_H_
#define IRTRACE_IR_ONNX_READ_FIELD_NUMBERS_H_

#include <cstdint>

namespace irtrace::onnx {

// clang-format off
struct ModelField {
  enum : uint32_t {
    kIrVersion = 1,
    kOpsetImport = 8,
    kProducerName = 2,
    kProducerVersion = 3,
    kDomain = 4,
    kModelVersion = 5,
    kDocString = 6,
    kGraph = 7,
    kMetadataProps = 14,
    kTrainingInfo = 20,
    kFunctions = 25,
    kConfiguration = 26,
  };
};

struct OperatorSetIdField {
  enum : uint32_t {
    kDomain = 1,
    kVersion = 2,
  };
};

struct GraphField {
  enum : uint32_t {
    kNode = 1,
    kName = 2,
    kInitializer = 5,
    kSparseInitializer = 15,
    kDocString = 10,
    kInput = 11,
    kOutput = 12,
    kValueInfo = 13,
    kQuantizationAnnotation = 14,
    kMetadataProps = 16,
  };
};

struct FunctionField {
  enum : uint32_t {
    kName = 1,
    kInput = 4,
    kOutput = 5,
    kAttribute = 6,
    kAttributeProto = 11,
    kNode = 7,
    kDocString = 8,
    kOpsetImport = 9,
    kDomain = 10,
    kOverload = 13,
    kValueInfo = 12,
    kMetadataProps = 14,
  };
};

struct NodeField {
  enum : uint32_t {
    kInput = 1,
    kOutput = 2,
    kName = 3,
    kOpType = 4,
    kDomain = 7,
    kOverload = 8,
    kAttribute = 5,
    kDocString = 6,
    kMetadataProps = 9,
    kDeviceConfigurations = 10,
  };
};

struct AttributeField {
  enum : uint32_t {
    kName = 1,
    kRefAttrName = 21,
    kDocString = 13,
    kType = 20,
    kF = 2,
    kI = 3,
    kS = 4,
    kT = 5,
    kG = 6,
    kSparseTensor = 22,
    kTp = 14,
    kFloats = 7,
    kInts = 8,
    kStrings = 9,
    kTensors = 10,
    kGraphs = 11,
    kSparseTensors = 23,
    kTypeProtos = 15,
  };
};

struct ValueInfoField {
  enum : uint32_t {
    kName = 1,
    kType = 2,
    kDocString = 3,
    kMetadataProps = 4,
  };
};

struct TypeField {
  enum : uint32_t {
    kTensorType = 1,
    kSequenceType = 4,
    kMapType = 5,
    kOptionalType = 9,
    kSparseTensorType = 8,
    kOpaqueType = 7,
    kDenotation = 6,
  };
};

struct TypeTensorField {
  enum : uint32_t {
    kElemType = 1,
    kShape = 2,
  };
};

struct TypeSequenceField {
  enum : uint32_t {
    kElemType = 1,
  };
};

struct TypeMapField {
  enum : uint32_t {
    kKeyType = 1,
    kValueType = 2,
  };
};

struct TypeOptionalField {
  enum : uint32_t {
    kElemType = 1,
  };
};

struct TensorShapeField {
  enum : uint32_t {
    kDim = 1,
  };
};

struct TensorShapeDimensionField {
  enum : uint32_t {
    kDimValue = 1,
    kDimParam = 2,
    kDenotation = 3,
  };
};

struct TensorField {
  enum : uint32_t {
    kDims = 1,
    kDataType = 2,
    kSegment = 3,
    kFloatData = 4,
    kInt32Data = 5,
    kStringData = 6,
    kInt64Data = 7,
    kName = 8,
    kDocString = 12,
    kRawData = 9,
    kExternalData = 13,
    kDataLocation = 14,
    kDoubleData = 10,
    kUint64Data = 11,
    kMetadataProps = 16,
  };
};

struct SparseTensorField {
  enum : uint32_t {
    kValues = 1,
    kIndices = 2,
    kDims = 3,
  };
};

struct StringStringEntryField {
  enum : uint32_t {
    kKey = 1,
    kValue = 2,
  };
};

struct AttributeType {
  enum : uint32_t {
    kUndefined = 0,
    kFloat = 1,
    kInt = 2,
    kString = 3,
    kTensor = 4,
    kGraph = 5,
    kSparseTensor = 11,
    kTypeProto = 13,
    kFloats = 6,
    kInts = 7,
    kStrings = 8,
    kTensors = 9,
    kGraphs = 10,
    kSparseTensors = 12,
    kTypeProtos = 14,
  };
};
// clang-format on

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_READ_FIELD_NUMBERS_H_
