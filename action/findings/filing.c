#include "findings/filing.h"

#include "base/lock.h"
#include "base/log.h"
#include "builder/paths.h"
#include "findings/dedup.h"
#include "fuzz/sieve.h"
#include "oracle/assess.h"
#include "oracle/verdict.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"

enum {
    CONFIRMATIONS = 2,
    FURTHER_CONFIRMATIONS = 8, /* where the first all came out clean */
    RETRIES = 2,               /* of one kind of crash under one harness, in a run */
};

#define PROBE_SECONDS 0.5

FmFiling *fm_filing_open(FmBook *book, const FmHarness *harness, FmExaminer *examiner,
                         FmDeadline deadline, GError **error)
{
    GPtrArray *findings = fm_store_findings(book->store, error);
    if (!findings)
        return NULL;
    FmFiling filing = {book,
                       harness,
                       examiner,
                       deadline,
                       findings,
                       g_ptr_array_new(),
                       fm_code_new(fm_build_project(book->build)->root)};
    return g_memdup2(&filing, sizeof filing);
}

void fm_filing_free(FmFiling *filing)
{
    g_ptr_array_unref(filing->findings);
    g_ptr_array_unref(filing->changed);
    fm_code_free(filing->code);
    g_free(filing);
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

static FmRepeat confirm(const FmFiling *filing, GBytes *input)
{
    guint failed = 0, clean = 0;
    replay_again(filing, input, CONFIRMATIONS, &failed, &clean);
    if (clean > 0 && failed == 0)
        replay_again(filing, input, FURTHER_CONFIRMATIONS, &failed, &clean);
    return clean == 0 ? FM_REPEAT_ALWAYS : failed > 0 ? FM_REPEAT_SOMETIMES : FM_REPEAT_NEVER;
}

/* Whether each of `inputs` gives the very same crash: at the same distance from a buffer of the
 * same size. */
static bool all_fail_alike(const FmFiling *filing, const FmCrash *crash, const GPtrArray *inputs)
{
    g_autoptr(GPtrArray) results =
        fm_examiner_run(filing->examiner, inputs, PROBE_SECONDS, filing->deadline, NULL);
    for (guint i = 0; results && i < results->len; i++) {
        const FmCrash *other = ((const FmExamined *)results->pdata[i])->crash;
        if (!other || !fm_fingerprint_matches(crash, other) ||
            other->region_size != crash->region_size ||
            other->region_offset != crash->region_offset ||
            (crash->recovered && g_strcmp0(other->message, crash->message) != 0))
            return false;
    }
    return results != NULL;
}

static bool needs_no_input(const FmFiling *filing, const FmCrash *crash)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_new_static("", 0));
    if (!fm_verdict_accuses(fm_kind_harm(crash)) || !all_fail_alike(filing, crash, inputs))
        return false;
    fm_sieve_add_starters(inputs);
    return all_fail_alike(filing, crash, inputs);
}

static FmFinding *start_finding(const FmFiling *filing, const char *id, const FmCrash *crash,
                                GBytes *input)
{
    FmFinding *finding = fm_finding_new();
    finding->id = g_strdup(id);
    finding->alias = fm_finding_new_alias();
    finding->input = g_bytes_ref(input);
    finding->digest = g_strdup(fm_build_project(filing->book->build)->digest);
    fm_record_assign(&fm_crash_type, &finding->crash, crash);
    fm_record_assign(&fm_harness_type, &finding->harness, filing->harness);
    g_ptr_array_set_size(finding->harness.seeds, 0);
    g_ptr_array_set_size(finding->harness.dictionaries, 0);
    return finding;
}

FmFinding *fm_filing_investigate(const FmFiling *filing, const char *id, const FmCrash *crash,
                                 GBytes *input)
{
    const FmLedgerOptions *options = &filing->book->options;
    FmFinding *finding = start_finding(filing, id, crash, input);
    /* A sampled one has passed the full limit alone, and more of that would take long. */
    if (!crash->sampled)
        finding->evidence.repeat = confirm(filing, input);
    if (finding->evidence.repeat != FM_REPEAT_NEVER) {
        finding->evidence.needs_no_input = needs_no_input(filing, crash);
        if (fm_harness_is_written(filing->harness))
            options->review(finding, filing->deadline, options->data);
    }
    fm_assess_finding(finding, fm_build_project(filing->book->build));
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
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FM_EACH(const FmUnit, unit, fm_build_project(filing->book->build)->units) {
        if (unit->path && (fm_role_is_linked(unit->role) || unit->role == FM_ROLE_PROGRAM))
            g_ptr_array_add(paths, unit->path);
    }
    /* A finding whose code was edited keeps its id, which a new bug may then hash to. */
    g_autofree char *id = fm_fingerprint_finding_id(crash, paths, filing->code);
    while (fm_finding_find(filing->findings, id)) {
        g_autofree char *taken = id;
        id = fm_fingerprint_id(taken);
    }
    FmFinding *finding = fm_filing_investigate(filing, id, crash, input);
    if (crash->cause)
        fm_strings_add(finding->other_ids, crash->id, NULL);
    fm_book_mark(filing->book, finding, FM_STATUS_NEW, "found");
    fm_log_add_alias(id, finding->alias);
    fm_log_info("New finding %s", id);
    return keep(filing, finding, error);
}

/* Whether this crash might tell more than what the finding holds. */
static bool deserves_second_look(const FmFiling *filing, const FmFinding *known,
                                 const FmCrash *crash)
{
    bool is_stale = fm_strings_contain(filing->book->unreplayed, known->id) &&
                    g_strcmp0(known->digest, fm_build_project(filing->book->build)->digest) != 0;
    if (known->status == FM_STATUS_FIXED || known->verdict == FM_VERDICT_NON_REPRODUCIBLE ||
        is_stale || known->recalled)
        return true;
    /* Under a written harness, another input may need none of the guesses that the first did. */
    if (fm_finding_is_doubtful(known) && !known->evidence.has_opinion)
        return known->evidence.calls != FM_CALLS_SOUND ||
               !fm_harness_is_same(&known->harness, filing->harness);
    return fm_kind_is_graver(crash, &known->crash);
}

static bool is_better(const FmFinding *candidate, const FmFinding *known)
{
    if (candidate->verdict == FM_VERDICT_NON_REPRODUCIBLE)
        return false;
    if (!fm_finding_is_doubtful(candidate) || known->verdict == FM_VERDICT_NON_REPRODUCIBLE ||
        known->evidence.calls == FM_CALLS_UNTESTED ||
        (!known->input && known->verdict == candidate->verdict))
        return true;
    return known->status == FM_STATUS_FIXED && fm_finding_is_doubtful(known);
}

/* Gives `candidate` the inputs and places of `known`. */
static void inherit_inputs(FmFinding *candidate, const FmFinding *known)
{
    bool same_harness = fm_harness_is_same(&known->harness, &candidate->harness);
    g_autofree char *route = fm_crash_route(&candidate->crash),
                    *old_route = fm_crash_route(&known->crash);
    g_autoptr(GPtrArray) inputs = fm_finding_inputs(known, !candidate->crash.sampled, false);
    FM_EACH(GBytes, input, inputs) {
        if (same_harness && g_str_equal(route, old_route))
            fm_finding_add_variant(candidate, input);
    }
    fm_strings_add_all(candidate->other_ids, known->other_ids);
    if (known->status == FM_STATUS_FIXED || !known->input)
        return;
    FM_EACH(const FmOccurrence, occurrence, known->occurrences) {
        FmOccurrence moved = *occurrence;
        moved.harness =
            moved.harness || same_harness ? moved.harness : (FmHarness *)&known->harness;
        if (g_strcmp0(moved.route, route) != 0)
            g_ptr_array_add(candidate->occurrences, fm_occurrence_copy(&moved));
    }
    fm_dedup_add_occurrence(candidate, &known->crash, &known->harness, known->input);
}

static void inherit_opinion(FmFinding *candidate, const FmFinding *known)
{
    candidate->evidence.has_opinion = true;
    candidate->evidence.opinion = known->evidence.opinion;
    candidate->severity = known->severity;
    candidate->confidence = known->confidence;
    fm_text_set(&candidate->cwe, known->cwe);
    fm_record_assign(&fm_analysis_type, &candidate->analysis, &known->analysis);
    fm_verdict_apply(candidate);
}

/* Puts `candidate`, which it takes, in the place of `known`, whose past it inherits. */
static bool supersede(FmFiling *filing, FmFinding *known, FmFinding *candidate, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(filing->book->store));
    /* A model may have spoken while the candidate was reviewed. */
    g_autoptr(FmFinding) latest = fm_store_finding(filing->book->store, known->id, NULL);
    bool is_graver = fm_kind_is_graver(&candidate->crash, &known->crash);
    bool is_upgrade = (is_graver || !fm_finding_is_doubtful(candidate)) &&
                      known->rule_verdict != candidate->rule_verdict;
    if (latest && latest->evidence.has_opinion && !is_graver && !is_upgrade)
        inherit_opinion(candidate, latest);
    fm_record_add_all(&fm_event_type, candidate->history, known->history);
    inherit_inputs(candidate, known);
    candidate->status = known->status;
    candidate->run = known->run;
    if (known->alias)
        fm_text_set(&candidate->alias, known->alias);
    candidate->reported = known->reported;
    fm_text_set(&candidate->dismissal, known->dismissal);
    /* One that came back from an issue has no stack, and so no verdict to rise from. */
    if (is_upgrade && (is_graver || fm_finding_is_doubtful(known)) &&
        known->crash.stack->len + !known->recalled > 0)
        fm_book_mark(filing->book, candidate, FM_STATUS_NEW, "upgraded");
    else if (known->status == FM_STATUS_FIXED)
        fm_book_mark(filing->book, candidate, FM_STATUS_REGRESSED, "regressed");
    else
        fm_text_set(&candidate->introduced_by, known->introduced_by);

    guint index;
    if (g_ptr_array_find_with_equal_func(filing->book->unreplayed, known->id, g_str_equal, &index))
        g_ptr_array_remove_index(filing->book->unreplayed, index);
    g_ptr_array_remove(filing->changed, known);
    g_ptr_array_remove(filing->findings, known);
    return keep(filing, candidate, error);
}

/* Keeps the input of a crash that adds nothing else to its finding. Returns whether it did. */
static bool add_input(const FmFiling *filing, FmFinding *known, const FmCrash *crash, GBytes *input)
{
    if (fm_dedup_add_occurrence(known, crash, filing->harness, input)) {
        /* Its place may be one that a dismissal names. */
        fm_book_mark(filing->book, known,
                     known->status == FM_STATUS_DISMISSED ? FM_STATUS_KNOWN : known->status, NULL);
        return true;
    }
    g_autofree char *route = fm_crash_route(crash), *own = fm_crash_route(&known->crash);
    return fm_finding_is_open(known) && known->input && !crash->sampled &&
           crash->recovered == known->crash.recovered &&
           fm_harness_is_same(&known->harness, filing->harness) &&
           (g_str_equal(route, own) || !fm_dedup_has_route(known, route)) &&
           fm_finding_add_variant(known, input);
}

static bool file_crash(FmFiling *filing, const FmCrash *crash, GBytes *input, GError **error)
{
    FmFinding *known = fm_dedup_match(filing->findings, crash, filing->code);
    if (!known)
        return file_new(filing, crash, input, error);
    if (deserves_second_look(filing, known, crash) &&
        fm_book_attempt(filing->book, RETRIES, "%s %s %s %d %x", crash->id, filing->harness->name,
                        crash->type, crash->access, g_str_hash(filing->harness->source))) {
        g_autoptr(FmFinding) candidate = fm_filing_investigate(filing, known->id, crash, input);
        if (is_better(candidate, known))
            return supersede(filing, known, g_steal_pointer(&candidate), error);
    }
    if (known->status != FM_STATUS_FIXED && add_input(filing, known, crash, input) &&
        !g_ptr_array_find(filing->changed, known, NULL))
        g_ptr_array_add(filing->changed, known);
    return true;
}

bool fm_filing_add_unrepeated(FmFiling *filing, GBytes *input, GError **error)
{
    g_autoptr(FmCrash) crash = fm_crash_new();
    g_autofree char *identity = g_strconcat(FM_CRASH_UNREPEATED "\n", filing->harness->name, NULL);
    crash->id = fm_fingerprint_id(identity);
    crash->type = g_strdup(FM_CRASH_UNREPEATED);
    crash->message = g_strdup("the input crashed while it was fuzzed, and in no replay");
    crash->report = g_strconcat(crash->message, "\n", NULL);
    FmFinding *known = fm_finding_find(filing->findings, crash->id);
    if (known && known->status != FM_STATUS_FIXED)
        return true;
    FmFinding *finding = start_finding(filing, crash->id, crash, input);
    finding->evidence.repeat = FM_REPEAT_NEVER;
    finding->minimised = true;
    fm_assess_finding(finding, fm_build_project(filing->book->build));
    if (known)
        return supersede(filing, known, finding, error);
    fm_book_mark(filing->book, finding, FM_STATUS_NEW, "found");
    return keep(filing, finding, error);
}

/* The first index that left its array, or NULL. */
static const FmCrash *first_bad_index(const GPtrArray *crashes)
{
    FM_EACH(const FmCrash, crash, crashes) {
        if (crash->recovered && fm_verdict_accuses(fm_kind_harm(crash)))
            return crash;
    }
    return NULL;
}

/*
 * Undefined behaviour on the way to a crash is part of that crash, unless it is an index that left
 * its array elsewhere. If that wrote, the crash is only what came of it.
 */
static bool file_fatal(FmFiling *filing, GBytes *input, const FmExamined *examined, GError **error)
{
    const FmCrash *index = first_bad_index(examined->crashes), *fatal = examined->crash;
    const FmFrame *first = index ? fm_crash_site(index) : NULL, *last = fm_crash_site(fatal);
    if (!first || (last && g_strcmp0(first->function, last->function) == 0 &&
                   fm_kind_has(fatal, "family", "memory")))
        return file_crash(filing, fatal, input, error);
    return file_crash(filing, index, input, error) &&
           (index->access == FM_ACCESS_WRITE || file_crash(filing, fatal, input, error));
}

/* One return without clean-up leaks several blocks, so an input's leaks make one finding. */
static const FmCrash *choose_leak(const FmFiling *filing, const GPtrArray *crashes)
{
    const FmCrash *first = NULL;
    FM_EACH(const FmCrash, crash, crashes) {
        if (strcmp(crash->type, "memory-leak") != 0)
            continue;
        if (fm_dedup_match(filing->findings, crash, filing->code))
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
    if (!examined->crash->recovered)
        return file_fatal(filing, input, examined, error);
    const FmCrash *leak = choose_leak(filing, examined->crashes);
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if ((crash == leak || strcmp(crash->type, "memory-leak") != 0) &&
            !file_crash(filing, crash, input, error))
            return false;
        if (crash->access == FM_ACCESS_WRITE)
            break; /* all that follows may come of what it overwrote */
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
        g_ptr_array_set_size(latest->occurrences, 0);
        fm_record_add_all(&fm_occurrence_type, latest->occurrences, finding->occurrences);
        FM_EACH(const char, id, finding->other_ids)
            fm_strings_add_once(latest->other_ids, id);
        if (finding->status != latest->status)
            fm_book_mark(filing->book, latest, latest->status, NULL);
        if (!fm_store_save_finding(filing->book->store, latest, error))
            return false;
    }
    g_ptr_array_set_size(filing->changed, 0);
    return true;
}
