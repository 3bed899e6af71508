#include "irtrace/ir/mlir/internal/operation_host.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "irtrace/ir/mlir/internal/walks.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Support/DebugStringHelper.h"

namespace irtrace::internal {
namespace {

// Weights are left out of a listing. Shapes and permutations, which verifiers read, are smaller.
constexpr int64_t kMaxElements = 256;
constexpr int64_t kMaxResourceBytes = 4096;

// MLIR's accessors are not const, though they change nothing.
mlir::Operation& OperationOf(const EvalFrame& frame) {
  return *const_cast<mlir::Operation*>(frame.subject<mlir::Operation>());
}

}  // namespace

std::string TitleOf(mlir::Operation& op) {
  const auto symbol = op.getAttrOfType<mlir::StringAttr>(mlir::SymbolTable::getSymbolAttrName());
  return symbol ? absl::StrCat("@", symbol.str()) : op.getName().getStringRef().str();
}

void OperationHost::Describe(const EvalFrame& frame, FrameDescription& out) const {
  mlir::Operation& op = OperationOf(frame);
  if (frame.kind() == FrameKind::kGraph) {
    out.name = TitleOf(op);
    out.signature = frame.activation<Work>()->title;
    return;
  }
  // Operands go without names: the source, MLIR's notes and the listing each number them anew.
  out.op = op.getName().getStringRef();
  if (std::string title = TitleOf(op); title != out.op) out.name = std::move(title);
  for (const mlir::Value operand : op.getOperands()) {
    out.types.push_back(operand ? mlir::debugString(operand.getType()) : "");
  }
}

void OperationHost::List(const EvalFrame& graph, const ListingRequest& request,
                         Listing& out) const {
  if (&graph != CurrentGraph()) return;
  mlir::Operation& root = OperationOf(graph);
  mlir::OpPrintingFlags flags;
  flags.printGenericOpForm().enableDebugInfo(false);
  flags.elideLargeElementsAttrs(kMaxElements).elideLargeResourceString(kMaxResourceBytes);
  if (root.getBlock() != nullptr) flags.useLocalScope();

  mlir::AsmState::LocationMap positions;
  mlir::AsmState state(&root, flags, &positions);
  std::string text;
  llvm::raw_string_ostream stream(text);
  root.print(stream, state);
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n')) {
    out.lines.push_back({std::string(line)});
  }

  const void* active = request.active_nodes.empty() ? nullptr : request.active_nodes.back();
  size_t focus = 0;
  ForEachOperation(root, [&](mlir::Operation& op) {
    const size_t line = positions.lookup(&op).first;
    if (line == 0 || line > out.lines.size()) return;
    out.lines[line - 1].subject = &op;
    if (&op == active) focus = line - 1;
  });
  // No operation can be left out, so the budget goes to saying where the nearest came from.
  const size_t first = focus - std::min(focus, request.max_nodes / 2);
  for (size_t i = first; i < std::min(out.lines.size(), first + request.max_nodes); ++i) {
    const auto* op = static_cast<const mlir::Operation*>(out.lines[i].subject);
    if (op == nullptr) continue;
    out.lines[i].info = locations_.Import(const_cast<mlir::Operation*>(op)->getLoc());
  }
}

}  // namespace irtrace::internal
