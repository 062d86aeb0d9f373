#include "findings/match.h"

#include "base/limits.h"
#include "findings/examiners.h"
#include "oracle/verdict.h"
#include "triage/cause.h"
#include "triage/fingerprint.h"
#include "triage/kind.h"

enum {
    MOST_OCCURRENCES = 48
};

#define LARGEST_OCCURRENCE (256 * FM_KIB)

static FmOccurrence *find_route(const FmFinding *finding, const char *route)
{
    FM_EACH(FmOccurrence, occurrence, finding->occurrences) {
        if (g_strcmp0(occurrence->route, route) == 0)
            return occurrence;
    }
    return NULL;
}

bool fm_match_has_route(const FmFinding *finding, const char *route)
{
    g_autofree char *own = fm_crash_route(&finding->crash);
    return g_strcmp0(own, route) == 0 || find_route(finding, route);
}

static bool has_place(const FmFinding *finding, const FmCrash *crash)
{
    const FmFrame *site = fm_crash_site(crash);
    FM_EACH(const FmOccurrence, occurrence, finding->occurrences) {
        if (site && g_strcmp0(occurrence->crash_id, crash->id) == 0 &&
            g_strcmp0(occurrence->place.path, site->path) == 0)
            return true;
    }
    return fm_fingerprint_matches(&finding->crash, crash);
}

bool fm_match_belongs(const FmFinding *finding, const FmCrash *crash)
{
    return has_place(finding, crash) || fm_cause_is_shared(&finding->crash, crash);
}

/* How surely a crash is a finding's: 0 for not at all. */
static int likeness(const FmFinding *finding, const FmCrash *crash, const char *route, FmCode *code)
{
    bool is_fixed = finding->status == FM_STATUS_FIXED;
    bool same_id = g_strcmp0(finding->crash.id, crash->id) == 0;
    if (has_place(finding, crash)) {
        /* A caller that a change added to a known statement has a finding of its own. */
        if (fm_match_has_route(finding, route))
            return is_fixed && !same_id ? 3 : 6;
        return !is_fixed ? 5 : same_id ? 3 : 0;
    }
    /* All that is known of it is one place of its group, and the id of the whole. */
    g_autofree char *group =
        finding->recalled && crash->cause ? fm_fingerprint_id(crash->cause) : NULL;
    if (g_strcmp0(group, finding->id) == 0)
        return 4;
    if (same_id && !fm_fingerprint_survives(&finding->crash, code))
        return 2; /* its file was renamed */
    if (!fm_cause_is_shared(&finding->crash, crash))
        return 0;
    return !is_fixed ? 4 : crash->cause != NULL;
}

FmFinding *fm_match_finding(const GPtrArray *findings, const FmCrash *crash, FmCode *code)
{
    g_autofree char *route = fm_crash_route(crash);
    FmFinding *best = NULL;
    int most = 0;
    FM_EACH(FmFinding, finding, findings) {
        int score = likeness(finding, crash, route, code);
        if (score > most) {
            best = finding;
            most = score;
        }
    }
    return best;
}

/* The oldest whose place another has too, so that every place stays listed. */
static guint least_needed(const GPtrArray *occurrences)
{
    for (guint i = 0; i < occurrences->len; i++) {
        for (guint later = i + 1; later < occurrences->len; later++) {
            if (g_strcmp0(((FmOccurrence *)occurrences->pdata[i])->crash_id,
                          ((FmOccurrence *)occurrences->pdata[later])->crash_id) == 0)
                return i;
        }
    }
    return 0;
}

bool fm_match_add_occurrence(FmFinding *finding, const FmCrash *crash, const FmHarness *harness,
                             GBytes *input)
{
    const FmFrame *site = fm_crash_site(crash);
    g_autofree char *route = fm_crash_route(crash);
    bool is_other_place = g_strcmp0(finding->crash.id, crash->id) != 0;
    /* Callers matter only to a crash that can fail a change, and a sample or a cycle has none. */
    bool matters =
        is_other_place || fm_verdict_accuses(fm_kind_harm(crash)) || fm_kind_is_limit(crash);
    if (!site || !matters || crash->sampled || fm_kind_has(crash, "identity", "cycle") ||
        g_bytes_get_size(input) > LARGEST_OCCURRENCE || fm_match_has_route(finding, route))
        return false;
    if (finding->occurrences->len >= MOST_OCCURRENCES)
        g_ptr_array_remove_index(finding->occurrences, least_needed(finding->occurrences));
    FmOccurrence occurrence = {
        crash->id, route, *site,
        fm_examiners_same_harness(&finding->harness, harness) ? NULL : (FmHarness *)harness, input};
    g_ptr_array_add(finding->occurrences, fm_occurrence_copy(&occurrence));
    if (is_other_place && finding->other_ids->len < MOST_OCCURRENCES)
        fm_strings_add_once(finding->other_ids, crash->id);
    return true;
}

void fm_match_remove_occurrence(FmFinding *finding, const char *route)
{
    g_ptr_array_remove(finding->occurrences, find_route(finding, route));
}
