#include "irtrace/python/native/stack_table.h"

#include <algorithm>

#include "irtrace/trace/trace_guard.h"

namespace irtrace::python {
namespace {

// Equal to no key that a walker gives.
constexpr uintptr_t kNoKey = ~uintptr_t{0};

// In instructions and their caches.
constexpr Py_ssize_t kLongCode = 4096;

constinit PyObject* g_describe_file = nullptr;
constinit uint64_t g_generation = 0;
constinit const IrtraceWalker* g_walker = &kIrtraceFastestWalker;

bool IsKept(Treatment treatment) { return treatment <= Treatment::kFold; }

// Stacks mostly differ only in their last few frames, so the rest is compared as one block.
size_t SharedLength(const uintptr_t* a, const uintptr_t* b, size_t size) {
  const size_t block = size - std::min<size_t>(size, 2);
  const size_t start = std::equal(a, a + block, b) ? block : 0;
  return std::mismatch(a + start, a + size, b + start).first - a;
}

}  // namespace

void StackTable::SetFileDescriber(nb::handle describe) {
  Py_XSETREF(g_describe_file, describe.inc_ref().ptr());
  ++g_generation;
}

void StackTable::UsePublicApi(bool use) {
  g_walker = use ? &kIrtracePublicWalker : &kIrtraceFastestWalker;
  ++g_generation;
}

const IrtraceWalker& StackTable::walker() { return *g_walker; }

void StackTable::ForgetIfStale() {
  if (generation_ == g_generation) [[likely]] {
    return;
  }
  generation_ = g_generation;
  last_depth_ = 0;
  sites_.clear();
  places_.clear();
  // Releasing these may run Python code, which must find the tables whole.
  const auto codes = std::exchange(codes_, {});
  absl::erase_if(files_, [](const auto& entry) { return !entry.second.given; });
}

const StackTable::File& StackTable::FileAt(const std::string& path, bool refresh) {
  if (const auto known = files_.find(path);
      known != files_.end() && (known->second.given || !refresh)) {
    return known->second;
  }
  const auto [number, lines] =
      nb::cast<std::pair<int, nb::object>>(nb::handle(g_describe_file)(path));
  File& file = files_[path];
  if (file.lines.is(lines)) return file;
  file = {.treatment = static_cast<Treatment>(number), .lines = lines};
  if (!IsKept(file.treatment)) return file;
  auto text = nb::cast<std::string>(nb::str("").attr("join")(lines));
  file.id = text.empty() ? traces_.AddSource(path) : traces_.AddSource(path, std::move(text));
  if (SourceFile* source = traces_.source(file.id);
      source != nullptr && file.treatment == Treatment::kFold) {
    source->MarkAsLibrary();
  }
  return file;
}

void StackTable::AddSource(const std::string& path, std::string text) {
  files_[path] = {.id = traces_.AddSource(path, std::move(text)), .given = true};
}

const StackTable::Code& StackTable::CodeOf(PyCodeObject* code) {
  if (const auto known = codes_.find(code); known != codes_.end()) return known->second;
  const nb::object object = nb::borrow(reinterpret_cast<PyObject*>(code));
  const File file = FileAt(nb::cast<std::string>(nb::handle(code->co_filename)), true);
  Code added{object, file.id, file.treatment, nb::cast<std::string>(nb::handle(code->co_name))};
  // The methods that dataclasses generates have no source that anybody wrote.
  if (nb::cast<std::string>(nb::handle(code->co_qualname)).starts_with("__create_fn__.")) {
    added.treatment = Treatment::kDrop;
  }
  if (IsKept(added.treatment) && Py_SIZE(code) > kLongCode) {
    int offset = 0;
    for (const nb::handle each : object.attr("co_positions")()) {
      const auto field = [&](int i) {
        const nb::handle value = PyTuple_GET_ITEM(each.ptr(), i);
        return value.is_none() ? -1 : nb::cast<int>(value);
      };
      const Position next{offset, field(0), field(1), field(2), field(3)};
      const auto place = [](const Position& p) {
        return std::tie(p.line, p.end_line, p.column, p.end_column);
      };
      if (offset == 0 || place(next) != place(added.positions.back())) {
        added.positions.push_back(next);
      }
      offset += 2;
    }
  }
  return codes_.try_emplace(code, std::move(added)).first->second;
}

StackTable::Site StackTable::Resolve(const IrtraceFrame& frame) {
  if (const auto known = sites_.find({frame.code, frame.offset}); known != sites_.end()) {
    return known->second;
  }
  const Code& code = CodeOf(frame.code);
  Site site{.treatment = code.treatment,
            .is_glue = code.function == "<lambda>" &&
                       PyUnicode_CompareWithASCIIString(frame.code->co_filename, "<string>") == 0};
  if (IsKept(code.treatment)) {
    Position at{std::max(static_cast<int>(frame.offset), 0), -1, -1, -1, -1};
    if (code.positions.empty()) {
      PyCode_Addr2Location(frame.code, at.offset, &at.line, &at.column, &at.end_line,
                           &at.end_column);
    } else {
      at = *--std::ranges::upper_bound(code.positions, at.offset, {}, &Position::offset);
    }
    const auto from = [](int line, int column) {
      return LineColumn{static_cast<uint32_t>(std::max(line, 0)),
                        static_cast<uint32_t>(column + 1)};
    };
    site.info = tree_.Site(code.function, Location(code.file, from(at.line, at.column),
                                                   from(at.end_line, at.end_column)));
  }
  return sites_[{frame.code, frame.offset}] = site;
}

StackTable::Prefix StackTable::Extend(Prefix& outer, Site site) {
  if (IsKept(site.treatment) && !(site.is_glue && outer.entered)) {
    if (!outer.outside && !outer.call.known()) outer.call = tree_.Call(outer.site, outer.caller);
    return {.site = site.info,
            .caller = outer.outside ? DebugInfo() : outer.call,
            .entered = outer.entered};
  }
  Prefix same = outer;
  if (site.treatment == Treatment::kEntry && !same.entered) same.entered = same.outside = true;
  return same;
}

DebugInfo StackTable::StampLive() {
  while (true) {
    ForgetIfStale();
    const size_t room = keys_.size();
    const size_t depth = g_walker->keys(keys_.data() + room, room);
    if (depth >= room) {
      keys_.resize(2 * room + 64);
      frames_.resize(keys_.size());
      last_keys_.resize(keys_.size());
      prefixes_.resize(keys_.size() + 1);
      continue;
    }
    const uintptr_t* keys = keys_.data() + (room - depth);
    size_t level = SharedLength(keys, last_keys_.data(), std::min(depth, last_depth_));
    const size_t changed = depth - level;
    g_walker->frames(frames_.data(), changed);
    for (; level < depth; ++level) {
      const IrtraceFrame frame = frames_[depth - 1 - level];
      Site site;
      if (frame.code != nullptr) {
        const auto known = sites_.find({frame.code, frame.offset});
        if (known == sites_.end()) break;
        site = known->second;
      }
      last_keys_[level] = keys[level] == 0 || frame.offset < 0 ? kNoKey : keys[level];
      prefixes_[level + 1] = Extend(prefixes_[level], site);
    }
    if (changed > 0) last_depth_ = level;
    if (level == depth) return CallTree::Stamp(prefixes_[depth].site, prefixes_[depth].caller);

    // Resolving may let other threads use this table, so the stamp starts again after it.
    const std::vector<IrtraceFrame> rest(frames_.data(), frames_.data() + (depth - level));
    for (const IrtraceFrame& frame : rest) {
      if (frame.code != nullptr) Resolve(frame);
    }
  }
}

DebugInfo StackTable::StampFrames(const std::vector<IrtraceFrame>& frames) {
  ForgetIfStale();
  Prefix prefix;
  for (const IrtraceFrame& frame : frames) prefix = Extend(prefix, Resolve(frame));
  return CallTree::Stamp(prefix.site, prefix.caller);
}

Location StackTable::Locate(const Place& place) {
  const auto& [path, line, column, end_line, end_column, function] = place;
  SourceId id = FileAt(path, false).id;
  if (id == SourceId::kUnknown) id = traces_.AddSource(path);
  return Location(id, {line, column}, {end_line, end_column});
}

DebugInfo StackTable::StampPlaces(const std::vector<Place>& places) {
  ForgetIfStale();
  Prefix prefix;
  for (const Place& place : places) {
    // The file may have been edited and run again since the place was last seen.
    const File& file = FileAt(std::get<0>(place), true);
    Site site{.treatment = file.treatment};
    if (IsKept(site.treatment)) {
      DebugInfo& known = places_[{file.id, place}];
      if (!known.known()) known = tree_.Site(std::get<5>(place), Locate(place));
      site.info = known;
    }
    prefix = Extend(prefix, site);
  }
  return CallTree::Stamp(prefix.site, prefix.caller);
}

size_t StackTable::bytes_reserved() const {
  size_t bytes = tree_.bytes_reserved() + sites_.capacity() * (sizeof(SiteKey) + sizeof(Site) + 1) +
                 places_.capacity() * (sizeof(Place) + sizeof(Site) + 1);
  for (const auto& [address, code] : codes_) {
    bytes += sizeof(Code) + code.positions.capacity() * sizeof(Position);
  }
  return bytes;
}

}  // namespace irtrace::python
