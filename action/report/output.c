#include "report/output.h"

#include "base/file.h"
#include "base/limits.h"
#include "report/bundle.h"
#include "report/html.h"
#include "report/lcov.h"
#include "report/manifest.h"
#include "report/markdown.h"
#include "report/outpath.h"
#include "report/sarif.h"
#include "report/schema.h"

/* GitHub drops a job summary of more than a mebibyte. */
#define LONGEST_SUMMARY (900 * FM_KIB)
#define MOST_FINDINGS 10000
#define MOST_READ (256 * FM_MIB)

static const char *recipe_of(const FmReport *report, const FmFinding *finding)
{
    FM_EACH(const FmRecipe, recipe, report->recipes) {
        if (g_strcmp0(recipe->finding, finding->id) == 0)
            return recipe->script;
    }
    return NULL;
}

static GBytes *take_text(char *text)
{
    return g_bytes_new_take(text, strlen(text));
}

static GBytes *render_part(const FmFinding *finding, FmPart part, const char *recipe,
                           FmSources *sources, GError **error)
{
    FmMarkdownOptions options = {
        .sources = sources, .heading = 1, .in_out_folder = true, .disclose = true};
    switch (part) {
    case FM_PART_REPORT:
        return take_text(fm_markdown_finding(finding, &options));
    case FM_PART_INPUT:
        return g_bytes_ref(finding->input);
    case FM_PART_HARNESS:
        return take_text(g_strdup(finding->harness.source));
    case FM_PART_PATCH:
        return take_text(g_strdup(finding->patch->diff));
    case FM_PART_TEST:
        return take_text(g_strdup(finding->regression_test));
    default: {
        g_autofree char *report = fm_markdown_finding(finding, &options);
        return fm_bundle_make(finding, recipe, report, error);
    }
    }
}

static bool write_findings(FmManifest *files, const FmReport *report, FmSources *sources,
                           GError **error)
{
    FM_EACH(const FmFinding, finding, report->findings) {
        if (!fm_outpath_is_name(finding->id))
            return fm_fail(error, FM_ERROR_FAILED, "A finding's id cannot be a folder's name.");
        const char *recipe = recipe_of(report, finding);
        for (FmPart part = 0; part < FM_PART_COUNT; part++) {
            g_autofree char *path = fm_outpath_of_part(finding, part);
            if (!path)
                continue;
            g_autoptr(GBytes) content = render_part(finding, part, recipe, sources, error);
            if (!content || !fm_manifest_put(files, path, content, error))
                return false;
        }
    }
    return true;
}

/* These are meant to be edited and committed, so one that the user changed stays as it is. */
static bool write_harnesses(FmManifest *files, const FmReport *report, GError **error)
{
    FM_EACH(const FmProgress, progress, report->harnesses) {
        g_autofree char *path = fm_outpath_of_harness(&progress->harness);
        if (path && !fm_manifest_is_users(files, path) &&
            !fm_manifest_put_text(files, path, g_strdup(progress->harness.source), error))
            return false;
    }
    return true;
}

static char *render_json(const FmReport *report)
{
    g_autoptr(cJSON) document = fm_schema_write(report);
    g_autofree char *text = fm_json_print(document, true);
    return g_strconcat(text, "\n", NULL);
}

/* report.json comes after the files that it names. */
static bool write_all(FmManifest *files, const FmReport *report, const char *root, GError **error)
{
    g_autoptr(FmSources) sources = fm_sources_new(root);
    FmMarkdownOptions summary = {.sources = sources, .heading = 2, .limit = LONGEST_SUMMARY};
    const FmCoverage *coverage = &report->coverage;
    return write_findings(files, report, sources, error) && write_harnesses(files, report, error) &&
           fm_manifest_put_text(files, FM_OUT_JSON, render_json(report), error) &&
           fm_manifest_put_text(files, FM_OUT_SARIF, fm_sarif_render(report, NULL), error) &&
           fm_manifest_put_text(files, FM_OUT_SUMMARY, fm_markdown_summary(report, &summary),
                                error) &&
           fm_manifest_put_text(files, FM_OUT_HTML, fm_html_render(report, sources), error) &&
           fm_manifest_put_text(files, FM_OUT_LCOV,
                                coverage->files->len ? fm_lcov_render(coverage) : NULL, error);
}

bool fm_output_write(const FmReport *report, const char *root, const char *out, GError **error)
{
    g_autoptr(FmManifest) files = fm_manifest_open(out, error);
    return files && write_all(files, report, root, error) && fm_manifest_finish(files, error);
}

typedef struct {
    const char *out;
    gsize room; /* a report can name one large file many times */
} Reader;

/* The file that the string `name` of `object` names. One that cannot be read is left out. */
static GBytes *read_named(Reader *reader, const cJSON *object, const char *name)
{
    const char *path = fm_json_string(object, name);
    GBytes *content =
        path ? fm_file_read_beneath(reader->out, path, MIN(reader->room, FM_LIMIT_INPUT), NULL)
             : NULL;
    reader->room -= content ? g_bytes_get_size(content) : 0;
    return content;
}

static char *read_named_text(Reader *reader, const cJSON *object, const char *name)
{
    g_autoptr(GBytes) content = read_named(reader, object, name);
    return content ? g_strdup(g_bytes_get_data(content, NULL)) : NULL;
}

static void read_files(FmReport *report, const cJSON *document, const char *out)
{
    Reader reader = {out, MOST_READ};
    const cJSON *json = fm_json_member(document, "findings")->child;
    FM_EACH(FmFinding, finding, report->findings) {
        finding->input = read_named(&reader, json, "reproducer");
        finding->harness.source =
            read_named_text(&reader, fm_json_member(json, "target"), "source");
        finding->regression_test = read_named_text(&reader, json, "regression_test");
        json = json->next;
    }
    json = report->harnesses->len ? fm_json_member(document, "harnesses")->child : NULL;
    FM_EACH(FmProgress, progress, report->harnesses) {
        progress->harness.source = read_named_text(&reader, json, "source");
        json = json->next;
    }
}

static FmReport *read_report(const char *out, GError **error)
{
    g_autofree char *text = fm_file_read_text_beneath(out, FM_OUT_JSON, FM_LIMIT_REPORT, error);
    g_autoptr(cJSON) document = text ? fm_json_parse(text, -1, error) : NULL;
    if (!document)
        return NULL;
    if (cJSON_GetArraySize(fm_json_member(document, "findings")) > MOST_FINDINGS) {
        fm_fail(error, FM_ERROR_USAGE, "it has more than %d findings", MOST_FINDINGS);
        return NULL;
    }
    FmReport *report = fm_schema_read(document, error);
    if (report)
        read_files(report, document, out);
    return report;
}

FmReport *fm_output_read(const char *out, GError **error)
{
    g_autoptr(GError) cause = NULL;
    FmReport *report = read_report(out, &cause);
    if (!report)
        fm_fail(error, FM_ERROR_USAGE,
                "%s/" FM_OUT_JSON " cannot be read as a report: %s. Give --out the folder that "
                "`fuzzmend run` wrote.",
                out, cause->message);
    return report;
}

/* Frees `path`. A file that `out` lacks stays as it was rendered. */
static bool copy_file(FmManifest *files, const char *out, char *path, GError **error)
{
    g_autofree char *name = path;
    g_autoptr(GBytes) content =
        name ? fm_file_read_beneath(out, name, FM_LIMIT_REPORT, NULL) : NULL;
    return !content || fm_manifest_put(files, name, content, error);
}

/* The originals hold what report.json does not: excerpts, recipes and coverage by line. */
static bool copy_originals(FmManifest *files, const FmReport *redacted, const char *out,
                           GError **error)
{
    bool withholds = false;
    FM_EACH(const FmFinding, finding, redacted->findings) {
        withholds |= finding->withheld;
        for (FmPart part = 0; !finding->withheld && part < FM_PART_COUNT; part++) {
            if (!copy_file(files, out, fm_outpath_of_part(finding, part), error))
                return false;
        }
    }
    return withholds || (copy_file(files, out, g_strdup(FM_OUT_SUMMARY), error) &&
                         copy_file(files, out, g_strdup(FM_OUT_HTML), error) &&
                         copy_file(files, out, g_strdup(FM_OUT_LCOV), error));
}

bool fm_output_publish_copy(const char *out, const char *folder, GError **error)
{
    g_autoptr(FmReport) report = fm_output_read(out, error);
    if (!report)
        return false;
    g_autoptr(FmReport) redacted = fm_output_redact(report);
    g_autoptr(FmManifest) files = fm_manifest_open(folder, error);
    return files && write_all(files, redacted, NULL, error) &&
           copy_originals(files, redacted, out, error) && fm_manifest_finish(files, error);
}
