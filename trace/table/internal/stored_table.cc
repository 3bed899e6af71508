#include "irtrace/trace/table/internal/stored_table.h"

#include <utility>

#include "irtrace/proto/table.pb.h"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/table/file_header.h"

namespace irtrace::internal {

constexpr encoding::FileKind kKind = encoding::FileKind::kTable;

std::string TableEncoder::Serialize() && {
  proto::Table table;
  provenance.Pack(*table.mutable_provenance());
  nodes.Pack(*table.mutable_nodes());
  std::move(origins).Pack(*table.mutable_origins());
  std::move(operations).Pack(*table.mutable_operations());
  return encoding::WithHeader(kKind, kTableFormatVersion, table.SerializeAsString());
}

absl::Status TableDecoder::Load(std::string_view file) {
  using enum ColumnRule::Check;
  proto::Table table;
  absl::Status status = encoding::ParseBody(kKind, kTableFormatVersion, file, table);
  if (!status.ok()) return status;

  status = provenance.Load(*table.mutable_provenance());
  status.Update(nodes.Load("nodes", *table.mutable_nodes(),
                           {{"stack", kBelow, provenance.stack_count()},
                            {"name", kBelow, provenance.string_count()},
                            {"kind", kBelow, provenance.string_count()},
                            {"parent", kPointsBack}}));
  status.Update(
      origins.Load("origins", *table.mutable_origins(), {{"node", kBelow, nodes.size()}}));
  status.Update(operations.Load("operations", *table.mutable_operations(),
                                {{"handle", kAscends},
                                 {"operator", kBelow, provenance.string_count()},
                                 {"node", kBelow, nodes.size()},
                                 {"last origin", kAscendsBelow, origins.size()},
                                 {"number of origins", kBelow, uint64_t{1} << 32}}));
  return status.ok() ? status : encoding::Corrupted(kKind, StdView(status.message()));
}

}  // namespace irtrace::internal
