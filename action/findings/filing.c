#include "findings/filing.h"

#include "base/lock.h"
#include "base/log.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"

enum {
    CONFIRMATIONS = 2,
    FURTHER_CONFIRMATIONS = 8, /* where the first all came out clean */
    RETRIES = 2,               /* of one kind of crash under one harness, in a run */
};

FmFiling *fm_filing_open(FmBook *book, const FmHarness *harness, FmExaminer *examiner,
                         FmDeadline deadline, GError **error)
{
    GPtrArray *findings = fm_store_findings(book->store, error);
    if (!findings)
        return NULL;
    FmFiling filing = {book, harness, examiner, deadline, findings, g_ptr_array_new()};
    return g_memdup2(&filing, sizeof filing);
}

void fm_filing_free(FmFiling *filing)
{
    g_ptr_array_unref(filing->findings);
    g_ptr_array_unref(filing->changed);
    g_free(filing);
}

FmFinding *fm_filing_match(const GPtrArray *findings, const FmCrash *crash)
{
    FM_EACH(FmFinding, finding, findings) {
        if (g_strcmp0(finding->crash.id, crash->id) == 0)
            return finding;
    }
    FM_EACH(FmFinding, finding, findings) {
        if (finding->status != FM_STATUS_FIXED && fm_fingerprint_matches(&finding->crash, crash))
            return finding;
    }
    return NULL;
}

/* Adds up how many of `times` replays fail at all, and how many do not. */
static void replay_again(const FmFiling *filing, GBytes *input, guint times, guint *failed,
                         guint *clean)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    while (inputs->len < times)
        g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results =
        fm_examiner_run(filing->examiner, inputs, 0, filing->deadline, NULL);
    for (guint i = 0; results && i < results->len; i++) {
        const FmExamined *examined = results->pdata[i];
        *failed += examined->crash != NULL;
        *clean += examined->end == FM_REPLAY_CLEAN;
    }
}

static void confirm(const FmFiling *filing, FmFinding *finding)
{
    if (finding->crash.sampled)
        return; /* it has passed the full limit alone, and more of that would take long */
    guint failed = 0, clean = 0;
    replay_again(filing, finding->input, CONFIRMATIONS, &failed, &clean);
    if (clean > 0 && failed == 0)
        replay_again(filing, finding->input, FURTHER_CONFIRMATIONS, &failed, &clean);
    if (clean > 0)
        finding->confidence = FM_LEVEL_LOW;
    if (clean > 0 && failed == 0)
        finding->verdict = FM_VERDICT_NON_REPRODUCIBLE;
}

/* A finding of this one crash, with no status or history yet. */
static FmFinding *investigate(const FmFiling *filing, const char *id, const FmCrash *crash,
                              GBytes *input)
{
    const FmLedgerOptions *options = &filing->book->options;
    const FmProject *project = fm_build_project(filing->book->build);
    FmFinding *finding = fm_finding_new();
    finding->id = g_strdup(id);
    finding->input = g_bytes_ref(input);
    finding->digest = g_strdup(project->digest);
    fm_record_assign(&fm_crash_type, &finding->crash, crash);
    fm_record_assign(&fm_harness_type, &finding->harness, filing->harness);
    g_ptr_array_set_size(finding->harness.seeds, 0);
    g_ptr_array_set_size(finding->harness.dictionaries, 0);
    fm_triage_rate(finding, project);
    confirm(filing, finding);
    if (options->review && finding->verdict != FM_VERDICT_NON_REPRODUCIBLE)
        options->review(finding, filing->deadline, options->data);
    finding->rule_verdict = finding->verdict;
    return finding;
}

/* Takes `finding`. */
static bool keep(FmFiling *filing, FmFinding *finding, GError **error)
{
    g_ptr_array_add(filing->findings, finding);
    return fm_store_save_finding(filing->book->store, finding, error);
}

static bool file_new(FmFiling *filing, const FmCrash *crash, GBytes *input, GError **error)
{
    /* A finding whose code was edited keeps its id, which a new bug may then hash to. */
    g_autofree char *id = g_strdup(crash->id);
    while (fm_finding_find(filing->findings, id)) {
        g_autofree char *taken = id;
        id = fm_fingerprint_id(taken);
    }
    FmFinding *finding = investigate(filing, id, crash, input);
    fm_book_mark(filing->book, finding, FM_STATUS_NEW, "found");
    fm_log_info("New finding %s", id);
    return keep(filing, finding, error);
}

/* Whether this crash might tell more than what the finding holds. */
static bool deserves_second_look(const FmFiling *filing, const FmFinding *known,
                                 const FmCrash *crash)
{
    bool other_harness = !fm_harness_is_same(&known->harness, filing->harness);
    if (known->status == FM_STATUS_FIXED || known->verdict == FM_VERDICT_NON_REPRODUCIBLE ||
        fm_strings_contain(filing->book->unreplayed, known->id))
        return true;
    return fm_finding_is_doubtful(known) ? other_harness : fm_kind_is_graver(crash, &known->crash);
}

static bool is_better(const FmFinding *candidate, const FmFinding *known)
{
    if (candidate->verdict == FM_VERDICT_NON_REPRODUCIBLE)
        return false;
    if (!fm_finding_is_doubtful(candidate) || known->verdict == FM_VERDICT_NON_REPRODUCIBLE)
        return true;
    return known->status == FM_STATUS_FIXED && fm_finding_is_doubtful(known);
}

/* Puts `candidate`, which it takes, in the place of `known`, whose past it inherits. */
static bool supersede(FmFiling *filing, FmFinding *known, FmFinding *candidate, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(filing->book->store));
    /* A model may have spoken while the candidate was reviewed. */
    g_autoptr(FmFinding) latest = fm_store_finding(filing->book->store, known->id, NULL);
    if (latest && latest->analysis.author == FM_AUTHOR_MODEL)
        fm_finding_keep_opinion(known, latest);
    fm_record_add_all(&fm_event_type, candidate->history, known->history);
    if (fm_harness_is_same(&known->harness, &candidate->harness)) {
        g_autoptr(GPtrArray) inputs = fm_finding_inputs(known, !candidate->crash.sampled);
        FM_EACH(GBytes, input, inputs)
            fm_finding_add_variant(candidate, input);
    }
    candidate->status = known->status;
    candidate->run = known->run;
    fm_text_set(&candidate->dismissal, known->dismissal);
    bool upgraded =
        fm_finding_is_doubtful(known) || fm_kind_is_graver(&candidate->crash, &known->crash);
    if (upgraded && known->verdict != candidate->verdict) {
        fm_book_mark(filing->book, candidate, FM_STATUS_NEW, "upgraded");
    } else if (known->status == FM_STATUS_FIXED) {
        fm_book_mark(filing->book, candidate, FM_STATUS_REGRESSED, "regressed");
    } else {
        fm_text_set(&candidate->introduced_by, known->introduced_by);
    }
    if (known->analysis.author == FM_AUTHOR_MODEL && known->rule_verdict == candidate->verdict &&
        !fm_kind_is_graver(&candidate->crash, &known->crash))
        fm_finding_keep_opinion(candidate, known);
    guint index;
    if (g_ptr_array_find_with_equal_func(filing->book->unreplayed, known->id, g_str_equal, &index))
        g_ptr_array_remove_index(filing->book->unreplayed, index);
    g_ptr_array_remove(filing->changed, known);
    g_ptr_array_remove(filing->findings, known);
    return keep(filing, candidate, error);
}

static bool file_crash(FmFiling *filing, const FmCrash *crash, GBytes *input, GError **error)
{
    FmFinding *known = fm_filing_match(filing->findings, crash);
    if (!known)
        return file_new(filing, crash, input, error);
    if (deserves_second_look(filing, known, crash) &&
        fm_book_attempt(filing->book, RETRIES, "%s %s %s %d %x", known->id, filing->harness->name,
                        crash->type, crash->access, g_str_hash(filing->harness->source))) {
        g_autoptr(FmFinding) candidate = investigate(filing, known->id, crash, input);
        if (is_better(candidate, known))
            return supersede(filing, known, g_steal_pointer(&candidate), error);
    } else if (fm_finding_is_open(known) && !crash->sampled &&
               crash->recovered == known->crash.recovered &&
               fm_harness_is_same(&known->harness, filing->harness) &&
               fm_finding_add_variant(known, input) &&
               !g_ptr_array_find(filing->changed, known, NULL)) {
        g_ptr_array_add(filing->changed, known);
    }
    return true;
}

/* One return without clean-up leaks several blocks, so an input's leaks make one finding. */
static const FmCrash *choose_leak(const FmFiling *filing, const GPtrArray *crashes)
{
    const FmCrash *first = NULL;
    FM_EACH(const FmCrash, crash, crashes) {
        if (strcmp(crash->type, "memory-leak") != 0)
            continue;
        if (fm_filing_match(filing->findings, crash))
            return crash;
        if (!first || strcmp(crash->id, first->id) < 0)
            first = crash;
    }
    return first;
}

bool fm_filing_add(FmFiling *filing, GBytes *input, const FmExamined *examined, GError **error)
{
    if (!examined->crash)
        return true;
    /* Undefined behaviour on the way to a crash is part of that crash. */
    if (!examined->crash->recovered)
        return file_crash(filing, examined->crash, input, error);
    const FmCrash *leak = choose_leak(filing, examined->crashes);
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if ((crash == leak || strcmp(crash->type, "memory-leak") != 0) &&
            !file_crash(filing, crash, input, error))
            return false;
    }
    return true;
}

bool fm_filing_save(FmFiling *filing, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(filing->book->store));
    FM_EACH(const FmFinding, finding, filing->changed) {
        /* Reviews take a while, in which a patch may have been attached. */
        g_autoptr(FmFinding) latest = fm_store_finding(filing->book->store, finding->id, error);
        if (!latest)
            return false;
        FM_EACH(GBytes, variant, finding->variants)
            fm_finding_add_variant(latest, variant);
        if (!fm_store_save_finding(filing->book->store, latest, error))
            return false;
    }
    g_ptr_array_set_size(filing->changed, 0);
    return true;
}
