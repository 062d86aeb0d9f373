/* The typed tools through which a model or an MCP client acts. They are all that it can do. */
#pragma once

#include "campaign/campaign.h"
#include "findings/tracker.h"
#include "harness/generate.h"
#include "patch/patcher.h"

typedef struct FmToolbox FmToolbox;

/* What the tools work on. The pipeline owns all of it and fills it in. */
struct FmToolbox {
    const char *work; /* the build's folder, with the copy of the source and the log */
    FmStore *store;
    FmDeadline deadline; /* of the call under way */

    /* NULL until `prepare` has succeeded. */
    FmBuild *build;
    FmGenerator *generator;
    FmTracker *tracker;
    FmCampaign *campaign;
    FmPatcher *patcher;
    const GPtrArray *functions;
    const GPtrArray *seeds;
    const GPtrArray *changed; /* FmLines */

    /* Builds with `command`, and keeps it if it works. */
    bool (*set_recipe)(FmToolbox *toolbox, const char *command, GError **error);
    /* Makes sure of the members above. NULL where they are there from the start. */
    bool (*prepare)(FmToolbox *toolbox, GError **error);
    void *data;
};

/* The stages, as bits, so that a tool can name those that offer it. MCP offers every tool. */
typedef enum {
    FM_STAGE_REPAIR = 1 << 0,
    FM_STAGE_HARNESS = 1 << 1,
    FM_STAGE_IMPROVE = 1 << 2,
    FM_STAGE_ANALYSE = 1 << 3,
    FM_STAGE_PATCH = 1 << 4,
    FM_STAGE_MCP = 1 << 5,
} FmStage;

/* An array of {name, description, inputSchema}. */
cJSON *fm_toolbox_describe(FmStage stage);
bool fm_toolbox_has(FmStage stage, const char *name);

/*
 * Checks the arguments and runs the tool. The text, which is capped and holds no secret, is the
 * result, or where `*failed` is set, what went wrong and what to try.
 */
char *fm_toolbox_call(FmToolbox *toolbox, FmStage stage, const char *name, const cJSON *arguments,
                      bool *failed);
