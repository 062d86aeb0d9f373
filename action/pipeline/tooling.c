#include "pipeline/tooling.h"

#include "agent/mcp.h"
#include "base/log.h"
#include "pipeline/finish.h"

#define TRIALS_SECONDS 20
#define RECHECK_SECONDS 60

typedef struct {
    const FmOptions *options;
    FmWorkspace *workspace;
    FmSession *session;
    GError *failure; /* of the last build, which is not tried again as it is */
} Server;

bool fm_tooling_set_recipe(FmWorkspace *workspace, const FmOptions *options, const char *command,
                           GError **error)
{
    workspace->build_options.command = g_intern_string(command);
    if (!fm_workspace_build(workspace, options, error))
        return false;
    fm_store_set_note(workspace->store, FM_NOTE_BUILD_RECIPE, command);
    return true;
}

void fm_tooling_connect(FmToolbox *toolbox, const FmSession *session)
{
    static const FmSession none;
    const FmSession *parts = session ? session : &none;
    toolbox->build = session ? session->workspace->build : NULL;
    toolbox->generator = parts->generator;
    toolbox->tracker = parts->tracker;
    toolbox->campaign = parts->campaign;
    toolbox->patcher = parts->patcher;
    toolbox->functions = parts->functions;
    toolbox->seeds = parts->seeds;
    toolbox->changed = parts->changed;
}

bool fm_tooling_open_agent(const FmOptions *options, FmToolbox *toolbox, FmAgent **agent,
                           GError **error)
{
    if (g_str_equal(options->llm_provider, "none"))
        return true;
    FmLlmOptions model = {options->llm_provider, options->llm_model, options->llm_endpoint,
                          options->llm_max_tokens, options->llm_context};
    g_autoptr(GError) cause = NULL;
    FmLlm *llm = fm_llm_new(&model, &cause);
    if (llm)
        *agent = fm_agent_new(llm, toolbox);
    else if (cause->code == FM_ERROR_USAGE)
        return fm_fail(error, FM_ERROR_USAGE, "%s", cause->message);
    else
        fm_log_warn("running on rules alone: %s", cause->message);
    return true;
}

static bool set_recipe(FmToolbox *toolbox, const char *command, GError **error)
{
    Server *server = toolbox->data;
    fm_tooling_connect(toolbox, NULL);
    g_clear_pointer(&server->session, fm_session_free);
    g_clear_error(&server->failure);
    return fm_tooling_set_recipe(server->workspace, server->options, command, &server->failure) ||
           fm_fail(error, FM_ERROR_BUILD, "%s", server->failure->message);
}

static bool open_session(Server *server, GError **error)
{
    FmWorkspace *workspace = server->workspace;
    if (!workspace->build && !fm_workspace_build(workspace, server->options, error))
        return false;
    g_autoptr(FmSession) session = fm_session_open(workspace, server->options, FM_NEVER, error);
    if (!session || !fm_tracker_recheck(session->tracker, fm_deadline_in(RECHECK_SECONDS), error))
        return false;
    g_autoptr(GPtrArray) harnesses =
        fm_session_add_harnesses(session, fm_deadline_in(TRIALS_SECONDS), error);
    server->session = harnesses ? g_steal_pointer(&session) : NULL;
    return harnesses != NULL;
}

/* The build waits for the first call, so that the client's handshake does not. */
static bool prepare(FmToolbox *toolbox, GError **error)
{
    Server *server = toolbox->data;
    if (!server->session && !server->failure && open_session(server, &server->failure)) {
        fm_tooling_connect(toolbox, server->session);
        toolbox->deadline = fm_deadline_in(server->options->time);
    }
    /* A build that was cancelled has not failed. */
    if (!server->session && fm_stop_requested()) {
        g_clear_error(&server->failure);
        return fm_fail(error, FM_ERROR_TIMEOUT, "The call was cancelled.");
    }
    return server->session ||
           fm_fail(error, FM_ERROR_BUILD, "%s\nset_build_recipe can build it another way.",
                   server->failure->message);
}

bool fm_tooling_serve(FmOptions *options, GError **error)
{
    g_autoptr(FmWorkspace) workspace = fm_workspace_open(options, error);
    if (!workspace || !fm_session_check_options(options, error) ||
        !fm_workspace_open_store(workspace, options, FM_STORE_WRITE, error))
        return false;
    fm_workspace_choose_scope(workspace, options);
    Server server = {options, workspace};
    FmToolbox toolbox = {.work = workspace->build_options.work,
                         .store = workspace->store,
                         .set_recipe = set_recipe,
                         .prepare = prepare,
                         .data = &server};
    fm_mcp_serve(&toolbox, options->time);
    g_clear_error(&server.failure);

    g_autoptr(FmSession) session = server.session;
    if (!session) {
        if (!workspace->build)
            fm_workspace_revert(workspace);
        return true;
    }
    g_autoptr(FmReport) report = fm_session_report(session, error);
    if (!report)
        return false;
    fm_finish_add_recipes(report, workspace->build);
    return fm_finish_save(report, workspace->store, options,
                          fm_build_project(workspace->build)->root, error);
}
