#include "agent/stage.h"

#include "base/asset.h"
#include "base/limits.h"
#include "base/log.h"

#define MOST_CALLS_PER_TURN 16
#define MOST_FAILED_TURNS 5
#define TRANSCRIPT_LIMIT (8 * FM_MIB)

const FmStagePlan fm_stage_plans[] = {
    {"repair",
     "Repair a failed build",
     FM_STAGE_REPAIR,
     20,
     "set_build_recipe",
     5,
     {"list_source", "read_build_log"}},
    {"harness",
     "Choose targets and write harnesses",
     FM_STAGE_HARNESS,
     24,
     NULL,
     0,
     {"list_harnesses", "list_api"}},
    {"improve",
     "Act on the gaps in coverage",
     FM_STAGE_IMPROVE,
     12,
     NULL,
     0,
     {"list_harnesses", "list_gaps", "read_change"}},
    {"analyse", "Analyse a finding", FM_STAGE_ANALYSE, 14, "record_analysis", 4, {"read_finding"}},
    {"patch",
     "Write a patch for a finding",
     FM_STAGE_PATCH,
     16,
     "propose_patch",
     3,
     {"read_finding"}},
    {NULL},
};

typedef struct {
    const FmStagePlan *plan;
    FmToolbox *toolbox;
    const char *finding;
    GString *transcript;
    int tries;
    int failed_turns; /* in a row */
    bool reached_goal;
} Conversation;

const char *fm_stage_prompt(const FmStagePlan *plan)
{
    g_autofree char *name = g_strdup_printf("agent/%s.md", plan->name);
    return fm_asset(name);
}

static void note(const Conversation *talk, const char *speaker, const char *text,
                 const cJSON *arguments)
{
    if (talk->transcript->len > TRANSCRIPT_LIMIT)
        return;
    g_autoptr(cJSON) entry = cJSON_CreateObject();
    fm_json_add_string(entry, "stage", talk->plan->name);
    fm_json_add_string(entry, "from", speaker);
    if (arguments)
        cJSON_AddItemToObject(entry, "arguments", cJSON_Duplicate(arguments, true));
    fm_json_add_string(entry, "text", text);
    g_autofree char *line = fm_json_print(entry, false);
    g_autofree char *redacted = fm_log_redact(line);
    g_string_append_printf(talk->transcript, "%s\n", redacted);
}

static char *write_task(const Conversation *talk, const char *remark)
{
    GString *task = g_string_new(fm_stage_prompt(talk->plan));
    if (remark)
        g_string_append_printf(task, "\n<data from=\"fuzzmend\">\n%s\n</data>\n", remark);
    for (const char *const *tool = talk->plan->briefing; *tool; tool++) {
        g_autoptr(cJSON) arguments = cJSON_CreateObject();
        if (talk->finding)
            fm_json_add_string(arguments, "id", talk->finding);
        bool failed;
        g_autofree char *result =
            fm_toolbox_call(talk->toolbox, talk->plan->stage, *tool, arguments, &failed);
        g_autoptr(GString) data = g_string_new(result);
        g_string_replace(data, "</data", "<\\/data", 0);
        g_string_append_printf(task, "\n<data from=\"%s\">\n%s\n</data>\n", *tool, data->str);
    }
    return g_string_free(task, FALSE);
}

static bool is_over(const Conversation *talk)
{
    return talk->reached_goal || (talk->plan->goal && talk->tries >= talk->plan->most_tries);
}

/* Why a call may not run, or NULL. */
static const char *objection(const Conversation *talk, const FmToolCall *call, guint index)
{
    const char *id = fm_json_string(call->arguments, "id");
    if (index >= MOST_CALLS_PER_TURN || is_over(talk) ||
        fm_deadline_passed(talk->toolbox->deadline))
        return "not run: too many calls";
    if (talk->finding && id && g_strcmp0(call->name, talk->plan->goal) == 0 &&
        (!*id || !g_str_has_prefix(talk->finding, id)))
        return "this conversation is about another finding";
    return NULL;
}

static void run_calls(Conversation *talk, const GPtrArray *calls)
{
    talk->failed_turns++;
    for (guint i = 0; i < calls->len; i++) {
        FmToolCall *call = calls->pdata[i];
        const char *why_not = objection(talk, call, i);
        call->failed = true;
        call->result = why_not ? g_strdup(why_not)
                               : fm_toolbox_call(talk->toolbox, talk->plan->stage, call->name,
                                                 call->arguments, &call->failed);
        note(talk, call->name, call->result, call->arguments);
        bool is_goal = !why_not && g_strcmp0(call->name, talk->plan->goal) == 0;
        talk->tries += is_goal;
        talk->reached_goal = talk->reached_goal || (is_goal && !call->failed);
        if (!call->failed)
            talk->failed_turns = 0;
    }
}

static FmStageEnd end_early(const Conversation *talk, FmStageEnd end, const char *why)
{
    note(talk, "fuzzmend", why, NULL);
    if (!fm_stop_requested())
        fm_log_warn("the model did not finish the %s stage: %s The rules go on without it.",
                    talk->plan->name, why);
    return end;
}

FmStageEnd fm_stage_run(FmLlm *llm, FmToolbox *toolbox, FmStage stage, const char *finding,
                        const char *remark, GString *transcript)
{
    Conversation talk = {fm_stage_plans, toolbox, finding, transcript};
    while (talk.plan->stage != stage)
        talk.plan++;
    g_autofree char *task = write_task(&talk, remark);
    g_autoptr(FmChat) chat =
        fm_chat_new(llm, fm_asset("agent/system.md"), fm_toolbox_describe(stage), task);
    note(&talk, "fuzzmend", task, NULL);
    fm_log_debug("model: the %s stage starts", talk.plan->name);

    for (int turn = 0; turn < talk.plan->most_turns; turn++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(FmReply) reply = fm_chat_send(chat, toolbox->deadline, &error);
        if (!reply && fm_deadline_passed(toolbox->deadline))
            return end_early(&talk, FM_STAGE_INTERRUPTED, "the time ran out.");
        if (!reply)
            return end_early(&talk,
                             fm_llm_share_left(llm) > 0 ? FM_STAGE_GAVE_UP : FM_STAGE_INTERRUPTED,
                             error->message);
        note(&talk, "model", reply->text->str, NULL);
        if (reply->calls->len == 0)
            return talk.plan->goal ? end_early(&talk, FM_STAGE_GAVE_UP, "it gave no result.")
                                   : FM_STAGE_SUCCEEDED;
        run_calls(&talk, reply->calls);
        if (talk.reached_goal)
            return FM_STAGE_SUCCEEDED;
        if (fm_deadline_passed(toolbox->deadline))
            return end_early(&talk, FM_STAGE_INTERRUPTED, "the time ran out.");
        if (is_over(&talk))
            return end_early(&talk, FM_STAGE_GAVE_UP, "none of its tries passed the checks.");
        if (talk.failed_turns >= MOST_FAILED_TURNS)
            return end_early(&talk, FM_STAGE_GAVE_UP, "its calls kept being invalid or failing.");
        fm_chat_answer(chat, reply);
    }
    return end_early(&talk, FM_STAGE_GAVE_UP, "it kept calling tools past the limit of turns.");
}
