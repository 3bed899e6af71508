// The checksum of stored files and of fingerprints. Its values never change between releases.

#ifndef IRTRACE_TRACE_TABLE_CHECKSUM_H_
#define IRTRACE_TRACE_TABLE_CHECKSUM_H_

#include <cstdint>
#include <string_view>

namespace irtrace::encoding {

// The CRC-32C of `bytes`, or of a longer text whose start has the checksum `so_far`.
uint32_t Crc32c(std::string_view bytes, uint32_t so_far = 0);

}  // namespace irtrace::encoding

#endif  // IRTRACE_TRACE_TABLE_CHECKSUM_H_
