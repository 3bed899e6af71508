"""Links irtrace's own code into one shared library, which a target uses like any cc_library.

cc_shared_library does not serve: it drops the link flags of a prebuilt dependency, and forbids a
host to link an Abseil that the library has linked too.
"""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

ObjectsInfo = provider("What the package links again, with fewer exports.", fields = ["objects"])

def _linking_context(inputs):
    return cc_common.create_linking_context(linker_inputs = depset(inputs))

def _irtrace_shared_library_impl(ctx):
    merged = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    objects = []
    foreign = []
    for each in merged.linking_context.linker_inputs.to_list():
        if each.owner.workspace_name == ctx.label.workspace_name:
            objects += [file for library in each.libraries for file in library.pic_objects]
        else:
            foreign.append(each)

    compilation = [merged.compilation_context]
    runfiles = ctx.runfiles()
    base = ctx.attr.base
    if base:
        objects = [file for file in objects if file not in base[ObjectsInfo].objects]
        foreign = base[CcInfo].linking_context.linker_inputs.to_list() + foreign
        compilation.append(base[CcInfo].compilation_context)
        runfiles = base[DefaultInfo].default_runfiles

    toolchain = find_cpp_toolchain(ctx)
    tools = dict(
        actions = ctx.actions,
        cc_toolchain = toolchain,
        feature_configuration = cc_common.configure_features(
            cc_toolchain = toolchain,
            ctx = ctx,
            requested_features = ctx.features,
            unsupported_features = ctx.disabled_features,
        ),
    )
    linked = cc_common.link(
        name = ctx.attr.library,
        compilation_outputs = cc_common.create_compilation_outputs(pic_objects = depset(objects)),
        linking_contexts = [_linking_context(foreign)],
        output_type = "dynamic_library",
        user_link_flags = ["-Wl,-soname,lib%s.so" % ctx.attr.library],
        **tools
    ).library_to_link
    file = linked.resolved_symlink_dynamic_library or linked.dynamic_library
    library = cc_common.create_library_to_link(dynamic_library = file, **tools)
    own = cc_common.create_linker_input(owner = ctx.label, libraries = depset([library]))
    return [
        DefaultInfo(files = depset([file]), runfiles = runfiles.merge(ctx.runfiles([library.dynamic_library]))),
        ObjectsInfo(objects = objects),
        CcInfo(
            compilation_context = cc_common.merge_compilation_contexts(compilation_contexts = compilation),
            linking_context = _linking_context([own] + foreign),
        ),
    ]

irtrace_shared_library = rule(
    doc = "lib<library>.so, with the headers of `deps` and their libraries from other repositories.",
    implementation = _irtrace_shared_library_impl,
    attrs = {
        "base": attr.label(providers = [CcInfo, ObjectsInfo], doc = "Is linked, in place of the code that it has."),
        "deps": attr.label_list(providers = [CcInfo]),
        "library": attr.string(mandatory = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
