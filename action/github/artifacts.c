#include "github/artifacts.h"

#include "base/archive.h"
#include "base/limits.h"

#define LARGEST (256 * FM_MIB)
#define MOST_FILES 5000

FM_DEFINE_RECORD(FmArtifact, fm_artifact, FM_FIELD(FmArtifact, id, INT64),
                 FM_FIELD(FmArtifact, run, INT64), FM_FIELD(FmArtifact, created, STRING),
                 FM_FIELD(FmArtifact, branch, STRING));

static int by_age(const void *left, const void *right)
{
    const FmArtifact *a = *(FmArtifact *const *)left, *b = *(FmArtifact *const *)right;
    return (a->id < b->id) - (a->id > b->id);
}

GPtrArray *fm_artifact_find_all(FmGitHub *github, const char *name, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *path = g_strconcat("/actions/artifacts?per_page=100&name=", escaped, NULL);
    g_autoptr(cJSON) reply = fm_github_call(github, "GET", path, NULL, error);
    if (!reply)
        return NULL;
    GPtrArray *artifacts = fm_artifact_list_new();
    const cJSON *item;
    cJSON_ArrayForEach(item, fm_json_member(reply, "artifacts")) {
        const cJSON *run = fm_json_member(item, "workflow_run");
        if (fm_json_bool(item, "expired"))
            continue;
        FmArtifact *artifact = fm_artifact_new();
        artifact->id = fm_json_integer(item, "id");
        artifact->run = fm_json_integer(run, "id");
        artifact->created = g_strdup(fm_json_string(item, "created_at"));
        if (fm_json_integer(run, "head_repository_id") == fm_json_integer(run, "repository_id"))
            artifact->branch = g_strdup(fm_json_string(run, "head_branch"));
        g_ptr_array_add(artifacts, artifact);
    }
    g_ptr_array_sort(artifacts, by_age);
    return artifacts;
}

GHashTable *fm_artifact_files(FmGitHub *github, const FmArtifact *artifact, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("/actions/artifacts/%" G_GINT64_FORMAT "/zip", artifact->id);
    g_autoptr(GBytes) zip = fm_github_download(github, path, LARGEST, error);
    return zip ? fm_archive_members(zip, MOST_FILES, LARGEST, error) : NULL;
}
