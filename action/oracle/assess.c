#include "oracle/assess.h"

#include "base/file.h"
#include "base/limits.h"
#include "oracle/analysis.h"
#include "oracle/verdict.h"
#include "record/paths.h"
#include "triage/kind.h"

static bool is_in_repository(const char *root, const char *path)
{
    g_autoptr(GBytes) content =
        path ? fm_file_read_beneath(root, path, FM_LIMIT_SOURCE_FILE, NULL) : NULL;
    return content != NULL;
}

/* For a crash with no frame in the repository: a source that names the harness's entry point. */
static char *nearest_file(const FmHarness *harness, const char *root)
{
    if (is_in_repository(root, harness->path))
        return g_strdup(harness->path);
    g_autoptr(GPtrArray) files = fm_folder_list(root, true);
    const char *entry = harness->entry_points->len ? harness->entry_points->pdata[0] : "";
    const char *nearest = files->len ? files->pdata[0] : NULL;
    FM_EACH(const char, path, files) {
        if (!(fm_path_is_source(path) || fm_path_is_header(path)) ||
            fm_path_role(path) != FM_ROLE_LIBRARY)
            continue;
        g_autofree char *text = fm_file_read_text_beneath(root, path, FM_LIMIT_SOURCE_FILE, NULL);
        if (text && strstr(text, entry))
            return g_strdup(path);
    }
    return g_strdup(nearest);
}

/* The innermost frame of the project that is in no file which the build generated, or NULL. */
static const FmFrame *first_in_repository(const GPtrArray *stack, const char *root)
{
    FM_EACH(const FmFrame, frame, stack) {
        if (frame->owner == FM_OWNER_PROJECT && is_in_repository(root, frame->path))
            return frame;
    }
    return NULL;
}

static void locate(FmFinding *finding, const char *root)
{
    const FmCrash *crash = &finding->crash;
    const FmFrame *choices[] = {
        fm_crash_site(crash),
        first_in_repository(crash->stack, root),
        first_in_repository(crash->release, root),
        first_in_repository(crash->allocation, root),
    };
    g_autoptr(FmFrame) location = NULL;
    for (gsize i = 0; !location && i < G_N_ELEMENTS(choices); i++) {
        if (choices[i] && is_in_repository(root, choices[i]->path))
            location = fm_frame_copy(choices[i]);
    }
    if (!location) {
        location = fm_frame_new();
        location->function = g_strdup(choices[0] ? choices[0]->function : "(unknown)");
        location->path = nearest_file(&finding->harness, root);
    }
    if (location->line < 1)
        location->line = MAX(location->function_line, 1);
    fm_record_assign(&fm_frame_type, &finding->location, location);
}

static void trace_calls(FmFinding *finding)
{
    const GPtrArray *stack = finding->crash.stack;
    g_ptr_array_set_size(finding->call_chain, 0);
    for (guint i = stack->len; i-- > 0;) {
        const FmFrame *frame = stack->pdata[i];
        if (frame->owner == FM_OWNER_PROJECT)
            fm_strings_add_once(finding->call_chain, frame->function);
    }
}

void fm_assess_finding(FmFinding *finding, const FmProject *project)
{
    fm_verdict_apply(finding);
    locate(finding, project->checkout);
    trace_calls(finding);
    if (finding->evidence.has_opinion)
        return;
    g_free(finding->cwe);
    finding->cwe = fm_kind_value(&finding->crash, "cwe");
    fm_analysis_write(finding, project->root);
}
