#include "irtrace/ir/text/parser.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/builtins.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/ir/text/parse_values.h"
#include "irtrace/ir/text/printer.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {
namespace {

constexpr int64_t kMaxOutputs = 1 << 20;

// A graph and its origins may be named before they are defined, so the file is read in passes: the
// top level, then the graphs' headers, then their bodies from the outermost in.
class Parser {
 public:
  Parser(SourceId file, TraceManager& traces, Module& module)
      : file_(file),
        tokens_(*traces.source(file)->text()),
        origins_(tokens_, traces),
        module_(module) {}

  std::optional<SyntaxError> Parse() && {
    TopLevel();
    if (scopes_.empty()) tokens_.Fail(tokens_.Peek(), "the file has no graph");
    for (Scope& scope : scopes_) Header(scope);
    for (Scope& scope : scopes_) FindParent(scope);
    std::vector<Scope*> order;
    order.reserve(scopes_.size());
    for (Scope& scope : scopes_) order.push_back(&Nest(scope));
    std::ranges::stable_sort(order, {}, &Scope::depth);
    for (Scope* scope : order) Body(*scope);
    if (tokens_.error()) return tokens_.error();
    module_.Finish();
    for (const GraphUse& use : graph_uses_) CheckCaptures(use);
    return tokens_.error();
  }

 private:
  struct Scope {
    // Where the header begins, and later the body.
    Tokens::Position position;
    Graph* graph = nullptr;
    Token within;
    Scope* parent = nullptr;
    size_t depth = 0;
    absl::flat_hash_map<std::string, Node*> nodes;
  };

  struct GraphUse {
    Token token;
    const Graph* used;
    const Graph* user;
    size_t nodes_before;
  };

  void TopLevel() {
    if (tokens_.Is(TokenKind::kNewline)) tokens_.EndLine();
    while (!tokens_.Is(TokenKind::kEnd)) {
      if (tokens_.Is("!")) {
        origins_.Definition();
      } else if (tokens_.Take("irtrace")) {
        const Token version = tokens_.Peek();
        if (tokens_.Integer("a format version", 1) > kTextFormatVersion) {
          tokens_.Fail(version,
                       absl::StrCat("the file has format version ", version.text,
                                    ", and this irtrace reads up to ", kTextFormatVersion));
        }
        tokens_.EndLine();
      } else if (tokens_.Take("opset")) {
        const std::string domain = tokens_.Name("a domain");
        module_.opsets()[domain] = tokens_.Integer("a version", 0, INT32_MAX);
        tokens_.EndLine();
      } else if (tokens_.Take("graph")) {
        scopes_.push_back({tokens_.position()});
        while (!tokens_.Is("}") && !tokens_.Is("graph") && !tokens_.Is(TokenKind::kEnd))
          tokens_.SkipLine();
        if (tokens_.Take("}")) tokens_.EndLine();
      } else {
        tokens_.Expected("'graph', 'opset' or an origin");
      }
    }
  }

  // Calls `make`, and gives the result the origin that `at` names, or else its place in the file.
  template <typename Make>
  auto* Stamped(std::string_view function, const Location& place, Make make) {
    if (tokens_.Take("at")) {
      const DebugInfo origin = origins_.Reference();
      auto* made = make();
      made->debug_info = origin;
      return made;
    }
    const TraceGuard at(function, place);
    return make();
  }

  void Define(Scope& scope, const Token& name, Node* node) {
    if (!scope.nodes.emplace(name.value(), node).second)
      tokens_.Fail(name, absl::StrCat(name.text, " is defined twice"));
  }

  Token Named(TokenKind kind) {
    if (!tokens_.Is(kind)) tokens_.Expected(kind == TokenKind::kNode ? "a %name" : "a @name");
    return tokens_.Next();
  }

  void Header(Scope& scope) {
    tokens_.Seek(scope.position);
    const Token name = Named(TokenKind::kGraph);
    std::vector<Attribute> defaults = ParseAttributes(tokens_, module_.types());
    std::vector<std::pair<Token, const Type*>> parameters;
    tokens_.Expect("(");
    tokens_.List(")", [&] {
      const Token parameter = Named(TokenKind::kNode);
      parameters.emplace_back(parameter,
                              tokens_.Take(":") ? ParseType(tokens_, module_.types()) : nullptr);
    });
    if (tokens_.Take("within")) scope.within = Named(TokenKind::kGraph);
    const bool names_origin = tokens_.Is("at");
    scope.graph = Stamped(name.value(), Location(file_, name.begin, name.end()),
                          [&] { return module_.AddGraph(name.value()); });
    scope.graph->defaults = std::move(defaults);
    for (const auto& [parameter, type] : parameters) {
      const TraceGuard at(scope.graph->name, Location(file_, parameter.begin, parameter.end()));
      Node* node = module_.AddParameter(scope.graph, parameter.value(), type);
      if (names_origin) node->debug_info = scope.graph->debug_info;
      Define(scope, parameter, node);
    }
    if (!graphs_.emplace(name.value(), &scope).second)
      tokens_.Fail(name, absl::StrCat(name.text, " is defined twice"));
    tokens_.Expect("{");
    tokens_.EndLine();
    scope.position = tokens_.position();
  }

  Scope* FindGraph(const Token& name) {
    const auto found = graphs_.find(name.value());
    if (found != graphs_.end()) return found->second;
    tokens_.Fail(name, absl::StrCat("there is no graph ", name.text));
    return nullptr;
  }

  void FindParent(Scope& scope) {
    if (scope.within.kind != TokenKind::kGraph) return;
    if (&scope == &scopes_.front())
      tokens_.Fail(scope.within, "the first graph is the main one, and cannot be within another");
    scope.parent = FindGraph(scope.within);
  }

  Scope& Nest(Scope& scope) {
    for (const Scope* outer = scope.parent; outer != nullptr && scope.depth <= kMaxNesting;
         outer = outer->parent)
      ++scope.depth;
    if (scope.depth > kMaxNesting) {
      tokens_.Fail(scope.within,
                   absl::StrCat("graphs are within each other in a circle, or more than ",
                                kMaxNesting, " deep"));
    } else if (scope.parent != nullptr) {
      scope.graph->parent = scope.parent->graph;
    }
    return scope;
  }

  Node* Operand(Scope& scope) {
    if (tokens_.Take("none")) return nullptr;
    const Token name = tokens_.Peek();
    if (name.kind == TokenKind::kGraph) {
      const Scope* used = FindGraph(tokens_.Next());
      if (used == nullptr) return nullptr;
      if (used->parent != nullptr && !used->parent->graph->Encloses(scope.graph)) {
        tokens_.Fail(name, absl::StrCat(name.text, " can be named only within @",
                                        used->parent->graph->name));
      }
      graph_uses_.push_back({name, used->graph, scope.graph,
                             scope.graph->parameters.size() + scope.graph->nodes.size()});
      return used->graph->value;
    }
    const std::string value = Named(TokenKind::kNode).value();
    for (const Scope* owner = &scope; owner != nullptr && !tokens_.error(); owner = owner->parent) {
      if (const auto found = owner->nodes.find(value); found != owner->nodes.end())
        return found->second;
    }
    tokens_.Fail(name, absl::StrCat(name.text, " is not defined before this"));
    return nullptr;
  }

  // The operator's name, or for a call of a value its first operand.
  OperatorSpec Callee(Scope& scope, std::vector<Node*>& operands) {
    if (tokens_.Is(TokenKind::kNode) || tokens_.Is(TokenKind::kGraph)) {
      operands.push_back(Operand(scope));
      return {.name = "call", .builtin = true};
    }
    OperatorSpec spec{.builtin =
                          IsBuiltinName(tokens_.Peek().text) && tokens_.PeekSecond().text != "::"};
    spec.name = tokens_.Name("an operator");
    if (tokens_.Take("::")) spec.domain = std::exchange(spec.name, tokens_.Name("an operator"));
    if (spec.builtin) return spec;
    spec.version = tokens_.Take("#") ? tokens_.Integer("a version", 0, INT32_MAX)
                                     : module_.VersionOf(spec.domain);
    return spec;
  }

  // What follows the colon is the result of an analysis, for the reader only.
  void SkipInferredType() {
    size_t depth = 0;
    while (!tokens_.Is(TokenKind::kNewline) && !tokens_.Is(TokenKind::kEnd) &&
           (depth > 0 || !(tokens_.Is("recorded") || tokens_.Is("node") || tokens_.Is("at")))) {
      const std::string_view text = tokens_.Next().text;
      if (text == "[" || text == "{") ++depth;
      if ((text == "]" || text == "}") && depth > 0) --depth;
    }
  }

  void Statement(Scope& scope) {
    const Token name = Named(TokenKind::kNode);
    tokens_.Expect("=");
    const LineColumn begin = tokens_.Peek().begin;
    const bool is_constant = tokens_.PeekSecond().text != "::" && tokens_.Take("const");
    const Type* type = is_constant ? ParseType(tokens_, module_.types()) : nullptr;
    std::vector<Node*> operands;
    OperatorSpec spec;
    if (!is_constant) {
      spec = Callee(scope, operands);
      spec.attributes = ParseAttributes(tokens_, module_.types());
      tokens_.Expect("(");
      tokens_.List(")", [&] { operands.push_back(Operand(scope)); });
    }
    const Location place(file_, begin, tokens_.Previous().end());
    if (!is_constant) {
      if (!spec.builtin && tokens_.Take("outputs"))
        spec.outputs = tokens_.Integer("a count of outputs", 0, kMaxOutputs);
      if (tokens_.Take(":")) SkipInferredType();
      if (tokens_.Take("recorded")) type = ParseType(tokens_, module_.types());
    }
    // A node from a frontend has a name only if the frontend gave it one.
    const std::string label = tokens_.Take("node")              ? tokens_.Name("the node's name")
                              : tokens_.Is("at") || is_constant ? ""
                                                                : name.value();
    if (tokens_.error()) return;
    Node* node = Stamped(scope.graph->name, place, [&] {
      return is_constant ? module_.AddConstant(scope.graph, name.value(), type)
                         : module_.AddCall(scope.graph, name.value(),
                                           module_.GetOperator(std::move(spec)), operands);
    });
    node->type = type;
    node->label = module_.Keep(label);
    Define(scope, name, node);
    tokens_.EndLine();
  }

  void Body(Scope& scope) {
    tokens_.Seek(scope.position);
    while (tokens_.Is(TokenKind::kNode)) Statement(scope);
    if (!tokens_.Take("return")) return tokens_.Expected("a %name or 'return'");
    if (!tokens_.Is(TokenKind::kNewline)) {
      do {
        scope.graph->outputs.push_back(Operand(scope));
      } while (tokens_.Take(","));
    }
    tokens_.EndLine();
    tokens_.Expect("}");
  }

  void CheckCaptures(const GraphUse& use) {
    for (const Node* capture : use.used->captures) {
      if (capture->graph != use.user || capture->index < use.nodes_before) continue;
      tokens_.Fail(use.token, absl::StrCat(use.token.text, " uses %", capture->name,
                                           ", which is not defined before this"));
    }
  }

  const SourceId file_;
  Tokens tokens_;
  OriginParser origins_;
  Module& module_;
  std::deque<Scope> scopes_;
  absl::flat_hash_map<std::string, Scope*> graphs_;
  std::vector<GraphUse> graph_uses_;
};

}  // namespace

std::optional<SyntaxError> Parse(SourceId file, TraceManager& traces, Module& module) {
  std::optional<SyntaxError> error = Parser(file, traces, module).Parse();
  if (!error) return error;
  const uint32_t line = error->begin.line;
  error->message += InvisibleCause(traces.source(file)->Lines(line, line).value_or(""));
  return error;
}

}  // namespace irtrace::ir
