#include "irtrace/tools/bench/mlir_peer.h"

#include <array>
#include <vector>

#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Location.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"

namespace irtrace::bench {
namespace {

using Threading = mlir::MLIRContext::Threading;

constexpr llvm::StringLiteral kLocationsAttribute = "bench.locations";

std::vector<mlir::StringAttr> Interned(const std::vector<std::string>& paths,
                                       mlir::MLIRContext& context) {
  std::vector<mlir::StringAttr> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back(mlir::StringAttr::get(&context, path));
  return files;
}

mlir::LocationAttr RangeOf(const Place& at, const std::vector<mlir::StringAttr>& files) {
  return mlir::FileLineColRange::get(files[at.file], at.line, at.column, at.end_column);
}

class LocatedNodes {
 public:
  LocatedNodes(const Program& program, Threading threading)
      : program_(program),
        context_(threading),
        files_(Interned(program.files, context_)),
        nodes_(program.places.size()) {}

  void Stamp(size_t i) { nodes_[i] = RangeOf(program_.places[i], files_); }

  mlir::MLIRContext* context() { return &context_; }
  mlir::Location operator[](size_t i) const { return nodes_[i]; }

 private:
  const Program& program_;
  mlir::MLIRContext context_;
  std::vector<mlir::StringAttr> files_;
  std::vector<mlir::LocationAttr> nodes_;
};

Cost WithHandle(Cost cost) { return {cost.ns, cost.bytes + sizeof(mlir::Location)}; }

[[gnu::noinline]] void VisitNode(const char* label) {
  const llvm::PrettyStackTraceString frame(label);
  Escape(&frame);
}

}  // namespace

Cost MlirStampNodes(const Program& program) {
  LocatedNodes nodes(program, Threading::DISABLED);
  return WithHandle(PerStep(program.places.size(), [&](size_t i) { nodes.Stamp(i); }));
}

Cost MlirRelate(const Program& program, Relation relation) {
  LocatedNodes parents(program, Threading::DISABLED);
  std::vector<mlir::LocationAttr> nodes(program.places.size());
  for (size_t i = 0; i < nodes.size(); ++i) parents.Stamp(i);
  return WithHandle(PerStep(nodes.size(), [&](size_t i) {
    if (relation == Relation::kInlining) {
      nodes[i] = mlir::CallSiteLoc::get(parents[i], parents[PartnerOf(i)]);
    } else {
      // This overload skips the flattening and the search for duplicates.
      nodes[i] = mlir::FusedLoc::get(parents.context(), {parents[i], parents[PartnerOf(i)]},
                                     mlir::Attribute());
    }
  }));
}

Cost MlirStampOnThreads(const Program& program, int threads) {
  LocatedNodes nodes(program, Threading::ENABLED);
  const size_t each = program.places.size() / threads;
  const double ns = WallNsOnThreads(threads, [&](int thread) {
    for (size_t i = 0; i < each; ++i) nodes.Stamp(thread * each + i);
  });
  return {ns / static_cast<double>(program.places.size())};
}

Cost MlirStampInlined(const InlinedProgram& program) {
  mlir::MLIRContext context(Threading::DISABLED);
  const std::vector<mlir::StringAttr> files = Interned(program.files, context);
  std::vector<mlir::LocationAttr> nodes(program.nodes);
  std::array<mlir::LocationAttr, InlinedProgram::kMaxDepth> open;
  const Cost cost = CostOf([&] {
    mlir::LocationAttr* node = nodes.data();
    for (const Statement& each : program.statements) {
      mlir::LocationAttr at = RangeOf(each.place, files);
      if (each.depth > 0) at = mlir::CallSiteLoc::get(at, open[each.depth]);
      const llvm::Twine name(each.name);
      if (each.is_call()) {
        open[each.depth + 1] = mlir::NameLoc::get(
            mlir::StringAttr::get(&context, name + ":" + each.type + ":" + each.function), at);
      } else {
        *node++ = mlir::NameLoc::get(mlir::StringAttr::get(&context, name), at);
      }
    }
  });
  return program.PerNode(cost, sizeof(mlir::Location));
}

Cost LlvmPushFrames(size_t count) {
  return PerStep(count, [](size_t) { VisitNode("infer"); });
}

std::string WriteMlirBytecode(const TableWorkload& workload, Cost& cost) {
  mlir::MLIRContext context(Threading::DISABLED);
  std::vector<mlir::Location> calls;
  const auto locate = [&](const TableWorkload::Site& site, const std::string& name) {
    const mlir::Location place =
        mlir::NameLoc::get(mlir::StringAttr::get(&context, name),
                           mlir::FileLineColRange::get(mlir::StringAttr::get(&context, site.file),
                                                       site.line, site.column, site.end_column));
    return site.caller ? mlir::Location(mlir::CallSiteLoc::get(place, calls[*site.caller])) : place;
  };
  calls.reserve(workload.calls.size());
  for (const TableWorkload::Site& call : workload.calls) {
    calls.push_back(locate(call, call.name + ":" + call.type));
  }
  std::vector<mlir::Attribute> locations;
  locations.reserve(workload.operations.size());
  for (const TableWorkload::Site& operation : workload.operations) {
    locations.push_back(mlir::LocationAttr(locate(operation, operation.name)));
  }
  const mlir::OwningOpRef<mlir::ModuleOp> module =
      mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
  module.get()->setAttr(kLocationsAttribute, mlir::ArrayAttr::get(&context, locations));
  std::string bytecode;
  llvm::raw_string_ostream out(bytecode);
  bool written = false;
  cost = CostOf([&] { written = mlir::succeeded(mlir::writeBytecodeToFile(module.get(), out)); });
  return written ? bytecode : "";
}

std::optional<Cost> MlirReadLocations(const std::string& bytecode, size_t count) {
  mlir::MLIRContext context(Threading::DISABLED);
  const mlir::ParserConfig config(&context, /*verifyAfterParse=*/false);
  mlir::Block block;
  bool read = false;
  const Cost cost = CostOf([&] {
    read = mlir::succeeded(
        mlir::readBytecodeFile(llvm::MemoryBufferRef(bytecode, "locations"), &block, config));
  });
  if (!read || block.front().getAttrOfType<mlir::ArrayAttr>(kLocationsAttribute).size() != count) {
    return std::nullopt;
  }
  return Cost{cost.ns / static_cast<double>(count), cost.bytes / static_cast<double>(count)};
}

}  // namespace irtrace::bench
