#include "irtrace/diag/sarif/log_file.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#define ZLIB_CONST
#include "zlib.h"

namespace irtrace::sarif {
namespace {

constexpr int kGzipWindow = 16 + MAX_WBITS;
constexpr int kDefaultMemoryLevel = 8;
constexpr size_t kSampleBytes = size_t{32} << 10;
constexpr size_t kSampleEvery = size_t{1} << 20;

const Bytef* AsBytes(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

}  // namespace

LogFile::LogFile(std::string path, FileAccess access)
    : gzip_(path.ends_with(".gz") ? std::make_unique<z_stream>() : nullptr),
      file_(std::move(path), access) {
  if (gzip_ != nullptr) {
    deflateInit2(gzip_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, kDefaultMemoryLevel,
                 Z_DEFAULT_STRATEGY);
  }
}

LogFile::~LogFile() {
  if (gzip_ != nullptr) deflateEnd(gzip_.get());
}

void LogFile::Deflate(std::string_view bytes, int flush) {
  std::array<char, 16384> block{};
  gzip_->next_in = AsBytes(bytes);
  gzip_->avail_in = static_cast<uInt>(bytes.size());
  do {
    gzip_->next_out = reinterpret_cast<Bytef*>(block.data());
    gzip_->avail_out = block.size();
    deflate(gzip_.get(), flush);
    file_.Append({block.data(), block.size() - gzip_->avail_out});
  } while (gzip_->avail_out == 0);
}

void LogFile::Append(std::string_view bytes) {
  gzip_ != nullptr ? Deflate(bytes, Z_NO_FLUSH) : file_.Append(bytes);
}

absl::Status LogFile::Commit() {
  if (gzip_ != nullptr) Deflate("", Z_FINISH);
  return file_.Commit();
}

void GzipEstimate::Add(std::string_view bytes) {
  if (bytes.size() >= until_sample_) {
    const std::string_view sample = bytes.substr(0, kSampleBytes);
    std::vector<Bytef> packed(compressBound(sample.size()));
    uLongf size = packed.size();
    compress2(packed.data(), &size, AsBytes(sample), sample.size(), Z_BEST_SPEED);
    ratio_ = static_cast<double>(size) / static_cast<double>(std::max<size_t>(sample.size(), 1));
    until_sample_ = kSampleEvery;
  } else {
    until_sample_ -= bytes.size();
  }
  estimate_ += ratio_ * static_cast<double>(bytes.size());
}

}  // namespace irtrace::sarif
