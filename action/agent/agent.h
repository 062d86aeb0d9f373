/* Decides when a model is asked for what, beside the campaign, and never pays twice. */
#pragma once

#include "agent/toolbox.h"
#include "llm/llm.h"

typedef struct FmAgent FmAgent;

/* Takes over `llm`, and borrows `toolbox`. */
FmAgent *fm_agent_new(FmLlm *llm, FmToolbox *toolbox);
void fm_agent_free(FmAgent *agent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmAgent, fm_agent_free)

/* Has the model find a recipe for a build that failed with `message`. Says whether it builds now.
 */
bool fm_agent_repair(FmAgent *agent, const char *message, FmDeadline deadline);

/* Has the model write harnesses, unless it was asked about this API before. */
void fm_agent_write_harnesses(FmAgent *agent, FmDeadline deadline);

typedef struct {
    bool harnesses; /* write them, and act on gaps after each round */
    bool patches;
    const int *rounds; /* counts the rounds that have ended; atomic */
} FmAgentWork;

/* Starts a thread that does `work` and analyses findings as they come, until `deadline`. */
void fm_agent_start(FmAgent *agent, FmAgentWork work, FmDeadline deadline);

/* Lets the thread deal with the findings that are there now, and waits for it to end. */
void fm_agent_finish(FmAgent *agent);

FmUsage *fm_agent_usage(FmAgent *agent);

/* All that was said, as lines of JSON, with no key. Only while the thread is not running. */
const char *fm_agent_transcript(const FmAgent *agent);
