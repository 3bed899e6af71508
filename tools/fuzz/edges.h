// Integers at which arithmetic overflows, or a limit begins.

#ifndef IRTRACE_TOOLS_FUZZ_EDGES_H_
#define IRTRACE_TOOLS_FUZZ_EDGES_H_

#include <array>
#include <cstdint>

namespace irtrace::fuzz {

inline constexpr auto kEdges = std::to_array<int64_t>({
    INT64_MAX,
    INT64_MAX - 1,
    INT64_MAX / 2 + 1,
    -INT64_MAX,
    INT64_MIN,
    INT32_MAX,
    -INT32_MAX,
    int64_t{1} << 32,
    int64_t{1} << 28,
    1'000'000'000'000,
    65'536,
    4096,
    64,
});

}  // namespace irtrace::fuzz

#endif  // IRTRACE_TOOLS_FUZZ_EDGES_H_
