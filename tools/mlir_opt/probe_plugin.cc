// A plugin for tests, which both mlir-opt and irtrace-mlir-opt load. Its pass, `probe`, does to
// each operation what that operation's `probe` attribute says.

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "llvm/Config/llvm-config.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

namespace probe {

struct GarbledType : mlir::Type::TypeBase<GarbledType, mlir::Type, mlir::TypeStorage> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "probe.garbled";  // NOLINT: MLIR's spelling
};

// Has any operation, and a type that is printed in a form that it cannot parse.
class Dialect : public mlir::Dialect {
 public:
  explicit Dialect(mlir::MLIRContext* context)
      : mlir::Dialect(getDialectNamespace(), context, mlir::TypeID::get<Dialect>()) {
    allowUnknownOperations();
    addTypes<GarbledType>();
  }

  static llvm::StringRef getDialectNamespace() { return "probe"; }  // NOLINT: MLIR's spelling

  mlir::Type parseType(mlir::DialectAsmParser& parser) const override {
    return parser.parseKeyword("garbled") ? mlir::Type() : GarbledType::get(getContext());
  }
  void printType(mlir::Type /*type*/, mlir::DialectAsmPrinter& printer) const override {
    printer << "delbrag";
  }
};

int Overflow(const volatile int* depth) {  // NOLINT(misc-no-recursion)
  const volatile int deeper = *depth + 1;
  return deeper > 0 ? Overflow(&deeper) + deeper : 0;
}

class Pass : public mlir::PassWrapper<Pass, mlir::OperationPass<>> {
 public:
  llvm::StringRef getArgument() const override { return "probe"; }

  void runOnOperation() override {
    getOperation()->walk([&](mlir::Operation* op) {
      if (const auto what = op->getAttrOfType<mlir::StringAttr>("probe")) Do(what, *op);
    });
  }

 private:
  void Do(llvm::StringRef what, mlir::Operation& op) {
    const volatile int depth = 0;
    int* const volatile nowhere = nullptr;
    if (what == "remark") op.emitRemark("noted");
    if (what == "warn") op.emitWarning("doubtful");
    if (what == "complain" || what == "fail") op.emitError("wrong");
    if (what == "fail" || what == "give up") signalPassFailure();
    if (what == "invalidate") op.setAttr("sym_visibility", op.getAttr("probe"));
    if (what == "jam") std::thread(flockfile, stderr).join();
    if (what == "abort" || what == "jam") std::abort();
    if (what == "fault") *nowhere = 0;  // NOLINT(clang-analyzer-core.NullDereference)
    if (what == "overflow") Overflow(&depth);
    if (what == "exit") std::exit(3);
  }
};

}  // namespace probe

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "probe", LLVM_VERSION_STRING,
          [](mlir::DialectRegistry* registry) { registry->insert<probe::Dialect>(); }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "probe", LLVM_VERSION_STRING,
          [] { mlir::PassRegistration<probe::Pass>(); }};
}
