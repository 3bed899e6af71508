// Abseil has this only from 2023 on, and zlib's CRC has another polynomial.

#include "irtrace/trace/table/checksum.h"

#include <array>
#include <cstddef>

namespace irtrace::encoding {
namespace {

constexpr uint32_t kPolynomial = 0x82F63B78;
constexpr size_t kStride = 16;

// kAfter[n][byte] is what `byte` adds to the checksum when n more bytes follow it.
constexpr auto kAfter = [] {
  std::array<std::array<uint32_t, 256>, kStride> after{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kPolynomial);
    after[0][byte] = crc;
  }
  for (size_t n = 1; n < kStride; ++n) {
    for (size_t byte = 0; byte < 256; ++byte) {
      after[n][byte] = (after[n - 1][byte] >> 8) ^ after[0][after[n - 1][byte] & 0xFF];
    }
  }
  return after;
}();

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t so_far) {
  uint32_t crc = ~so_far;
  for (; bytes.size() >= kStride; bytes.remove_prefix(kStride)) {
    uint32_t next = 0;
    // Backwards, since only the first four bytes have to wait for the last round.
#pragma GCC unroll 16
    for (size_t n = 0; n < kStride; ++n) {
      const size_t i = kStride - 1 - n;
      next ^= kAfter[n][static_cast<uint8_t>(bytes[i] ^ (i < 4 ? crc >> (8 * i) : 0))];
    }
    crc = next;
  }
  for (const char byte : bytes) crc = (crc >> 8) ^ kAfter[0][static_cast<uint8_t>(byte ^ crc)];
  return ~crc;
}

}  // namespace irtrace::encoding
