#include "irtrace/ir/onnx/read/page_window.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/testing/isolation.h"

namespace irtrace::onnx {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

size_t ResidentBytesOfFiles() {
  size_t pages = 0;
  // The third number.
  std::ifstream("/proc/self/statm") >> pages >> pages >> pages;
  return pages * getpagesize();
}

TEST_CASE("a file that is read through a window is never resident as a whole") {
  constexpr size_t kSize = 96 * kMegabyte;
  const std::string path = std::filesystem::path(testing::NewFolder()) / "large";
  REQUIRE(WriteFile(path, std::string(kSize, 'x')).ok());
  const auto growth = [&](bool released) {
    const absl::StatusOr<FileBytes> file = FileBytes::Open(path);
    REQUIRE(file.ok());
    PageWindow window(released ? &*file : nullptr);
    const size_t before = ResidentBytesOfFiles();
    size_t peak = before;
    for (size_t at = 0; at < kSize; at += kMegabyte) {
      const std::string_view part = file->view().substr(at, kMegabyte);
      REQUIRE(part.find('y') == std::string_view::npos);
      peak = std::max(peak, ResidentBytesOfFiles());
      window.Passed(part);
    }
    CHECK(file->view().front() == 'x');
    return peak - before;
  };
  CHECK(growth(false) > kSize * 2 / 3);
  CHECK(growth(true) < kSize / 3);
}

}  // namespace
}  // namespace irtrace::onnx
