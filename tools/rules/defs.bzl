"""Test rules for users' own models and .ir files.

    load("@irtrace//tools/rules:defs.bzl", "irtrace_file_tests", "irtrace_model_test")

    irtrace_model_test(
        name = "unet_test",
        models = ["unet.onnx"],
        dims = {"batch": "1..8", "height": "32..1024:32", "width": "32..1024:32"},
        data = ["unet.py"],
    )

    irtrace_file_tests(name = "ir_tests", srcs = glob(["*.ir"]))
"""

def _quoted(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _script(ctx, text, files):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/usr/bin/env bash\n" + text, is_executable = True)
    runfiles = ctx.runfiles(files).merge(ctx.attr._tool[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

# Runfiles are links, which irtrace does not follow out of a model's folder. So the test works in a
# tree with copies of the Python files. The models stay links, since they may be large.
_MODEL_TEST = """set -euo pipefail
tool=$PWD/{tool}
tree=$TEST_TMPDIR/tree/workspace
for file in {files}; do
  mkdir -p "$tree/$(dirname "$file")"
  if [[ $file == *.py ]]; then cp -L "$file" "$tree/$file"; else ln -sf "$PWD/$file" "$tree/$file"; fi
done
cd "$tree"
status=0
"$tool" check --sarif "$TEST_UNDECLARED_OUTPUTS_DIR/results.sarif" {arguments} "$@" || status=$?
if ((status != {expected})); then
  echo "irtrace check exited with $status, and {expected} was expected" >&2
  exit 1
fi
"""

def _model_test_impl(ctx):
    files = ctx.files.models + ctx.files.data
    arguments = ["--input-shape=%s=%s" % item for item in ctx.attr.input_shapes.items()]
    arguments += ["--dim=%s=%s" % item for item in ctx.attr.dims.items()]
    arguments += ["--level=%s=%s" % item for item in ctx.attr.levels.items()]
    arguments += [model.short_path for model in ctx.files.models]
    return _script(ctx, _MODEL_TEST.format(
        arguments = " ".join([_quoted(each) for each in arguments]),
        expected = 1 if ctx.attr.expect_errors else 0,
        files = " ".join([_quoted(file.short_path) for file in files]),
        tool = _quoted(ctx.executable._tool.short_path),
    ), files)

irtrace_model_test = rule(
    doc = "Runs `irtrace check`. The SARIF log and any dump are among the test's outputs.",
    implementation = _model_test_impl,
    test = True,
    attrs = {
        "data": attr.label_list(allow_files = True, doc = "Python sources and external weights."),
        "dims": attr.string_dict(doc = "Sizes such as \"8\" or ranges such as \"32..1024:32\", by dim name."),
        "expect_errors": attr.bool(doc = "Pass only if the check finds errors."),
        "input_shapes": attr.string_dict(doc = "Dims such as \"1,3,224,224\", by input name."),
        "levels": attr.string_dict(doc = "Levels such as \"none\", by rule."),
        "models": attr.label_list(allow_empty = False, allow_files = True, mandatory = True),
        "_tool": attr.label(default = "//tools:irtrace", executable = True, cfg = "target"),
    },
)

def _file_test_impl(ctx):
    command = [ctx.executable._tool.short_path, ctx.file.src.short_path]
    return _script(ctx, "exec %s\n" % " ".join([_quoted(each) for each in command]), [ctx.file.src])

irtrace_file_test = rule(
    doc = "Checks one .ir file against its expected-error comments and golden output.",
    implementation = _file_test_impl,
    test = True,
    attrs = {
        "src": attr.label(allow_single_file = [".ir"], mandatory = True),
        "_tool": attr.label(default = "//tools/file_test", executable = True, cfg = "target"),
    },
)

def irtrace_file_tests(name, srcs, size = "small", **kwargs):
    """Makes one test for each .ir file, and a suite of them all.

    Args:
      name: The suite's name.
      srcs: The .ir files.
      size: The size of each test.
      **kwargs: Passed to each test.
    """
    for src in srcs:
        irtrace_file_test(name = src + ".test", src = src, size = size, **kwargs)
    native.test_suite(name = name, tests = [src + ".test" for src in srcs])
