// Reads arbitrary reports. What is accepted must render, and be stored again unchanged.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "irtrace/diag/html/render_html.h"
#include "irtrace/diag/markdown.h"
#include "irtrace/diag/render_listing.h"
#include "irtrace/diag/render_text.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/diag/store/store.h"
#include "irtrace/tools/fuzz/require.h"
#include "irtrace/trace/table/file_header.h"
#include "simdjson.h"

namespace irtrace::fuzz {
namespace {

void Render(const Run& run) {
  for (const auto& report : run.reports) {
    RequirePlainText(RenderText(*report));
    RequirePlainText(RenderMarkdown(*report));
  }
  RequirePlainText(RenderListing(run));
  RequirePlainText(RenderHtml(run));
  std::string log;
  SarifSink([&](std::string_view piece) { log += piece; }).Write(run, "");
  simdjson::dom::parser parser;
  Require(parser.parse(log).error() == simdjson::SUCCESS, "valid JSON", log);
}

}  // namespace
}  // namespace irtrace::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  irtrace::ParseRun(file).IgnoreError();
  // No mutation survives the checksum, so the body also gets a header that fits it.
  const auto run = irtrace::ParseRun(irtrace::encoding::WithHeader(
      irtrace::encoding::FileKind::kReport, 1,
      file.substr(std::min(size, irtrace::encoding::kFileHeaderSize))));
  if (!run.ok()) return 0;
  const auto again = irtrace::ParseRun(irtrace::SerializeRun(*run));
  const auto same = [](const auto& a, const auto& b) { return *a == *b; };
  irtrace::fuzz::Require(again.ok() && std::ranges::equal(run->reports, again->reports, same),
                         "the same report when it is stored again");
  irtrace::fuzz::Render(*run);
  return 0;
}
