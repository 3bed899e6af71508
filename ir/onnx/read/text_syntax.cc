#include "irtrace/ir/onnx/read/text_syntax.h"

#include <memory>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/ir/onnx/read/libonnx.h"
#include "irtrace/ir/onnx/read/views.h"
#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

namespace protobuf = google::protobuf;

constexpr int64_t kDefaultIrVersion = 10;
// A subgraph opens a list of attributes and a list of nodes.
constexpr size_t kMaxBrackets = 2 * ir::kMaxNesting + 16;

constexpr LazyRE2 kParseError = {R"((?s).*\(line: (\d+) column: (\d+)\).*\n(.*))", RE2::Latin1};

// Finds each node's operator and operands. Only a node has an `=` directly within braces.
class NodeScanner {
 public:
  NodeScanner(std::string_view text, SourceId file) : text_(text), file_(file) {}

  // False if brackets nest too deeply for libonnx's recursive parser.
  bool Scan() {
    for (; at_ < text_.size(); Advance()) {
      const char c = text_[at_];
      if (c == '#') {
        while (at_ + 1 < text_.size() && text_[at_ + 1] != '\n') Advance();
      } else if (!absl::ascii_isspace(c)) {
        Token(c);
      }
      if (open_.size() > kMaxBrackets) return false;
    }
    return true;
  }

  std::vector<Location> positions;

 private:
  struct Bracket {
    char opener;
    // The node within these braces whose operands have not been closed yet.
    std::optional<size_t> node;
  };

  LineColumn Here() const { return {line_, static_cast<uint32_t>(at_ - line_start_ + 1)}; }

  void Advance() {
    if (text_[at_++] != '\n') return;
    ++line_;
    line_start_ = at_;
  }

  void Token(char c) {
    if (std::exchange(expect_operator_, false)) BeginNode();
    if (c == '"') {
      for (Advance(); at_ + 1 < text_.size() && text_[at_] != '"'; Advance()) {
        if (text_[at_] == '\\' && at_ + 2 < text_.size()) Advance();
      }
      at_ = std::min(at_, text_.size() - 1);
    } else if (c == '=' && text_.substr(at_, 2) == "=>") {
      Advance();
    } else if (c == '=') {
      expect_operator_ = !open_.empty() && open_.back().opener == '{';
    } else if (std::string_view("([{<").find(c) != std::string_view::npos) {
      open_.push_back({c});
    } else if (std::string_view(")]}>").find(c) != std::string_view::npos && !open_.empty()) {
      open_.pop_back();
      if (c == ')' && !open_.empty() && open_.back().node)
        EndNode(*std::exchange(open_.back().node, {}));
    }
  }

  void BeginNode() {
    size_t length = 0;
    while (at_ + length < text_.size() &&
           (absl::ascii_isalnum(text_[at_ + length]) || text_[at_ + length] == '_' ||
            text_[at_ + length] == '.')) {
      ++length;
    }
    open_.back().node = positions.size();
    positions.emplace_back(file_, Here(),
                           LineColumn{line_, Here().column + static_cast<uint32_t>(length)});
  }

  // A node that spans lines is marked by its operator alone.
  void EndNode(size_t node) {
    const LineColumn begin = positions[node].begin();
    if (begin.line == line_) positions[node] = Location(file_, begin, {line_, Here().column + 1});
  }

  const std::string_view text_;
  const SourceId file_;
  size_t at_ = 0;
  uint32_t line_ = 1;
  size_t line_start_ = 0;
  std::vector<Bracket> open_;
  bool expect_operator_ = false;
};

const protobuf::FieldDescriptor* FieldOf(const protobuf::Message& message, int number) {
  return message.GetDescriptor()->FindFieldByNumber(number);
}

// Calls visit(item) for each message that a field holds.
template <typename Visit>
void ForEach(protobuf::Message& message, int number, Visit visit) {
  const protobuf::Reflection& fields = *message.GetReflection();
  const protobuf::FieldDescriptor* field = FieldOf(message, number);
  if (!field->is_repeated()) {
    if (fields.HasField(message, field)) visit(*fields.MutableMessage(&message, field));
    return;
  }
  for (int i = 0; i < fields.FieldSize(message, field); ++i)
    visit(*fields.MutableRepeatedMessage(&message, field, i));
}

protobuf::Message& Append(protobuf::Message& message, int number) {
  return *message.GetReflection()->AddMessage(&message, FieldOf(message, number));
}

// Numbers the nodes of a graph or a function in the order in which the text has them.
void Number(protobuf::Message& owner, int nodes, size_t& next) {
  ForEach(owner, nodes, [&](protobuf::Message& node) {
    protobuf::Message& entry = Append(node, NodeField::kMetadataProps);
    const protobuf::Reflection& fields = *entry.GetReflection();
    fields.SetString(&entry, FieldOf(entry, StringStringEntryField::kKey),
                     std::string(kPositionKey));
    fields.SetString(&entry, FieldOf(entry, StringStringEntryField::kValue), absl::StrCat(next++));
    ForEach(node, NodeField::kAttribute, [&](protobuf::Message& attribute) {
      for (const int graphs : {AttributeField::kG, AttributeField::kGraphs})
        ForEach(attribute, graphs,
                [&](protobuf::Message& graph) { Number(graph, GraphField::kNode, next); });
    });
  });
}

// What a file need not say.
void AddDefaults(protobuf::Message& model, int64_t opset) {
  const protobuf::Reflection& fields = *model.GetReflection();
  if (fields.FieldSize(model, FieldOf(model, ModelField::kOpsetImport)) == 0) {
    protobuf::Message& import = Append(model, ModelField::kOpsetImport);
    import.GetReflection()->SetInt64(&import, FieldOf(import, OperatorSetIdField::kVersion), opset);
  }
  if (!fields.HasField(model, FieldOf(model, ModelField::kIrVersion)))
    fields.SetInt64(&model, FieldOf(model, ModelField::kIrVersion), kDefaultIrVersion);
}

absl::Status Parse(const std::string& text, protobuf::Message& model) {
  absl::Status status = ParseWithLibonnx(text, model);
  if (status.ok()) return status;
  const std::string_view problem = status.message();
  std::string line;
  std::string column;
  std::string what;
  if (!RE2::FullMatch(problem, *kParseError, &line, &column, &what))
    return absl::InvalidArgumentError(problem);
  return absl::InvalidArgumentError(absl::StrCat("it is not valid ONNX text at line ", line,
                                                 ", column ", column, ": ", what,
                                                 ir::InvisibleCause(problem)));
}

}  // namespace

absl::StatusOr<TextModel> ParseTextModel(std::string_view text, SourceId file,
                                         int64_t default_opset) {
  if (text.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "it holds NUL bytes, so it is binary or UTF-16; text must be UTF-8");
  }
  NodeScanner scanner(text, file);
  if (!scanner.Scan()) {
    return absl::InvalidArgumentError(
        absl::StrCat("its graphs or types nest more than ", ir::kMaxNesting, " deep"));
  }
  const absl::StatusOr<std::unique_ptr<protobuf::Message>> made = NewModelProto();
  if (!made.ok()) return made.status();
  protobuf::Message& model = **made;
  if (absl::Status parsed = Parse(std::string(text), model); !parsed.ok()) return parsed;
  AddDefaults(model, default_opset);

  size_t count = 0;
  ForEach(model, ModelField::kGraph,
          [&](protobuf::Message& graph) { Number(graph, GraphField::kNode, count); });
  ForEach(model, ModelField::kFunctions,
          [&](protobuf::Message& function) { Number(function, FunctionField::kNode, count); });
  // No line is better than a wrong one.
  if (count != scanner.positions.size()) scanner.positions.clear();
  return TextModel{model.SerializeAsString(), std::move(scanner.positions)};
}

}  // namespace irtrace::onnx
