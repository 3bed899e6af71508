#include "irtrace/diag/internal/dump_files.h"

namespace irtrace::internal {

bool DumpsAreBuiltIn() { return false; }

std::string WriteDumpFiles(const Run& /*run*/, const DumpOptions& /*options*/,
                           const std::string& /*name*/, DumpFolder& /*folder*/) {
  return "";
}

std::string AppendToListing(const Run& /*run*/, DumpFolder& /*folder*/) { return ""; }

}  // namespace irtrace::internal
