/* What workers and rounds both need of the campaign: its last moment, and replacing a harness. */
#include <string.h>

#include "campaign/internal.h"

/* A guess that holds until a harness's first round has ended. */
#define FIRST_CLOSING_SECONDS 1.0

/* Each replacement is compiled for every variant, so mends that come in a row are taken together.
 */
#define FUZZING_PER_REPLACEMENT 15

/* By the order of names, on which all shards agree. */
static void divide_among_shards(FmCampaign *campaign)
{
    FM_EACH(FmSlot, slot, campaign->slots) {
        guint rank = 0;
        FM_EACH(const FmSlot, other, campaign->slots)
            rank += strcmp(other->progress->harness.name, slot->progress->harness.name) < 0;
        slot->stats.left_to_others = fm_schedule_left_to_others(
            rank, campaign->slots->len, campaign->options->shard, campaign->options->shards);
    }
}

bool fm_campaign_is_replacing(const FmCampaign *campaign, const FmSlot *slot)
{
    return slot->replacement &&
           (slot->replacement->retired || !campaign->running || slot->state != FM_SLOT_OPEN ||
            slot->progress->is_stuck || fm_deadline_passed(slot->kept_until));
}

void fm_campaign_settle(FmCampaign *campaign, FmSlot *slot)
{
    if (!fm_campaign_is_replacing(campaign, slot) || slot->users > 0)
        return;
    g_autoptr(FmHarness) harness = slot->replacement;
    g_clear_pointer(&slot->fuzz_target, fm_fuzz_target_free);
    fm_coverage_free(slot->coverage);
    fm_coverage_free(slot->without_input);
    /* A mended harness has had its share of the time, and deserves about the same. */
    *slot = (FmSlot){
        .stats = slot->stats,
        .tally = harness->retired ? (FmTally){0} : slot->tally,
        .state = harness->retired ? FM_SLOT_RETIRED : FM_SLOT_WAITING,
        .progress = slot->progress,
        .coverage = fm_coverage_new(),
        .kept_until = fm_deadline_in(FUZZING_PER_REPLACEMENT *
                                     (slot->opening_seconds + slot->upkeep_seconds)),
        .closing_seconds = FIRST_CLOSING_SECONDS,
    };
    slot->fuzz_target = fm_fuzz_target_new(campaign->build, campaign->store, campaign->options,
                                           harness, &slot->stats);
    fm_record_assign(&fm_harness_type, &slot->progress->harness, harness);
    divide_among_shards(campaign);
}

FmDeadline fm_campaign_last_moment(const FmCampaign *campaign)
{
    FmDeadline grace = (FmDeadline)(FM_CAMPAIGN_GRACE_SECONDS * G_USEC_PER_SEC);
    return MIN(campaign->deadline, FM_NEVER - grace) + grace;
}
