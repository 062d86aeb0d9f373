/* The table of reports and outcomes. */
#include "oracle/gate.h"

typedef enum {
    PASSES,
    FAILS,
    CANNOT_TELL,
} Outcome;

/* Each part is the members of a record, as JSON with single quotes. */
typedef struct {
    const char *name;
    const char *run;
    const char *finding;
    Outcome outcome;
    const char *reason; /* a part of it */
    bool is_reported;
    const char *harness;
} Case;

#define BASE "'base':'b','fails_on_limits':true,"
#define MAIN "'default_branch':true,"
#define FUZZED "'was_to_fuzz':true,'coverage':{'lines':{'covered':33,'total':27000}},"
#define VERDICT(name) "'verdict':'" name "','rule_verdict':'" name "',"
#define HANG VERDICT("timeout") "'crash':{'type':'timeout'},"
#define RAN "'executions':900,'measured':true,"

// clang-format off
static const Case cases[] = {
    {"nothing", MAIN, NULL, PASSES, "No open finding"},
    {"new", MAIN, "'status':'new',", FAILS, "1 new", true},
    {"regressed", MAIN, "'status':'regressed',", FAILS, "1 new or regressed", true},
    {"known", MAIN, "'status':'known',", PASSES, "is new"},
    {"known-under-any", MAIN "'fail_on':'any',", "'status':'known',", FAILS, "1 open", true},
    {"dismissed", MAIN "'fail_on':'any',", "'status':'dismissed',", PASSES, "No open", true},
    {"never", MAIN "'fail_on':'never',", "", PASSES, "never"},
    {"harmless", MAIN, VERDICT("library_hardening") "'crash':{'type':'memory-leak'},", PASSES, "none with a verdict", true},
    {"doubtful", MAIN, VERDICT("needs_investigation"), PASSES, "none with a verdict", true},
    {"model-excuses-a-new-one", MAIN, "'verdict':'harness_bug',", FAILS, "1 new", true},
    {"in-a-shard", MAIN "'shard':'1/2',", "", FAILS, "1 new"},

    {"introduced", BASE, "'introduced':'yes',", FAILS, "1 introduced"},
    {"pushed", MAIN BASE, "'introduced':'yes',", FAILS, "1 introduced", true},
    {"push-sees-an-old-bug", MAIN BASE, "'introduced':'no',", PASSES, "introduced by"},
    {"uncompared", BASE, "", CANNOT_TELL, "could not be compared"},
    {"uncompared-doubt", BASE, VERDICT("harness_bug"), CANNOT_TELL, "could not be compared", true},
    {"uncompared-leak", BASE, VERDICT("library_hardening") "'crash':{'type':'memory-leak'},", PASSES, "none with", true},
    {"no-base", BASE "'shortfall':{'base':'It is gone.'},", "", CANNOT_TELL, "It is gone."},
    {"no-base-but-known", BASE "'shortfall':{'base':'It is gone.'},", "'introduced':'no',", PASSES, "introduced by"},
    {"no-base-under-any", BASE "'fail_on':'any',", "", FAILS, "1 open"},

    {"hang", MAIN, HANG, PASSES, "none with a verdict", true},
    {"new-hang", BASE, HANG "'introduced':'yes',", FAILS, "1 introduced"},
    {"old-hang", BASE, HANG "'introduced':'no',", PASSES, "none with", true},
    {"new-hang-by-choice", "'base':'b',", HANG "'introduced':'yes',", PASSES, "none with", true},
    {"hang-of-a-new-function", BASE, HANG "'introduced':'yes','harness':{'origin':'generated'},", PASSES, "none with", true},
    {"maybe-a-new-hang", BASE "'shortfall':{'slow':1},", NULL, CANNOT_TELL, "show a hang"},
    {"slow-at-night", MAIN "'shortfall':{'slow':1},", NULL, PASSES, "No open"},

    {"untriaged", "'shortfall':{'untriaged':2},", NULL, CANNOT_TELL, "2 failing inputs"},
    {"untriaged-under-never", "'fail_on':'never','shortfall':{'untriaged':2},", NULL, PASSES, "No open"},
    {"untested", "", VERDICT("needs_investigation") "'evidence':{'calls':'untested'},", CANNOT_TELL, "1 failing input", true},
    {"a-bug-outranks-doubt", MAIN "'shortfall':{'untriaged':2},", "", FAILS, "2 failing inputs", true},
    {"lost-shard", "'shortfall':{'lost_shards':1},", NULL, CANNOT_TELL, "1 shard was lost"},
    {"broken-harness", "'fail_on':'never','shortfall':{'broken':['It broke.']},", NULL, CANNOT_TELL, "It broke."},
    {"fault", "'shortfall':{'fault':'the disk is full.'},", NULL, CANNOT_TELL, "The disk is full."},

    {"fuzzed", FUZZED, NULL, PASSES, "No open", false, RAN "'input_lines':20,"},
    {"no-executions", FUZZED, NULL, CANNOT_TELL, "no executions", false, ""},
    {"turned-away", FUZZED, NULL, CANNOT_TELL, "Almost nothing", false, RAN "'input_lines':4,"},
    {"only-a-corner", FUZZED, NULL, CANNOT_TELL, "Almost nothing", false, RAN "'input_lines':60,'harness':{'origin':'generated'},"},
    {"small-by-choice", FUZZED "'is_narrowed':true,", NULL, PASSES, "No open", false, RAN "'input_lines':4,"},
    {"no-branch", "'was_to_fuzz':true,'coverage':{'lines':{'covered':5,'total':5}},", NULL, PASSES, "No open", false, RAN},
    {"own-harness-stuck", FUZZED, NULL, CANNOT_TELL, "on every input", false, RAN "'is_stuck':true,'harness':{'name':'h'},"},
    {"program-stuck", FUZZED, NULL, CANNOT_TELL, "every target", false, RAN "'is_stuck':true,'harness':{'origin':'program'},"},
};
// clang-format on

/* Of two members with one name, cJSON takes the first. */
static void *parse(const FmRecordType *type, const char *members, const char *defaults)
{
    g_autofree char *text = g_strdelimit(g_strconcat("{", members, defaults, "}", NULL), "'", '"');
    g_autoptr(GError) error = NULL;
    void *record = fm_record_parse(type, text, &error);
    g_assert_no_error(error);
    return record;
}

static void test_case(const void *data)
{
    const Case *row = data;
    g_autoptr(FmReport) report = fm_report_new();
    g_autoptr(FmRun) run =
        parse(&fm_run_type, row->run,
              "'fail_on':'new','fail_verdicts':['vulnerability','assertion_failure']");
    fm_record_assign(&fm_run_type, &report->run, run);
    if (row->finding)
        g_ptr_array_add(report->findings, parse(&fm_finding_type, row->finding, "'id':'f'"));
    if (row->harness)
        g_ptr_array_add(report->harnesses, parse(&fm_progress_type, row->harness, "'saved':0"));

    fm_gate_decide(report);
    g_test_message("%s", report->run.reason);
    g_assert_cmpint(report->run.failed       ? FAILS
                    : report->run.incomplete ? CANNOT_TELL
                                             : PASSES,
                    ==, row->outcome);
    g_assert_nonnull(strstr(report->run.reason, row->reason));
    if (row->finding)
        g_assert_cmpint(fm_gate_has_reported(&report->run, report->findings->pdata[0]), ==,
                        row->is_reported);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/gate/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
