// Writes a dump's files. The build picks one of two definitions, so that a host without dumps links
// neither protobuf nor the renderers.

#ifndef IRTRACE_DIAG_INTERNAL_DUMP_FILES_H_
#define IRTRACE_DIAG_INTERNAL_DUMP_FILES_H_

#include <string>

#include "irtrace/diag/dump.h"
#include "irtrace/diag/report.h"

namespace irtrace::internal {

bool DumpsAreBuiltIn();

// Makes the folder if there is none yet. Returns the line that Dump::Write returns.
std::string WriteDumpFiles(const Run& run, const DumpOptions& options, const std::string& name,
                           DumpFolder& folder);

// Returns such a line only if it fails.
std::string AppendToListing(const Run& run, DumpFolder& folder);

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_DUMP_FILES_H_
