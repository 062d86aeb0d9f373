/* The campaign's shared state, for the files of this module alone. */
#pragma once

#include "campaign/blockers.h"
#include "campaign/fuzz_target.h"

#define FM_CAMPAIGN_GRACE_SECONDS 2.0

/* What the cores spend their time on. */
typedef enum {
    FM_WORK_FUZZING,
    FM_WORK_BUILDING,
    FM_WORK_OPENING,
    FM_WORK_MERGING,
    FM_WORK_MEASURING,
    FM_WORK_SWEEPING,
    FM_WORK_COUNT,
} FmWork;

typedef enum {
    FM_SLOT_WAITING,
    FM_SLOT_OPENING,
    FM_SLOT_OPEN,
    FM_SLOT_FAILED,
    FM_SLOT_RETIRED,
} FmSlotState;

/* The round under way. */
typedef struct {
    double seconds;
    gint64 executions;
    FmGain gain;
    int slices[FM_ENGINE_COUNT];
} FmTally;

/* The place of one harness, which outlives its replacement. */
typedef struct {
    FmTargetStats stats; /* first, so that the schedule's choice is the slot */
    FmSlotState state;
    FmProgress *progress;
    FmFuzzTarget *fuzz_target;
    FmHarness *replacement; /* takes over once it is due and `users` is 0 */
    FmDeadline kept_until;  /* by a harness that was only just replaced */
    FmCoverage *coverage;
    FmCoverage *without_input; /* NULL until a small corpus calls for it */
    FmTally tally;
    int users;  /* workers that use the fuzz target outside the lock */
    int slices; /* started in this run */
    int running[FM_ENGINE_COUNT];
    bool broken[FM_ENGINE_COUNT];
    bool stalled;           /* its last slice found no new edge */
    bool needs_room;        /* its ordinary inputs make large allocations */
    bool closing;           /* a worker is ending its round */
    double opening_seconds; /* what linking it and trying seeds took */
    double closing_seconds; /* what measuring its coverage last took */
    double upkeep_seconds;  /* and all that ended its last round */
} FmSlot;

/* The first group of members never changes; `lock` guards the rest, and the slots. */
struct FmCampaign {
    FmBuild *build;
    FmStore *store;
    const FmCampaignOptions *options;
    FmBlockers *blockers;
    FmExchange *exchange;
    gint64 made; /* by the calendar, in microseconds */

    GMutex lock;
    GCond changed;
    GPtrArray *slots;
    FmCoverage *coverage;
    FmDeadline started;
    FmDeadline deadline;
    GThread *builder;
    bool built[FM_VARIANT_COUNT]; /* the library, or it was tried in vain */
    bool has_tried_memory;
    int busy; /* workers with a task */
    int opened;
    double opening_seconds;
    double work_seconds[FM_WORK_COUNT];
    double earlier_seconds; /* of the cores, in calls of fm_campaign_run that have returned */
    bool running;
};

/* A thread for the campaign `data`: takes task after task until the deadline, or until none is
 * left. */
gpointer fm_campaign_work(gpointer data);

/* All of these need the lock held. */

bool fm_campaign_is_replacing(const FmCampaign *campaign, const FmSlot *slot);

/* Puts a slot's replacement in its place, if that is due and the fuzz target is not in use. */
void fm_campaign_settle(FmCampaign *campaign, FmSlot *slot);

/* The deadline, and a little grace for a step that would be lost if it were cut short. */
FmDeadline fm_campaign_last_moment(const FmCampaign *campaign);

/* Measures, steers and records the slot's round. Lets go of the lock meanwhile. */
void fm_campaign_end_round(FmCampaign *campaign, FmSlot *slot, bool last);
