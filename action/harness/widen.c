#include "harness/widen.h"

#include "base/log.h"
#include "harness/screen.h"
#include "learn/blocks.h"
#include "learn/learn.h"
#include "prog/print.h"

/* The signatures that other harnesses call, or have tried to. */
static GHashTable *find_hosted(const GPtrArray *others, const FmProg *prog)
{
    GHashTable *hosted = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(hosted, prog->entry);
    FM_EACH(const FmEntrant, other, others) {
        if (g_str_equal(other->prog->name, prog->name))
            continue;
        g_hash_table_add(hosted, other->prog->entry);
        FM_EACH(const FmOp, block, other->prog->blocks)
            if (block->signature && block->body->len > 0)
                g_hash_table_add(hosted, block->signature);
    }
    return hosted;
}

/* A function that the change touches gets another chance, whatever became of it before. */
static void forget_changed(const FmGenerator *generator, FmProg *prog)
{
    FmGraph *graph = fm_catalog_graph(generator->catalog);
    g_autoptr(FmReached) changed = fm_graph_changed(graph, generator->options->changed);
    FM_EACH(FmOp, block, prog->blocks) {
        const FmCallable *callable =
            block->body->len == 0 ? fm_catalog_find(generator->catalog, block->signature) : NULL;
        if (callable && fm_graph_lines(graph, callable->function->name, changed) <
                            fm_graph_lines(graph, callable->function->name, NULL))
            g_clear_pointer(&block->signature, g_free);
    }
}

/* Inputs that call each block which reaches the change, so that fuzzing starts there. */
static void aim_at_change(const FmGenerator *generator, FmEntrant *entrant)
{
    enum {
        MOST_AIMED = 64
    };
    FmGraph *graph = fm_catalog_graph(generator->catalog);
    g_autoptr(FmReached) changed = fm_graph_changed(graph, generator->options->changed);
    const GPtrArray *blocks = entrant->prog->blocks;
    guint count = entrant->corpus->len;
    for (guint i = 0, aimed = 0;
         count > 0 && generator->options->changed->len > 0 && i < blocks->len && aimed < MOST_AIMED;
         i++) {
        const FmOp *block = blocks->pdata[i];
        const FmCallable *callable =
            block->body->len ? fm_catalog_find(generator->catalog, block->signature) : NULL;
        if (!callable || fm_graph_lines(graph, callable->function->name, changed) ==
                             fm_graph_lines(graph, callable->function->name, NULL))
            continue;
        FmTrailer trailer = {0};
        fm_blocks_call(entrant->prog, i, &trailer);
        g_ptr_array_add(entrant->corpus,
                        fm_trailer_write(entrant->corpus->pdata[aimed++ % count], &trailer));
    }
}

FmHarness *fm_widen(FmGenerator *generator, FmEntrant *entrant, FmDeadline deadline)
{
    const FmGenerateOptions *options = generator->options;
    g_autoptr(GPtrArray) others = fm_generator_entrants(generator);
    g_autoptr(GHashTable) hosted = find_hosted(others, entrant->prog);
    g_autoptr(GHashTable) problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(FmProg) before = fm_prog_copy(entrant->prog);
    guint first = entrant->prog->blocks->len;
    forget_changed(generator, entrant->prog);
    guint added = fm_blocks_add(generator->catalog, entrant->prog, hosted,
                                options->entry_points->len > 0, problems);
    fm_generator_note_problems(generator, problems);
    if (added == 0)
        return before->has_blocks ? NULL : fm_print_harness(entrant->prog, NULL);
    entrant->has_all_headers = false;
    fm_learn_declare(generator->catalog, fm_build_project(generator->build), entrant->prog,
                     before->preamble->len > 3);
    g_autoptr(FmHarness) harness =
        fm_batch_compile_alone(generator->build, generator->catalog, entrant, deadline);
    FmScreenOptions screen = {generator->build, generator->catalog, options->changed->len > 0,
                              options->on_crash, options->data};
    if (harness)
        fm_screen_run(&screen, harness, entrant, first,
                      MAX(fm_deadline_share(deadline, 0.5), fm_deadline_in(1)));
    fm_log_debug("%s: %u blocks%s%s", entrant->prog->name, added, harness ? "" : ", not compiled: ", harness ? "" : entrant->problem ?: "no time");
    if (harness) {
        aim_at_change(generator, entrant);
        return fm_print_harness(entrant->prog, NULL);
    }
    /* It goes on as it was, and tries again only if it was time that it lacked. */
    before->has_blocks |= entrant->problem != NULL;
    fm_record_assign(&fm_prog_type, entrant->prog, before);
    bool is_settled = entrant->problem != NULL;
    g_clear_pointer(&entrant->problem, g_free);
    return is_settled ? fm_print_harness(entrant->prog, NULL) : NULL;
}
