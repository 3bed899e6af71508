// The rules of the analyzer and the text form. Each example is a whole .ir file.

#ifndef IRTRACE_IR_GRAPH_RULES_H_
#define IRTRACE_IR_GRAPH_RULES_H_

#include "irtrace/diag/rule.h"

namespace irtrace::ir {

inline constexpr StaticRule<1> kSyntaxError({
    .id = "IRA001",
    .name = "syntax-error",
    .message = "{problem}",
    .summary = "An .ir file is malformed.",
    .description =
        "The text does not follow the IR's grammar, or uses a name that it does not define.",
    .help = "Each statement takes one line, and defines its name before that is used.",
    .example = "graph @main(%x: f32[2]) {\n  return %y\n}\n",
    .fixed_example = "graph @main(%x: f32[2]) {\n  return %x\n}\n",
});

inline constexpr StaticRule<1> kBranchMismatch({
    .id = "IRA002",
    .name = "branch-mismatch",
    .message = "{conflict}",
    .summary = "The branches of a choice give different types.",
    .description = "Either branch may run, so both must give the same kind of value with the same "
                   "element type. A loop must likewise give back the type that it was given.",
    .help = "Cast the result of one branch to the type of the other.",
    .example = "graph @main(%c: bool[], %x: f32[2], %n: i64[2]) {\n"
               "  %y = switch(%c, %x, %n)\n  return %y\n}\n",
    .fixed_example = "graph @main(%c: bool[], %x: f32[2], %n: i64[2]) {\n  %f = Cast<to=1>(%n)\n"
                     "  %y = switch(%c, %x, %f)\n  return %y\n}\n",
});

inline constexpr StaticRule<1> kBadCall({
    .id = "IRA003",
    .name = "bad-call",
    .message = "{problem}",
    .summary = "A call does not fit what it calls.",
    .description =
        "The callee is no function, takes another number of arguments, or declares other "
        "types. The same goes for the operands of switch, partial and get.",
    .help = "Compare the call with the callee's parameters.",
    .example = "graph @main(%x: f32[2]) {\n  %y = @twice(%x, %x)\n  return %y\n}\n"
               "graph @twice(%v) {\n  %sum = Add(%v, %v)\n  return %sum\n}\n",
    .fixed_example = "graph @main(%x: f32[2]) {\n  %y = @twice(%x)\n  return %y\n}\n"
                     "graph @twice(%v) {\n  %sum = Add(%v, %v)\n  return %sum\n}\n",
});

inline constexpr StaticRule<1> kRunawayRecursion({
    .id = "IRA004",
    .name = "runaway-recursion",
    .message = "{problem}",
    .summary = "Calls nest without end.",
    .description =
        "A graph calls itself on every path, or with a new shape each time. Analysis stops "
        "at 400 nested calls, or after 20 million nodes.",
    .help = "Give the recursion a branch that returns, and keep the shapes of its arguments fixed.",
    .example = "graph @main(%c: bool[], %x: f32[2]) {\n  %y = @main(%c, %x)\n  return %y\n}\n",
    .fixed_example = "graph @main(%c: bool[], %x: f32[2]) {\n  %next = switch(%c, @main, @stop)\n"
                     "  %y = %next(%c, %x)\n  return %y\n}\n"
                     "graph @stop(%c, %x) {\n  return %x\n}\n",
});

inline constexpr StaticRule<1> kStaleShape({
    .id = "IRA005",
    .name = "stale-shape",
    .level = Level::kWarning,
    .message = "{conflict}",
    .summary = "A shape recorded in the model is not the one that its node gives.",
    .description =
        "Models record the shapes of their values. After an edit those records are out of "
        "date. onnxruntime runs the model, but other runtimes trust them or refuse it. Only the "
        "first is reported.",
    .help = "Clear the model's value_info and output shapes, and run shape inference again.",
    .example = "graph @main(%x: f32[8,5]) {\n  %y = Relu(%x) recorded f32[2,5]\n  return %y\n}\n",
    .fixed_example =
        "graph @main(%x: f32[8,5]) {\n  %y = Relu(%x) recorded f32[8,5]\n  return %y\n}\n",
});

inline constexpr StaticRule<1> kStaleType({
    .id = "IRA006",
    .name = "stale-type",
    .message = "{conflict}",
    .summary = "An element type recorded in the model is not the one that its node gives.",
    .description =
        "A conversion changed the types that nodes compute, but not those that the model "
        "records for them. Only the first is reported.",
    .help = "Clear the model's value_info, and give its outputs their new types.",
    .example = "graph @main(%x: f16[2]) {\n  %y = Relu(%x) recorded f32[2]\n  return %y\n}\n",
    .fixed_example = "graph @main(%x: f16[2]) {\n  %y = Relu(%x) recorded f16[2]\n  return %y\n}\n",
});

inline constexpr StaticRule<1> kFixedDim({
    .id = "IRA007",
    .name = "fixed-dim",
    .message = "{conflict}",
    .summary = "An input is given another size or rank than the model fixes.",
    .description =
        "A runtime refuses such an input before it runs any node. The check goes on with the given "
        "shape, so it also tells whether the graph would run if the axis were dynamic.",
    .help = "Give the size that the model was exported for, or export it with that axis dynamic.",
    .example = "// --input-shape x=8,5\ngraph @main(%x: f32[1,5]) {\n  return %x\n}\n",
    .fixed_example = "// --input-shape x=8,5\ngraph @main(%x: f32[batch,5]) {\n  return %x\n}\n",
});

inline constexpr StaticRule<1> kInputType({
    .id = "IRA008",
    .name = "input-type",
    .message = "{conflict}",
    .summary = "An input is given another element type than the model declares.",
    .description =
        "A runtime does not convert its inputs. The check goes on with the declared type.",
    .help = "Convert the input before the call, or export the model with an example of that type.",
    .example = "// --input step=f32[1]\ngraph @main(%step: i64[1]) {\n  return %step\n}\n",
    .fixed_example = "// --input step=i64[1]\ngraph @main(%step: i64[1]) {\n  return %step\n}\n",
});

inline constexpr StaticRule<1> kFrozenDim({
    .id = "IRA009",
    .name = "frozen-dim",
    .level = Level::kWarning,
    .message = "{conflict}",
    .summary = "An axis is declared dynamic, but the model runs at only one size of it.",
    .description =
        "The exporter wrote the example's size into a constant, or the input was relabelled "
        "afterwards. An axis that also runs at 1, because that broadcasts, counts as frozen.",
    .help = "Compute the size from the input's shape, and export with that axis dynamic.",
    .example = "graph @main(%x: f32[batch,2,3]) {\n  %s = const i64[2]{1,6}\n  %y = Reshape(%x, "
               "%s)\n  return %y\n}\n",
    .fixed_example = "graph @main(%x: f32[batch,2,3]) {\n  %s = const i64[2]{-1,6}\n  %y = "
                     "Reshape(%x, %s)\n  return %y\n}\n",
});

inline RuleSet IrRules() {
  return {&kSyntaxError, &kBranchMismatch, &kBadCall,   &kRunawayRecursion, &kStaleShape,
          &kStaleType,   &kFixedDim,       &kInputType, &kFrozenDim};
}

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_RULES_H_
