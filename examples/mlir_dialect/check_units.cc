#include "check_units.h"

#include "dialect.h"
#include "mlir/Pass/Pass.h"

namespace units {
namespace {

mlir::StringAttr UnitOf(mlir::Value value) {
  mlir::Operation* source = value.getDefiningOp();
  return source != nullptr ? source->getAttrOfType<mlir::StringAttr>("unit") : nullptr;
}

class CheckUnits : public mlir::PassWrapper<CheckUnits, mlir::OperationPass<>> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CheckUnits)

  llvm::StringRef getArgument() const override { return "check-units"; }
  llvm::StringRef getDescription() const override { return "Check that sums have one unit"; }

  void runOnOperation() override {
    getOperation()->walk([&](AddOp add) {
      const mlir::StringAttr left = UnitOf(add.getLeft());
      const mlir::StringAttr right = UnitOf(add.getRight());
      if (!left || !right) {
        add.emitWarning("a unit is not known");
      } else if (left == right) {
        add->setAttr("unit", left);
      } else {
        mlir::InFlightDiagnostic error = add.emitOpError("adds ") << right << " to " << left;
        error.attachNote(add.getRight().getLoc()) << "the second unit is from here";
        signalPassFailure();
      }
    });
  }
};

}  // namespace

void RegisterCheckUnits() { mlir::PassRegistration<CheckUnits>(); }

}  // namespace units
