// The rows for how the cost of each subcommand grows, on a transformer and on the hard models.

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/testing/hard_models.h"
#include "irtrace/tools/bench/comparisons.h"
#include "irtrace/tools/bench/growth.h"
#include "irtrace/tools/bench/process.h"
#include "irtrace/tools/bench/transformer_model.h"
#include "irtrace/trace/files.h"

namespace irtrace::bench {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNodes = 100'000;

class CommandGrowth {
 public:
  CommandGrowth(const CheckPaths& paths, Scoreboard& board) : paths_(paths), board_(board) {}

  void OnTransformer() {
    Add("100,000 nodes, check that fails", kNodes, [&](size_t size) {
      return Command{
          {"check", Transformer(size), "--input-shape", "input=1,8,3", "--dump-dir", Dumps()}, 1};
    });
    Add("100,000 nodes, check after all passes", kNodes, [&](size_t size) {
      return Command{{"check", Transformer(size), "--passes", "inline,fold,cse,fuse,clone"}};
    });
    Add("100,000 nodes, print", kNodes,
        [&](size_t size) { return Command{{"print", Transformer(size)}}; });
    Add("100,000 nodes, check the printed IR", kNodes, [&](size_t size) {
      const std::string printed = Path("printed", size, ".ir");
      Run({.arguments = {"print", Transformer(size)}, .output = printed});
      return Command{{"check", printed}};
    });
    Add("100,000 nodes, table", kNodes, [&](size_t size) { return WriteTable(size); });
    Add("100,000 nodes, symbolize one handle", kNodes, [&](size_t size) {
      Run(WriteTable(size));
      return Command{{"symbolize", Table(size), "77"}};
    });
    Add("100,000 nodes, symbolize a log of all", kNodes, [&](size_t size) {
      Run(WriteTable(size));
      std::string log;
      for (size_t i = 1; i <= size; ++i) absl::StrAppend(&log, "step failed at handle ", i, "\n");
      return Command{.arguments = {"symbolize", Table(size)},
                     .input = Written(Path("log", size, ".txt"), log)};
    });
  }

  void OnHardModels() {
    for (const ir::HardModel& model : ir::HardModels()) {
      Add(absl::StrCat("check ", model.name), model.large_size, [&](size_t size) {
        return Command{{"check", Written(Path("hard", size, ".onnxtxt"), model.text(size)),
                        "--dump-dir", Dumps()},
                       model.message.empty() || model.only_warns ? 0 : 1};
      });
    }
  }

  void OnDumps() {
    for (const char* format : {"text", "markdown", "sarif", "html"}) {
      Add(absl::StrCat("explain 10,000 errors as ", format), 10'000, [&](size_t size) {
        return Command{{"explain", DumpOf(size, Path("errors", size, "")), "--format", format}};
      });
    }
    Add("explain 1,000 ranks", 1000, [&](size_t size) {
      const fs::path job = DumpOf(1, Path("job", size, ""));
      const fs::path first = fs::directory_iterator(job)->path();
      for (size_t rank = 1; rank < size; ++rank) {
        fs::copy(first, job / absl::StrCat("rank_", rank),
                 fs::copy_options::recursive | fs::copy_options::skip_existing);
      }
      return Command{{"explain", job}};
    });
  }

 private:
  template <typename Prepare>
  void Add(std::string_view work, size_t size, Prepare prepare) {
    AddGrowth(
        absl::StrCat("growth: ", work), size,
        [&](size_t each) { return [this, command = prepare(each)] { return Run(command); }; },
        board_);
    fs::remove_all(Dumps());
  }

  Cost Run(Command command) {
    command.arguments.insert(command.arguments.begin(), paths_.irtrace);
    const std::optional<Cost> cost = RunProcess(command);
    if (!cost) {
      board_.Fail(absl::StrCat(command.arguments[1], " ", command.arguments[2]),
                  absl::StrCat("irtrace did not exit with ", command.exit_code));
    }
    return cost.value_or(Cost());
  }

  std::string Path(std::string_view stem, size_t size, std::string_view extension) const {
    return fs::path(paths_.scratch) / absl::StrCat(stem, "_", size, extension);
  }
  std::string Dumps() const { return fs::path(paths_.scratch) / "dumps"; }
  std::string Table(size_t size) const { return Path("transformer", size, ".table"); }
  Command WriteTable(size_t size) { return {{"table", Transformer(size), "-o", Table(size)}}; }

  std::string Checked(std::string path, const absl::Status& written) {
    if (!written.ok()) board_.Fail(path, written.message());
    return path;
  }
  std::string Written(const std::string& path, std::string_view text) {
    return Checked(path, WriteFile(path, text));
  }

  std::string Transformer(size_t nodes) {
    std::string path = Path("transformer", nodes, ".onnx");
    if (fs::exists(path)) return path;
    return Checked(path, WriteTransformer({.layers = nodes / TransformerOptions::kNodesPerLayer,
                                           .distinct_layers = true},
                                          path));
  }

  std::string DumpOf(size_t errors, std::string folder) {
    if (!fs::exists(folder)) {
      const std::string model = ir::CallChain(3, "y = NEXT(x)", ir::BadAxes(errors, "x"));
      Run({{"check", Written(Path("errors", errors, ".onnxtxt"), model), "--dump-dir", folder}, 1});
    }
    return folder;
  }

  const CheckPaths& paths_;
  Scoreboard& board_;
};

}  // namespace

void GrowCommands(const CheckPaths& paths, Scoreboard& board) {
  CommandGrowth growth(paths, board);
  growth.OnTransformer();
  growth.OnHardModels();
  growth.OnDumps();
}

}  // namespace irtrace::bench
