#include "irtrace/ir/mlir/internal/message.h"

#include <algorithm>
#include <cstddef>

#include "irtrace/ir/mlir/internal/walks.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

namespace irtrace::internal {
namespace {

// What Operation::emitError puts before the operation in its note.
constexpr llvm::StringLiteral kCurrentOperation = "see current operation: ";

// Printing one operation numbers all the values of its function.
constexpr size_t kMaxPrinted = 256;

// The operations at one location, by name.
using Candidates = llvm::StringMap<std::vector<mlir::Operation*>>;

llvm::StringRef FirstQuoted(llvm::StringRef text, char quote) {
  return text.split(quote).second.split(quote).first;
}

std::string NoteOn(mlir::Operation& op) {
  mlir::Diagnostic note(op.getLoc(), mlir::DiagnosticSeverity::Note);
  note.append(kCurrentOperation).appendOp(op, mlir::OpPrintingFlags().printGenericOpForm());
  return note.str();
}

mlir::Operation* Choose(const Message& message, const Candidates& candidates, size_t& printed) {
  const auto note = std::ranges::find_if(message.notes, [](const Message::Note& each) {
    return llvm::StringRef(each.text).starts_with(kCurrentOperation);
  });
  const bool has_note = note != message.notes.end();
  auto named =
      candidates.find(has_note ? FirstQuoted(note->text, '"') : FirstQuoted(message.text, '\''));
  const bool located = !llvm::isa<mlir::UnknownLoc>(message.location);
  if (named == candidates.end()) {
    if (has_note || !located || candidates.size() != 1) return nullptr;
    named = candidates.begin();
  }
  if (named->second.size() == 1) return named->second[0];
  for (mlir::Operation* op : named->second) {
    if (!has_note || ++printed > kMaxPrinted) break;
    if (NoteOn(*op) == note->text) return op;
  }
  return nullptr;
}

}  // namespace

Message Message::From(const mlir::Diagnostic& diagnostic) {
  Message message{diagnostic.getLocation(), diagnostic.str()};
  for (const mlir::Diagnostic& note : diagnostic.getNotes()) {
    message.notes.push_back({note.getLocation(), note.str()});
  }
  return message;
}

std::vector<mlir::Operation*> FindSubjects(mlir::Operation& root,
                                           std::span<const Message* const> messages) {
  llvm::DenseMap<mlir::Location, Candidates> at;
  for (const Message* message : messages) at.try_emplace(message->location);
  ForEachOperation(root, [&](mlir::Operation& op) {
    const auto wanted = at.find(op.getLoc());
    if (wanted != at.end()) wanted->second[op.getName().getStringRef()].push_back(&op);
  });

  std::vector<mlir::Operation*> subjects;
  size_t printed = 0;
  for (const Message* message : messages) {
    subjects.push_back(Choose(*message, at[message->location], printed));
  }
  return subjects;
}

}  // namespace irtrace::internal
