#include "irtrace/python/native/scopes.h"

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "irtrace/python/native/bindings.h"
#include "irtrace/trace/eval_stack.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::python {
namespace {

// _scopes.py names them in this order.
enum class ScopeKind {
  kManager,
  kLocation,
  kDerived,
  kFused,
  kModule,
  kCall,
  kGraphFrame,
  kNodeFrame,
  kContext,
  kInFlight,
  kTrial,
};

struct FrameState {
  // An irtrace.Host.
  nb::handle host;
  // The one that the frame is read in.
  TraceManager* manager;
};

// Describes a frame whose subject is a Python object, and whose activation is a FrameState.
class PythonHost final : public EvalHost {
 public:
  void Describe(const EvalFrame& frame, FrameDescription& out) const override {
    Call([&] {
      using Strings = std::vector<std::string>;
      std::tie(out.name, out.op, out.parameters, out.types) =
          nb::cast<std::tuple<std::string, std::string, Strings, Strings>>(
              frame.activation<FrameState>()->host.attr("describe")(Object(frame.subject())));
    });
  }

  void List(const EvalFrame& graph, const ListingRequest& /*request*/,
            Listing& out) const override {
    Call([&] {
      const auto [host, manager] = *graph.activation<FrameState>();
      out.comment = nb::cast<std::string>(host.attr("comment"));
      std::vector<Listing::Line> lines;
      for (const nb::handle line : host.attr("listing")(Object(graph.subject()))) {
        const auto [text, info, subject] =
            nb::cast<std::tuple<std::string, Handle, nb::handle>>(line);
        lines.push_back({text, info.In(manager), subject.is_none() ? nullptr : subject.ptr()});
      }
      out.lines = std::move(lines);
    });
  }

 private:
  static nb::handle Object(const void* pointer) { return static_cast<const PyObject*>(pointer); }

  // A host that raises loses its description, and Python's hook for such exceptions says why.
  template <typename Function>
  static void Call(Function function) {
    const nb::gil_scoped_acquire gil;
    try {
      function();
      return;
    } catch (nb::python_error& error) {
      error.restore();
    } catch (const nb::cast_error&) {
      PyErr_SetString(PyExc_TypeError, "an irtrace.Host returned a value of the wrong type");
    }
    PyErr_WriteUnraisable(nullptr);
  }
};

// A frame's label must outlive its copies, so each is kept for good.
const char* KeptLabel(std::string label) {
  static auto* const labels = new std::set<std::string>;
  return labels->insert(std::move(label)).first->c_str();
}

template <typename Frame>
std::shared_ptr<void> OpenFrame(const nb::tuple& scope) {
  static constexpr PythonHost kHost;
  struct Open {
    Open(const char* label, DebugInfo info, nb::handle subject, nb::handle host)
        : state{host, TraceManager::Current()},
          frame(label, info, host.is_none() ? nullptr : &kHost, subject.ptr(), &state) {}

    FrameState state;
    Frame frame;
  };
  const auto handle = nb::cast<Handle>(scope[2]);
  std::optional<TraceGuard> in_own_manager;
  if (handle.owner != nullptr) in_own_manager.emplace(handle.owner->manager());
  return std::make_shared<Open>(KeptLabel(nb::cast<std::string>(scope[1])), handle.info,
                                nb::handle(scope[3]), nb::handle(scope[4]));
}

std::shared_ptr<void> Open(const nb::tuple& scope) {
  const auto text = [&](int i) { return nb::cast<std::string>(scope[i]); };
  const auto info = [&](int i) { return nb::cast<Handle>(scope[i]).In(TraceManager::Current()); };
  switch (static_cast<ScopeKind>(nb::cast<int>(scope[0]))) {
    case ScopeKind::kManager:
      return std::make_shared<TraceGuard>(nb::cast<Traces&>(scope[1]).manager());
    case ScopeKind::kLocation: {
      const auto place = nb::cast<Place>(scope[1]);
      Traces* traces = Traces::Current();
      const Location at = traces != nullptr ? traces->stacks().Locate(place) : Location();
      return std::make_shared<TraceGuard>(std::get<5>(place), at);
    }
    case ScopeKind::kDerived:
      return std::make_shared<TraceGuard>(DeclareKind(scope[1]), info(2));
    case ScopeKind::kFused:
      return std::make_shared<TraceGuard>(
          Fusion{InCurrentManager(nb::cast<std::vector<Handle>>(scope[1]))});
    case ScopeKind::kModule:
      return std::make_shared<TraceGuard>(ModuleScope{text(1), text(2)});
    case ScopeKind::kCall:
      return std::make_shared<TraceGuard>(CallSite{info(1), text(2), {text(3), text(4)}});
    case ScopeKind::kGraphFrame:
      return OpenFrame<GraphFrame>(scope);
    case ScopeKind::kNodeFrame:
      return OpenFrame<NodeFrame>(scope);
    case ScopeKind::kContext:
      return OpenContext(scope[1]);
    case ScopeKind::kInFlight:
      return OpenInFlight(scope[1]);
    case ScopeKind::kTrial:
      return OpenTrial();
  }
  throw nb::value_error("there is no such kind of scope");
}

class OpenScopes;

constinit PyObject* g_variable = nullptr;
constinit thread_local OpenScopes* g_open = nullptr;

// One thread's C++ scopes. Python's thread state owns it, so it ends with the GIL held.
class OpenScopes {
 public:
  ~OpenScopes() {
    busy_ = true;
    CloseFrom(0);
    if (g_open == this) g_open = nullptr;
  }

  static OpenScopes& OfThisThread() {
    if (g_open != nullptr) return *g_open;
    g_open = new OpenScopes;
    const nb::capsule owner(g_open,
                            [](void* open) noexcept { delete static_cast<OpenScopes*>(open); });
    const nb::handle of_thread = PyThreadState_GetDict();
    of_thread["irtrace.scopes"] = owner;
    return *g_open;
  }

  bool Matches(nb::handle wanted) const { return matched_.is(wanted); }

  void Match(const nb::tuple& wanted) {
    // Finalizers and hosts may call in while scopes are being changed or read.
    if (busy_ || IsDescribing()) return;
    busy_ = true;
    matched_.reset();
    size_t shared = 0;
    while (shared < std::min(wanted.size(), open_.size()) &&
           open_[shared].scope.is(wanted[shared])) {
      ++shared;
    }
    try {
      CloseFrom(shared);
      for (size_t i = shared; i < wanted.size(); ++i) {
        auto scope = nb::cast<nb::tuple>(wanted[i]);
        std::shared_ptr<void> guard = Open(scope);
        open_.push_back({std::move(scope), std::move(guard)});
      }
    } catch (...) {
      busy_ = false;
      throw;
    }
    matched_ = wanted;
    busy_ = false;
  }

 private:
  struct Entry {
    // Keeps alive what the guard points at.
    nb::tuple scope;
    std::shared_ptr<void> guard;
  };

  void CloseFrom(size_t first) {
    while (open_.size() > first) open_.pop_back();
  }

  nb::object matched_;
  std::vector<Entry> open_;
  bool busy_ = false;
};

}  // namespace

void SyncScopes() {
  PyObject* value = nullptr;
  if (PyContextVar_Get(g_variable, nullptr, &value) != 0) throw nb::python_error();
  OpenScopes& open = OpenScopes::OfThisThread();
  if (!open.Matches(value)) return open.Match(nb::cast<nb::tuple>(nb::steal(value)));
  Py_DECREF(value);
}

const TraceKind& DeclareKind(nb::handle kind) {
  const auto [name, symbol, keeps_identity, gradient, is_origin, meaning, block] =
      nb::cast<std::tuple<std::string, std::string, bool, bool, bool, std::string, uint8_t>>(kind);
  TraceManager* traces = TraceManager::Current();
  if (traces == nullptr) return kCopy;
  return traces->DeclareKind({name, symbol, keeps_identity, gradient, is_origin, meaning,
                              static_cast<TraceKind::Block>(block)});
}

std::vector<DebugInfo> InCurrentManager(const std::vector<Handle>& handles) {
  std::vector<DebugInfo> infos;
  infos.reserve(handles.size());
  for (const Handle& handle : handles) infos.push_back(handle.In(TraceManager::Current()));
  return infos;
}

void BindScopes(nb::module_& module) {
  g_variable = PyContextVar_New("irtrace.scopes", nb::tuple().ptr());
  if (g_variable == nullptr) throw nb::python_error();
  module.attr("scopes") = nb::handle(g_variable);
  module.def("sync", &SyncScopes);
}

}  // namespace irtrace::python
