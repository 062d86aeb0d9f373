#include "harness/batch.h"

#include <string.h>

#include "base/log.h"
#include "base/scan.h"
#include "learn/learn.h"
#include "prog/mend.h"
#include "prog/print.h"

enum {
    LONGEST_COMPLAINT = 160,
    MOST_COMPILES = 12
};

typedef struct {
    FmBuild *build;
    const FmCatalog *catalog;
    GPtrArray *members; /* FmEntrant */
    GArray *lines;
} Batch;

FmEntrant *fm_batch_entrant(FmProg *prog, bool is_new)
{
    FmEntrant entrant = {prog, is_new, .corpus = fm_inputs_new(), .crashes = fm_inputs_new()};
    return g_memdup2(&entrant, sizeof entrant);
}

static void entrant_free(void *data)
{
    FmEntrant *entrant = data;
    fm_prog_free(entrant->prog);
    g_free(entrant->problem);
    g_ptr_array_unref(entrant->corpus);
    g_ptr_array_unref(entrant->crashes);
    g_free(entrant);
}

GPtrArray *fm_batch_list_new(void)
{
    return g_ptr_array_new_with_free_func(entrant_free);
}

static char *sentence_for(const char *complaint)
{
    g_autofree char *line = fm_scan_first("error: (.*)", complaint);
    g_autofree char *clipped = fm_text_clip(line ?: complaint, LONGEST_COMPLAINT);
    return g_strdup_printf("Its harness does not compile: %s.", clipped);
}

static void refuse(FmEntrant *entrant, const char *complaint)
{
    g_free(entrant->problem);
    entrant->problem = sentence_for(complaint);
    entrant->is_tried = true;
}

static bool include_all(const Batch *batch, FmEntrant *entrant)
{
    guint before = entrant->prog->preamble->len;
    if (!entrant->has_all_headers)
        fm_learn_declare(batch->catalog, fm_build_project(batch->build), entrant->prog, true);
    entrant->has_all_headers = true;
    return entrant->prog->preamble->len > before;
}

/* Mends or refuses the entrant of each line that the compiler or linker names. Returns whether any
 * was. */
static bool heed(const Batch *batch, const char *name, const char *complaints)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\b%s\\.cc?:(\\d+(?::\\d+: (?:(?:fatal )?error|note: in instantiation).*|(?= \\(|$)))",
        escaped);
    g_autoptr(GPtrArray) found = fm_scan_all(pattern, complaints);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    bool is_heeded = false;
    FM_EACH(const char, complaint, found) {
        FmPrintedLine line =
            fm_print_locate(batch->lines, (int)g_ascii_strtoll(complaint, NULL, 10));
        FmEntrant *entrant = batch->members->pdata[line.prog];
        if (!line.op || entrant->problem || g_hash_table_contains(done, entrant))
            continue;
        is_heeded = true;
        g_autofree char *reason =
            sentence_for(strstr(complaint, "error: ") ? complaint : complaints);
        bool is_in_block = fm_prog_block_of(entrant->prog, line.op) != NULL;
        if ((fm_scan_has("undeclared|unknown type|incomplete", complaint) &&
             include_all(batch, entrant)) ||
            (!is_in_block && strstr(complaint, "undeclared") &&
             fm_mend_apply(entrant->prog, FM_MEND_FIX_CONTROLS, line.op, reason)))
            g_hash_table_add(done, entrant);
        else if (!fm_mend_apply(entrant->prog,
                                line.is_destructor ? FM_MEND_DROP_DESTRUCTOR : FM_MEND_DROP_CALL,
                                line.op, reason) &&
                 !fm_mend_apply(entrant->prog, FM_MEND_FIX_CONTROLS, line.op, reason))
            refuse(entrant, strstr(complaint, "error: ") ? complaint : complaints);
    }
    return is_heeded;
}

static bool includes_same(const FmProg *left, const FmProg *right)
{
    g_autofree char *a = fm_strings_join(left->preamble, "\n"),
                    *b = fm_strings_join(right->preamble, "\n");
    return g_str_equal(a, b);
}

/* Takes out the calls and choices that name what the linker lacks, or defines it as a user would.
 */
static bool drop_undefined(const FmCatalog *catalog, FmProg *prog, const char *complaints)
{
    g_autoptr(GPtrArray) symbols =
        fm_scan_all("undefined (?:hidden )?symbol: ([^(\\n]+)", complaints);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GPtrArray) ops = fm_prog_all(prog);
    FM_EACH(const FmOp, op, ops)
        if (op->function && fm_strings_contain(symbols, op->function))
            g_array_append_val(ids, op->id);
    bool is_dropped = false;
    FM_EACH(const char, symbol, symbols)
        is_dropped |= fm_learn_hook(catalog, prog, symbol);
    for (guint i = 0; i < ids->len; i++)
        is_dropped |= fm_mend_apply(prog, FM_MEND_DROP_CALL, g_array_index(ids, int, i),
                                    "The library that was built does not define it.");
    return is_dropped || (symbols->len > 0 && strstr(complaints, ".choices") &&
                          fm_mend_apply(prog, FM_MEND_FIX_CONTROLS, 0, NULL));
}

/* The fault is in a symbol, in the mixture of headers, or else in those of the first. */
static void narrow(const Batch *batch, const char *complaints)
{
    const FmEntrant *first = batch->members->pdata[0];
    bool is_changed = false;
    FM_EACH(FmEntrant, entrant, batch->members)
        is_changed |= drop_undefined(batch->catalog, entrant->prog, complaints);
    for (guint i = 0; !is_changed && i < batch->members->len; i++) {
        FmEntrant *entrant = batch->members->pdata[i];
        if (!includes_same(entrant->prog, first->prog))
            entrant->problem = g_strdup("It waits for a trial with its own headers.");
    }
    FM_EACH(const FmEntrant, entrant, batch->members)
        is_changed |= entrant->problem != NULL;
    for (guint i = 0; !is_changed && i < batch->members->len; i++)
        refuse(batch->members->pdata[i], complaints);
}

static FmHarness *compile(FmBuild *build, const FmCatalog *catalog, const GPtrArray *entrants,
                          bool is_alone, FmDeadline deadline)
{
    for (int round = 0; round < MOST_COMPILES; round++) {
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        g_autoptr(GPtrArray) progs = g_ptr_array_new();
        g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(FmPrintedLine));
        FM_EACH(FmEntrant, entrant, entrants) {
            if (entrant->problem)
                continue;
            entrant->position = (int)members->len;
            g_ptr_array_add(members, entrant);
            g_ptr_array_add(progs, entrant->prog);
        }
        if (members->len == 0)
            return NULL;
        g_autoptr(FmHarness) harness =
            is_alone ? fm_print_harness(progs->pdata[0], lines) : fm_print_batch(progs, lines);
        g_autoptr(GError) error = NULL;
        g_autoptr(FmTarget) target =
            fm_build_target(build, harness, FM_VARIANT_LIBFUZZER, deadline, &error);
        if (target)
            return g_steal_pointer(&harness);
        fm_log_debug("%s: %.1500s", harness->name, error->message);
        if (!g_error_matches(error, FM_ERROR, FM_ERROR_BUILD))
            return NULL;
        Batch batch = {build, catalog, members, lines};
        if (!heed(&batch, harness->name, error->message))
            narrow(&batch, error->message);
    }
    return NULL;
}

FmHarness *fm_batch_compile(FmBuild *build, const FmCatalog *catalog, const GPtrArray *entrants,
                            FmDeadline deadline)
{
    return compile(build, catalog, entrants, false, deadline);
}

FmHarness *fm_batch_compile_alone(FmBuild *build, const FmCatalog *catalog, FmEntrant *entrant,
                                  FmDeadline deadline)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, entrant);
    return compile(build, catalog, one, true, deadline);
}

void fm_batch_select(FmTarget *target, const FmEntrant *entrant)
{
    g_autofree char *position = g_strdup_printf("%d", entrant->position);
    fm_sandbox_setenv(target->sandbox, FM_PRINT_BATCH_VARIABLE, position);
}
