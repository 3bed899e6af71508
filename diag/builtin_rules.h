// The rules that irtrace itself reports, for any host.

#ifndef IRTRACE_DIAG_BUILTIN_RULES_H_
#define IRTRACE_DIAG_BUILTIN_RULES_H_

#include "irtrace/diag/rule.h"

namespace irtrace {

inline constexpr StaticRule<1> kUnreadableInput({
    /*id=*/"IRT001",
    /*name=*/"unreadable-input",
    /*level=*/Level::kError,
    /*message=*/"{cause}",
    /*summary=*/"An input could not be read.",
    /*description=*/
    "The file is missing, damaged or in another format, or an option does not fit "
    "it. Nothing in it was checked.",
    /*help=*/
    "The message names the cause. A Git LFS pointer needs `git lfs pull`, and a checkpoint "
    "has to be exported first.",
    /*example=*/"irtrace check weights.pt",
    /*fixed_example=*/"irtrace check model.onnx",
});

inline constexpr StaticRule<1> kLostLocation({
    /*id=*/"IRT002",
    /*name=*/"lost-location",
    /*level=*/Level::kWarning,
    /*message=*/"{loss}",
    /*summary=*/"A pass made nodes that have no origin.",
    /*description=*/
    "A later error in such a node cannot be traced to source. This is a fault of the "
    "pass, not of the program that is being compiled.",
    /*help=*/
    "Make the nodes under a guard that names what they replace, or under kGenerated if they "
    "stand for nothing in the source.",
    /*example=*/"Node* sum = graph.Call(add, {x, y});",
    /*fixed_example=*/
    "TraceGuard from(kOptimize, old->debug_info);\n"
    "Node* sum = graph.Call(add, {x, y});",
});

inline constexpr StaticRule<1> kWrongPayload({
    /*id=*/"IRT003",
    /*name=*/"wrong-payload",
    /*level=*/Level::kError,
    /*message=*/"a diagnostic of rule {id} lacks the payload that its context requires",
    /*summary=*/"A diagnostic lacks the payload that its context requires.",
    /*description=*/
    "The context was told to insist on one payload type, and was given a diagnostic "
    "with another or with none. That diagnostic was logged all the same.",
    /*help=*/"Call SetPayload with the context's type before the diagnostic is emitted.",
    /*example=*/"Diagnostic(kRule).Emit();",
    /*fixed_example=*/"Diagnostic(kRule).SetPayload(MyPayload{node}).Emit();",
});

inline RuleSet BuiltinRules() { return {&kUnreadableInput, &kLostLocation, &kWrongPayload}; }

}  // namespace irtrace

#endif  // IRTRACE_DIAG_BUILTIN_RULES_H_
