// Adds to a diagnostic what only the ONNX frontend knows: how the model was exported, and what can
// be guessed of a node whose metadata the exporter dropped.

#ifndef IRTRACE_IR_DRIVER_ADVICE_H_
#define IRTRACE_IR_DRIVER_ADVICE_H_

#include <span>

#include "irtrace/diag/diagnostic.h"
#include "irtrace/ir/analysis/trail.h"
#include "irtrace/ir/driver/inputs.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/onnx/import/importer.h"

namespace irtrace::onnx {

void Advise(const ImportedModel& model, std::span<const ir::ReshapedInput> reshaped,
            const ir::TypePool& types, Diagnostic& diagnostic, ir::Value failed,
            std::span<const ir::Trail> trails);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_DRIVER_ADVICE_H_
