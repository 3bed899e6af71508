// trace/ answers two questions for any graph compiler: where did this node come from, and what is
// the compiler doing now? It knows no IR. Your nodes keep four bytes, a DebugInfo.
//
// 1. Make a manager for the compilation, and make it current.
//
//      irtrace::TraceManager traces;
//      irtrace::TraceGuard active(traces);
//      irtrace::SourceId file = traces.AddSource("model.py", text);
//
// 2. Call Stamp() in the one place that makes nodes. Guards say what the stamps mean.
//
//      irtrace::TraceGuard at(irtrace::Location(file, {14, 16}, {14, 45}));  // in the frontend
//      irtrace::TraceGuard from(irtrace::kOptimize, old_node->debug_info);   // in a pass
//      node->debug_info = irtrace::Stamp();
//
// 3. Open a frame for each graph and node that you evaluate.
//
//      irtrace::NodeFrame frame("infer", node->debug_info);
//
// 4. Ask, at any time.
//
//      irtrace::RenderCarets(irtrace::UserFrame(traces, node->debug_info));
//      irtrace::RenderStacks(irtrace::TakeSnapshot());
//
// diag/diag.h turns a failure into a message, a dump and SARIF. The headers below are the usual
// ones. Beside them are audit.h, crash_hooks.h, importer.h, labels.h and with_frame.h.

#ifndef IRTRACE_TRACE_TRACE_H_
#define IRTRACE_TRACE_TRACE_H_

// IWYU pragma: begin_exports
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/provenance.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/thread_context.h"
#include "irtrace/trace/trace_guard.h"
#include "irtrace/trace/trace_manager.h"
// IWYU pragma: end_exports

#endif  // IRTRACE_TRACE_TRACE_H_
