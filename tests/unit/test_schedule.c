/* Who gets a core and for how long: rounds, the plateau rule, engines, changes and shards. */
#include "campaign/quota.h"
#include "campaign/schedule.h"

#define PLATEAU 1.0
#define SLICES 200

/* Hands out slices of a second, and leaves in each standing the seconds that it got. */
static void hand_out(FmTargetStats *all_stats, size_t count, bool stop_on_plateau)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        all_stats[i].ready = true;
        g_ptr_array_add(all, &all_stats[i]);
    }
    for (int i = 0; i < SLICES; i++) {
        FmTargetStats *next = fm_schedule_next(all, stop_on_plateau);
        if (next)
            fm_schedule_charge(next, FM_ENGINE_AFL, 1);
    }
}

static FmTargetStats after_rounds(double first, double second, double third)
{
    FmTargetStats stats = {.share = 100};
    fm_schedule_end_round(&stats, first, PLATEAU);
    fm_schedule_end_round(&stats, second, PLATEAU);
    fm_schedule_end_round(&stats, third, PLATEAU);
    return stats;
}

static void test_rounds_double(void)
{
    static const double ample[] = {30, 60, 120, 240, 480, 960, 960};
    FmTargetStats stats = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(ample); i++) {
        g_assert_cmpfloat(fm_schedule_round_seconds(&stats, 3600), ==, ample[i]);
        fm_schedule_end_round(&stats, 0, PLATEAU);
    }
    FmTargetStats resumed = {.rounds = 3};
    g_assert_cmpfloat(fm_schedule_round_seconds(&resumed, 3600), ==, 240);
}

static void test_four_rounds_fit_a_minute(void)
{
    FmTargetStats stats = {0};
    double seconds = 0;
    for (int i = 0; i < 4; i++) {
        seconds += fm_schedule_round_seconds(&stats, 60);
        fm_schedule_end_round(&stats, 0, PLATEAU);
    }
    g_assert_cmpfloat(seconds, ==, 60);
}

static void test_plateau_takes_two_flat_rounds(void)
{
    FmTargetStats flat = after_rounds(40, 40.9, 41.8);
    g_assert_true(fm_schedule_on_plateau(&flat));
    fm_schedule_end_round(&flat, 43, PLATEAU);
    g_assert_false(fm_schedule_on_plateau(&flat));

    FmTargetStats once = after_rounds(40, 41, 41.5), not_in_a_row = after_rounds(0.5, 40, 40);
    g_assert_false(fm_schedule_on_plateau(&once));
    g_assert_false(fm_schedule_on_plateau(&not_in_a_row));
}

static void test_plateau_redirects(void)
{
    FmTargetStats all_stats[] = {after_rounds(40, 40, 40), after_rounds(10, 20, 30)};
    hand_out(all_stats, 2, false);
    g_assert_cmpfloat_with_epsilon(all_stats[0].seconds / all_stats[1].seconds, 0.3, 0.02);
}

static void test_small_harness_that_gains_gets_time(void)
{
    FmTargetStats all_stats[] = {after_rounds(10, 20, 30), after_rounds(1, 3, 5),
                                 after_rounds(1, 3, 5)};
    all_stats[0].share = 1000;
    all_stats[1].share = all_stats[2].share = 100;
    all_stats[1].pace = 5;
    hand_out(all_stats, 3, false);
    g_assert_cmpfloat_with_epsilon(all_stats[1].seconds / all_stats[0].seconds, 0.8, 0.03);
    g_assert_cmpfloat_with_epsilon(all_stats[2].seconds / all_stats[0].seconds, 0.1, 0.03);
}

static void test_plateau_of_all(gconstpointer stop)
{
    FmTargetStats all_stats[] = {after_rounds(40, 40, 40), after_rounds(10, 10, 10)};
    hand_out(all_stats, 2, stop != NULL);
    g_assert_cmpfloat(all_stats[0].seconds, ==, stop ? 1 : SLICES / 2.0);
    g_assert_cmpfloat(all_stats[1].seconds, ==, stop ? 1 : SLICES / 2.0);
}

static void test_time_follows_own_lines(void)
{
    FmTargetStats all_stats[] = {{.share = 300, .rounds_here = 1},
                                 {.share = 100, .rounds_here = 1}};
    hand_out(all_stats, 2, false);
    g_assert_cmpfloat_with_epsilon(all_stats[0].seconds, 0.75 * SLICES, 2);
}

static void test_small_flat_harness_takes_little(void)
{
    FmTargetStats all_stats[] = {after_rounds(40, 40, 40), after_rounds(1, 3, 3)};
    all_stats[1].share = 10;
    hand_out(all_stats, 2, false);
    g_assert_cmpfloat(all_stats[0].seconds, >, 0.7 * SLICES);
}

static void test_changed_lines_get_most(void)
{
    FmTargetStats all_stats[] = {{0}, {0}, {.reaches_change = true}};
    hand_out(all_stats, 3, false);
    g_assert_cmpfloat_with_epsilon(all_stats[2].seconds, 0.8 * SLICES, 2);
}

/* The share of the time that AFL++ gets, where each engine gains so much in every second. */
static double share_of_afl(double afl, double libfuzzer)
{
    FmTargetStats stats = {0};
    double afl_seconds = 0;
    for (int i = 0; i < SLICES; i++) {
        FmEngineKind engine = fm_schedule_engine(&stats, 1000);
        double seconds = fm_schedule_slice_seconds(&stats, engine, 30, stats.seconds);
        fm_schedule_charge(&stats, engine, seconds);
        fm_schedule_credit(&stats, engine, seconds * (engine == FM_ENGINE_AFL ? afl : libfuzzer));
        afl_seconds += engine == FM_ENGINE_AFL ? seconds : 0;
    }
    return afl_seconds / stats.seconds;
}

static void test_yield_divides_the_time(void)
{
    g_assert_cmpfloat_with_epsilon(share_of_afl(0, 0), 0.5, 0.05);
    g_assert_cmpfloat_with_epsilon(share_of_afl(10, 0), 0.6, 0.1);
    g_assert_cmpfloat_with_epsilon(share_of_afl(0, 10), 0.15, 0.1);
}

static void test_slices_are_worth_their_loading(void)
{
    FmTargetStats stats = {.corpus_files = 2000, .corpus_seconds = 0.5};
    fm_schedule_charge(&stats, FM_ENGINE_LIBFUZZER, 10);
    g_assert_cmpint(fm_schedule_engine(&stats, 1000), ==, FM_ENGINE_LIBFUZZER);
    fm_schedule_charge(&stats, FM_ENGINE_LIBFUZZER, 50);
    g_assert_cmpint(fm_schedule_engine(&stats, 1000), ==, FM_ENGINE_AFL);
    g_assert_cmpint(fm_schedule_engine(&stats, 5), ==, FM_ENGINE_LIBFUZZER);
    g_assert_cmpfloat(fm_schedule_slice_seconds(&stats, FM_ENGINE_AFL, 30, 0), >, 20);
}

static void test_each_harness_has_one_shard(void)
{
    for (guint rank = 0; rank < 7; rank++) {
        int keepers = 0;
        for (int shard = 1; shard <= 3; shard++)
            keepers += !fm_schedule_left_to_others(rank, 7, shard, 3);
        g_assert_cmpint(keepers, ==, 1);
    }
    for (int shard = 1; shard <= 3; shard++)
        g_assert_false(fm_schedule_left_to_others(0, 2, shard, 3));

    FmTargetStats all_stats[] = {{.left_to_others = true}, {0}};
    hand_out(all_stats, 2, false);
    g_assert_cmpfloat(all_stats[1].seconds, >, 0.85 * SLICES);
}

static guint pass_many(FmQuota *quota, const char *kind, int stacks)
{
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    for (int i = 0; i < 1000; i++) {
        char *content = g_strdup_printf("%s %d", kind, i);
        FmFailure failure = {g_strdup_printf("%s-%d", kind, i % stacks),
                             g_bytes_new_take(content, strlen(content))};
        g_ptr_array_add(failures, g_memdup2(&failure, sizeof failure));
    }
    g_autoptr(GPtrArray) passed = fm_quota_pass(quota, failures);
    return passed->len;
}

static void test_floods_of_failures_are_stemmed(void)
{
    FmQuota *quota = fm_quota_new();
    g_assert_cmpuint(pass_many(quota, FM_FAILURE_CRASH, 3), ==, 6);
    g_assert_cmpuint(pass_many(quota, FM_FAILURE_CRASH, 4), ==, 2);
    g_assert_cmpint(fm_quota_allowance(quota).timeout_ms, ==, fm_allowance_usual().timeout_ms);
    g_assert_cmpuint(pass_many(quota, FM_FAILURE_TIMEOUT, 1000), ==, 24);
    g_assert_cmpint(fm_quota_allowance(quota).timeout_ms, <, fm_allowance_usual().timeout_ms);
    fm_quota_free(quota);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rounds/double", test_rounds_double);
    g_test_add_func("/rounds/fit-a-minute", test_four_rounds_fit_a_minute);
    g_test_add_func("/plateau/two-flat-rounds", test_plateau_takes_two_flat_rounds);
    g_test_add_func("/shares/follow-the-pace", test_small_harness_that_gains_gets_time);
    g_test_add_func("/plateau/redirects", test_plateau_redirects);
    g_test_add_data_func("/plateau/goes-on-to-find-bugs", NULL, test_plateau_of_all);
    g_test_add_data_func("/plateau/stops-on-request", "stop", test_plateau_of_all);
    g_test_add_func("/schedule/own-lines", test_time_follows_own_lines);
    g_test_add_func("/schedule/small-and-flat", test_small_flat_harness_takes_little);
    g_test_add_func("/schedule/changed-lines", test_changed_lines_get_most);
    g_test_add_func("/schedule/engines", test_yield_divides_the_time);
    g_test_add_func("/schedule/loading", test_slices_are_worth_their_loading);
    g_test_add_func("/schedule/shards", test_each_harness_has_one_shard);
    g_test_add_func("/funnel/floods", test_floods_of_failures_are_stemmed);
    return g_test_run();
}
