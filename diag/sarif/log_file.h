// The file under a SARIF log, plain or compressed, and how large GitHub will find it.

#ifndef IRTRACE_DIAG_SARIF_LOG_FILE_H_
#define IRTRACE_DIAG_SARIF_LOG_FILE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "irtrace/trace/files.h"

struct z_stream_s;

namespace irtrace::sarif {

class LogFile {
 public:
  LogFile(std::string path, FileAccess access);
  ~LogFile();

  void Append(std::string_view bytes);
  absl::Status Commit();
  const absl::Status& status() const { return file_.status(); }

 private:
  void Deflate(std::string_view bytes, int flush);

  std::unique_ptr<z_stream_s> gzip_;
  AtomicFile file_;
};

// Overestimates the gzipped size of a stream by compressing samples of it. Compressing all of it
// would take ten times as long as writing it.
class GzipEstimate {
 public:
  void Add(std::string_view bytes);
  size_t bytes() const { return static_cast<size_t>(estimate_); }

 private:
  size_t until_sample_ = size_t{1} << 20;
  double ratio_ = 1;
  double estimate_ = 0;
};

}  // namespace irtrace::sarif

#endif  // IRTRACE_DIAG_SARIF_LOG_FILE_H_
