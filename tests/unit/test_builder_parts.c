/* The builder's readers: paths, command lines, traces, logs, Dockerfiles and programs. */
#include <string.h>

#include "base/scan.h"
#include "build/project/diagnose.h"
#include "build/project/dockerfile.h"
#include "build/project/trace.h"
#include "build/target/options.h"
#include "record/paths.h"

static void assert_words(const GPtrArray *words, const char *expected)
{
    g_autofree char *joined = fm_strings_join(words, "|");
    g_assert_cmpstr(joined, ==, expected);
}

static FmCall *call_of(FmTool tool, const char *line)
{
    FmCall *call = fm_call_new();
    call->tool = tool;
    call->directory = g_strdup("/p/build");
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    for (char **word = words; *word; word++)
        fm_strings_add(call->arguments, *word, NULL);
    return call;
}

static void append_call(GString *trace, FmTool tool, const char *line)
{
    g_autoptr(FmCall) call = call_of(tool, line);
    g_autoptr(cJSON) json = fm_record_to_json(&fm_call_type, call);
    g_autofree char *text = fm_json_print(json, false);
    g_string_append_printf(trace, "%s\n", text);
}

static void test_roles(void)
{
    g_assert_cmpint(fm_path_role("src/latest.c"), ==, FM_ROLE_LIBRARY);
    g_assert_cmpint(fm_path_role("src/testament.c"), ==, FM_ROLE_LIBRARY);
    g_assert_cmpint(fm_path_role("src/parse_test.cc"), ==, FM_ROLE_TEST);
    g_assert_cmpint(fm_path_role("Tests/util.c"), ==, FM_ROLE_TEST);
    g_assert_cmpint(fm_path_role("test/ossfuzz/load.cc"), ==, FM_ROLE_HARNESS);
    g_assert_cmpint(fm_path_role("examples/cat.c"), ==, FM_ROLE_EXAMPLE);
    g_assert_cmpint(fm_path_role("third_party/z/inflate.c"), ==, FM_ROLE_VENDORED);
    g_assert_true(fm_path_is_vendored("third_party/z/fuzz/inflate.c"));
}

static void test_definitions(void)
{
    static const struct {
        const char *source;
        bool defines;
    } cases[] = {
        {"int f(void) { return 0; }", true},
        {"int\r\nf (void (*g)(int))\r\n{\r\n}", true},
        {"int f(a, b)\nint a;\nchar *b;\n{\n}", true},
        {"/* caf\xe9 */\nconst char *f = \"x\";", true},
        {"int f(void);\nint g(void) { return f(); }", false},
        {"/* int f(void) { } */", false},
        {"const char *s = \"/*\";\nint f(void) { }", true},
        {"extern int f;", false},
        {"void g(void) { if (f(1)) { } }", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *code = fm_scan_code(cases[i].source);
        g_test_message("%s", cases[i].source);
        g_assert_cmpint(fm_scan_definition(code, "f") != NULL, ==, cases[i].defines);
    }
}

static void test_only_harmless_flags_are_kept(void)
{
    g_autoptr(FmCall) call = call_of(
        FM_TOOL_CC,
        "-O3 -Werror -DNDEBUG -D A=1 -I ../inc -std=c89 -msse4.2 "
        "-fplugin=evil.so -Xclang -load -mllvm -load=evil.so -B/evil -fcommon -fvisibility=hidden "
        "-D_FORTIFY_SOURCE=2 -MF x.d -c ../x.c -o x.o");
    g_autoptr(FmInvocation) invocation = fm_invocation_read(call);
    g_assert_cmpint(invocation->makes, ==, FM_MAKES_OBJECTS);
    g_assert_cmpuint(invocation->units->len, ==, 1);
    const FmUnit *unit = invocation->units->pdata[0];
    g_assert_cmpstr(unit->file, ==, "/p/x.c");
    assert_words(unit->flags, "-DA=1|-I/p/inc|-std=c89|-msse4.2");
}

static void test_probes_make_nothing(void)
{
    static const char *const lines[] = {"-c conftest.c", "-E x.c", "--version",
                                        "-c CMakeFiles/CMakeTmp/src.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(FmCall) call = call_of(FM_TOOL_CC, lines[i]);
        g_autoptr(FmInvocation) invocation = fm_invocation_read(call);
        g_assert_cmpint(invocation->makes, ==, FM_MAKES_NOTHING);
    }
}

static void test_trace_joins_calls(void)
{
    g_autoptr(GString) text = g_string_new("not a call\n{\"directory\": 1}\n");
    append_call(text, FM_TOOL_CC, "-c a.c");
    append_call(text, FM_TOOL_CC, "-c b.c -o moved/b.o");
    append_call(text, FM_TOOL_AR, "rcs libx.a a.o b.o assembled.o");
    append_call(text, FM_TOOL_AR, "t libx.a");
    append_call(text, FM_TOOL_CXX, "main.c libx.a -lz -o tool");
    append_call(text, FM_TOOL_CC, "-DAGAIN -c a.c");
    g_autoptr(FmTrace) trace = fm_trace_parse(text->str);
    g_assert_cmpuint(trace->compilations->len, ==, 3);
    g_assert_cmpuint(trace->products->len, ==, 2);
    const FmProduct *library = trace->products->pdata[0], *tool = trace->products->pdata[1];
    g_assert_true(library->is_library);
    g_assert_cmpuint(library->members->len, ==, 2);
    assert_words(((FmCompilation *)library->members->pdata[0])->unit->flags, "-DAGAIN");
    assert_words(library->foreign, "/p/build/assembled.o");
    g_assert_cmpint(((FmCompilation *)tool->members->pdata[0])->unit->language, ==,
                    FM_LANGUAGE_CXX);
    fm_trace_rename(trace, "/p/b", "/wrong");
    fm_trace_rename(trace, "/p", "/q");
    assert_words(tool->libraries, "/q/build/libx.a|-lz");
}

static void test_causes(void)
{
    static const char *const cases[][2] = {
        {"-- Could NOT find Doxygen\nCMake Error at F.cmake:2 (message):\n  Could NOT find ZLIB "
         "(missing: X)",
         "ZLIB"},
        {"CMake Error at F.cmake:51 (MESSAGE):\n  Could not find REQUIRED package Frob", "Frob"},
        {"meson.build:3:0: ERROR: Dependency \"libpng\" not found, tried pkgconfig", "libpng"},
        {"a.c:1:10: fatal error: 'openssl/sha.h' file not found", "openssl/sha.h"},
        {"a.c:1:10: fatal error: 'Frob/frob.h' file not found", "Frob/frob.h"},
        {"Package 'ogg', required by 'virtual:world', not found\nconfigure: error: not met", "ogg"},
        {"configure: error: zlib is required", "zlib"},
        {"make: bison: No such file or directory\nmake: *** [Makefile:2: p.c] Error 127", "bison"},
        {"configure.ac:9: error: possibly undefined macro: AX_PTHREAD", "AX_PTHREAD"},
        {"checking for a.h... no\nchecking for b in -lfrob... no\nconfigure: error: x", "a.h"},
        {"x.c:(.text+0x1): undefined reference to `tgetent'", "tgetent"},
        {"fatal: Could not resolve host: example.invalid", "--build-network"},
        {"cc -c a.c\na.c:3:1: error: caf\xe9 expected\nmake: *** [a.o] Error 1",
         "a.c:3:1: error: caf"},
        {"", "without a word"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) needs = fm_diagnose_needs(cases[i][0]);
        g_autofree char *cause = needs->len ? g_strdup(((FmNeed *)needs->pdata[0])->name)
                                            : fm_diagnose_error(cases[i][0]);
        g_test_message("%s", cause);
        g_assert_nonnull(strstr(cause, cases[i][1]));
        g_assert_true(g_utf8_validate(cause, -1, NULL));
    }
}

static void test_dockerfile(void)
{
    g_autoptr(FmDockerfile) file = fm_dockerfile_parse(
        "\xef\xbb\xbf"
        "FROM base\r\n\r\n# A comment\r\n"
        "RUN apt-get update && apt-get install -y make \\\r\n  libfoo-dev && pip3 install thing\r\n"
        "env NAME=lib MODE=\"a b\"\r\nCOPY . $SRC/${NAME}\r\nWORKDIR $NAME\r\n"
        "COPY --chown=1 [\"fuzz/*.dict\", \"build.sh\", \"$SRC\"]\r\nCOPY tool /usr/bin/\r\nENV "
        "CC=gcc");
    g_assert_cmpstr(file->checkout, ==, "/src/lib");
    g_assert_cmpstr(file->directory, ==, "/src/lib");
    assert_words(file->packages, "make|libfoo-dev");
    assert_words(file->environment, "NAME|lib|MODE|a b");
    assert_words(file->copies, "fuzz/*.dict|/src/|build.sh|/src/");
    assert_words(file->skipped, "RUN pip3 install thing|COPY tool /usr/bin/|ENV CC=gcc");
}

static void test_first_clone_is_the_project(void)
{
    g_autoptr(FmDockerfile) file =
        fm_dockerfile_parse("RUN git clone --depth 1 https://example.invalid/o/lib.git\n"
                            "RUN git clone https://example.invalid/o/seeds more\n");
    g_assert_cmpstr(file->checkout, ==, "/src/lib");
    g_assert_cmpuint(file->skipped->len, ==, 1);
}

static void test_programs(void)
{
    static const char *const cases[][3] = {
        {"while ((c = getopt(n, v, \"do:\")) != -1);", "", "-d -o=@OUT"},
        {"#define LETTERS \"ab:c\"\ngetopt(n, v, LETTERS); case 'a': case 'b': case 'c':", "",
         "-a -b=@OUT -c"},
        {"getopt(n, v, \"m:\"); case 'm': if (!strcmp(optarg, \"fast\"));", "", "-m=fast"},
        {"getopt_long(); {\"wide\", no_argument, 0, 1}, {\"to\", required_argument, 0, 2}", "",
         "--wide --to=@OUT"},
        {"main(int n, char **v) { if (!strcmp(v[1], \"list\") || !strcmp(v[i], \"-q\")) ; }", "",
         "-q list"},
        {"getopt(n, v, \"L:\");", "$TOP/tool -L svg a.in\r\ntool -Lpng b.in\ntool -L /etc/x c.in",
         "-L=svg"},
        {"puts(\"hello\"); strcmp(name, \"word\");", "other -z", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmOptionsSeen) seen = fm_options_seen_new();
        fm_options_seen_in_code(seen, cases[i][0]);
        fm_options_seen_in_text(seen, "tool", cases[i][1], false);
        fm_options_seen_complete(seen);
        g_autoptr(GPtrArray) words = fm_strings_new();
        FM_EACH(const FmProgramOption, option, seen->options) {
            g_assert_false(fm_strings_contain(option->values, "/etc/x"));
            g_ptr_array_add(words,
                            g_strjoin("=", option->flag,
                                      option->values->len ? option->values->pdata[0] : NULL, NULL));
        }
        fm_strings_add_all(words, seen->subcommands);
        g_autofree char *text = fm_strings_join(words, " ");
        g_assert_cmpstr(text, ==, cases[i][2]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/build/roles", test_roles);
    g_test_add_func("/build/definitions", test_definitions);
    g_test_add_func("/build/harmless-flags", test_only_harmless_flags_are_kept);
    g_test_add_func("/build/probes", test_probes_make_nothing);
    g_test_add_func("/build/trace", test_trace_joins_calls);
    g_test_add_func("/build/causes", test_causes);
    g_test_add_func("/build/dockerfile", test_dockerfile);
    g_test_add_func("/build/first-clone", test_first_clone_is_the_project);
    g_test_add_func("/build/programs", test_programs);
    return g_test_run();
}
