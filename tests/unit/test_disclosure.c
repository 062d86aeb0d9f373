/* What a public repository withholds, as a table of cases. */
#include "oracle/disclosure.h"

typedef struct {
    const char *name;
    FmFinding finding;
    bool of_default_branch;
    bool withheld;
} Case;

#define BOTH(name) .verdict = FM_VERDICT_##name, .rule_verdict = FM_VERDICT_##name

static const Case cases[] = {
    {"an overflow", {BOTH(VULNERABILITY)}, true, true},
    {"a doubt", {BOTH(NEEDS_INVESTIGATION)}, true, true},
    {"an assertion", {BOTH(ASSERTION_FAILURE)}, true, false},
    {"a mistake of the harness", {BOTH(HARNESS_BUG)}, true, false},
    {"one that a model calls harmless",
     {.verdict = FM_VERDICT_HARNESS_BUG, .rule_verdict = FM_VERDICT_VULNERABILITY},
     true,
     true},
    {"one that stopped crashing", {BOTH(VULNERABILITY), .status = FM_STATUS_FIXED}, true, true},
    {"one that was dismissed", {BOTH(VULNERABILITY), .status = FM_STATUS_DISMISSED}, true, true},
    {"one that was disclosed", {BOTH(VULNERABILITY), .disclosed = true}, true, false},
    {"old code that a change reaches",
     {BOTH(VULNERABILITY), .introduced = FM_INTRODUCED_YES},
     false,
     true},
    {"a change's own code",
     {BOTH(VULNERABILITY), .introduced = FM_INTRODUCED_YES, .evidence.is_own_code = true},
     false,
     false},
    {"the same, pushed to the default branch",
     {BOTH(VULNERABILITY), .introduced = FM_INTRODUCED_YES, .evidence.is_own_code = true},
     true,
     true},
    {"new code whose input fails on the base",
     {BOTH(VULNERABILITY), .introduced = FM_INTRODUCED_NO, .evidence.is_own_code = true},
     false,
     true},
};

static void test_case(const void *data)
{
    const Case *row = data;
    g_assert_cmpint(fm_disclosure_withholds(&row->finding, row->of_default_branch), ==,
                    row->withheld);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/disclosure/", cases[i].name, NULL);
        g_test_add_data_func(g_strdelimit(path, " ", '-'), &cases[i], test_case);
    }
    return g_test_run();
}
