#include "irtrace/trace/path_role.h"

#include <algorithm>
#include <initializer_list>
#include <string>

namespace irtrace {

PathRole RoleOfPath(std::string_view path) {
  if (path.starts_with("<eval_with_key>") || path.starts_with("<frozen ")) {
    return PathRole::kMachinery;
  }
  std::string slashed = "/" + std::string(path);
  std::ranges::replace(slashed, '\\', '/');
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return slashed.find(part) != std::string::npos; });
  };
  if (has({"/torch/fx/", "/torch/export/", "/torch/_export/", "/torch/onnx/", "/torch/_dynamo/",
           "/torch/jit/_trace.py", "/torch/nn/modules/module.py"})) {
    return PathRole::kMachinery;
  }
  if (has({"/torch/nn/", "/torch/autograd/", "/torch/_", "-packages/torch/", "-packages/jax/",
           "-packages/tensorflow/", "-packages/mindspore/", "-packages/numpy/"})) {
    return PathRole::kFramework;
  }
  if (has({"/site-packages/", "/dist-packages/"})) return PathRole::kLibrary;
  return has({"/lib/python2.", "/lib/python3.", "/lib/python3/"}) ? PathRole::kFramework
                                                                  : PathRole::kUser;
}

}  // namespace irtrace
