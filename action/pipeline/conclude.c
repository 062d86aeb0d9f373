#include "pipeline/conclude.h"

#include "base/file.h"
#include "base/log.h"
#include "oracle/gate.h"
#include "pipeline/finish.h"

enum {
    QUOTED_BYTES = 300,
    FEW_FILES = 3,
};
#define NOTE_CORPUS "pipeline/corpus-files"

static bool is_broken(const FmProgress *progress)
{
    return progress->refusal && progress->harness.origin == FM_ORIGIN_PROJECT;
}

/* The first line that names an error, or else the first. */
static char *first_error(const char *words)
{
    g_auto(GStrv) lines = fm_text_lines(words);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, "error: "))
            return fm_text_clip(*line, QUOTED_BYTES);
    }
    return fm_text_clip(lines[0] ? lines[0] : "", QUOTED_BYTES);
}

void fm_conclude_list_broken(const GPtrArray *harnesses, const GPtrArray *excused,
                             GPtrArray *broken)
{
    FM_EACH(const FmProgress, progress, harnesses) {
        if (!is_broken(progress) || fm_strings_contain(excused, progress->harness.name))
            continue;
        g_autofree char *cause = first_error(progress->refusal);
        g_ptr_array_add(
            broken,
            g_strdup_printf(
                "The harness %s does not build (%s). Mend it, or leave it out with exclude-paths.",
                progress->harness.name, cause));
    }
}

GPtrArray *fm_conclude_find_optional(const GPtrArray *harnesses, const FmSession *session)
{
    GPtrArray *names = fm_strings_new();
    FM_EACH(const FmProgress, progress, harnesses) {
        if (!is_broken(progress) || session->options->harnesses->len > 0 ||
            !strstr(progress->refusal, "' file not found"))
            continue;
        g_autoptr(GPtrArray) rounds = fm_store_rounds(session->workspace->store, NULL);
        bool has_run = false;
        for (guint i = 0; rounds && i < rounds->len; i++)
            has_run |= g_strcmp0(((const FmRound *)rounds->pdata[i])->harness,
                                 progress->harness.name) == 0;
        if (!has_run)
            fm_strings_add(names, progress->harness.name, NULL);
    }
    return names;
}

void fm_conclude_aborted(const FmWorkspace *workspace, const FmOptions *options,
                         const GError *cause)
{
    g_autoptr(FmReport) report = fm_report_new();
    fm_session_describe_run(workspace, options, &report->run);
    report->run.aborted = true;
    report->run.shortfall.fault = fm_log_redact(cause->message);
    fm_gate_decide(report);
    /* They are listed, so that an upload of its SARIF closes no alert, but this run fails on none.
     */
    if (workspace && workspace->store && fm_store_fill_report(workspace->store, report, NULL)) {
        FM_EACH(FmFinding, finding, report->findings) {
            finding->introduced = FM_INTRODUCED_UNKNOWN;
            report->run.open_findings += fm_finding_is_open(finding);
        }
    }
    g_autoptr(GError) error = NULL;
    if (!fm_finish_save(report, NULL, options, NULL, &error))
        fm_log_warn("%s", error->message);
}

void fm_conclude_count_corpus(FmStore *store, bool warns)
{
    g_autofree char *folder = g_build_filename(fm_store_folder(store), "corpus", NULL);
    g_autoptr(GPtrArray) files = fm_folder_list(folder, true);
    g_autofree char *before = fm_store_note(store, NOTE_CORPUS),
                    *now = g_strdup_printf("%u", files->len);
    guint64 left = before ? g_ascii_strtoull(before, NULL, 10) : 0;
    /* A public cache drops the few files that crash. */
    if (warns && files->len + FEW_FILES < left && files->len < left * 3 / 4)
        fm_log_warn("the corpus has shrunk: the last run left %s files, and this one finds %s. "
                    "Fuzzing goes on from those.",
                    before, now);
    fm_store_set_note(store, NOTE_CORPUS, now);
}
