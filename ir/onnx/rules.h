// The rules of the ONNX frontend. Each example is a graph in ONNX's text syntax, at opset 20 unless
// it says otherwise.

#ifndef IRTRACE_IR_ONNX_RULES_H_
#define IRTRACE_IR_ONNX_RULES_H_

#include "irtrace/diag/rule.h"

namespace irtrace::onnx {

extern const Rule kMissingProducer, kUnsortedNodes, kCycle, kDuplicateName, kOpsetMismatch,
    kUnknownOperator, kUncheckedOperator, kMissingWeights, kWrongArity, kBadAttribute,
    kTypeMismatch, kConcatMismatch, kBroadcastMismatch, kInnerSizeMismatch, kReshapeMismatch,
    kChannelMismatch, kKernelTooLarge, kWrongRank, kBadAxis, kIndexOutOfRange, kSplitMismatch,
    kSizeMismatch, kBadValue, kBiasMismatch, kRunsAnyway, kEmptyResult, kMalformedModel,
    kUnsupportedVersion, kNoKernel;

RuleSet OnnxRules();

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_RULES_H_
