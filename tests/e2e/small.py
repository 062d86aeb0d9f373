"""Projects of one function, `take`, with the project's own harness for it."""

OWN = ("--generate", "never", "--no-patch")
INCLUDES = "".join(f"#include <{name}.h>\n" for name in ("assert", "stdint", "stdio", "stdlib", "string"))
TAKE = "int take(const uint8_t *in, size_t n)"


def harness(body="take(in, n);", before=""):
    return f"""{INCLUDES}{TAKE};
{before}
int LLVMFuzzerTestOneInput(const uint8_t *in, size_t n)
{{
    {body}
    return 0;
}}
"""


def library(body, before=""):
    return f"{INCLUDES}{before}\n{TAKE}\n{{\n{body}\n    return 0;\n}}\n"


def files(body, before=""):
    return {"take.c": library(body, before), "fuzz_take.c": harness()}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def failing(report):
    return [finding for finding in report["findings"] if finding["id"] in report["run"]["failing"]]


def functions(findings):
    return sorted(finding["location"]["function"] for finding in findings)
