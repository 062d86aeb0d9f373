#include "agent/opinion.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/lock.h"
#include "oracle/verdict.h"

#define NOTE_PREFIX "private/agent/opinion/"

FM_DEFINE_RECORD(FmOpinion, fm_opinion, FM_FIELD(FmOpinion, digest, STRING),
                 FM_FIELD_OF(FmOpinion, verdict, ENUM, fm_verdict_names),
                 FM_FIELD(FmOpinion, cwe, STRING),
                 FM_FIELD_OF(FmOpinion, severity, ENUM, fm_level_names),
                 FM_FIELD_OF(FmOpinion, confidence, ENUM, fm_level_names),
                 FM_FIELD_OF(FmOpinion, analysis, STRUCT, &fm_analysis_type));

char *fm_opinion_digest(const char *root, const FmFinding *finding)
{
    const char *path = finding->location.path;
    g_autofree char *source =
        path ? fm_file_read_text_beneath(root, path, FM_LIMIT_SOURCE_FILE, NULL) : NULL;
    g_autofree char *both = g_strconcat(source ? source : "", finding->harness.source, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, both, -1);
}

static void apply(const FmOpinion *opinion, FmFinding *finding)
{
    finding->evidence.has_opinion = true;
    finding->evidence.opinion = opinion->verdict;
    fm_verdict_apply(finding);
    finding->severity = opinion->severity;
    finding->confidence = opinion->confidence;
    fm_text_set(&finding->cwe, opinion->cwe);
    fm_record_assign(&fm_analysis_type, &finding->analysis, &opinion->analysis);
}

/* On the finding as it is stored now, since triage may have changed it while the model thought. */
static bool save(FmStore *store, const FmOpinion *opinion, FmFinding *finding, GError **error)
{
    FM_LOCK_RECURSIVE(fm_store_mutex(store));
    g_autoptr(FmFinding) stored = fm_store_finding(store, finding->id, error);
    if (!stored)
        return false;
    apply(opinion, finding);
    apply(opinion, stored);
    return fm_store_save_finding(store, stored, error);
}

bool fm_opinion_record(FmStore *store, const char *root, FmFinding *finding, FmOpinion *opinion,
                       GError **error)
{
    g_autofree char *digest = fm_opinion_digest(root, finding);
    fm_text_set(&opinion->digest, digest);
    g_autofree char *key = g_strconcat(NOTE_PREFIX, finding->id, NULL);
    g_autofree char *text = fm_record_print(&fm_opinion_type, opinion);
    fm_store_set_note(store, key, text);
    return save(store, opinion, finding, error);
}

bool fm_opinion_restore(FmStore *store, const char *root, FmFinding *finding)
{
    g_autofree char *key = g_strconcat(NOTE_PREFIX, finding->id, NULL);
    g_autofree char *text = fm_store_note(store, key);
    g_autoptr(FmOpinion) opinion = text ? fm_record_parse(&fm_opinion_type, text, NULL) : NULL;
    g_autofree char *digest = opinion ? fm_opinion_digest(root, finding) : NULL;
    if (!opinion || g_strcmp0(digest, opinion->digest) != 0)
        return false;
    if (finding->analysis.author != FM_AUTHOR_MODEL)
        save(store, opinion, finding, NULL);
    return true;
}
