#include "irtrace/diag/html/page_template.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/trace/strings.h"

namespace irtrace::html {
namespace {

// Literal text, and the tag that follows it.
struct Piece {
  std::string_view text;
  // Empty for {{ a value }}.
  std::string keyword;
  std::vector<std::string> words;
  // For `if`, `else` and `for`: the piece whose tag ends the block.
  size_t end = 0;
};

std::vector<Piece> Parse(std::string_view page) {
  std::vector<Piece> pieces;
  std::vector<size_t> open;
  while (true) {
    const size_t begin = std::min(page.find("{{ "), page.find("{% "));
    Piece& piece = pieces.emplace_back(Piece{page.substr(0, begin)});
    if (begin == std::string_view::npos) return pieces;
    const bool is_statement = page[begin + 1] == '%';
    const size_t end = page.find(is_statement ? " %}" : " }}", begin);
    piece.words = absl::StrSplit(AbslView(page.substr(begin + 3, end - begin - 3)), ' ');
    page.remove_prefix(end + 3);
    if (!is_statement) continue;

    const std::string_view unindented = piece.text.substr(0, piece.text.find_last_not_of(' ') + 1);
    if (unindented.ends_with('\n')) piece.text = unindented;
    piece.keyword = piece.words[0];
    if (piece.keyword == "else" || piece.keyword.starts_with("end")) {
      pieces[open.back()].end = pieces.size() - 1;
      open.pop_back();
    }
    if (piece.keyword == "else" || piece.keyword == "if" || piece.keyword == "for") {
      open.push_back(pieces.size() - 1);
    }
  }
}

class Filler {
 public:
  Filler(std::string_view page, const Value& data) : pieces_(Parse(page)), data_(data) {}

  std::string Fill() && {
    Block(0, pieces_.size() - 1);
    return std::move(out_);
  }

 private:
  const Value& Find(std::string_view path) const {
    const Value* value = &data_;
    for (const absl::string_view part : absl::StrSplit(AbslView(path), '.')) {
      const Value* next = value->field(StdView(part));
      for (const auto& [name, variable] : variables_) {
        if (value == &data_ && name == StdView(part)) next = variable;
      }
      if (next == nullptr) return empty_;
      value = next;
    }
    return *value;
  }

  // Writes up to the tag of `last`. Recurses only as deep as the template nests.
  void Block(size_t first, size_t last) {
    for (size_t at = first; at < last; ++at) {
      const Piece& piece = pieces_[at];
      out_ += piece.text;
      const Value& value = Find(piece.words.back());
      if (piece.keyword.empty()) {
        out_ += absl::StrReplaceAll(
            value.text(),
            {{"&", "&amp;"}, {"\"", "&quot;"}, {"'", "&apos;"}, {"<", "&lt;"}, {">", "&gt;"}});
      } else if (piece.keyword == "include") {
        out_ += value.text();
      } else if (piece.keyword == "for") {
        Loop(at, value.items());
        at = piece.end;
      } else if (piece.keyword == "else" ||
                 (piece.keyword == "if" && value.holds() == (piece.words[1] == "not"))) {
        at = piece.end;
      }
    }
    out_ += pieces_[last].text;
  }

  void Loop(size_t at, const std::vector<Value>& items) {
    for (size_t i = 0; i < items.size(); ++i) {
      const Value loop = {{"index", i}, {"is_first", i == 0}};
      variables_.insert(variables_.end(), {{pieces_[at].words[1], &items[i]}, {"loop", &loop}});
      Block(at + 1, pieces_[at].end);
      variables_.resize(variables_.size() - 2);
    }
  }

  const std::vector<Piece> pieces_;
  const Value& data_;
  const Value empty_;
  // Innermost last.
  std::vector<std::pair<std::string_view, const Value*>> variables_;
  std::string out_;
};

}  // namespace

Value::Value(std::initializer_list<std::pair<std::string_view, Value>> fields) {
  for (const auto& [name, field] : fields) Set(name, field);
}

void Value::Set(std::string_view name, Value field) {
  names_.push_back(name);
  items_.push_back(std::move(field));
}

const Value* Value::field(std::string_view name) const {
  const auto found = std::find(names_.begin(), names_.end(), name);
  return found == names_.end() ? nullptr : &items_[found - names_.begin()];
}

std::string FillIn(std::string_view page, const Value& data) { return Filler(page, data).Fill(); }

}  // namespace irtrace::html
