// Fills in page.html. Every value is escaped on its way in, so a report's text stays text.
//
//   {{ report.level }}
//   {% if [not] report.source %} ... [{% else %} ...] {% endif %}
//   {% for frame in report.frames %} ... {{ loop.index }} {{ loop.is_first }} ... {% endfor %}
//   {% include style %}     the one way to insert a value as it is
//
// A statement at the start of a line takes the line's indentation with it.

#ifndef IRTRACE_DIAG_HTML_PAGE_TEMPLATE_H_
#define IRTRACE_DIAG_HTML_PAGE_TEMPLATE_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace irtrace::html {

// Text, a list, or an object. It is false if it is empty or was made from `false`.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): data is written as nested braces.
  Value() = default;
  Value(std::string text) : text_(std::move(text)) {}
  Value(bool flag) : text_(flag ? "true" : "false"), denied_(!flag) {}
  Value(const char* text) = delete;
  template <typename Number, typename = std::enable_if_t<std::is_integral_v<Number>>>
  Value(Number number) : text_(std::to_string(number)) {}
  Value(std::vector<Value> items) : items_(std::move(items)) {}
  Value(std::initializer_list<std::pair<std::string_view, Value>> fields);
  // NOLINTEND(google-explicit-constructor)

  // `name` outlives the value.
  void Set(std::string_view name, Value field);

  bool holds() const { return !denied_ && !(text_.empty() && items_.empty()); }
  const std::string& text() const { return text_; }
  const std::vector<Value>& items() const { return items_; }
  // Null if there is none.
  const Value* field(std::string_view name) const;

 private:
  std::string text_;
  bool denied_ = false;
  std::vector<Value> items_;
  // For an object, one for each item.
  std::vector<std::string_view> names_;
};

// A name that `data` lacks stands for an empty value.
std::string FillIn(std::string_view page, const Value& data);

}  // namespace irtrace::html

#endif  // IRTRACE_DIAG_HTML_PAGE_TEMPLATE_H_
