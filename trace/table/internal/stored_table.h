// The rows of a debug table, as proto/table.proto lays them out.

#ifndef IRTRACE_TRACE_TABLE_INTERNAL_STORED_TABLE_H_
#define IRTRACE_TRACE_TABLE_INTERNAL_STORED_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "irtrace/trace/table/internal/rows.h"
#include "irtrace/trace/table/stored_provenance.h"

namespace irtrace::internal {

inline constexpr uint32_t kTableFormatVersion = 1;

enum NodeColumn : uint8_t { kNodeStack, kNodeName, kNodeKind, kNodeParent, kNodeColumns };

enum OperationColumn : uint8_t {
  kOperationHandle,
  kOperationOp,
  kOperationNode,
  kOperationLastOrigin,
  kOperationOmittedOrigins,
  kOperationColumns,
};

struct TableEncoder {
  std::string Serialize() &&;

  encoding::ProvenanceEncoder provenance;
  GroupedRowWriter<kNodeColumns> nodes;
  RowStream<1> origins;
  RowStream<kOperationColumns> operations;
};

// Once loaded, every row that one row names exists.
struct TableDecoder {
  absl::Status Load(std::string_view file);

  encoding::ProvenanceDecoder provenance;
  PackedRows nodes;
  PackedRows origins;
  PackedRows operations;
};

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_TABLE_INTERNAL_STORED_TABLE_H_
