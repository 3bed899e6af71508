// The rows for `irtrace check`, as a whole process, beside libonnx's own shape inference.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/process.h"
#include "irtrace/tools/bench/transformer_model.h"

namespace irtrace::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPeer = "libonnx";
constexpr int kRounds = 3;
constexpr int kFolderRounds = 5;

struct Pair {
  Cost ours;
  Cost peer;
};

class CheckComparison {
 public:
  CheckComparison(const CheckPaths& paths, Scoreboard& board) : paths_(paths), board_(board) {}

  void RepeatedLayers() {
    const std::string work = "check, 100,000 nodes";
    if (!board_.Wants(work)) return;
    const std::optional<Pair> best = OnGenerated("repeated", {.layers = LayersFor(100'000)});
    if (!best) return;
    AddTime(work, *best, TimesBetter(2));
    AddMemory(work, *best, {});
  }

  void DistinctLayers() {
    const std::string work = "check, no repeated layers";
    if (!board_.Wants(work)) return;
    std::vector<Pair> all;
    for (const size_t thousands : {1, 10, 100}) {
      const std::optional<Pair> best =
          OnGenerated(absl::StrCat("distinct_", thousands, "k"),
                      {.layers = LayersFor(thousands * 1000), .distinct_layers = true});
      if (best) AddTime(absl::StrCat(work, ", ", thousands, ",000 nodes"), all.emplace_back(*best));
    }
    AddMean(work, all, TimesBetter(2.5));
    if (!all.empty()) AddMemory(work + ", 100,000 nodes", all.back(), TimesBetter(3));
  }

  // Beside our own check of the same model at given sizes.
  void OpenSizes() {
    const std::string work = "shapes, 100,000 nodes";
    if (!board_.Wants(work)) return;
    const std::string model = fs::path(paths_.scratch) / "dynamic.onnx";
    const absl::Status written =
        WriteTransformer({.layers = 100'000 / TransformerOptions::kNodesPerDynamicLayer,
                          .distinct_layers = true,
                          .dynamic_axes = true},
                         model);
    if (!written.ok()) return board_.Fail(work, written.message());
    const std::optional<Pair> best =
        Both({paths_.irtrace, "shapes", model},
             {paths_.irtrace, "check", model, "--dim=batch=2", "--dim=seq=128"}, kRounds);
    if (best)
      board_.Add(
          {work, "ms", best->ours.ns / 1e6, "our check", best->peer.ns / 1e6, TimesBetter(0.5)});
  }

  void InlineWeights() {
    const std::string work = "check, 1 GB of inline weights";
    if (!board_.Wants(work)) return;
    // A layer has eight squares of its width in floats.
    const std::optional<Pair> best =
        OnGenerated("weights", {.layers = 8, .width = 2048, .inline_weights = true});
    if (!best) return;
    AddTime(work, *best, TimesBetter(50));
    AddMemory(work, *best, TimesBetter(10));
  }

  void GivenModels() {
    const std::string work = "check, given models";
    if (paths_.models.empty() || !board_.Wants(work)) return;
    std::error_code error;
    std::vector<fs::path> models;
    for (const fs::path& file : fs::directory_iterator(paths_.models, error)) {
      if (file.extension() == ".onnx") models.push_back(file);
    }
    if (models.empty())
      return board_.Fail(paths_.models, error ? error.message() : "no .onnx file");
    std::ranges::sort(models);
    std::vector<Pair> all;
    for (const fs::path& model : models) {
      const std::optional<Pair> best = OnModel(model, kFolderRounds);
      if (best) AddTime("check, " + model.stem().string(), all.emplace_back(*best));
    }
    AddMean(work, all, TimesBetter(3));
    const Command start = {paths_.irtrace, "--version"};
    if (const std::optional<Pair> best = Both(start, start, kFolderRounds))
      board_.Add({"machine limit: irtrace --version", "ms", best->ours.ns / 1e6});
  }

 private:
  static size_t LayersFor(size_t nodes) { return nodes / TransformerOptions::kNodesPerLayer; }

  using Command = std::vector<std::string>;

  std::optional<Pair> Both(const Command& ours, const Command& peer, int rounds) {
    const Command* refuser = nullptr;
    const auto trial = [&](const Command& command) {
      return [&refuser, &command] {
        const std::optional<Cost> cost = RunProcess({command});
        if (!cost) refuser = &command;
        return cost.value_or(Cost());
      };
    };
    const std::vector<Cost> best = BestOf(rounds, {trial(ours), trial(peer)});
    if (refuser == nullptr) return Pair{best[0], best[1]};
    board_.Fail(absl::StrJoin(*refuser, " "), "it did not exit with 0");
    return std::nullopt;
  }

  std::optional<Pair> OnModel(const fs::path& model, int rounds) {
    return Both({paths_.irtrace, "check", model, "--no-dump"}, {paths_.onnx_peer, model}, rounds);
  }

  std::optional<Pair> OnGenerated(const std::string& name, const TransformerOptions& options) {
    const fs::path model = fs::path(paths_.scratch) / (name + ".onnx");
    const absl::Status written = WriteTransformer(options, model);
    if (written.ok()) return OnModel(model, kRounds);
    board_.Fail(name, written.message());
    return std::nullopt;
  }

  void AddTime(const std::string& work, const Pair& best, Target target = {}) {
    board_.Add({work, "ms", best.ours.ns / 1e6, kPeer, best.peer.ns / 1e6, target});
  }

  void AddMemory(const std::string& work, const Pair& best, Target target) {
    board_.Add(
        {work + ", memory", "MB", best.ours.bytes / 1e6, kPeer, best.peer.bytes / 1e6, target});
  }

  void AddMean(const std::string& work, const std::vector<Pair>& all, Target target) {
    if (all.empty()) return;
    Pair mean = {{1}, {1}};
    const double root = 1 / static_cast<double>(all.size());
    for (const Pair& pair : all) {
      mean.ours.ns *= std::pow(pair.ours.ns, root);
      mean.peer.ns *= std::pow(pair.peer.ns, root);
    }
    AddTime(work + ", geometric mean", mean, target);
  }

  const CheckPaths& paths_;
  Scoreboard& board_;
};

}  // namespace

void CompareCheck(const CheckPaths& paths, Scoreboard& board) {
  CheckComparison comparison(paths, board);
  comparison.RepeatedLayers();
  comparison.DistinctLayers();
  comparison.OpenSizes();
  comparison.InlineWeights();
  comparison.GivenModels();
}

}  // namespace irtrace::bench
