#include "pipeline/fuzzing.h"

#include "base/log.h"

#define TICK_SECONDS 0.1
#define LOOK_SECONDS 1.0

/* Whatever is found, fuzzing keeps this share of the time. */
#define LEAST_FUZZING_SHARE 0.5

/* New harnesses are tried after each such share of the time, for a part of it. */
#define EXTEND_EVERY_SHARE 0.2
#define EXTEND_FOR_SHARE 0.06
#define SHORTEST_EXTENSION 3.0
#define LONGEST_EXTENSION 120.0

typedef struct {
    FmSession *session;
    FmDeadline end; /* atomic */
    double seconds;
    int done; /* atomic */
    GError *error;
} Fuzzing;

static FmDeadline current_end(const Fuzzing *fuzzing)
{
    return __atomic_load_n(&fuzzing->end, __ATOMIC_RELAXED);
}

static gpointer run_campaign(gpointer data)
{
    Fuzzing *fuzzing = data;
    fm_campaign_run(fuzzing->session->campaign, current_end(fuzzing), &fuzzing->error);
    g_atomic_int_set(&fuzzing->done, true);
    return NULL;
}

/* Returns whether the campaign is still running after that long. */
static bool outlasts(Fuzzing *fuzzing, double seconds)
{
    for (FmDeadline start = fm_deadline_in(0);
         fm_seconds_since(start) < seconds && !g_atomic_int_get(&fuzzing->done);)
        g_usleep((gulong)(TICK_SECONDS * G_USEC_PER_SEC));
    return !g_atomic_int_get(&fuzzing->done);
}

guint fm_fuzzing_extend(FmSession *session, FmDeadline deadline)
{
    g_autoptr(FmCoverage) coverage = fm_campaign_coverage(session->campaign);
    g_autoptr(GPtrArray) winners =
        fm_generator_extend(session->generator, coverage, deadline, NULL);
    for (guint i = 0; winners && i < winners->len; i++)
        fm_session_add_harness(session, winners->pdata[i]);
    return winners ? winners->len : 0;
}

static gpointer extend_harnesses(gpointer data)
{
    Fuzzing *fuzzing = data;
    FmSession *session = fuzzing->session;
    double seconds = MIN(fuzzing->seconds * EXTEND_FOR_SHARE, LONGEST_EXTENSION);
    double pause = fuzzing->seconds * EXTEND_EVERY_SHARE;
    while (seconds >= SHORTEST_EXTENSION && outlasts(fuzzing, pause) &&
           fm_deadline_left(current_end(fuzzing)) > 3 * seconds) {
        if (fm_fuzzing_extend(session, fm_deadline_in(seconds)) == 0)
            pause *= 2;
    }
    return NULL;
}

gint64 fm_fuzzing_executions(FmSession *session)
{
    g_autoptr(GPtrArray) harnesses = fm_campaign_progress(session->campaign);
    gint64 executions = 0;
    FM_EACH(const FmProgress, progress, harnesses)
        executions += progress->executions;
    return executions;
}

static guint count_open_findings(FmStore *store)
{
    g_autoptr(GPtrArray) findings = fm_store_findings(store, NULL);
    guint open = 0;
    for (guint i = 0; findings && i < findings->len; i++)
        open += fm_finding_is_open(findings->pdata[i]);
    return open;
}

static void show_progress(FmSession *session, guint findings, FmDeadline end)
{
    g_autoptr(FmCoverage) coverage = fm_campaign_coverage(session->campaign);
    const FmCount *lines = &coverage->totals.lines;
    int left = (int)fm_deadline_left(end);
    /* Coverage is first measured at the end of a round. */
    g_autofree char *reached =
        lines->total ? g_strdup_printf(" %.1f%% of lines,", 100.0 * lines->covered / lines->total)
                     : g_strdup("");
    fm_log_progress("fuzzing: %" G_GINT64_FORMAT " executions,%s %u finding%s, %dm%02ds left",
                    fm_fuzzing_executions(session), reached, findings, findings == 1 ? "" : "s",
                    left / 60, left % 60);
}

bool fm_fuzzing_run(FmSession *session, FmDeadline end, double (*reserve)(void *data), void *data,
                    GError **error)
{
    double seconds = fm_deadline_left(end);
    double for_triage = CLAMP(seconds * 0.02, MIN(1.5, seconds * 0.2), 60);
    FmDeadline earliest = fm_deadline_share(end, LEAST_FUZZING_SHARE);
    Fuzzing fuzzing = {
        .session = session, .end = fm_deadline_in(seconds - for_triage), .seconds = seconds};
    GThread *campaign = g_thread_new("campaign", run_campaign, &fuzzing);
    GThread *extender = session->generator && fm_session_generates(session)
                            ? g_thread_new("extend", extend_harnesses, &fuzzing)
                            : NULL;

    /* Looking costs more as the findings grow, and must stay a small part of a core. */
    for (double pause = LOOK_SECONDS; outlasts(&fuzzing, pause);) {
        FmDeadline start = fm_deadline_in(0);
        guint findings = count_open_findings(session->workspace->store);
        double needed = for_triage + reserve(data);
        FmDeadline wanted = MAX(earliest, end - (gint64)(needed * G_USEC_PER_SEC));
        if (wanted < current_end(&fuzzing)) {
            __atomic_store_n(&fuzzing.end, wanted, __ATOMIC_RELAXED);
            /* The campaign needs a moment to save what it has. */
            fm_campaign_end_by(session->campaign, MAX(wanted, fm_deadline_in(1)));
        }
        show_progress(session, findings, end);
        pause = MAX(LOOK_SECONDS, 100 * fm_seconds_since(start));
    }
    g_thread_join(campaign);
    if (extender)
        g_thread_join(extender);
    if (fuzzing.error)
        g_propagate_error(error, fuzzing.error);
    return fuzzing.error == NULL;
}
