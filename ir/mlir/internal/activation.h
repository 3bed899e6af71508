// One run of a pass, or of the verifier, on one operation.
//
// MLIR holds back a worker's diagnostics and replays them on the thread that started the
// pipeline, when the worker's frames are gone. So a finding is made in three steps: it is sighted
// on the worker, gets its snapshot there when the pass ends, and is delivered when MLIR replays it.
// The outermost activation reports what was delivered.

#ifndef IRTRACE_IR_MLIR_INTERNAL_ACTIVATION_H_
#define IRTRACE_IR_MLIR_INTERNAL_ACTIVATION_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/diag/context.h"
#include "irtrace/diag/rule.h"
#include "irtrace/diag/scopes.h"
#include "irtrace/ir/mlir/internal/message.h"
#include "irtrace/ir/mlir/internal/operation_host.h"
#include "irtrace/ir/mlir/internal/unlocated.h"
#include "irtrace/ir/mlir/locations.h"
#include "irtrace/trace/audit.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/thread_context.h"
#include "irtrace/trace/trace_guard.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace irtrace::internal {

// What all activations on one MLIRContext share.
struct Installation {
  TraceManager& traces;
  DiagnosticContext& diagnostics;
  MlirLocations locations;
  OperationHost host{locations};

  // A sighted diagnostic ends in one of these empty strings, whose address tells it from all
  // others. They are added by MLIR's handlers, which it calls one at a time.
  std::deque<std::array<char, 1>> marks{};
};

// Makes an installation current on a thread that may know nothing of it.
class InstallationGuard {
 public:
  explicit InstallationGuard(Installation& installation);

 private:
  TraceGuard traces_;
  std::optional<DiagnosticScope> diagnostics_;
};

// Reports a diagnostic that belongs to no activation, at once.
void ReportAlone(Installation& installation, const mlir::Diagnostic& diagnostic,
                 const Rule& error_rule);

// Made, finished and destroyed on the thread that does the work.
class Activation : public Work {
 public:
  enum class Kind { kVerifier, kPass, kNestedPasses };

  // `parent`, which may be null, is waiting for this one to end.
  Activation(Installation& installation, Activation* parent, mlir::Operation& op, Kind kind,
             std::string pass, bool audit);

  // The innermost on this thread, or null.
  static Activation* Current(const Installation& installation);

  Activation* parent() const { return parent_; }

  // Notes a diagnostic that is being emitted on this thread, unless it has been sighted before.
  void Sight(mlir::Diagnostic& diagnostic);

  // Takes a diagnostic that no other handler wanted.
  void Deliver(mlir::Diagnostic& diagnostic);

  void Finish(bool failed);

  // These take the place of Finish for work that will never end, and may be called on any thread.
  // They do not search or list the IR, which may be half rewritten. First every activation is
  // interrupted. Then the outermost reports what MLIR has delivered to `delivered`, and what MLIR
  // still holds back to `held`.
  void Interrupt();
  void ReportInterrupted(DiagnosticContext& delivered, DiagnosticContext& held);
  void ReportCrash(DiagnosticContext& context);

  // The last resort. These neither allocate nor lock.
  void WriteHeadlines(int file_descriptor) const;
  void WriteCrash(int file_descriptor) const;

 private:
  struct Finding {
    const Rule* rule;
    Message message;
    Snapshot snapshot;
    // What to mark in the listing. It may have been erased since, and is only compared.
    const void* marked = nullptr;
    // Shared by the errors of one activation and by its failure, and set once one is delivered.
    std::shared_ptr<bool> explained;
    // The order of MLIR's replay depends on scheduling where parallel pipelines nest.
    OrderKey order = NextOrderKey();
    // The activation that sighted it, while that runs.
    const Activation* owner = nullptr;
    bool delivered = false;
  };

  struct Failure {
    Diagnostic diagnostic;
    Finding finding;
  };

  struct Loss {
    LocationLoss loss;
    Finding finding;
  };

  // What the outermost activation gathers from all within it.
  struct Gathered {
    size_t errors_before = 0;

    std::mutex mutex;
    std::vector<std::unique_ptr<Finding>> sighted;
    llvm::DenseMap<const char*, Finding*> by_mark;
    std::map<OrderKey, Failure> failures;
    std::map<OrderKey, Loss> losses;
  };

  static std::unique_ptr<AdoptContext> Adopt(Activation* parent, mlir::Operation& op);
  uint64_t IndexOf(mlir::Operation& nested);
  bool TakeAllLocated(mlir::Operation& nested);

  // These two expect the gathered mutex to be held, or no worker to be running.
  Finding& FindingOf(mlir::Diagnostic& diagnostic);
  std::vector<Finding*> FindingsInOrder() const;

  void TakeSnapshots(bool search);
  void NoteFailure();
  void Audit();
  void ReportAll(bool failed);
  void ReportLosses(bool may_list);
  void Report(Diagnostic diagnostic, Finding& finding, bool may_list = true);
  std::string_view Agent() const;

  Installation& installation_;
  Activation* const parent_;
  mlir::Operation& op_;
  const Kind kind_;
  const std::string pass_;
  const std::unique_ptr<Gathered> own_gathered_;
  Gathered& gathered_;

  const std::unique_ptr<AdoptContext> adopted_;
  const InstallationGuard guard_;
  GraphFrame frame_;
  const ThreadContext for_nested_ = ThreadContext::Borrow();

  std::vector<Finding*> sighted_;
  std::shared_ptr<bool> explained_;
  std::atomic<bool> nested_failed_ = false;

  // Nested activations reach these three, under the gathered mutex.
  std::optional<UnlocatedBaseline> baseline_;
  llvm::DenseMap<mlir::Operation*, uint64_t> indexes_;
  // The operations in which the last pass left nothing without a location. That saves the next pass
  // on each of them a walk.
  llvm::DenseSet<mlir::Operation*> all_located_;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_IR_MLIR_INTERNAL_ACTIVATION_H_
