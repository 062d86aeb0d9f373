#include "agent/agent.h"

#include "agent/opinion.h"
#include "agent/stage.h"

#define NOTE_HARNESSES "agent/harnesses"
#define NOTE_GAPS "agent/gaps"
#define NOTE_ASKED "private/agent/asked/"

/* Coverage may not use up the tokens that findings will need. */
#define SHARE_FOR_FINDINGS 0.5
#define IDLE_SECONDS 0.5
#define GAPS_COMPARED 5

struct FmAgent {
    FmLlm *llm;
    FmToolbox *toolbox;
    GString *transcript;
    char *model;
    GThread *thread;
    FmAgentWork work;
    int finishing; /* atomic */
};

FmAgent *fm_agent_new(FmLlm *llm, FmToolbox *toolbox)
{
    g_autoptr(FmUsage) usage = fm_llm_usage(llm);
    FmAgent *agent = g_new(FmAgent, 1);
    *agent = (FmAgent){llm, toolbox, g_string_new(NULL), g_strdup(usage->model)};
    return agent;
}

void fm_agent_free(FmAgent *agent)
{
    if (!agent)
        return;
    fm_agent_finish(agent);
    fm_llm_free(agent->llm);
    g_string_free(agent->transcript, TRUE);
    g_free(agent->model);
    g_free(agent);
}

static bool can_ask(FmAgent *agent)
{
    return fm_llm_share_left(agent->llm) > 0 && !fm_deadline_passed(agent->toolbox->deadline);
}

/* Runs a stage unless the note `key` says that this model has answered about `subject` already. */
static bool ask_once(FmAgent *agent, FmStage stage, const char *key, const char *subject,
                     const char *finding)
{
    FmStore *store = agent->toolbox->store;
    g_autofree char *question = g_strconcat(agent->model, "\n", subject, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, question, -1);
    g_autofree char *answered = fm_store_note(store, key);
    if (g_strcmp0(answered, digest) == 0 || !can_ask(agent))
        return false;
    if (fm_stage_run(agent->llm, agent->toolbox, stage, finding, NULL, agent->transcript) !=
        FM_STAGE_INTERRUPTED)
        fm_store_set_note(store, key, digest);
    return true;
}

bool fm_agent_repair(FmAgent *agent, const char *message, FmDeadline deadline)
{
    agent->toolbox->deadline = deadline;
    return fm_stage_run(agent->llm, agent->toolbox, FM_STAGE_REPAIR, NULL, message,
                        agent->transcript) == FM_STAGE_SUCCEEDED;
}

void fm_agent_write_harnesses(FmAgent *agent, FmDeadline deadline)
{
    agent->toolbox->deadline = deadline;
    g_autofree char *api = fm_strings_join(fm_build_project(agent->toolbox->build)->exported, "\n");
    ask_once(agent, FM_STAGE_HARNESS, NOTE_HARNESSES, api, NULL);
}

static void improve(FmAgent *agent)
{
    g_autoptr(GPtrArray) gaps = fm_campaign_gaps(agent->toolbox->campaign);
    g_autoptr(GString) largest = g_string_new(NULL);
    for (guint i = 0; i < MIN(gaps->len, GAPS_COMPARED); i++) {
        const FmGap *gap = gaps->pdata[i];
        g_string_append_printf(largest, "%s %s\n", gap->path, gap->guard ? gap->guard : "");
    }
    if (largest->len > 0)
        ask_once(agent, FM_STAGE_IMPROVE, NOTE_GAPS, largest->str, NULL);
}

static bool ask_about(FmAgent *agent, FmStage stage, const FmFinding *finding)
{
    g_autofree char *key = g_strdup_printf(
        NOTE_ASKED "%s/%s", stage == FM_STAGE_PATCH ? "patch" : "analysis", finding->id);
    g_autofree char *digest =
        fm_opinion_digest(fm_build_project(agent->toolbox->build)->root, finding);
    return ask_once(agent, stage, key, digest, finding->id);
}

/* The rules cost no token, so they go first. */
static bool patch(FmAgent *agent, const char *id)
{
    FmToolbox *toolbox = agent->toolbox;
    if (fm_patcher_estimate(toolbox->patcher) > 0)
        fm_patcher_propose(toolbox->patcher, toolbox->deadline, NULL);
    g_autoptr(FmFinding) finding = fm_store_finding(toolbox->store, id, NULL);
    return finding && !finding->patch && finding->verdict != FM_VERDICT_DUPLICATE &&
           ask_about(agent, FM_STAGE_PATCH, finding);
}

/* Takes one step for the gravest finding that needs one, and says whether there was any. */
static bool attend_findings(FmAgent *agent)
{
    FmToolbox *toolbox = agent->toolbox;
    g_autoptr(FmReport) report = fm_report_new();
    fm_store_fill_report(toolbox->store, report, NULL);
    FM_EACH(FmFinding, finding, report->findings) {
        if (!fm_finding_is_open(finding) || finding->verdict == FM_VERDICT_DUPLICATE ||
            finding->verdict == FM_VERDICT_NON_REPRODUCIBLE ||
            finding->rule_verdict == FM_VERDICT_HARNESS_BUG)
            continue;
        if (!fm_opinion_restore(toolbox->store, fm_build_project(toolbox->build)->root, finding) &&
            ask_about(agent, FM_STAGE_ANALYSE, finding))
            return true;
        bool is_defect = finding->verdict != FM_VERDICT_HARNESS_BUG &&
                         finding->verdict != FM_VERDICT_NEEDS_INVESTIGATION;
        if (agent->work.patches && is_defect && !finding->patch && can_ask(agent) &&
            patch(agent, finding->id))
            return true;
    }
    return false;
}

static gpointer attend(gpointer data)
{
    FmAgent *agent = data;
    bool wrote_harnesses = false;
    for (int rounds_seen = 0; !fm_deadline_passed(agent->toolbox->deadline);) {
        bool finishing = g_atomic_int_get(&agent->finishing);
        if (attend_findings(agent))
            continue;
        if (finishing || !can_ask(agent))
            break;
        int rounds = g_atomic_int_get(agent->work.rounds);
        bool may_explore =
            agent->work.harnesses && fm_llm_share_left(agent->llm) > SHARE_FOR_FINDINGS;
        if (may_explore && !wrote_harnesses) {
            fm_agent_write_harnesses(agent, agent->toolbox->deadline);
            wrote_harnesses = true;
        } else if (may_explore && rounds > rounds_seen) {
            improve(agent);
            rounds_seen = g_atomic_int_get(agent->work.rounds);
        } else {
            fm_deadline_sleep(agent->toolbox->deadline, IDLE_SECONDS);
        }
    }
    return NULL;
}

void fm_agent_start(FmAgent *agent, FmAgentWork work, FmDeadline deadline)
{
    agent->work = work;
    agent->toolbox->deadline = deadline;
    agent->thread = g_thread_new("agent", attend, agent);
}

void fm_agent_finish(FmAgent *agent)
{
    g_atomic_int_set(&agent->finishing, true);
    g_clear_pointer(&agent->thread, g_thread_join);
}

FmUsage *fm_agent_usage(FmAgent *agent)
{
    return fm_llm_usage(agent->llm);
}

const char *fm_agent_transcript(const FmAgent *agent)
{
    return agent->transcript->str;
}
