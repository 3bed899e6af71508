"""The relocatable archive for hosts that do not build with Bazel."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _irtrace_package_impl(ctx):
    headers = [
        header
        for header in ctx.attr.shared[CcInfo].compilation_context.headers.to_list()
        if header.is_source and header.owner.workspace_name == ctx.label.workspace_name
    ]
    named = [ctx.file._libraries_prefix, ctx.file._package_prefix, ctx.executable.command, ctx.file.shared]
    ctx.actions.run(
        arguments = [ctx.outputs.out.path, ctx.files._templates[0].dirname] +
                    [file.path for file in named + headers],
        executable = ctx.executable._assemble,
        inputs = named + headers + ctx.files._templates,
        mnemonic = "IrtracePackage",
        outputs = [ctx.outputs.out],
        use_default_shell_env = True,
    )

irtrace_package = rule(
    doc = "Packs the command, the shared library, what they load, and the headers.",
    implementation = _irtrace_package_impl,
    attrs = {
        "command": attr.label(executable = True, cfg = "target", mandatory = True),
        "out": attr.output(mandatory = True),
        "shared": attr.label(allow_single_file = True, mandatory = True, providers = [CcInfo]),
        "_assemble": attr.label(default = ":assemble", allow_single_file = True, executable = True, cfg = "exec"),
        "_libraries_prefix": attr.label(default = "@libraries_environment//:prefix", allow_single_file = True),
        "_package_prefix": attr.label(default = "@package_environment//:prefix", allow_single_file = True),
        "_templates": attr.label(default = ":templates"),
    },
)
