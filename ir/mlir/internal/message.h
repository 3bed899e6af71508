// A copy of an MLIR diagnostic, and the search for the operation that it speaks of.

#ifndef IRTRACE_IR_MLIR_INTERNAL_MESSAGE_H_
#define IRTRACE_IR_MLIR_INTERNAL_MESSAGE_H_

#include <span>
#include <string>
#include <vector>

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"

namespace irtrace::internal {

struct Message {
  struct Note {
    mlir::Location location;
    std::string text;
  };

  static Message From(const mlir::Diagnostic& diagnostic);

  mlir::Location location;
  std::string text;
  std::vector<Note> notes;
};

// For each message, the operation within `root` that it is about, or null if that is not certain.
// MLIR's diagnostics carry only a location, which many operations may share.
std::vector<mlir::Operation*> FindSubjects(mlir::Operation& root,
                                           std::span<const Message* const> messages);

}  // namespace irtrace::internal

#endif  // IRTRACE_IR_MLIR_INTERNAL_MESSAGE_H_
