"""A test that the compiler refuses exactly those lines of a file that end in `// refused`."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

_SCRIPT = """#!/usr/bin/env bash
marked=$(grep -n '// refused$' {source} | cut -d: -f1)
refused=$(sed -nE 's|^{source}:([0-9]+):[0-9]+: error.*|\\1|p' {log} | sort -nu)
[[ -n $marked && $marked == "$refused" ]] && exit
cat {log}
echo "lines marked:" $marked "; lines refused:" $refused
exit 1
"""

def _refused_code_test_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    compilation = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )
    flags = cc_common.get_memory_inefficient_command_line(
        action_name = "c++-compile",
        feature_configuration = features,
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            include_directories = compilation.includes,
            preprocessor_defines = compilation.defines,
            quote_include_directories = compilation.quote_includes,
            system_include_directories = compilation.system_includes,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
        ),
    )
    compiler = cc_common.get_tool_for_action(action_name = "c++-compile", feature_configuration = features)
    source = ctx.file.src
    log = ctx.actions.declare_file(ctx.label.name + ".errors")
    ctx.actions.run_shell(
        arguments = [log.path, compiler, "-fsyntax-only", source.path] + flags,
        command = 'log=$1; shift; "$@" >"$log" 2>&1 || true',
        inputs = depset([source], transitive = [compilation.headers, toolchain.all_files]),
        mnemonic = "RefusedCode",
        outputs = [log],
    )
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, _SCRIPT.format(log = log.short_path, source = source.short_path), is_executable = True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles([log, source]))]

refused_code_test = rule(
    implementation = _refused_code_test_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "src": attr.label(allow_single_file = [".cc"], mandatory = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    test = True,
    toolchains = use_cpp_toolchain(),
)
