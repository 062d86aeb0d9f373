/* One conversation with the model: a prompt, the tools of its stage, and a transcript. */
#pragma once

#include "agent/toolbox.h"
#include "llm/llm.h"

typedef struct {
    const char *name; /* its prompt is the asset agent/NAME.md */
    const char *summary;
    FmStage stage;
    int most_turns;
    const char *goal; /* the tool whose success ends it, or NULL */
    int most_tries;   /* of that tool */
    /* The tools whose results come with the prompt, which saves the model a turn for each. */
    const char *briefing[4];
} FmStagePlan;

/* Ends with a NULL name. */
extern const FmStagePlan fm_stage_plans[];

/* The stage's own prompt, without the one that all share. */
const char *fm_stage_prompt(const FmStagePlan *plan);

typedef enum {
    FM_STAGE_SUCCEEDED,
    FM_STAGE_GAVE_UP,     /* the model had its say, and asking again would cost the same */
    FM_STAGE_INTERRUPTED, /* the provider, the budget or the time ended it */
} FmStageEnd;

/*
 * Runs until `toolbox->deadline` at most. `finding` is the id that the stage is about, or NULL, and
 * `remark` anything else to tell. A failure is a warning. Appends lines of JSON to `transcript`.
 */
FmStageEnd fm_stage_run(FmLlm *llm, FmToolbox *toolbox, FmStage stage, const char *finding,
                        const char *remark, GString *transcript);
