#include "harness/examples.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/scan.h"
#include "triage/kind.h"

enum {
    MOST_CHOSEN = 3,
    MOST_LINKED = 6,
    FEWEST_LINES = 100,
    SMALLEST_GAIN_PERCENT = 15,
    SHALLOW = 2
};

/* `known`, and all that the calls of the file at `path` reach. */
static FmReached *reach_with(FmCatalog *catalog, const FmReached *known, const char *path)
{
    FmReached *set = g_byte_array_append(g_byte_array_new(), known->data, known->len);
    FM_EACH(const FmApiUsage, usage, fm_catalog_api(catalog)->usages) {
        for (guint i = 0; g_strcmp0(usage->path, path) == 0 && i < usage->sites->len; i++) {
            const FmCallable *callable =
                fm_catalog_find(catalog, ((const FmCallSite *)usage->sites->pdata[i])->signature);
            if (callable)
                fm_graph_add(fm_catalog_graph(catalog), callable->function->name, set);
        }
    }
    return set;
}

/* Takes from `examples` the one that reaches most beside `known`, if that passes `least` lines. */
static FmHarness *take_best(FmCatalog *catalog, GPtrArray *examples, const FmReached *known,
                            int least)
{
    int best = -1;
    for (guint i = 0; i < examples->len; i++) {
        g_autoptr(FmReached) set =
            reach_with(catalog, known, ((const FmHarness *)examples->pdata[i])->path);
        int lines = fm_graph_count(fm_catalog_graph(catalog), set);
        if (lines > least) {
            least = lines;
            best = (int)i;
        }
    }
    return best < 0 ? NULL : g_ptr_array_steal_index(examples, best);
}

GPtrArray *fm_examples_choose(FmBuild *build, FmCatalog *catalog, bool is_last_resort,
                              FmDeadline deadline)
{
    g_autoptr(GPtrArray) examples = fm_build_find_examples(build);
    g_autoptr(FmReached) known = fm_graph_empty_set(fm_catalog_graph(catalog));
    GPtrArray *chosen = fm_harness_list_new();
    for (int links = 0; links < MOST_LINKED && (is_last_resort || chosen->len < MOST_CHOSEN);
         links++) {
        int lines = fm_graph_count(fm_catalog_graph(catalog), known);
        int least = MAX(lines + lines * SMALLEST_GAIN_PERCENT / 100, FEWEST_LINES);
        g_autoptr(FmHarness) example =
            take_best(catalog, examples, known, is_last_resort ? -1 : least);
        if (!example)
            break;
        g_autoptr(GError) error = NULL;
        g_autoptr(FmTarget) target =
            fm_build_target(build, example, FM_VARIANT_LIBFUZZER, deadline, &error);
        if (!target) {
            fm_log_debug("example %s: %.300s", example->name, error->message);
            continue;
        }
        g_autoptr(FmReached) before = g_steal_pointer(&known);
        known = reach_with(catalog, before, example->path);
        g_ptr_array_add(chosen, g_steal_pointer(&example));
    }
    return chosen;
}

static int count_library_frames(const GPtrArray *stack)
{
    int count = 0;
    FM_EACH(const FmFrame, frame, stack) {
        if (frame->owner == FM_OWNER_HARNESS)
            break;
        count += frame->owner == FM_OWNER_PROJECT;
    }
    return count;
}

static int line_in_example(const GPtrArray *stack)
{
    const FmFrame *frame = fm_stack_first(stack, FM_OWNER_HARNESS);
    return frame ? frame->line : 0;
}

static const char *find_doubt(const FmCrash *crash, const char *code)
{
    if (crash->release->len > 0 && line_in_example(crash->release) != line_in_example(crash->stack))
        return "One call of the example frees what a later one uses.";
    if (fm_kind_has(crash, "overruns", "yes") &&
        (crash->allocation->len > 0 ? count_library_frames(crash->allocation) == 0
                                    : crash->variable && fm_scan_mentions(code, crash->variable)))
        return "The memory is the example's own, which may give the library too little.";
    if (crash->region_size == 0 && count_library_frames(crash->stack) <= SHALLOW)
        return "It fails as soon as the example calls, which may have left out a check.";
    return NULL;
}

void fm_examples_review(const FmProject *project, FmFinding *finding)
{
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->role != FM_ROLE_EXAMPLE || !unit->path ||
            g_strcmp0(unit->path, finding->harness.path) != 0)
            continue;
        g_autofree char *code =
            fm_file_read_text_beneath(project->root, unit->path, FM_LIMIT_SOURCE_FILE, NULL);
        const char *doubt = find_doubt(&finding->crash, code ?: "");
        finding->evidence.calls = doubt ? FM_CALLS_GUESSED : FM_CALLS_SOUND;
        fm_text_set(&finding->evidence.calls_reason, doubt);
    }
}
