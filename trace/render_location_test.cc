#include "irtrace/trace/render_location.h"

#include <optional>
#include <string>
#include <utility>

#include "catch2/catch_test_macros.hpp"
#include "irtrace/trace/strings.h"
#include "irtrace/trace/text.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace {
namespace {

SourceFrame In(std::string text, LineColumn begin, LineColumn end = {}) {
  TraceManager traces;
  return Resolve(traces, Location(traces.AddSource("m.py", std::move(text)), begin, end));
}

// Carets under the first `part` of a one-line text.
std::string Under(const std::string& text, const std::string& part) {
  const auto column = static_cast<uint32_t>(text.find(part) + 1);
  return RenderCarets(In(text, {1, column}, {1, column + static_cast<uint32_t>(part.size())}));
}

TEST_CASE("a location is shown in three ways") {
  SourceFrame frame = In("def f(x):\n    y = g(x) + 1\n", {2, 9}, {2, 13});
  frame.function = "f";
  CHECK(RenderCarets(frame) ==
        "2 |     y = g(x) + 1\n"
        "  |         ^^^^\n");
  CHECK(RenderMarked(frame) == "y = >>>g(x)<<< + 1");
  CHECK(RenderOneLine(frame) == "m.py:2:9 in f: y = g(x) + 1");
}

TEST_CASE("a location may lack an end, columns, a line or a file") {
  CHECK(RenderCarets(In("a = b", {1, 5})) == "1 | a = b\n  |     ^\n");
  CHECK(RenderCarets(In("  a = b  ", {1})) == "1 |   a = b  \n  |   ^^^^^\n");
  CHECK(RenderCarets(In("ab", {1, 90}, {1, 95})) == "1 | ab\n  |   ^\n");
  CHECK(RenderOneLine(In("a", {})) == "m.py");
  CHECK(RenderCarets(In("a", {})).empty());
  CHECK(RenderOneLine({}) == "<unknown>");
}

TEST_CASE("a window in a very long line knows how many characters lie before it") {
  std::string line;
  while (line.size() < 30'000) line += "名前 = é + \xE2\x82 \xFF\x80\x80\x80\x80 😀; ";
  TraceManager traces;
  const SourceId file = traces.AddSource("m.py", line + "\n" + line);
  for (uint32_t column = 1; column < line.size(); column += 97) {
    const Excerpt excerpt = Resolve(traces, Location(file, {2, column})).excerpt;
    REQUIRE(line.substr(excerpt.skipped_bytes).starts_with(excerpt.text));
    REQUIRE(excerpt.skipped_code_points == CountCodePoints(line.substr(0, excerpt.skipped_bytes)));
  }
}

TEST_CASE("carets count terminal cells") {
  CHECK(Under("\ta\t= bad", "bad") == "1 |     a   = bad\n  |           ^^^\n");
  CHECK(Under("名前 = 値 + 1", "値") == "1 | 名前 = 値 + 1\n  |        ^^\n");
  CHECK(Under("e\u0301 = o\u0308k", "o\u0308k") == "1 | e\u0301 = o\u0308k\n  |     ^^\n");
  CHECK(Under("\xFF\xE2\x82 = bad", "bad") == "1 | \uFFFD\uFFFD = bad\n  |      ^^^\n");
  CHECK(Under("\x1b[2J bad", "bad") == "1 | \\x1b[2J bad\n  |         ^^^\n");
  CHECK(RenderMarked(In("a名b", {1, 3}, {1, 5})) == "a>>>名<<<b");
}

TEST_CASE("a byte order mark and carriage returns take no columns") {
  const std::string text =
      "\xEF\xBB\xBF"
      "a = 1\r\nb = 2\r\n";
  CHECK(RenderCarets(In(text, {1, 1}, {1, 2})) == "1 | a = 1\n  | ^\n");
  CHECK(RenderMarked(In(text, {1, 5}, {2, 2})) == "a = >>>1\nb<<< = 2");
}

TEST_CASE("a range over several lines is marked on each") {
  CHECK(RenderCarets(In(std::string(8, '\n') + "y = f(a,\n\n      b) + 1\n", {9, 5}, {11, 9})) ==
        " 9 | y = f(a,\n"
        "   |     ^^^^\n"
        "10 |\n"
        "11 |       b) + 1\n"
        "   |       ^^\n");
}

TEST_CASE("a long range says how many lines it left out") {
  std::string text;
  for (int i = 0; i < 30; ++i) text += "x\n";
  CHECK(RenderCarets(In(text, {1}, {20})).ends_with("   | ... and 12 more lines\n"));
  CHECK(RenderMarked(In(text, {1}, {20})).ends_with("x<<<..."));
}

TEST_CASE("a range that runs past the end of its file ends with the file") {
  CHECK(RenderCarets(In("f(a,\n  b", {1, 2}, {70, 3})) == "1 | f(a,\n  |  ^^^\n2 |   b\n  |   ^\n");
}

TEST_CASE("a very long line is cut around the location") {
  const std::string carets =
      Under(std::string(1'000'000, 'a') + "BAD" + std::string(1'000'000, 'z'), "BAD");
  const size_t second_line = carets.find('\n') + 1;
  CHECK(carets.size() < 300);
  CHECK(carets.starts_with("1 | ...aaa"));
  CHECK(carets.substr(second_line - 7, 7) == "zzz...\n");
  CHECK(carets.substr(second_line + carets.find("BAD") - 1) == " ^^^\n");
}

TEST_CASE("source is loaded once and only when needed, and a changed line is noticed") {
  TraceManager traces;
  int loads = 0;
  traces.SetSourceLoader([&](const SourceFile& file) -> std::optional<LoadedSource> {
    ++loads;
    if (file.path() == "gone.py") return std::nullopt;
    return LoadedSource{"src/" + file.path(), "  same\nnew\n"};
  });
  const SourceId file = traces.AddSource("m.py");
  const SourceId gone = traces.AddSource("gone.py");
  traces.source(file)->RecordLine(1, "same");
  traces.source(file)->RecordLine(2, "old");
  traces.source(gone)->RecordLine(1, "kept");
  CHECK(traces.AddSource("m.py") == file);
  CHECK(loads == 0);

  CHECK(Resolve(traces, Location(file, {1})).excerpt == Excerpt{"  same", TextSource::kFile});
  CHECK(Resolve(traces, Location(file, {2})).excerpt == Excerpt{"old", TextSource::kChanged});
  CHECK(Resolve(traces, Location(file, {2})).file == "src/m.py");
  CHECK(loads == 1);
  CHECK(Resolve(traces, Location(gone, {1})).excerpt == Excerpt{"kept", TextSource::kRecorded});
}

TEST_CASE("a line that is recorded again, longer or shorter, leaves the others as they are") {
  TraceManager traces;
  SourceFile& file = *traces.source(traces.AddSource("m.py"));
  CHECK(file.RecordedLine(1) == std::nullopt);
  file.RecordLine(1, "first");
  file.RecordLine(2, "second");
  for (const std::string again : {"1st", "the very first", ""}) {
    file.RecordLine(1, again);
    CHECK(file.recorded_lines() == std::map<uint32_t, std::string>{{1, again}, {2, "second"}});
  }
}

TEST_CASE("a control character is found wherever it stands in a long text") {
  for (size_t at = 0; at < 150; ++at) {
    const std::string before(at, '~');
    const std::string after(150 - at, ' ');
    CHECK(Printable(Cat(before, "\x7f", after)) == Cat(before, "\\x7f", after));
  }
}

TEST_CASE("any bytes become text that cannot steer a terminal") {
  CHECK(ValidUtf8("a\xF0\x9F\x98z\xC0\xAF\xED\xA0\x80") ==
        "a\uFFFDz\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
  CHECK(Printable("a\nb\r\xC2\x9B" + std::string{'\xE2', '\x80', '\xAE'}) ==
        "a\\nb\\x0d\\x9b\\u202e");
  CHECK(CountCodePoints("a名😀") == 3);
  CHECK(Abbreviated("名前です", 7) == "名前...");
}

}  // namespace
}  // namespace irtrace
