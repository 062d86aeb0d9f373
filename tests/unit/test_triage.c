/* Reading reports, names and sources; fingerprints; and what a refreshed finding keeps. */
#include <signal.h>

#include "base/file.h"
#include "findings/findings.h"
#include "triage/fault.h"
#include "triage/fingerprint.h"
#include "triage/name.h"

#include "oracle/assess.h"
#include "tests/fuzz/fuzz_triage.c" // NOLINT(bugprone-suspicious-include): run with seeded inputs

#define STACK "    #0 0x5581  (/a dir/target+0x1a2b) (BuildId: 12)\n    #1 0x7f00  (libc.so+0x3c)\n"
#define OVERFLOW(where)                                                                       \
    "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60 at pc 0x55 bp 0x7f\n" \
    "WRITE of size 4 at 0x60 thread T0\n" STACK "\n"                                          \
    "0x60 is located 3 bytes " where " 16-byte region [0x40,0x50)\n"                          \
    "allocated by thread T0 here:\n" STACK "\n"                                               \
    "SUMMARY: AddressSanitizer: heap-buffer-overflow (target+0x1a2b)\n"
#define UNDEFINED                                                                  \
    "a.c:3:5: runtime error: index 4 out of bounds for type 'int[4]'\n" STACK "\n" \
    "SUMMARY: UndefinedBehaviorSanitizer: out-of-bounds-index a.c:3:5 in\n"

static char *top;

static GPtrArray *parse(const char *reports, int signal_number)
{
    g_autofree char *log = g_strdup(reports);
    return fm_faults_parse(&(FmReplay){FM_REPLAY_FAULT, signal_number, 0, log, log});
}

static void test_wordings_of_old_and_new_sanitizers(void)
{
    static const struct {
        const char *report;
        int offset;
    } cases[] = {
        {OVERFLOW("to the right of"), 19}, {OVERFLOW("after"), 19},    {OVERFLOW("before"), -3},
        {OVERFLOW("to the left of"), -3},  {OVERFLOW("inside of"), 3},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) faults = parse(cases[i].report, 0);
        const FmFault *fault = faults->pdata[0];
        g_assert_cmpstr(fault->crash->type, ==, "heap-buffer-overflow");
        g_assert_cmpint(fault->crash->access, ==, FM_ACCESS_WRITE);
        g_assert_cmpint(fault->crash->region_size, ==, 16);
        g_assert_cmpint(fault->crash->region_offset, ==, cases[i].offset);
        g_assert_cmpstr(fault->stack->pdata[0], ==, "/a dir/target+0x1a2b");
        g_assert_cmpuint(fault->allocation->len, ==, 2);
    }
}

static void test_what_ended_the_input_comes_first(void)
{
    g_autoptr(GPtrArray) faults = parse(UNDEFINED OVERFLOW("after"), 0);
    g_assert_cmpuint(faults->len, ==, 2);
    g_assert_false(((FmFault *)faults->pdata[0])->crash->recovered);
    g_assert_cmpstr(((FmFault *)faults->pdata[1])->crash->type, ==, "out-of-bounds-index");

    g_autoptr(GPtrArray) silent = parse("", SIGBUS);
    g_assert_cmpstr(((FmFault *)silent->pdata[0])->crash->type, ==, "bus-error");
    g_autoptr(GPtrArray) own = parse("==7==AddressSanitizer CHECK failed: x\n", 0);
    g_assert_cmpuint(own->len, ==, 0);
}

static void test_the_nearest_variable_is_named(void)
{
    g_autoptr(GPtrArray) faults =
        parse("==7==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x7f at pc 0x55\n"
              "Address 0x7f is located in stack of thread T0 at offset 48 in frame\n"
              "    [32, 48) 'name.i' (line 8)\n"
              "    [64, 320) 'line' <== Memory access at offset 48 partially underflows this one\n",
              0);
    const FmCrash *crash = ((FmFault *)faults->pdata[0])->crash;
    g_assert_cmpstr(crash->variable, ==, "name");
    g_assert_cmpint(crash->region_offset, ==, 16);
}

static void test_names(void)
{
    static const char *const cases[][2] = {
        {"__interceptor_strcpy", "strcpy"},
        {"___interceptor_strcpy", "strcpy"},
        {"parse.constprop.0", "parse"},
        {"(anonymous namespace)::Lexer::next(char const*) const", "Lexer::next"},
        {"std::vector<int> a::Reader<char>::read<int>(int)", "a::Reader::read"},
        {"a::name[abi:cxx11](int)", "a::name"},
        {"a::Text::operator[](unsigned long)", "a::Text::operator[]"},
        {"walk(Node*)::$_0::operator()(int) const", "walk"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = fm_name_normalise(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

/* A crash at the "@" of `source`, which holds one function, f. */
static FmCrash *crash_in(const char *source, const char *type)
{
    FmFrame frame = {(char *)"f", (char *)"a.c", 1, 1, 1, FM_OWNER_PROJECT};
    for (const char *at = source; *at != '@'; at++) {
        frame.line += *at == '\n';
        frame.column = *at == '\n' ? 1 : frame.column + 1;
    }
    g_autoptr(GString) text = g_string_new(source);
    g_string_replace(text, "@", "", 1);
    g_assert_true(fm_file_write_beneath(top, "a.c", text->str, -1, NULL));
    FmCrash *crash = fm_crash_new();
    crash->type = g_strdup(type);
    g_ptr_array_add(crash->stack, fm_frame_copy(&frame));
    g_autoptr(FmCode) code = fm_code_new(top);
    g_autoptr(GBytes) input = g_bytes_new_static("x", 1);
    fm_fingerprint(crash, code, input);
    return crash;
}

static void test_fingerprints(void)
{
    static const struct {
        const char *source;
        const char *type;
        bool same;
    } cases[] = {
        {"int f(char *p)\r\n{\r\n\t/* a; */ @g(p[0],\r\n\t  1); g(p[0], 1);\r\n}", "segv", true},
        {"int f(char *p) { int more; g(@p[0], 1); }", "stack-buffer-overflow", true},
        {"int f(char *p) { g(p[0], 1); if (p) @g(p[0], 1); }", "segv", false},
        {"int f(char *p) { @g(p[0], 2); }", "segv", false},
        {"int f(char *p) { @g(p[0], 1); }", "memory-leak", false},
    };
    g_autoptr(FmCrash) first = crash_in("int f(char *p) { @g(p[0], 1); }", "heap-buffer-overflow");
    /* States keep ids, so the way they are made must not change. */
    g_assert_cmpstr(first->id, ==, "8b70443fb5ad");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FmCrash) crash = crash_in(cases[i].source, cases[i].type);
        g_assert_cmpint(g_str_equal(crash->id, first->id), ==, cases[i].same);
    }
}

static FmFinding *rated_finding(void)
{
    g_autoptr(FmCrash) crash = crash_in("int f(char *p) { return @*p; }", "segv");
    FmFinding *finding = fm_finding_new();
    fm_record_assign(&fm_crash_type, &finding->crash, crash);
    fm_assess_finding(finding, &(FmProject){.root = top, .checkout = top});
    return finding;
}

static void move_down_a_line(FmFinding *finding)
{
    g_autoptr(FmCrash) crash = crash_in("int f(char *p) {\n return @*p; }", "segv");
    fm_findings_take_crash(finding, crash, &(FmProject){.root = top, .checkout = top});
    g_assert_cmpint(finding->location.line, ==, 2);
}

static void test_a_review_outlasts_a_refresh(void)
{
    g_autoptr(FmFinding) finding = rated_finding();
    finding->harness.origin = FM_ORIGIN_GENERATED;
    finding->evidence.calls = FM_CALLS_MISUSED;
    move_down_a_line(finding);
    g_assert_cmpint(finding->verdict, ==, FM_VERDICT_HARNESS_BUG);
    g_assert_cmpint(finding->rule_verdict, ==, FM_VERDICT_HARNESS_BUG);
}

static void test_an_opinion_outlasts_a_refresh(void)
{
    g_autoptr(FmFinding) finding = rated_finding();
    finding->evidence.has_opinion = true;
    finding->evidence.opinion = FM_VERDICT_LIBRARY_HARDENING;
    finding->analysis.author = FM_AUTHOR_MODEL;
    fm_text_set(&finding->analysis.root_cause, "Its own words");
    fm_text_set(&finding->cwe, "CWE-20");
    move_down_a_line(finding);
    g_assert_cmpint(finding->verdict, ==, FM_VERDICT_LIBRARY_HARDENING);
    g_assert_cmpint(finding->rule_verdict, ==, FM_VERDICT_VULNERABILITY);
    g_assert_cmpstr(finding->analysis.root_cause, ==, "Its own words");
    g_assert_cmpstr(finding->cwe, ==, "CWE-20");
}

static void test_a_duplicate_stays_one_and_cites_the_new_line(void)
{
    g_autoptr(FmFinding) finding = rated_finding();
    finding->duplicate_of = g_strdup("0123456789ab");
    move_down_a_line(finding);
    g_assert_cmpint(finding->verdict, ==, FM_VERDICT_DUPLICATE);
    g_assert_nonnull(strstr(finding->analysis.root_cause, "a.c:2"));
}

/* The sanitizers are the judge here. */
static void test_spliced_text_is_read_safely(void)
{
    static const char pieces[] = UNDEFINED OVERFLOW(
        "after") "\f#1 0x10 0x20 /a\n"
                 "operator<<<int>(a::b<c>) if (f(a, \"b\\\"\")) { /* ' */ #x \\\n";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 1, 8); count > 0; count--) {
            int start = g_rand_int_range(random, 0, sizeof pieces - 1);
            g_string_append_len(text, pieces + start,
                                g_rand_int_range(random, 1, MIN(sizeof pieces - start, 200)));
        }
        g_assert_cmpint(LLVMFuzzerTestOneInput((const uint8_t *)text->str, text->len), ==, 0);
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_autoptr(FmScratch) scratch = fm_folder_make_unique(g_get_tmp_dir(), "triage", NULL);
    top = scratch;
    g_test_add_func("/report/wordings", test_wordings_of_old_and_new_sanitizers);
    g_test_add_func("/report/variable", test_the_nearest_variable_is_named);
    g_test_add_func("/report/order", test_what_ended_the_input_comes_first);
    g_test_add_func("/report/spliced", test_spliced_text_is_read_safely);
    g_test_add_func("/names", test_names);
    g_test_add_func("/refresh/review", test_a_review_outlasts_a_refresh);
    g_test_add_func("/refresh/opinion", test_an_opinion_outlasts_a_refresh);
    g_test_add_func("/refresh/duplicate", test_a_duplicate_stays_one_and_cites_the_new_line);
    g_test_add_func("/fingerprints", test_fingerprints);
    return g_test_run();
}
