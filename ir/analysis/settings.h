// Tells a choice that the caller makes, such as use_cache_branch or a sample rate, from one that
// the data makes.

#ifndef IRTRACE_IR_ANALYSIS_SETTINGS_H_
#define IRTRACE_IR_ANALYSIS_SETTINGS_H_

#include "irtrace/ir/graph/activation.h"

namespace irtrace::ir {

// The first input that the value is computed from, if all of those are single integers or bools,
// and the rest are constants and sizes. Otherwise null, as for a parameter of a function.
const Node* FindSetting(Value value);

// Whether one of the single values that it is computed from is a test of open sizes.
bool HasSizeTest(const TypePool& types, Value value);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SETTINGS_H_
