workspace(name = "irtrace")

load("//third_party/bazel:environment.bzl", "environment_clang_tidy", "environment_compilers", "environment_prefix")
load("//third_party/bazel:libraries.bzl", "pinned_libraries")
load("//third_party/bazel:mlir.bzl", "chosen_mlir_release", "pinned_mlir")
load("//third_party/bazel:offline_rules.bzl", "offline_rules")
load("//third_party/bazel:python.bzl", "python_libraries")

offline_rules()

pinned_libraries()

chosen_mlir_release(name = "mlir_release")

load("@mlir_release//:release.bzl", "MLIR_RELEASE")

pinned_mlir(
    name = "llvm-project",
    release = MLIR_RELEASE,
)

environment_compilers(name = "irtrace_compilers")

environment_clang_tidy(name = "clang_tidy")

register_toolchains("@irtrace_compilers//:gcc")

environment_prefix(
    name = "libraries_environment",
    environment = "libraries",
)

environment_prefix(
    name = "package_environment",
    environment = "package",
)

python_libraries()
