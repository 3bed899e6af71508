#include "irtrace/diag/testing/sample_failure.h"

#include <fstream>
#include <string>
#include <vector>

#include "irtrace/trace/trace.h"

namespace irtrace::testing {
namespace {

constexpr char kModel[] = R"(class Up(nn.Module):
    def forward(self, c, skip):
        low = self.grow(c)
        both = torch.cat([low, skip], dim=1)
        return self.conv(both)

class UNet(nn.Module):
    def forward(self, x):
        b = self.pool(x)
        c = self.pool(b)
        b = self.up2(c, b)
        return b
)";

constexpr char kAwkward[] =
    "{0} {x} }{ table[i](2) \\[a](1) vector<int> <script>alert(1)</script> <!-- \"q\" 'a' &lt; "
    "{{ 7 }} ``` \x1b[31m\a \xFF\xE2\x82 名前 😀\r\n# next | line\xF0\x9F";

// A frame's subject is its description, and a graph's activation is its listing.
struct CannedHost final : EvalHost {
  void Describe(const EvalFrame& frame, FrameDescription& out) const override {
    out = *frame.subject<FrameDescription>();
  }
  void List(const EvalFrame& graph, const ListingRequest& /*request*/,
            Listing& out) const override {
    out = *graph.activation<Listing>();
  }
};

ContextOptions InMemory(const std::filesystem::path& root) {
  return {.tool = "testcc",
          .version = "1.2.0",
          .source_root = root,
          .dump = {.enabled = false},
          .snapshot = {.listings = true}};
}

void WriteSource(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
}

// Uses `text` wherever a report takes any.
void EmitAllFields(const Location& at, const std::string& text) {
  const Rule rule{"TST003", "awkward-text", Level::kError, "{0}", text, text, text};
  const TraceGuard function(text, at);
  const TraceGuard module(ModuleScope{text, text});
  const DebugInfo info = Stamp();
  const CannedHost host;
  const FrameDescription described{text, text, {text, ""}, {text}};
  const Listing listing{.lines = {{text, info, &described}}};
  const GraphFrame graph("infer", info, &host, &described, &listing);
  const NodeFrame node("infer", Fuse(info, Stamp()), &host, &described);
  const SourceFrame source = UserFrame(*TraceManager::Current(), info);
  const SourceFrame recorded = FrontendFrame("recorded.py", 3, text, text);

  Diagnostic diagnostic(rule, text);
  const Diagnostic::Section section(diagnostic, Verbosity::kInfo, text);
  diagnostic.Log(Verbosity::kError, text)
      .AddLocation(at, text)
      .AddLocation(at, text)
      .AddStack(text, {recorded, source})
      .AddStep({source, text, {{text, text}, {"empty", ""}}, Stack(text, {{recorded}})})
      .AddDiagram({text, {{text, source, true}, {""}}, {{0, 1, text, 1, 103}, {1, 0}, {1, 1}}})
      .AddTag(text + "\xFE")
      .AddTag(text + "\xFD")
      .AddNote(text, {text})
      .AddHelp(text)
      .SetProperty(text, text)
      .SetCause(absl::InternalError(text))
      .Emit();
}

}  // namespace

absl::Status FailInSampleModel() {
  TraceManager traces;
  const TraceGuard active(traces);
  const SourceId file = traces.AddSource("model.py", kModel);
  const SourceId library = traces.AddSource("torch/nn/module.py");
  traces.source(library)->MarkAsLibrary();
  const auto stamp = [](const char* function, const Location& at, const ModuleScope& module = {}) {
    const TraceGuard in_function(function, at);
    const TraceGuard in_module(module);
    return Stamp();
  };
  const auto line = [&](uint32_t number) { return stamp("forward", Location(file, {number})); };
  const auto source = [&](uint32_t number) { return UserFrame(traces, line(number)); };

  const FrameDescription main{.name = "main", .parameters = {"x"}, .types = {"f32[1,4,30,30]"}};
  const FrameDescription call{.name = "y", .op = "up"};
  const FrameDescription up{"up", "", {"c", "skip"}, {"f32[1,4,7,7]", "f32[1,4,15,15]"}};
  const FrameDescription cat{"both", "Concat", {"low", "skip"}, {"f32[1,4,14,14]", up.types[1]}};
  const DebugInfo at_call =
      CalledFrom(stamp("_call_impl", Location(library, {1750}), {"up2", "Up"}),
                 stamp("forward", Location(file, {11, 13}, {11, 27})));
  const Listing main_listing{";",
                             {{"graph main(x: f32[1,4,30,30]) {"},
                              {"  b: f32[1,4,15,15] = MaxPool(x)", line(9)},
                              {"  c: f32[1,4,7,7] = MaxPool(b)", line(10)},
                              {"  y = up(c, b)", at_call, &call},
                              {"}"}}};
  const Listing up_listing{";",
                           {{"graph up(c: f32[1,4,7,7], skip: f32[1,4,15,15]) {"},
                            {"  low: f32[1,4,14,14] = ConvTranspose(c)", line(3)},
                            {"  both = Concat(low, skip)", line(4), &cat},
                            {"}"}},
                           1};

  const CannedHost host;
  const GraphFrame in_main("infer", line(8), &host, &main, &main_listing);
  const NodeFrame in_call("infer", at_call, &host, &call);
  const GraphFrame in_up("infer", line(2), &host, &up, &up_listing);
  const NodeFrame in_cat("infer", line(4), &host, &cat);
  return Diagnostic(kMismatch, 14, 15)
      .AddNote("how axis 2 came to differ",
               {"x 30 -> MaxPool 15 -> skip",
                "x 30 -> MaxPool 15 -> MaxPool 7 -> ConvTranspose 14 -> low"})
      .AddLocation(line(10), "an odd size is rounded down here")
      .AddDiagram({.description = "inputs of both",
                   .nodes = {{"Concat", source(4), true},
                             {"ConvTranspose", source(3), true},
                             {"MaxPool", source(10), true},
                             {"MaxPool", source(9), true},
                             {"x", {}, true},
                             {"up2.grow.weight"}},
                   .edges = {{1, 0, "f32[1,4,14,14]", 8, 10},
                             {3, 0, "f32[1,4,15,15]", 8, 10},
                             {2, 1, "f32[1,4,7,7]", 8, 9},
                             {5, 1, "f32[4,4,2,2]"},
                             {3, 2, "f32[1,4,15,15]", 8, 10},
                             {4, 3, "f32[1,4,30,30]", 8, 10}}})
      .AddHelp("the model was exported for x = [1,4,32,32]")
      .AddTag("shapes")
      .Fail();
}

Run SampleRun(const std::filesystem::path& root) {
  if (!root.empty()) WriteSource(root / "model.py", kModel);
  DiagnosticContext context(InMemory(root));
  const DiagnosticScope current(context);
  FailInSampleModel().IgnoreError();
  Diagnostic(kUnused, "mask").At(FrontendFrame("model.py", 8, "forward")).Emit();
  return context.run();
}

Run AwkwardRun(const std::filesystem::path& root) {
  DiagnosticContext context(InMemory(root));
  const DiagnosticScope current(context);
  TraceManager traces;
  const TraceGuard active(traces);
  const auto add = [&](const std::string& path, const std::string& text) {
    WriteSource(root / path, text);
    return traces.AddSource(path, text);
  };
  const SourceId wide =
      add("my modèle/a#1 100%.py", "\xEF\xBB\xBF名前 = {😀}[0](1)\r\n\tf(a,\r\n  b)\r\n");
  const SourceId broken = add("broken.py", "\xFF\xE2\x82 = bad\x1b[0m");
  const SourceId long_line =
      add("long.py", "é" + std::string(9000, 'a') + "BAD" + std::string(9000, 'z'));
  for (const Location& at : {
           Location(wide, {1, 10}, {1, 16}),
           Location(broken, {1, 7}, {1, 10}),
           Location(long_line, {1, 9003}, {1, 9006}),
           Location(traces.AddSource("C:\\Users\\Zoë\\..\\net.py"), {7}),
           Location(traces.AddSource("../out side.py"), {7}),
       }) {
    EmitAllFields(at, kAwkward);
  }
  for (const Location& at : {
           Location(wide, {2, 2}, {3, 5}),
           Location(wide, {2}, {3}),
           Location(wide, {1, 2}),
           Location(wide, {2, 99}, {2, 120}),
           Location(wide, {2, 2}, {90, 1}),
           Location(wide),
           Location(long_line, {1}),
           Location(long_line, {1, 5}, {1, 17000}),
           Location(traces.AddSource("<string>"), {1}),
           Location(),
       }) {
    Diagnostic(kUnused, "").SetMessage("").SetLevel(Level::kNone).At(at).Emit();
  }
  return context.run();
}

}  // namespace irtrace::testing
