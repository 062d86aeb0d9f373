#include "findings/dedup.h"

#include "base/lock.h"
#include "base/log.h"
#include "findings/match.h"
#include "fuzz/merger.h"
#include "oracle/assess.h"
#include "oracle/verdict.h"
#include "prog/trailer.h"
#include "record/paths.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"

enum {
    CONFIRMATIONS = 2,
    FURTHER_CONFIRMATIONS = 8, /* where the first all came out clean */
    RETRIES = 2,               /* of one kind of crash under one harness, in a run */
};

#define PROBE_SECONDS 0.5

FmDedup *fm_dedup_open(FmFindings *tracked, const FmHarness *harness, FmExaminer *examiner,
                       FmDeadline deadline, GError **error)
{
    GPtrArray *findings = fm_store_findings(tracked->store, error);
    if (!findings)
        return NULL;
    FmDedup dedup = {tracked,
                     harness,
                     examiner,
                     deadline,
                     findings,
                     g_ptr_array_new(),
                     fm_code_new(fm_build_project(tracked->build)->root)};
    return g_memdup2(&dedup, sizeof dedup);
}

void fm_dedup_free(FmDedup *dedup)
{
    g_ptr_array_unref(dedup->findings);
    g_ptr_array_unref(dedup->changed);
    fm_code_free(dedup->code);
    g_free(dedup);
}

/* Adds up how many of `times` replays fail at all, and how many do not. */
static void replay_again(const FmDedup *dedup, GBytes *input, guint times, guint *failed,
                         guint *clean)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    while (inputs->len < times)
        g_ptr_array_add(inputs, input);
    g_autoptr(GPtrArray) results =
        fm_examiner_run(dedup->examiner, inputs, 0, dedup->deadline, NULL);
    for (guint i = 0; results && i < results->len; i++) {
        const FmExamined *examined = results->pdata[i];
        *failed += examined->crash != NULL;
        *clean += examined->end == FM_REPLAY_CLEAN;
    }
}

static FmRepeat confirm(const FmDedup *dedup, GBytes *input)
{
    guint failed = 0, clean = 0;
    replay_again(dedup, input, CONFIRMATIONS, &failed, &clean);
    if (clean > 0 && failed == 0)
        replay_again(dedup, input, FURTHER_CONFIRMATIONS, &failed, &clean);
    return clean == 0 ? FM_REPEAT_ALWAYS : failed > 0 ? FM_REPEAT_SOMETIMES : FM_REPEAT_NEVER;
}

/* Whether each of `inputs` gives the very same crash: at the same distance from a buffer of the
 * same size. */
static bool all_fail_alike(const FmDedup *dedup, const FmCrash *crash, const GPtrArray *inputs)
{
    g_autoptr(GPtrArray) results =
        fm_examiner_run(dedup->examiner, inputs, PROBE_SECONDS, dedup->deadline, NULL);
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

static bool needs_no_input(const FmDedup *dedup, const FmCrash *crash)
{
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    g_ptr_array_add(inputs, g_bytes_new_static("", 0));
    if (!fm_verdict_accuses(fm_kind_harm(crash)) || !all_fail_alike(dedup, crash, inputs))
        return false;
    fm_merger_add_starters(inputs);
    return all_fail_alike(dedup, crash, inputs);
}

static FmFinding *start_finding(const FmDedup *dedup, const char *id, const FmCrash *crash,
                                GBytes *input)
{
    FmFinding *finding = fm_finding_new();
    finding->id = g_strdup(id);
    finding->alias = fm_finding_new_alias();
    finding->input = g_bytes_ref(input);
    finding->digest = g_strdup(fm_build_project(dedup->tracked->build)->digest);
    fm_record_assign(&fm_crash_type, &finding->crash, crash);
    fm_record_assign(&fm_harness_type, &finding->harness, dedup->harness);
    g_ptr_array_set_size(finding->harness.seeds, 0);
    g_ptr_array_set_size(finding->harness.dictionaries, 0);
    return finding;
}

FmFinding *fm_dedup_investigate(const FmDedup *dedup, const char *id, const FmCrash *crash,
                                GBytes *input)
{
    const FmTrackerOptions *options = &dedup->tracked->options;
    FmFinding *finding = start_finding(dedup, id, crash, input);
    /* A sampled one has passed the full limit alone, and more of that would take long. */
    if (!crash->sampled)
        finding->evidence.repeat = confirm(dedup, input);
    if (finding->evidence.repeat != FM_REPEAT_NEVER) {
        finding->evidence.needs_no_input = needs_no_input(dedup, crash);
        if (dedup->harness->origin != FM_ORIGIN_PROJECT)
            options->review(finding, dedup->deadline, options->data);
    }
    fm_findings_take_crash(finding, crash, fm_build_project(dedup->tracked->build));
    return finding;
}

/* Takes `finding`. */
static bool keep(FmDedup *dedup, FmFinding *finding, GError **error)
{
    g_ptr_array_add(dedup->findings, finding);
    return fm_store_save_finding(dedup->tracked->store, finding, error);
}

static bool file_new(FmDedup *dedup, const FmCrash *crash, GBytes *input, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FM_EACH(const FmUnit, unit, fm_build_project(dedup->tracked->build)->units) {
        if (unit->path && (fm_path_role_is_linked(unit->role) || unit->role == FM_ROLE_PROGRAM))
            g_ptr_array_add(paths, unit->path);
    }
    /* A finding whose code was edited keeps its id, which a new bug may then hash to. */
    g_autofree char *id = fm_fingerprint_finding_id(crash, paths, dedup->code);
    while (fm_finding_find(dedup->findings, id)) {
        g_autofree char *taken = id;
        id = fm_fingerprint_id(taken);
    }
    FmFinding *finding = fm_dedup_investigate(dedup, id, crash, input);
    if (crash->cause)
        fm_strings_add(finding->other_ids, crash->id, NULL);
    fm_findings_mark(dedup->tracked, finding, FM_STATUS_NEW, "found");
    fm_log_add_alias(id, finding->alias);
    fm_log_info("New finding %s", id);
    return keep(dedup, finding, error);
}

/* Whether this crash might tell more than what the finding holds. */
static bool deserves_second_look(const FmDedup *dedup, const FmFinding *known, const FmCrash *crash)
{
    bool is_stale = fm_strings_contain(dedup->tracked->unreplayed, known->id) &&
                    g_strcmp0(known->digest, fm_build_project(dedup->tracked->build)->digest) != 0;
    if (known->status == FM_STATUS_FIXED || known->verdict == FM_VERDICT_NON_REPRODUCIBLE ||
        is_stale || known->recalled)
        return true;
    /* Under a written harness, another input may need none of the guesses that the first did. */
    if (fm_finding_is_doubtful(known) && !known->evidence.has_opinion)
        return known->evidence.calls != FM_CALLS_SOUND ||
               !fm_examiners_same_harness(&known->harness, dedup->harness);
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
    bool same_harness = fm_examiners_same_harness(&known->harness, &candidate->harness);
    g_autofree char *route = fm_crash_route(&candidate->crash),
                    *old_route = fm_crash_route(&known->crash);
    g_autoptr(GPtrArray) inputs = fm_findings_inputs(known, !candidate->crash.sampled, false);
    FM_EACH(GBytes, input, inputs) {
        if (same_harness && g_str_equal(route, old_route))
            fm_findings_add_variant(candidate, input);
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
    fm_match_add_occurrence(candidate, &known->crash, &known->harness, known->input);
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
static bool supersede(FmDedup *dedup, FmFinding *known, FmFinding *candidate, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(dedup->tracked->store));
    /* A model may have spoken while the candidate was reviewed. */
    g_autoptr(FmFinding) latest = fm_store_finding(dedup->tracked->store, known->id, NULL);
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
        fm_findings_mark(dedup->tracked, candidate, FM_STATUS_NEW, "upgraded");
    else if (known->status == FM_STATUS_FIXED)
        fm_findings_mark(dedup->tracked, candidate, FM_STATUS_REGRESSED, "regressed");
    else
        fm_text_set(&candidate->introduced_by, known->introduced_by);

    guint index;
    if (g_ptr_array_find_with_equal_func(dedup->tracked->unreplayed, known->id, g_str_equal,
                                         &index))
        g_ptr_array_remove_index(dedup->tracked->unreplayed, index);
    g_ptr_array_remove(dedup->changed, known);
    g_ptr_array_remove(dedup->findings, known);
    return keep(dedup, candidate, error);
}

/* A finding keeps a generated harness without the blocks that it does not need. */
static bool reads_alike(const FmHarness *harness, const FmHarness *other, GBytes *input)
{
    return fm_examiners_same_harness(harness, other) ||
           (harness->origin == FM_ORIGIN_GENERATED && g_str_equal(harness->name, other->name) &&
            harness->tracks_uninitialised == other->tracks_uninitialised &&
            fm_trailer_read(input).call_count == 0);
}

/* Keeps the input of a crash that adds nothing else to its finding. Returns whether it did. */
static bool add_input(const FmDedup *dedup, FmFinding *known, const FmCrash *crash, GBytes *input)
{
    if (fm_match_add_occurrence(known, crash, dedup->harness, input)) {
        /* Its place may be one that a dismissal names. */
        fm_findings_mark(dedup->tracked, known,
                         known->status == FM_STATUS_DISMISSED ? FM_STATUS_KNOWN : known->status,
                         NULL);
        return true;
    }
    g_autofree char *route = fm_crash_route(crash), *own = fm_crash_route(&known->crash);
    return fm_finding_is_open(known) && known->input && !crash->sampled &&
           crash->recovered == known->crash.recovered &&
           reads_alike(&known->harness, dedup->harness, input) &&
           (g_str_equal(route, own) || !fm_match_has_route(known, route)) &&
           fm_findings_add_variant(known, input);
}

static bool file_crash(FmDedup *dedup, const FmCrash *crash, GBytes *input, GError **error)
{
    FmFinding *known = fm_match_finding(dedup->findings, crash, dedup->code);
    if (!known)
        return file_new(dedup, crash, input, error);
    if (deserves_second_look(dedup, known, crash) &&
        fm_findings_attempt(dedup->tracked, RETRIES, "%s %s %s %d %x", crash->id,
                            dedup->harness->name, crash->type, crash->access,
                            g_str_hash(dedup->harness->source))) {
        g_autoptr(FmFinding) candidate = fm_dedup_investigate(dedup, known->id, crash, input);
        if (is_better(candidate, known))
            return supersede(dedup, known, g_steal_pointer(&candidate), error);
    }
    if (known->status != FM_STATUS_FIXED && add_input(dedup, known, crash, input) &&
        !g_ptr_array_find(dedup->changed, known, NULL))
        g_ptr_array_add(dedup->changed, known);
    return true;
}

bool fm_dedup_add_unrepeated(FmDedup *dedup, GBytes *input, GError **error)
{
    g_autoptr(FmCrash) crash = fm_crash_new();
    g_autofree char *identity = g_strconcat(FM_CRASH_UNREPEATED "\n", dedup->harness->name, NULL);
    crash->id = fm_fingerprint_id(identity);
    crash->type = g_strdup(FM_CRASH_UNREPEATED);
    crash->message = g_strdup("the input crashed while it was fuzzed, and in no replay");
    crash->report = g_strconcat(crash->message, "\n", NULL);
    FmFinding *known = fm_finding_find(dedup->findings, crash->id);
    if (known && known->status != FM_STATUS_FIXED)
        return true;
    FmFinding *finding = start_finding(dedup, crash->id, crash, input);
    finding->evidence.repeat = FM_REPEAT_NEVER;
    finding->minimised = true;
    fm_assess_finding(finding, fm_build_project(dedup->tracked->build));
    if (known)
        return supersede(dedup, known, finding, error);
    fm_findings_mark(dedup->tracked, finding, FM_STATUS_NEW, "found");
    return keep(dedup, finding, error);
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
static bool file_fatal(FmDedup *dedup, GBytes *input, const FmExamined *examined, GError **error)
{
    const FmCrash *index = first_bad_index(examined->crashes), *fatal = examined->crash;
    const FmFrame *first = index ? fm_crash_site(index) : NULL, *last = fm_crash_site(fatal);
    if (!first || (last && g_strcmp0(first->function, last->function) == 0 &&
                   fm_kind_has(fatal, "family", "memory")))
        return file_crash(dedup, fatal, input, error);
    return file_crash(dedup, index, input, error) &&
           (index->access == FM_ACCESS_WRITE || file_crash(dedup, fatal, input, error));
}

/* One return without clean-up leaks several blocks, so an input's leaks make one finding. */
static const FmCrash *choose_leak(const FmDedup *dedup, const GPtrArray *crashes)
{
    const FmCrash *first = NULL;
    FM_EACH(const FmCrash, crash, crashes) {
        if (strcmp(crash->type, "memory-leak") != 0)
            continue;
        if (fm_match_finding(dedup->findings, crash, dedup->code))
            return crash;
        if (!first || strcmp(crash->id, first->id) < 0)
            first = crash;
    }
    return first;
}

bool fm_dedup_add(FmDedup *dedup, GBytes *input, const FmExamined *examined, GError **error)
{
    if (!examined->crash)
        return true;
    if (!examined->crash->recovered)
        return file_fatal(dedup, input, examined, error);
    const FmCrash *leak = choose_leak(dedup, examined->crashes);
    FM_EACH(const FmCrash, crash, examined->crashes) {
        if ((crash == leak || strcmp(crash->type, "memory-leak") != 0) &&
            !file_crash(dedup, crash, input, error))
            return false;
        if (crash->access == FM_ACCESS_WRITE)
            break; /* all that follows may come of what it overwrote */
    }
    return true;
}

bool fm_dedup_save(FmDedup *dedup, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(dedup->tracked->store));
    FM_EACH(const FmFinding, finding, dedup->changed) {
        /* Reviews take a while, in which a patch may have been attached. */
        g_autoptr(FmFinding) latest = fm_store_finding(dedup->tracked->store, finding->id, error);
        if (!latest)
            return false;
        FM_EACH(GBytes, variant, finding->variants)
            fm_findings_add_variant(latest, variant);
        g_ptr_array_set_size(latest->occurrences, 0);
        fm_record_add_all(&fm_occurrence_type, latest->occurrences, finding->occurrences);
        FM_EACH(const char, id, finding->other_ids)
            fm_strings_add_once(latest->other_ids, id);
        if (finding->status != latest->status)
            fm_findings_mark(dedup->tracked, latest, latest->status, NULL);
        if (!fm_store_save_finding(dedup->tracked->store, latest, error))
            return false;
    }
    g_ptr_array_set_size(dedup->changed, 0);
    return true;
}
