// The rows for a SARIF log of 10,000 results with 5 frames each.

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/diag/sarif/sarif_sink.h"
#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/measure.h"
#include "irtrace/tools/bench/rapidjson_peer.h"

namespace irtrace::bench {
namespace {

constexpr size_t kResults = 10'000;
constexpr int kRounds = 12;

constexpr Rule kRule = {.id = "BEN001",
                        .name = "concat-mismatch",
                        .summary = "Operands differ in size off the axis.",
                        .description = "Concat joins along one axis, and all others must agree.",
                        .help = "Pad or crop one of the operands."};

struct Layer {
  std::string_view instance;
  std::string_view type;
  std::string_view callee;
};
constexpr std::array<Layer, 5> kLayers = {{{"", "", "self.decoder"},
                                           {"decoder", "Decoder", "self.stage"},
                                           {"stage", "Stage", "self.block"},
                                           {"block", "UpBlock", "self.merge"},
                                           {"merge", "SkipMerge", "torch.cat"}}};

// Frames are drawn at random, so a writer gains nothing by remembering the last result.
StackFrame MakeFrame(const Layer& layer, std::minstd_rand& random) {
  const auto line = static_cast<uint32_t>(1 + random() % 2000);
  const std::string lead = absl::StrCat("        hidden_", line % 50, " = ");
  const std::string text = absl::StrCat(lead, layer.callee, "([low, skip_", line, "], dim=1)");
  StackFrame frame;
  frame.source = {.file = absl::StrCat("models/layers_", random() % 40, ".py"),
                  .begin = {line, static_cast<uint32_t>(lead.size() + 1)},
                  .end = {line, static_cast<uint32_t>(text.size() + 1)},
                  .function = "forward",
                  .excerpt = {text, TextSource::kFile}};
  if (!layer.instance.empty()) {
    frame.source.modules = {{absl::StrCat(layer.instance, random() % 8), std::string(layer.type)}};
  }
  return frame;
}

Run MakeRun(size_t results) {
  Run run = {.tool = "compare", .version = "1.0", .source_root = "/home/user/project"};
  const std::shared_ptr<const Rule> rule = CopyRule(kRule);
  std::minstd_rand random(1);
  for (size_t i = 0; i < results; ++i) {
    const size_t size = 7 + random() % 200;
    auto report = std::make_shared<Report>();
    report->rule = rule;
    report->message = absl::StrCat("Concat needs equal sizes off axis 1, but axis 2 is ", size,
                                   " and ", size + 1);
    for (const Layer& layer : kLayers) report->snapshot.frames.push_back(MakeFrame(layer, random));
    report->snapshot.node = {
        .name = absl::StrCat("node_cat_", i),
        .op = "Concat",
        .operands = {{absl::StrCat("convolution_", i), absl::StrCat("f32[1,4,", size, ",14]")},
                     {absl::StrCat("relu_", i), absl::StrCat("f32[1,4,", size + 1, ",14]")}}};
    run.reports.push_back(std::move(report));
  }
  return run;
}

void WriteSarif(const Run& run, const Output& output) { SarifSink(output).Write(run, ""); }

using Writer = decltype(&WriteSarif);

std::string Document(Writer write, const Run& run) {
  std::string document;
  write(run, [&](std::string_view bytes) { document += bytes; });
  return document;
}

Trial Writing(Writer write, const Run& run) {
  return [write, &run] {
    const Cost cost = PerStep(
        1, [&](size_t) { write(run, [](std::string_view bytes) { Escape(bytes.data()); }); });
    return Cost{cost.ns / static_cast<double>(run.reports.size())};
  };
}

struct Footprint {
  double peak_heap = 0;
  double output = 0;
};

Footprint FootprintOf(Writer write, const Run& run) {
  Footprint footprint;
  const double before = HeapInUse();
  write(run, [&](std::string_view bytes) {
    footprint.peak_heap = std::max(footprint.peak_heap, HeapInUse() - before);
    footprint.output += static_cast<double>(bytes.size());
  });
  return footprint;
}

}  // namespace

void CompareSarif(Scoreboard& board) {
  const std::string work = "SARIF, 10,000 results";
  if (!board.Wants(work)) return;
  const Run run = MakeRun(kResults);
  if (!SameJson(Document(WriteSarif, run), Document(WriteSarifWithRapidJson, run))) {
    return board.Fail(work, "the two documents differ");
  }
  const std::vector<Cost> best =
      BestOf(kRounds, {Writing(WriteSarif, run), Writing(WriteSarifWithRapidJson, run)});
  board.Add({work + ", a result", "us", best[0].ns / 1e3, "RapidJSON Writer", best[1].ns / 1e3,
             TimesBetter(2)});

  const Footprint tenth = FootprintOf(WriteSarif, MakeRun(kResults / 10));
  const Footprint whole = FootprintOf(WriteSarif, run);
  board.Add({work + ", output", "MB", whole.output / 1e6});
  board.Add({work + ", peak heap", "MB", whole.peak_heap / 1e6, "RapidJSON Writer",
             FootprintOf(WriteSarifWithRapidJson, run).peak_heap / 1e6});
  board.Add({work + ", heap growth over output's", "%",
             100 * (whole.peak_heap - tenth.peak_heap) / (whole.output - tenth.output), "", 0,
             AtMost(1)});
}

}  // namespace irtrace::bench
