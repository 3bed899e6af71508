#include "irtrace/ir/onnx/rules.h"

namespace irtrace::onnx {

constexpr Rule kMissingProducer{
    .id = "ONX001",
    .name = "missing-producer",
    .message = "{what}",
    .summary = "A node uses a value that nothing produces.",
    .description =
        "No input, weight or node has that name. This is what deleting a node without rewiring its "
        "consumers leaves behind.",
    .help = "Connect the node to an existing value, or restore its producer.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(hidden)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(x)\n"
        "}\n",
};

constexpr Rule kUnsortedNodes{
    .id = "ONX002",
    .name = "unsorted-nodes",
    .level = Level::kWarning,
    .message = "{what}",
    .summary = "A node comes before the producer of its operand.",
    .description =
        "ONNX requires the nodes of a graph in topological order. onnxruntime sorts them, and so "
        "does the check, but other runtimes do not. Only the first such node of a graph is "
        "reported.",
    .help = "Sort the nodes so that each follows the producers of its operands.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(t)\n"
        "  t = Tanh(x)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  t = Tanh(x)\n"
        "  y = Relu(t)\n"
        "}\n",
};

constexpr Rule kCycle{
    .id = "ONX003",
    .name = "cycle",
    .message = "{what}",
    .summary = "A node depends on its own result.",
    .description = "The nodes form a cycle, so no order can run them.",
    .help = "Rewire one node of the cycle. Iteration needs a Loop or Scan node.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  t = Add(x, y)\n"
        "  y = Relu(t)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  t = Add(x, x)\n"
        "  y = Relu(t)\n"
        "}\n",
};

constexpr Rule kDuplicateName{
    .id = "ONX004",
    .name = "duplicate-name",
    .message = "{what}",
    .summary = "Two things define the same name.",
    .description = "Each value of a graph is assigned once. There are no in-place updates.",
    .help = "Give the later value a new name, and use that in its consumers.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(x)\n"
        "  y = Tanh(y)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  t = Relu(x)\n"
        "  y = Tanh(t)\n"
        "}\n",
};

constexpr Rule kOpsetMismatch{
    .id = "ONX005",
    .name = "opset-mismatch",
    .message = "{what}",
    .summary = "An operator does not exist at the model's opset.",
    .description =
        "The operator was added in a later opset or removed in an earlier one. Editing the opset "
        "number does not convert a model.",
    .help = "Export at an opset that has the operator, or use onnx.version_converter.",
    .example =
        "<opset_import: [\"\" : 17]>\n"
        "g (float[2] x) => (float[] y) {\n"
        "  y = Gelu(x)\n"
        "}\n",
    .fixed_example =
        "<opset_import: [\"\" : 20]>\n"
        "g (float[2] x) => (float[] y) {\n"
        "  y = Gelu(x)\n"
        "}\n",
};

constexpr Rule kUnknownOperator{
    .id = "ONX006",
    .name = "unknown-operator",
    .message = "{what}",
    .summary = "An operator does not exist in any opset.",
    .description =
        "The name is in a standard domain, but no version of that domain defines it. Names are "
        "case-sensitive.",
    .help = "Correct the name, or move a custom operator to a domain of its own.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = ReLU(x)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(x)\n"
        "}\n",
};

constexpr Rule kUncheckedOperator{
    .id = "ONX007",
    .name = "unchecked-operator",
    .level = Level::kWarning,
    .message = "{what}",
    .summary = "A custom operator could not be checked.",
    .description =
        "The operator has neither a schema nor a function body. Analysis goes on with the types "
        "that the model records for its results, where they still hold.",
    .help =
        "Make sure that the runtime has the operator. To have it checked, export it as a function.",
    .example =
        "<opset_import: [\"\" : 20, \"com.example\" : 1]>\n"
        "g (float[2] x) => (float[] y) {\n"
        "  y = com.example.SoftClip(x)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Tanh(x)\n"
        "}\n",
};

constexpr Rule kMissingWeights{
    .id = "ONX008",
    .name = "missing-weights",
    .level = Level::kWarning,
    .message = "{what}",
    .summary = "A file of external weights is absent or unusable.",
    .description =
        "The file is not there, is too short, or is a Git LFS pointer, so a runtime will refuse "
        "the "
        "model. The check needs only the weights' shapes, unless the file also holds constants "
        "that "
        "sizes depend on; the message says so. A file is read only if it lies under the model's "
        "folder "
        "and is plainly its data.",
    .help = "Keep the whole weights file beside the model, under a name such as model.onnx.data.",
    .example =
        "g (float[2] x) => (float[] y) <float[2] w = [\"location\" : \"absent.bin\"]> {\n"
        "  y = Add(x, w)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) <float[2] w = {1, 2}> {\n"
        "  y = Add(x, w)\n"
        "}\n",
};

constexpr Rule kWrongArity{
    .id = "ONX009",
    .name = "wrong-arity",
    .message = "{what}",
    .summary = "A node has too few or too many inputs or outputs.",
    .description =
        "The counts do not fit the operator's schema at this opset. Between opsets, some "
        "attributes became inputs.",
    .help = "Compare the node with the operator's definition at the model's opset.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Add(x)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Add(x, x)\n"
        "}\n",
};

constexpr Rule kBadAttribute{
    .id = "ONX010",
    .name = "bad-attribute",
    .message = "{what}",
    .summary = "An attribute is missing, unknown or out of range.",
    .description = "The attributes do not fit the operator's schema at this opset.",
    .help = "Compare the node with the operator's definition at the model's opset.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Concat(x, x)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Concat <axis = 0> (x, x)\n"
        "}\n",
};

constexpr Rule kTypeMismatch{
    .id = "ONX011",
    .name = "type-mismatch",
    .message = "{what}",
    .summary = "An operand has the wrong element type.",
    .description =
        "The operator does not take this type, or needs two operands to have the same one. ONNX "
        "never promotes types.",
    .help = "Cast the operand, or correct the type where it begins.",
    .example =
        "g (float16[2] x, float[2] b) => (float[] y) {\n"
        "  z = Add(x, b)\n"
        "  y = Cast <to = 1> (z)\n"
        "}\n",
    .fixed_example =
        "g (float16[2] x, float[2] b) => (float[] y) {\n"
        "  z = Cast <to = 1> (x)\n"
        "  y = Add(z, b)\n"
        "}\n",
};

constexpr Rule kConcatMismatch{
    .id = "ONX012",
    .name = "concat-mismatch",
    .message = "{what}",
    .summary = "The operands of a concatenation differ off its axis.",
    .description =
        "All operands must have the same rank, and the same size on every other axis. A skip "
        "connection fails this way when the input is no multiple of the total stride.",
    .help = "Pad or crop one operand, or choose an input size that keeps them equal.",
    .example =
        "g (float[2,14] a, float[2,15] b) => (float[] y) {\n"
        "  y = Concat <axis = 0> (a, b)\n"
        "}\n",
    .fixed_example =
        "g (float[2,14] a, float[2,15] b) => (float[] y) {\n"
        "  y = Concat <axis = 1> (a, b)\n"
        "}\n",
};

constexpr Rule kBroadcastMismatch{
    .id = "ONX013",
    .name = "broadcast-mismatch",
    .message = "{what}",
    .summary = "Two shapes cannot be broadcast together.",
    .description = "Aligned at their last axes, two sizes must be equal, or one of them 1.",
    .help = "Follow both sizes to where they begin, and correct the one that is wrong.",
    .example =
        "g (float[2,3] a, float[2] b) => (float[] y) {\n"
        "  y = Add(a, b)\n"
        "}\n",
    .fixed_example =
        "g (float[2,3] a, float[2,1] b) => (float[] y) {\n"
        "  y = Add(a, b)\n"
        "}\n",
};

constexpr Rule kInnerSizeMismatch{
    .id = "ONX014",
    .name = "inner-size-mismatch",
    .message = "{what}",
    .summary = "The inner sizes of a matrix product differ.",
    .description =
        "The left operand must have as many columns as the right one has rows. For a linear layer, "
        "that is its number of input features.",
    .help = "Give the layer as many features as it was built for, or rebuild it.",
    .example =
        "g (float[2,6] x, float[5,3] w) => (float[] y) {\n"
        "  y = MatMul(x, w)\n"
        "}\n",
    .fixed_example =
        "g (float[2,5] x, float[5,3] w) => (float[] y) {\n"
        "  y = MatMul(x, w)\n"
        "}\n",
};

constexpr Rule kReshapeMismatch{
    .id = "ONX015",
    .name = "reshape-mismatch",
    .message = "{what}",
    .summary = "A reshape would change the number of elements.",
    .description =
        "The target shape does not hold the elements of the input. An export with static shapes "
        "freezes sizes that the Python code computed.",
    .help = "Use -1 for the size that varies, or export with dynamic shapes.",
    .example =
        "g (float[4,6] x) => (float[] y) {\n"
        "  s = Constant <value_ints = [1, 6]> ()\n"
        "  y = Reshape(x, s)\n"
        "}\n",
    .fixed_example =
        "g (float[4,6] x) => (float[] y) {\n"
        "  s = Constant <value_ints = [-1, 6]> ()\n"
        "  y = Reshape(x, s)\n"
        "}\n",
};

constexpr Rule kChannelMismatch{
    .id = "ONX016",
    .name = "channel-mismatch",
    .message = "{what}",
    .summary = "A convolution gets another number of channels than its weight takes.",
    .description =
        "Axis 1 of the input must equal the weight's input channels times the number of groups.",
    .help = "Check that the input is laid out as N, C, H, W, and that pruning changed both layers.",
    .example =
        "g (float[1,4,8,8] x, float[2,3,3,3] w) => (float[] y) {\n"
        "  y = Conv(x, w)\n"
        "}\n",
    .fixed_example =
        "g (float[1,3,8,8] x, float[2,3,3,3] w) => (float[] y) {\n"
        "  y = Conv(x, w)\n"
        "}\n",
};

constexpr Rule kKernelTooLarge{
    .id = "ONX017",
    .name = "kernel-too-large",
    .message = "{what}",
    .summary = "A kernel is larger than its padded input.",
    .description =
        "The convolution or pooling has no place to stand, so its result would be empty.",
    .help = "Use a larger input, more padding or fewer downsampling layers.",
    .example =
        "g (float[1,3,2,2] x, float[2,3,3,3] w) => (float[] y) {\n"
        "  y = Conv(x, w)\n"
        "}\n",
    .fixed_example =
        "g (float[1,3,2,2] x, float[2,3,3,3] w) => (float[] y) {\n"
        "  y = Conv <pads = [1, 1, 1, 1]> (x, w)\n"
        "}\n",
};

constexpr Rule kWrongRank{
    .id = "ONX018",
    .name = "wrong-rank",
    .message = "{what}",
    .summary = "An operand has the wrong number of axes.",
    .description =
        "The operator needs another rank. A missing or extra batch axis is the usual cause.",
    .help = "Add or remove the axis, or reshape the operand.",
    .example =
        "g (float[3,8,8] x, float[2,3,3,3] w) => (float[] y) {\n"
        "  y = Conv(x, w)\n"
        "}\n",
    .fixed_example =
        "g (float[1,3,8,8] x, float[2,3,3,3] w) => (float[] y) {\n"
        "  y = Conv(x, w)\n"
        "}\n",
};

constexpr Rule kBadAxis{
    .id = "ONX019",
    .name = "bad-axis",
    .message = "{what}",
    .summary = "An axis is out of range or is named twice.",
    .description = "For rank r, an axis lies between -r and r - 1.",
    .help = "Correct the axis, or the rank of the operand.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Softmax <axis = 1> (x)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  y = Softmax <axis = 0> (x)\n"
        "}\n",
};

constexpr Rule kIndexOutOfRange{
    .id = "ONX020",
    .name = "index-out-of-range",
    .message = "{what}",
    .summary = "A constant index lies outside its axis.",
    .description =
        "The index is known before the model runs. A sequence that is longer than its table of "
        "positions fails this way.",
    .help = "Shorten the input, or enlarge the table.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  i = Constant <value_ints = [2]> ()\n"
        "  y = Gather(x, i)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  i = Constant <value_ints = [1]> ()\n"
        "  y = Gather(x, i)\n"
        "}\n",
};

constexpr Rule kSplitMismatch{
    .id = "ONX021",
    .name = "split-mismatch",
    .message = "{what}",
    .summary = "The parts of a split do not make up its axis.",
    .description =
        "The sizes must add up to the size of the axis, and there must be one for each output.",
    .help = "Correct the sizes, or the operand.",
    .example =
        "g (float[9] x) => (float[] y) {\n"
        "  s = Constant <value_ints = [4, 4]> ()\n"
        "  y, z = Split(x, s)\n"
        "}\n",
    .fixed_example =
        "g (float[9] x) => (float[] y) {\n"
        "  s = Constant <value_ints = [4, 5]> ()\n"
        "  y, z = Split(x, s)\n"
        "}\n",
};

constexpr Rule kSizeMismatch{
    .id = "ONX022",
    .name = "size-mismatch",
    .message = "{what}",
    .summary = "An operand has another size than the operator needs.",
    .description =
        "A bias, scale, state, mask or list of parameters does not fit the tensor that it applies "
        "to.",
    .help = "Follow both sizes to where they begin, and correct the one that is wrong.",
    .example =
        "g (float[2,8] x, float[6] scale) => (float[] y) {\n"
        "  y = LayerNormalization(x, scale)\n"
        "}\n",
    .fixed_example =
        "g (float[2,8] x, float[8] scale) => (float[] y) {\n"
        "  y = LayerNormalization(x, scale)\n"
        "}\n",
};

constexpr Rule kBadValue{
    .id = "ONX023",
    .name = "bad-value",
    .message = "{what}",
    .summary = "A constant operand has a value that the operator does not take.",
    .description =
        "Examples are a step of 0, a negative size, and more top elements than there are.",
    .help = "Correct the constant, or the size that it was computed from.",
    .example =
        "g (float[2] x) => (float[] y) {\n"
        "  k = Constant <value_ints = [3]> ()\n"
        "  y, i = TopK(x, k)\n"
        "}\n",
    .fixed_example =
        "g (float[2] x) => (float[] y) {\n"
        "  k = Constant <value_ints = [2]> ()\n"
        "  y, i = TopK(x, k)\n"
        "}\n",
};

constexpr Rule kBiasMismatch{
    .id = "ONX025",
    .name = "bias-mismatch",
    .level = Level::kWarning,
    .message = "{what}",
    .summary = "A convolution's bias has another length than its number of filters.",
    .description =
        "ONNX forbids this, but onnxruntime does not check it and runs the model with a bias that "
        "is not the layer's. An optimiser that gives two fused biases one name causes it.",
    .help =
        "Compare the model's results with those of the original, and export it without "
        "optimisation if they differ.",
    .example =
        "g (float[1,3,8,8] x, float[2,3,1,1] w, float[5] b) => (float[] y) {\n"
        "  y = Conv(x, w, b)\n"
        "}\n",
    .fixed_example =
        "g (float[1,3,8,8] x, float[2,3,1,1] w, float[2] b) => (float[] y) {\n"
        "  y = Conv(x, w, b)\n"
        "}\n",
};

constexpr Rule kRunsAnyway{
    .id = "ONX026",
    .name = "off-specification",
    .level = Level::kWarning,
    .message = "{what}",
    .summary = "A node breaks the specification in a way that onnxruntime does not check.",
    .description =
        "onnxruntime runs the model, but its results may not be the intended ones, and other "
        "runtimes may refuse it.",
    .help = "Compare the node with the operator's definition at the model's opset.",
    .example =
        "g (float[4,3] x, int64[4] t, float[5] w) => (float[] y) {\n"
        "  y = NegativeLogLikelihoodLoss(x, t, w)\n"
        "}\n",
    .fixed_example =
        "g (float[4,3] x, int64[4] t, float[3] w) => (float[] y) {\n"
        "  y = NegativeLogLikelihoodLoss(x, t, w)\n"
        "}\n",
};

constexpr Rule kEmptyResult{
    .id = "ONX027",
    .name = "empty-result",
    .level = Level::kWarning,
    .message = "{what}",
    .summary = "A pooling kernel is larger than its input, which leaves nothing.",
    .description =
        "onnxruntime gives an empty tensor where the kernel overhangs by less than two strides. "
        "Most later nodes then fail.",
    .help = "Use a larger input, more padding or fewer downsampling layers.",
    .example =
        "g (float[1,3,2] x) => (float[] y) {\n"
        "  y = MaxPool <kernel_shape = [3]> (x)\n"
        "}\n",
    .fixed_example =
        "g (float[1,3,3] x) => (float[] y) {\n"
        "  y = MaxPool <kernel_shape = [3]> (x)\n"
        "}\n",
};

constexpr Rule kMalformedModel{
    .id = "ONX028",
    .name = "malformed-model",
    .message = "{what}",
    .summary = "The file lacks something that every runtime needs.",
    .description =
        "The model has no IR version, or a weight holds another number of elements than its shape "
        "says.",
    .help = "Write the model again, with the library that made it.",
    .example =
        "g (float[3] x) => (float[] y) <float[3] w = {1, 2}> {\n"
        "  y = Add(x, w)\n"
        "}\n",
    .fixed_example =
        "g (float[3] x) => (float[] y) <float[3] w = {1, 2, 3}> {\n"
        "  y = Add(x, w)\n"
        "}\n",
};

constexpr Rule kUnsupportedVersion{
    .id = "ONX029",
    .name = "unsupported-version",
    .message = "{what}",
    .summary = "The model is newer than the runtime.",
    .description =
        "With --runtime onnxruntime, the IR version and the opsets must be ones that it loads.",
    .help = "Export at an earlier opset, or update the runtime.",
    .example =
        "# --runtime onnxruntime\n"
        "<opset_import: [\"\" : 27]>\n"
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(x)\n"
        "}\n",
    .fixed_example =
        "# --runtime onnxruntime\n"
        "<opset_import: [\"\" : 23]>\n"
        "g (float[2] x) => (float[] y) {\n"
        "  y = Relu(x)\n"
        "}\n",
};

constexpr Rule kNoKernel{
    .id = "ONX030",
    .name = "no-kernel",
    .message = "{what}",
    .summary = "The runtime cannot run an operator on these types.",
    .description =
        "With --runtime onnxruntime, its CPU provider must have a kernel for each node. ONNX "
        "allows many more types than it implements.",
    .help = "Cast to a type that has a kernel around the node.",
    .example =
        "# --runtime onnxruntime\n"
        "g (double[2] x) => (double[] y) {\n"
        "  y = Erf(x)\n"
        "}\n",
    .fixed_example =
        "# --runtime onnxruntime\n"
        "g (float[2] x) => (float[] y) {\n"
        "  y = Erf(x)\n"
        "}\n",
};

RuleSet OnnxRules() {
  return {&kMissingProducer,
          &kUnsortedNodes,
          &kCycle,
          &kDuplicateName,
          &kOpsetMismatch,
          &kUnknownOperator,
          &kUncheckedOperator,
          &kMissingWeights,
          &kWrongArity,
          &kBadAttribute,
          &kTypeMismatch,
          &kConcatMismatch,
          &kBroadcastMismatch,
          &kInnerSizeMismatch,
          &kReshapeMismatch,
          &kChannelMismatch,
          &kKernelTooLarge,
          &kWrongRank,
          &kBadAxis,
          &kIndexOutOfRange,
          &kSplitMismatch,
          &kSizeMismatch,
          &kBadValue,
          &kBiasMismatch,
          &kRunsAnyway,
          &kEmptyResult,
          &kMalformedModel,
          &kUnsupportedVersion,
          &kNoKernel};
}

}  // namespace irtrace::onnx
