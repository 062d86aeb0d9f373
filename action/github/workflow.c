#include "github/workflow.h"

#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "record/record.h"

#define EVENT_LIMIT (32 * FM_MIB)

static char *read_address(const char *variable)
{
    char *address = g_strdup(fm_environment(variable));
    while (address && g_str_has_suffix(address, "/"))
        address[strlen(address) - 1] = '\0';
    return address;
}

static cJSON *read_event(GError **error)
{
    const char *path = fm_environment("GITHUB_EVENT_PATH");
    if (!path)
        return cJSON_CreateObject();
    g_autoptr(GBytes) text = fm_file_read(path, EVENT_LIMIT, error);
    cJSON *event = text ? fm_json_parse(g_bytes_get_data(text, NULL), -1, error) : NULL;
    g_prefix_error(error, "the event in GITHUB_EVENT_PATH: ");
    return event;
}

static void read_repository(FmWorkflow *workflow, const cJSON *repository)
{
    const cJSON *private = fm_json_member(repository, "private");
    if (cJSON_IsBool(private))
        workflow->visibility = g_strdup(cJSON_IsTrue(private) ? "private" : "public");
    workflow->default_branch = g_strdup(fm_json_string(repository, "default_branch"));
    const cJSON *owner = fm_json_member(repository, "owner");
    if (g_strcmp0(fm_json_string(owner, "type"), "User") == 0)
        workflow->owner = g_strdup(fm_json_string(owner, "login"));
}

static void read_pull(FmWorkflow *workflow, const cJSON *event, const char *event_name)
{
    const cJSON *pull = fm_json_member(event, "pull_request");
    const cJSON *head = fm_json_member(pull, "head");
    const cJSON *origin = fm_json_member(head, "repo");
    workflow->trigger = FM_TRIGGER_PULL;
    workflow->pull = MAX(fm_json_integer(pull, "number"), fm_json_integer(event, "number"));
    workflow->head_commit = g_strdup(fm_json_string(head, "sha"));
    workflow->head_repository = g_strdup(fm_json_string(origin, "full_name"));

    /* The head's repository is null once the fork is deleted. */
    bool from_fork = cJSON_IsNull(origin) ||
                     (workflow->head_repository && workflow->repository &&
                      g_ascii_strcasecmp(workflow->head_repository, workflow->repository) != 0);
    workflow->read_only = from_fork && g_str_equal(event_name, "pull_request");
}

static void read_relay(FmWorkflow *workflow, const cJSON *run)
{
    workflow->trigger = FM_TRIGGER_RELAY;
    if (g_strcmp0(fm_json_string(run, "event"), "pull_request") != 0)
        return;
    workflow->head_commit = g_strdup(fm_json_string(run, "head_sha"));
    workflow->head_branch = g_strdup(fm_json_string(run, "head_branch"));
    workflow->head_repository =
        g_strdup(fm_json_string(fm_json_member(run, "head_repository"), "full_name"));
}

FmWorkflow *fm_workflow_read(GError **error)
{
    g_autoptr(cJSON) event = read_event(error);
    if (!event)
        return NULL;
    g_autoptr(FmWorkflow) workflow = g_new0(FmWorkflow, 1);
    workflow->api_url = read_address("GITHUB_API_URL");
    workflow->token = g_strdup(fm_environment_secret("GITHUB_TOKEN"));
    if (workflow->token)
        g_strstrip(workflow->token);
    workflow->repository = g_strdup(fm_environment("GITHUB_REPOSITORY"));
    workflow->commit = g_strdup(fm_environment("GITHUB_SHA"));
    workflow->ref = g_strdup(fm_environment("GITHUB_REF"));
    if (workflow->repository &&
        !g_regex_match_simple("^[\\w.-]+/[\\w.-]+\\z", workflow->repository, G_REGEX_RAW, 0)) {
        fm_fail(error, FM_ERROR_USAGE, "GITHUB_REPOSITORY must be OWNER/NAME, not \"%s\"",
                workflow->repository);
        return NULL;
    }
    read_repository(workflow, fm_json_member(event, "repository"));

    g_autofree char *run_id = g_strdup(fm_environment("GITHUB_RUN_ID"));
    const char *event_name = fm_environment("GITHUB_EVENT_NAME");
    if (g_strcmp0(event_name, "workflow_run") == 0) {
        const cJSON *run = fm_json_member(event, "workflow_run");
        read_relay(workflow, run);
        g_free(run_id);
        run_id = g_strdup_printf("%" G_GINT64_FORMAT, fm_json_integer(run, "id"));
    } else if (event_name && g_str_has_prefix(event_name, "pull_request")) {
        read_pull(workflow, event, event_name);
    }

    workflow->is_queued = g_strcmp0(event_name, "merge_group") == 0;
    const char *actor = fm_environment("GITHUB_ACTOR");
    if (actor && !g_str_has_suffix(actor, "[bot]") &&
        fm_record_parse_enum((const char *const[]){"push", "schedule", "workflow_dispatch", NULL},
                             event_name) >= 0)
        workflow->actor = g_strdup(actor);
    g_autofree char *server = read_address("GITHUB_SERVER_URL");
    if (server && workflow->repository)
        workflow->repository_url = g_strconcat(server, "/", workflow->repository, NULL);
    if (workflow->repository_url && run_id)
        workflow->run_url = g_strconcat(workflow->repository_url, "/actions/runs/", run_id, NULL);
    return g_steal_pointer(&workflow);
}

void fm_workflow_free(FmWorkflow *workflow)
{
    if (!workflow)
        return;
    g_free(workflow->api_url);
    g_free(workflow->token);
    g_free(workflow->repository);
    g_free(workflow->repository_url);
    g_free(workflow->visibility);
    g_free(workflow->default_branch);
    g_free(workflow->run_url);
    g_free(workflow->commit);
    g_free(workflow->ref);
    g_free(workflow->head_commit);
    g_free(workflow->head_repository);
    g_free(workflow->head_branch);
    g_free(workflow->owner);
    g_free(workflow->actor);
    g_free(workflow);
}

bool fm_workflow_on_default_branch(const FmWorkflow *workflow)
{
    if (workflow->trigger != FM_TRIGGER_BRANCH)
        return false;
    if (!workflow->default_branch || !workflow->ref)
        return true;
    g_autofree char *ref = g_strconcat("refs/heads/", workflow->default_branch, NULL);
    return g_str_equal(ref, workflow->ref);
}

bool fm_workflow_is_commit(const char *text)
{
    return text && g_regex_match_simple("^([0-9a-f]{40}|[0-9a-f]{64})\\z", text, G_REGEX_RAW, 0);
}

bool fm_workflow_withholds(const char *visibility, bool disclose)
{
    if (disclose || visibility)
        return !disclose && g_str_equal(visibility, "public");
    g_autoptr(cJSON) event = read_event(NULL);
    return (fm_environment("GITHUB_EVENT_PATH") || fm_environment("GITHUB_ACTIONS") ||
            fm_environment("GITHUB_REPOSITORY")) &&
           !fm_json_bool(fm_json_member(event, "repository"), "private");
}
