#include "irtrace/tools/bench/rapidjson_peer.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "irtrace/diag/sarif/prefetch.h"
#include "irtrace/diag/sarif/spelling.h"

#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include "rapidjson/document.h"
#include "rapidjson/stringbuffer.h"
#include "rapidjson/writer.h"

namespace irtrace::bench {
namespace {

constexpr size_t kDrainBytes = size_t{64} << 10;

class LogWriter {
 public:
  explicit LogWriter(const Output& output) : output_(output) {}

  void Log(const Run& run) {
    Object([&] {
      Field("$schema",
            "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
            "sarif-schema-2.1.0.json");
      Field("version", "2.1.0");
      ArrayOfOne("runs", [&] {
        Array("results", [&] {
          for (size_t index = 0; const auto& report : run.reports) {
            sarif::PrefetchAfter(run, index++);
            Object([&] { Result(*report); });
            if (buffer_.GetSize() >= kDrainBytes) Drain();
          }
        });
        RunMembers(run);
      });
    });
    Drain();
  }

 private:
  void Drain() {
    output_({buffer_.GetString(), buffer_.GetSize()});
    buffer_.Clear();
  }

  void String(std::string_view text) {
    json_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }
  void Field(std::string_view key, std::string_view value) {
    String(key);
    String(value);
  }
  void Field(std::string_view key, size_t value) {
    String(key);
    json_.Uint(static_cast<unsigned>(value));
  }
  void Object(auto members) {
    json_.StartObject();
    members();
    json_.EndObject();
  }
  void Object(std::string_view key, auto members) {
    String(key);
    Object(members);
  }
  void Array(std::string_view key, auto items) {
    String(key);
    json_.StartArray();
    items();
    json_.EndArray();
  }
  void ArrayOfOne(std::string_view key, auto members) {
    Array(key, [&] { Object(members); });
  }
  void Text(std::string_view key, std::string_view text) {
    Object(key, [&] { Field("text", text); });
  }

  // The view lasts until the next call.
  std::string_view Joined(const auto&... parts) {
    scratch_.clear();
    absl::StrAppend(&scratch_, parts...);
    return scratch_;
  }

  void Result(const Report& report) {
    const std::vector<StackFrame>& frames = report.snapshot.frames;
    const NodeSnapshot& node = *report.snapshot.node;
    const SourceFrame& primary = frames.back().source;
    Field("ruleId", report.rule->id);
    Field("level", LevelName(report.level));
    Joined(report.message, "\n", node.name, " = ", node.op);
    for (size_t i = 0; i < node.operands.size(); ++i) {
      absl::StrAppend(&scratch_, i == 0 ? "(" : ", ", node.operands[i].name, ": ",
                      node.operands[i].type);
    }
    Text("message", scratch_ += ')');
    ArrayOfOne("locations", [&] {
      Physical(primary);
      Array("logicalLocations", [&] { LogicalLocations(frames); });
    });
    ArrayOfOne("stacks", [&] {
      Text("message", "eval stack");
      Array("frames", [&] {
        for (size_t i = frames.size(); i-- > 0;) Object([&] { FrameLocation(frames[i], i); });
      });
    });
    ArrayOfOne("codeFlows", [&] {
      ArrayOfOne("threadFlows", [&] { Array("locations", [&] { Steps(frames); }); });
    });
    ArrayOfOne("graphs", [&] { InputsGraph(node); });
    Object("partialFingerprints", [&] {
      const std::string fingerprint = sarif::Fingerprint(report, &primary, module_);
      Field("irtrace/v1", Joined(fingerprint, ":", ++fingerprints_[fingerprint]));
    });
    Object("properties", [&] {
      Array("graphs", [] {});
      Field("node", node.name);
      Field("op", node.op);
      Field("module", module_);
    });
  }

  void Physical(const SourceFrame& source) {
    const std::string_view line = source.excerpt.text;
    Object("physicalLocation", [&] {
      Object("artifactLocation", [&] {
        Field("uri", source.file);
        Field("uriBaseId", "SRCROOT");
      });
      Object("region", [&] {
        Field("startLine", source.begin.line);
        Field("startColumn", source.begin.column);
        Field("endColumn", source.end.column);
        Text("snippet",
             line.substr(source.begin.column - 1, source.end.column - source.begin.column));
      });
      Object("contextRegion", [&] {
        Field("startLine", source.begin.line);
        Text("snippet", line);
      });
    });
  }

  // Leaves the path of the innermost module in `module_`.
  void LogicalLocations(const std::vector<StackFrame>& frames) {
    Object([&] {
      Field("name", frames.back().source.function);
      Field("kind", "function");
    });
    module_.clear();
    for (const StackFrame& frame : frames) {
      for (const ModuleName& module : frame.source.modules) {
        (module_ += module_.empty() ? "" : ".") += module.instance;
      }
    }
    std::string_view path = module_;
    for (size_t i = frames.size(); i-- > 0;) {
      for (const ModuleName& module : frames[i].source.modules) {
        Object([&] {
          Field("name", module.instance);
          Field("fullyQualifiedName", path);
          Field("decoratedName", module.type);
          Field("kind", "module");
        });
        path = path.substr(0, path.size() - module.instance.size() - 1);
      }
    }
  }

  // Keeps the encoded object in `locations_`, since the code flow shows it again.
  void FrameLocation(const StackFrame& frame, size_t number) {
    size_t begin = 0;
    Object("location", [&] {
      begin = buffer_.GetSize() - 1;
      Physical(frame.source);
      Text("message", Joined("#", number, " ", frame.source.function));
    });
    if (locations_.size() <= number) locations_.resize(number + 1);
    locations_[number].assign(buffer_.GetString() + begin, buffer_.GetSize() - begin);
  }

  // RawValue copies byte by byte, so it writes only the separator.
  void EncodedObject(std::string_view key, std::string_view encoded) {
    String(key);
    json_.RawValue("", 0, rapidjson::kObjectType);
    std::ranges::copy(encoded, buffer_.Push(encoded.size()));
  }

  void Steps(const std::vector<StackFrame>& frames) {
    for (size_t i = 0; i < frames.size(); ++i) {
      Object([&] {
        EncodedObject("location", locations_[i]);
        Field("nestingLevel", i);
      });
    }
  }

  void InputsGraph(const NodeSnapshot& node) {
    Text("description", "inputs");
    Array("nodes", [&] {
      for (size_t i = 0; i <= node.operands.size(); ++i) {
        Object([&] {
          Field("id", Joined("n", i));
          Text("label", i == 0 ? node.name : node.operands[i - 1].name);
        });
      }
    });
    Array("edges", [&] {
      for (size_t i = 0; i < node.operands.size(); ++i) {
        Object([&] {
          Field("id", Joined("e", i));
          Field("sourceNodeId", Joined("n", i + 1));
          Field("targetNodeId", "n0");
          Text("label", node.operands[i].type);
        });
      }
    });
  }

  void RunMembers(const Run& run) {
    Object("tool", [&] {
      Object("driver", [&] {
        Field("name", run.tool);
        Field("version", run.version);
        ArrayOfOne("rules", [&] { Descriptor(*run.reports.front()->rule); });
      });
    });
    Field("columnKind", "unicodeCodePoints");
    const auto root = [&] { Field("uri", Joined("file://", run.source_root, "/")); };
    Object("originalUriBaseIds", [&] { Object("SRCROOT", root); });
    ArrayOfOne("invocations", [&] {
      String("executionSuccessful");
      json_.Bool(true);
      Object("workingDirectory", root);
    });
  }

  void Descriptor(const Rule& rule) {
    Field("id", rule.id);
    Field("name", rule.name);
    Text("shortDescription", rule.summary);
    Text("fullDescription", rule.description);
    Text("help", rule.help);
    Object("defaultConfiguration", [&] { Field("level", LevelName(rule.level)); });
  }

  const Output& output_;
  rapidjson::StringBuffer buffer_{nullptr, 2 * kDrainBytes};
  rapidjson::Writer<rapidjson::StringBuffer> json_{buffer_};
  absl::flat_hash_map<std::string, size_t> fingerprints_;
  std::vector<std::string> locations_;
  std::string module_;
  std::string scratch_;
};

}  // namespace

void WriteSarifWithRapidJson(const Run& run, const Output& output) { LogWriter(output).Log(run); }

bool SameJson(std::string_view a, std::string_view b) {
  rapidjson::Document first;
  rapidjson::Document second;
  first.Parse(a.data(), a.size());
  second.Parse(b.data(), b.size());
  return !first.HasParseError() && !second.HasParseError() &&
         static_cast<const rapidjson::Value&>(first).operator==(second);
}

}  // namespace irtrace::bench
