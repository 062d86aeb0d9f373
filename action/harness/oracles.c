#include "harness/oracles.h"

#include <string.h>

#include "base/log.h"
#include "fuzz/merger.h"
#include "learn/round_trips.h"

/*
 * Tests also print what they have parsed, and compare that with a tidy original. Such a pair owes
 * nothing to other input, and shows by refusing or changing plain text and arbitrary bytes.
 */
static bool holds_for_any_input(FmBuild *build, const FmHarness *harness, FmDeadline deadline)
{
    static const char *const samples[] = {"0", "The 5 boxing wizards jump quickly, at 10:30.\n",
                                          "  A=%2f <\"b\\\t\303\251"};
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        g_ptr_array_add(inputs, g_bytes_new_static(samples[i], strlen(samples[i])));
    g_autoptr(FmTarget) target =
        fm_build_target(build, harness, FM_VARIANT_LIBFUZZER, deadline, NULL);
    g_autoptr(FmMerger) merger = target ? fm_merger_new(target, NULL) : NULL;
    g_autoptr(GPtrArray) failures = fm_failure_list_new();
    g_autoptr(GArray) results =
        merger ? fm_merger_run(merger, inputs, fm_allowance_usual(), failures, deadline, NULL)
               : NULL;
    guint held = 0;
    for (guint i = 0; results && i < results->len; i++)
        held += g_array_index(results, FmMerged, i).reached_calls > 0;
    return held == inputs->len;
}

void fm_oracles_add(FmGenerator *generator, GPtrArray *harnesses, FmDeadline deadline)
{
    g_autoptr(GPtrArray) progs =
        fm_round_trips_learn(generator->catalog, fm_build_project(generator->build));
    const GPtrArray *wanted = generator->options->entry_points;
    g_autoptr(GPtrArray) entrants = fm_batch_list_new();
    FM_EACH(const FmProg, prog, progs) {
        g_autoptr(FmHarness) known = fm_generator_harness(generator, prog->name);
        const char *entry = fm_catalog_find(generator->catalog, prog->entry)->function->name;
        if (!known && (wanted->len == 0 || fm_catalog_matches(entry, wanted)))
            g_ptr_array_add(entrants, fm_batch_entrant(fm_prog_copy(prog), true));
    }
    FM_EACH(FmEntrant, entrant, entrants) {
        g_autoptr(FmHarness) harness =
            fm_batch_compile_alone(generator->build, generator->catalog, entrant, deadline);
        bool holds = harness && holds_for_any_input(generator->build, harness, deadline);
        fm_log_debug("%s %s", entrant->prog->name,
                     holds ? "holds for ordinary inputs" : "is no round trip");
        if (holds && fm_generator_keep(generator, harness, NULL, NULL, NULL))
            g_ptr_array_add(harnesses, g_steal_pointer(&harness));
    }
}
