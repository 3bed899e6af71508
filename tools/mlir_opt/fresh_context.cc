#include "irtrace/tools/mlir_opt/fresh_context.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "irtrace/trace/text.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/IRDL/IR/IRDL.h"
#include "mlir/Dialect/IRDL/IRDLLoading.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"

namespace irtrace::mlir_opt {
namespace {

bool LoadIrdl(const Job& job, mlir::MLIRContext& context) {
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> file = mlir::openInputFile(job.config.getIrdlFile(), &error);
  if (file == nullptr) {
    job.flags.Complain(error);
    return false;
  }
  mlir::DialectRegistry irdl;
  irdl.insert<mlir::irdl::IRDLDialect>();
  context.appendDialectRegistry(irdl);
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(std::move(file), llvm::SMLoc());
  const mlir::SourceMgrDiagnosticHandler printer(source, &context);
  const auto definitions = mlir::parseSourceFile<mlir::ModuleOp>(source, &context);
  return definitions && mlir::succeeded(mlir::irdl::loadDialects(*definitions));
}

std::string WholeText(mlir::Operation& op) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  op.print(stream, mlir::OpPrintingFlags().enableDebugInfo().printGenericOpForm());
  return text;
}

// `saved` is `op` in some `form`, and `text` is its WholeText.
bool ReadsBack(const Job& job, mlir::Operation& op, llvm::StringRef form, const std::string& saved,
               const std::string& text) {
  // In the same context, resources would come back under other names.
  const std::unique_ptr<mlir::MLIRContext> context =
      FreshContext(job, op.getContext()->getDialectRegistry());
  if (context == nullptr) return false;
  if (op.getContext()->allowsUnregisteredDialects()) context->allowUnregisteredDialects();
  std::vector<std::string> complaints;
  const mlir::ScopedDiagnosticHandler collector(
      context.get(), [&](mlir::Diagnostic& each) { complaints.push_back(each.str()); });
  mlir::FallbackAsmResourceMap resources;
  const mlir::ParserConfig parser(context.get(), VerifiesInput(job.config), &resources);
  const mlir::OwningOpRef<mlir::Operation*> copy = mlir::parseSourceString(saved, parser);
  const std::string again = copy ? WholeText(**copy) : "";
  if (again == text) return true;

  mlir::InFlightDiagnostic error = mlir::emitError(op.getLoc());
  error << "'" << op.getName() << "' " << (copy ? "changes when it is" : "cannot be")
        << " read back from its " << form;
  for (const std::string& complaint : complaints) error.attachNote() << complaint;
  if (!copy) return false;
  const std::vector<std::string_view> before = SplitLines(text);
  const std::vector<std::string_view> after = SplitLines(again);
  const auto [was, is] = std::ranges::mismatch(before, after);
  if (was != before.end()) error.attachNote() << "written: " << std::string(Trim(*was));
  if (is != after.end()) error.attachNote() << "read back: " << std::string(Trim(*is));
  return false;
}

}  // namespace

std::unique_ptr<mlir::MLIRContext> FreshContext(const Job& job,
                                                const mlir::DialectRegistry& dialects) {
  auto context =
      std::make_unique<mlir::MLIRContext>(dialects, mlir::MLIRContext::Threading::DISABLED);
  // The constructor leaves attributes with their locks, and a second table for each thread.
  context->disableMultithreading();
  if (!job.config.getIrdlFile().empty() && !LoadIrdl(job, *context)) return nullptr;
  context->allowUnregisteredDialects(job.config.shouldAllowUnregisteredDialects());
  return context;
}

mlir::LogicalResult VerifyRoundTrip(const Job& job, mlir::Operation& op) {
  const std::string text = WholeText(op);
  const bool as_text = ReadsBack(job, op, "text", text, text);
  std::string bytecode;
  llvm::raw_string_ostream stream(bytecode);
  if (mlir::failed(mlir::writeBytecodeToFile(&op, stream))) {
    return mlir::emitError(op.getLoc()) << "'" << op.getName() << "' has no bytecode";
  }
  return mlir::success(ReadsBack(job, op, "bytecode", bytecode, text) && as_text);
}

}  // namespace irtrace::mlir_opt
