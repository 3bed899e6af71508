// Stamping and the queries, and the entry point of the module.

#include "irtrace/trace/provenance.h"

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "irtrace/python/native/bindings.h"
#include "irtrace/python/native/frame_scanner.h"
#include "irtrace/python/native/handles.h"
#include "irtrace/python/native/scopes.h"
#include "irtrace/python/stamp.h"
#include "irtrace/trace/audit.h"
#include "irtrace/trace/path_role.h"
#include "irtrace/trace/render_location.h"
#include "irtrace/trace/render_stack.h"
#include "irtrace/trace/snapshot.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::python {
namespace {

Handle StampHere() {
  SyncScopes();
  Traces* traces = Traces::Current();
  if (CallTree::GuardsGiveLocation()) return {irtrace::Stamp(), traces};
  if (traces != nullptr) return {traces->stacks().StampLive(), traces};
  // Nothing says when a C++ host's own manager ends, so no table is kept for it.
  TraceManager* manager = TraceManager::Current();
  return {manager != nullptr ? StackTable(*manager).StampLive() : DebugInfo()};
}

// For callers that are not nanobind's. Returns false with a Python exception set.
template <typename Function>
bool Succeeds(Function function) {
  try {
    function();
    return true;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return false;
}

PyObject* StampFromPython(PyObject* /*module*/, PyObject* /*nothing*/) {
  Handle handle;
  return Succeeds([&] { handle = StampHere(); }) ? NewHandleObject(handle) : nullptr;
}

template <typename Function>
void NeverFailing(Function function) {
  const nb::error_scope pending;
  if (!Succeeds(function)) PyErr_WriteUnraisable(nullptr);
}

constexpr internal::HostApi kHostApi = {
    .sync = [] { NeverFailing(SyncScopes); },
    .stamp =
        [] {
          DebugInfo info;
          NeverFailing([&] { info = StampHere().info; });
          return info;
        },
    .to_python =
        [](DebugInfo info) {
          return Succeeds(SyncScopes) ? NewHandleObject(Handle::InCurrent(info)) : nullptr;
        },
    .from_python =
        [](PyObject* object, DebugInfo* info) {
          Handle handle;
          if (ReadHandleObject(object, handle)) {
            return Succeeds([&] {
              SyncScopes();
              *info = handle.In(TraceManager::Current());
            });
          }
          PyErr_Format(PyExc_TypeError, "expected an irtrace.DebugInfo, but got %s",
                       Py_TYPE(object)->tp_name);
          return false;
        },
};

// Runs `make` in the current manager, or with none, in that of the first of `parents`.
template <typename Make>
Handle MadeFrom(const std::vector<Handle>& parents, Make make) {
  SyncScopes();
  std::optional<TraceGuard> borrowed;
  for (const Handle& parent : parents) {
    if (TraceManager::Current() == nullptr && parent.owner != nullptr) {
      borrowed.emplace(parent.owner->manager());
    }
  }
  return Handle::InCurrent(make(InCurrentManager(parents)));
}

nb::tuple KindFields(const TraceKind& kind) {
  return nb::make_tuple(Text(kind.name), Text(kind.symbol), kind.keeps_identity, kind.gradient,
                        kind.is_origin, Text(kind.meaning), static_cast<int>(kind.block));
}

nb::list StackFields(const TraceManager& traces, const CallStack& stack) {
  nb::list frames;
  for (const CallFrame& frame : stack.frames) frames.append(FrameFields(Resolve(traces, frame)));
  return frames;
}

void BindStamping(nb::module_& module) {
  static PyMethodDef functions[] = {
      {"stamp", StampFromPython, METH_NOARGS,
       "stamp()\n--\n\nProvenance for one new node: the live Python stack, unless a guard gives a "
       "location.\n\nWith no manager it is unknown."},
      {}};
  if (PyModule_AddFunctions(module.ptr(), functions) != 0) throw nb::python_error();
  module.attr("host_api_1") = nb::capsule(&kHostApi, internal::kCapsuleName);
  module.def(
      "stamp_in",
      [](const std::string& instance, const std::string& type) {
        SyncScopes();
        const TraceGuard within(ModuleScope{instance, type});
        return StampHere();
      },
      nb::arg("instance"), nb::arg("type_name") = "",
      "One stamp() under in_module(), without the cost of the scope.");
  nb::class_<FrameScanner>(module, "FrameScanner")
      .def(nb::init<>())
      .def("scan", &FrameScanner::Scan);
  module.def("stamp_places", [](const std::vector<Place>& places) {
    SyncScopes();
    Traces* traces = Traces::Current();
    return Handle{traces != nullptr ? traces->stacks().StampPlaces(places) : DebugInfo(), traces};
  });
  module.def("stamp_frames", [](const std::vector<std::pair<nb::handle, Py_ssize_t>>& given) {
    std::vector<IrtraceFrame> frames;
    for (const auto& [code, offset] : given) {
      if (!PyCode_Check(code.ptr())) throw nb::type_error("expected a code object");
      frames.push_back({reinterpret_cast<PyCodeObject*>(code.ptr()), offset});
    }
    SyncScopes();
    Traces* traces = Traces::Current();
    return Handle{traces != nullptr ? traces->stacks().StampFrames(frames) : DebugInfo(), traces};
  });
  module.def("derive", [](nb::handle kind, Handle parent) {
    return MadeFrom({parent}, [&](const auto& from) { return Derive(DeclareKind(kind), from[0]); });
  });
  module.def("fuse", [](const std::vector<Handle>& parents) {
    return MadeFrom(parents, [](const auto& from) { return Fuse(from); });
  });
  module.def("called_from", [](Handle callee, Handle caller) {
    return MadeFrom({callee, caller}, [](const auto& of) { return CalledFrom(of[0], of[1]); });
  });
  module.def("rename", [](Handle info, const std::string& name) {
    return MadeFrom({info}, [&](const auto& of) { return Rename(of[0], name); });
  });
  module.def("builtin_kinds", [] {
    nb::list kinds;
    for (const TraceKind* kind : {&kCopy, &kResolve, &kPhi, &kIfTrue, &kIfFalse, &kIfAfter,
                                  &kLoopHeader, &kLoopBody, &kLoopAfter, &kSpecialize, &kInline,
                                  &kOptimize, &kForwardGradient, &kBackwardGradient, &kGenerated}) {
      kinds.append(KindFields(*kind));
    }
    return kinds;
  });
  module.def("set_file_describer", &StackTable::SetFileDescriber);
  module.def("use_public_frame_api", &StackTable::UsePublicApi);
  module.def("role_of_path",
             [](const std::string& path) { return static_cast<int>(RoleOfPath(path)); });
}

void BindQueries(nb::module_& module) {
  module.def("stack", [](Handle of) {
    return StackFields(of.manager(), InlinedStack(of.manager(), of.info));
  });
  module.def("user_frame", [](Handle of) { return FrameFields(UserFrame(of.manager(), of.info)); });
  module.def("carets", [](Handle of) { return RenderCarets(UserFrame(of.manager(), of.info)); });
  module.def("module_path", [](Handle of) { return ModulePath(of.manager(), of.info); });
  module.def("modules", [](Handle of) {
    nb::list modules;
    for (const ModuleName& each : UserFrame(of.manager(), of.info).modules) {
      modules.append(nb::make_tuple(each.instance, each.type));
    }
    return modules;
  });
  module.def("name", [](Handle of) { return Text(Name(of.manager(), of.info)); });
  module.def("has_origin", [](Handle of) { return HasOrigin(of.manager(), of.info); });
  module.def("is_fused", [](Handle of) { return IsFused(of.manager(), of.info); });
  module.def("identity",
             [](Handle of) { return Handle{Identity(of.manager(), of.info), of.owner}; });
  module.def("forward_node",
             [](Handle of) { return Handle{ForwardNode(of.manager(), of.info), of.owner}; });
  module.def("history", [](Handle of) {
    nb::list steps;
    for (const Derivation& step : History(of.manager(), of.info)) {
      steps.append(nb::make_tuple(KindFields(*step.kind), Handle{step.parent, of.owner}));
    }
    return steps;
  });
  module.def("origins", [](Handle of, size_t limit) {
    std::vector<Handle> origins;
    for (const Origin& origin : FusedOrigins(of.manager(), of.info, limit).shown) {
      origins.push_back({origin.info, of.owner});
    }
    return origins;
  });
  module.def("render_stacks", [] {
    SyncScopes();
    return RenderStacks(TakeSnapshot());
  });
}

struct Audit {
  Traces& traces;
  LocationAudit audit{traces.manager()};
};

}  // namespace

nb::tuple FrameFields(const SourceFrame& frame) {
  return nb::make_tuple(frame.file, frame.begin.line, frame.begin.column, frame.end.line,
                        frame.end.column, frame.function, RenderCode(frame), frame.library);
}

void BindProvenance(nb::module_& module) {
  module.attr("DebugInfo") = MakeHandleType();
  module.attr("MAX_RECORDS") = TraceManager::kMaxRecords;
  nb::class_<Traces>(module, "Traces")
      .def(nb::init<size_t>())
      .def("add_source", [](Traces& traces, const std::string& path,
                            std::string text) { traces.stacks().AddSource(path, std::move(text)); })
      .def("from_bits",
           [](Traces& traces, uint32_t bits) { return Handle{DebugInfo::FromBits(bits), &traces}; })
      .def("full", [](Traces& traces) { return traces.manager().full(); })
      .def("bytes_reserved", [](Traces& traces) {
        return traces.manager().bytes_reserved() + traces.stacks().bytes_reserved();
      });
  nb::class_<Audit>(module, "Audit")
      .def(nb::init<Traces&>(), nb::keep_alive<1, 2>())
      .def("round", [](Audit& self, const std::string& pass,
                       const std::vector<std::tuple<nb::handle, Handle, std::string>>& nodes) {
        for (const auto& [node, info, name] : nodes) {
          self.audit.Visit(node.ptr(), info.In(&self.traces.manager()), [&] { return name; });
        }
        const LocationLoss loss = self.audit.Finish(pass);
        return nb::make_tuple(loss.count, loss.nodes, loss.ToString());
      });
  BindStamping(module);
  BindQueries(module);
}

}  // namespace irtrace::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  // Threads that are still running at exit keep their scopes.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator([](const std::exception_ptr& thrown, void* /*data*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const nanobind::cast_error&) {
      PyErr_SetString(PyExc_TypeError, "irtrace was given an argument of the wrong type or range");
    }
  });
  irtrace::python::BindScopes(module);
  irtrace::python::BindProvenance(module);
  irtrace::python::BindDiagnostics(module);
  irtrace::python::BindTables(module);
}
