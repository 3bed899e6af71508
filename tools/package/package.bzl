"""The relocatable archive for hosts that do not build with Bazel."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":shared_library.bzl", "ObjectsInfo")

def _list(ctx, name, files):
    out = ctx.actions.declare_file("%s.%s" % (ctx.label.name, name))
    ctx.actions.write(out, "".join([file.path + "\n" for file in files]))
    return out

def _irtrace_package_impl(ctx):
    headers = [
        header
        for header in ctx.attr.native_stack[CcInfo].compilation_context.headers.to_list()
        if header.is_source and header.owner.workspace_name == ctx.label.workspace_name
    ]
    objects = ctx.attr.shared[ObjectsInfo].objects
    native_objects = ctx.attr.native_stack[ObjectsInfo].objects
    extension_objects = []
    if ctx.attr.extension:
        headers += ctx.files.extension_headers
        extension_objects = [
            file
            for target in ctx.attr.extension
            for each in target[CcInfo].linking_context.linker_inputs.to_list()
            if each.owner == target.label
            for library in each.libraries
            for file in library.pic_objects
        ]
    named = [
        ctx.file._libraries_prefix,
        ctx.file._package_prefix,
        ctx.executable.command,
        _list(ctx, "headers", headers),
        _list(ctx, "objects", objects),
        _list(ctx, "native_objects", native_objects),
        _list(ctx, "extension_objects", extension_objects),
    ]
    ctx.actions.run(
        arguments = [ctx.outputs.out.path, ctx.files._parts[0].dirname] + [file.path for file in named],
        executable = ctx.executable._assemble,
        inputs = named + headers + objects + native_objects + extension_objects + ctx.files._parts,
        mnemonic = "IrtracePackage",
        outputs = [ctx.outputs.out],
        use_default_shell_env = True,
    )

irtrace_package = rule(
    doc = "Packs the command, the shared libraries, what they load, and the headers.",
    implementation = _irtrace_package_impl,
    attrs = {
        "command": attr.label(executable = True, cfg = "target", mandatory = True),
        "extension": attr.label_list(providers = [CcInfo], doc = "The code of the Python package's module."),
        "extension_headers": attr.label_list(allow_files = True),
        "native_stack": attr.label(mandatory = True, providers = [CcInfo, ObjectsInfo]),
        "out": attr.output(mandatory = True),
        "shared": attr.label(mandatory = True, providers = [ObjectsInfo]),
        "_assemble": attr.label(default = ":assemble", allow_single_file = True, executable = True, cfg = "exec"),
        "_libraries_prefix": attr.label(default = "@libraries_environment//:prefix", allow_single_file = True),
        "_package_prefix": attr.label(default = "@package_environment//:prefix", allow_single_file = True),
        "_parts": attr.label(default = ":parts"),
    },
)
