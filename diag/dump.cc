#include "irtrace/diag/dump.h"

#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "absl/strings/numbers.h"
#include "irtrace/diag/internal/dump_files.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/trace/files.h"

namespace irtrace {
namespace {

template <typename Write>
std::string Guarded(Write write) {
#if __cpp_exceptions
  try {
    return write();
  } catch (const std::bad_alloc&) {
    return "the dump is incomplete: there is not enough memory";
  }
#else
  return write();
#endif
}

}  // namespace

Dump::Dump(DumpOptions options, std::string name)
    : options_(std::move(options)), name_(std::move(name)) {}

bool Dump::enabled() const { return options_.enabled && internal::DumpsAreBuiltIn(); }

std::string Dump::Write(const Run& run) {
  if (!enabled()) return "";
  return note_ = Guarded([&] { return internal::WriteDumpFiles(run, options_, name_, folder_); });
}

std::string Dump::Append(const Run& run) {
  if (folder_.listing.empty()) return note_;
  const std::string failure = Guarded([&] { return internal::AppendToListing(run, folder_); });
  return failure.empty() ? note_ : failure;
}

size_t ProcessRank() {
  for (const char* name : std::array{"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    if (size_t rank = 0; value != nullptr && absl::SimpleAtoi(value, &rank)) return rank;
  }
  return 0;
}

absl::Status DumpEvalStacks(const std::string& path) {
  return WriteFile(path, RenderListing(TakeSnapshot({.listings = true})), FileAccess::kOwnerOnly);
}

}  // namespace irtrace
