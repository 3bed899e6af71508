"""A test that runs a script. Bazel 9 has no sh_test, and every host would have to fetch rules_shell."""

def _script_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = script, target_file = ctx.file.src, is_executable = True)
    runfiles = ctx.runfiles(ctx.files.data).merge_all([each[DefaultInfo].default_runfiles for each in ctx.attr.data])
    return [
        DefaultInfo(executable = script, runfiles = runfiles),
        RunEnvironmentInfo(inherited_environment = ctx.attr.env_inherit),
    ]

script_test = rule(
    implementation = _script_test_impl,
    test = True,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "env_inherit": attr.string_list(),
        "src": attr.label(allow_single_file = True, mandatory = True),
    },
)
