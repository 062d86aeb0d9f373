#include "oracle/analysis.h"

#include "base/file.h"
#include "base/limits.h"
#include "sandbox/sequence.h"
#include "triage/kind.h"
#include "triage/site.h"

enum {
    QUOTE_BYTES = 160,
    CHAIN_SHOWN = 8,
};

static char *bytes(gint64 count)
{
    return g_strdup_printf("%" G_GINT64_FORMAT " byte%s", count, count == 1 ? "" : "s");
}

static char *place_of(const FmFrame *frame)
{
    if (frame->owner == FM_OWNER_HARNESS)
        return g_strdup("the harness");
    return g_strdup_printf("%s (%s:%d)", frame->function, frame->path, frame->line);
}

/* " in f (a.c:3)" for the innermost frame of a stack that is not the system's, or nothing. */
static char *origin_of(const GPtrArray *stack, const char *verb)
{
    int index = fm_stack_next_own(stack, 0);
    g_autofree char *place = index < 0 ? NULL : place_of(stack->pdata[index]);
    return place ? g_strdup_printf("%s in %s", verb, place) : g_strdup("");
}

/* The library function that the project called, or NULL where it failed in its own code. */
static const char *callee_of(const FmCrash *crash)
{
    int own = fm_stack_next_own(crash->stack, 0);
    const char *name = own > 0 ? ((const FmFrame *)crash->stack->pdata[own - 1])->function : "";
    /* The sanitizer's one checker for the whole family. */
    if (g_str_equal(name, "printf_common"))
        return "printf";
    return g_ascii_isalpha(*name) ? name : NULL;
}

static char *describe_access(const FmCrash *crash)
{
    static const char *const verbs[] = {"accesses", "reads", "writes"};
    g_autofree char *size = crash->access_size ? bytes(crash->access_size) : g_strdup("memory");
    const char *callee = callee_of(crash);
    return g_strdup_printf("%s %s%s%s", verbs[crash->access], size, callee ? " with " : "",
                           callee ? callee : "");
}

static char *describe_position(const FmCrash *crash)
{
    gint64 past = crash->region_offset - crash->region_size;
    g_autofree char *distance = bytes(crash->region_offset < 0 ? -crash->region_offset : past);
    if (crash->region_size == 0)
        return g_strdup("outside");
    if (crash->region_offset < 0)
        return g_strdup_printf("at %s before the start of", distance);
    if (past > 0)
        return g_strdup_printf("at %s past the end of", distance);
    return g_strdup(past == 0 && !callee_of(crash) ? "just past the end of"
                                                   : "and runs past the end of");
}

static char *describe_buffer(const FmCrash *crash, bool is_program)
{
    if (crash->region_size == 0)
        return g_strdup("a buffer");
    if (crash->variable)
        return g_strdup_printf("the %" G_GINT64_FORMAT "-byte variable `%s`", crash->region_size,
                               crash->variable);
    g_autofree char *origin = origin_of(crash->allocation, " allocated");
    bool is_callers = !is_program && !fm_stack_first(crash->allocation, FM_OWNER_PROJECT) &&
                      fm_stack_first(crash->stack, FM_OWNER_PROJECT);
    if (is_callers)
        return g_strdup_printf("the caller's %" G_GINT64_FORMAT "-byte buffer", crash->region_size);
    return g_strdup_printf("the %" G_GINT64_FORMAT "-byte heap block%s", crash->region_size,
                           origin);
}

static char *describe_cycle(const FmCrash *crash)
{
    g_autoptr(GPtrArray) cycle = fm_site_cycle(crash->stack);
    fm_strings_sort(cycle);
    g_autofree char *names = fm_strings_join(cycle, ", ");
    if (cycle->len == 0)
        return g_strdup(" with one large frame");
    return cycle->len == 1 ? g_strdup(" by calling itself")
                           : g_strdup_printf(" by recursing through %s", names);
}

static char *entry_of(const FmFinding *finding)
{
    if (finding->harness.origin == FM_ORIGIN_PROGRAM)
        return finding->harness.path ? g_strdup_printf("the program in %s", finding->harness.path)
                                     : g_strdup_printf("the program %s", finding->harness.name);
    return finding->call_chain->len ? g_strdup_printf("%s()", (char *)finding->call_chain->pdata[0])
                                    : g_strdup("the harness");
}

static char *sentence(const FmFinding *finding, const char *key)
{
    const FmCrash *crash = &finding->crash;
    const FmFrame *site = fm_crash_site(crash);
    const char *callee = callee_of(crash);
    g_autofree char *template = fm_kind_value(crash, key);
    g_autofree char *accesses = describe_access(crash), *where = describe_position(crash);
    g_autofree char *buffer = describe_buffer(crash, finding->harness.origin == FM_ORIGIN_PROGRAM),
                    *cycle = describe_cycle(crash);
    g_autofree char *released = origin_of(crash->release, ""), *entry = entry_of(finding);
    g_autofree char *region = bytes(crash->region_size);
    return fm_text_fill(
        template, "function",
        !site || site->owner == FM_OWNER_SYSTEM ? "The program"
        : site->owner == FM_OWNER_HARNESS       ? "The harness"
                                                : site->function,
        "message", crash->message ? crash->message : crash->type, "accesses", accesses, "where",
        where, "buffer", buffer, "bound", callee ? "length" : "index or pointer", "callee",
        callee ? callee : "a library function", "released", released, "cycle", cycle, "region",
        region, "entry", entry, "seconds", G_STRINGIFY(FM_LIMIT_INPUT_SECONDS), "megabytes",
        G_STRINGIFY(FM_LIMIT_TARGET_MB), NULL);
}

static void add_quote(GString *text, const char *lead, const FmFrame *frame, const char *root)
{
    g_autofree char *source =
        frame->path ? fm_file_read_text_beneath(root, frame->path, FM_LIMIT_SOURCE_FILE, NULL)
                    : NULL;
    g_auto(GStrv) lines = source ? fm_text_lines(source) : NULL;
    if (!lines || frame->line < 1 || (guint)frame->line > g_strv_length(lines))
        return;
    g_autofree char *quote = fm_text_clip(g_strstrip(lines[frame->line - 1]), QUOTE_BYTES);
    g_string_append_printf(text, " %s %s:%d: `%s`", lead, frame->path, frame->line, quote);
}

static void add_trail(GString *text, const FmFinding *finding)
{
    const FmEvidence *evidence = &finding->evidence;
    const GPtrArray *trail = evidence->trail;
    if (finding->crash.bounds->len == 0 && trail->len > 0) {
        g_autofree char *caller = place_of(trail->pdata[0]);
        g_string_append_printf(text, " It uses the pointer just as %s passes it.", caller);
    }
    if (finding->crash.bounds->len == 0 || (trail->len == 0 && evidence->end_byte == 0))
        return;
    g_string_append_printf(text, " `%s` comes from ", (char *)finding->crash.bounds->pdata[0]);
    if (evidence->end_byte == evidence->first_byte + 1)
        g_string_append_printf(text, "byte %d of the input", evidence->first_byte);
    else if (evidence->end_byte > 0)
        g_string_append_printf(text, "bytes %d to %d of the input", evidence->first_byte,
                               evidence->end_byte - 1);
    if (trail->len > 0) {
        g_autofree char *origin = place_of(trail->pdata[trail->len - 1]);
        g_string_append_printf(text, "%s%s, and %s", evidence->end_byte ? " in " : "", origin,
                               evidence->is_compared ? "the tests on its way let it through"
                                                     : "no `if` on its way compares it");
    }
    g_string_append_c(text, '.');
}

static void add_condition(GString *text, const FmCondition *condition, const char *root)
{
    bool is_large = condition->crashing_bound > condition->clean_bound;
    if (condition->clean == 0)
        return;
    g_string_append_printf(
        text,
        " The first test that tells similar inputs apart is in %s: it sees at %s %" G_GINT64_FORMAT
        " for the %d that crash, and at %s %" G_GINT64_FORMAT " for %d that do not.",
        condition->place.function, is_large ? "least" : "most", condition->crashing_bound,
        condition->crashing, is_large ? "most" : "least", condition->clean_bound, condition->clean);
    add_quote(text, "See", &condition->place, root);
}

static char *root_cause(const FmFinding *finding, const char *root)
{
    const FmCrash *crash = &finding->crash;
    g_autofree char *cause = sentence(finding, "cause");
    GString *text = g_string_new(cause);
    const FmFrame *site = fm_crash_site(crash);
    const FmFrame *innermost = fm_stack_first(crash->stack, FM_OWNER_PROJECT);
    if (site && site->owner == FM_OWNER_PROJECT && site != innermost &&
        !fm_kind_has(crash, "identity", "cycle"))
        g_string_append_printf(text, " It does so through the helper %s.", innermost->function);
    add_trail(text, finding);
    if (site)
        add_quote(text, "See", site, root);
    add_condition(text, &finding->evidence.condition, root);
    return g_string_free(text, false);
}

static char *reachability(const FmFinding *finding)
{
    static const char *const origins[] = {
        [FM_ORIGIN_PROJECT] = "The project's own harness %s passes",
        [FM_ORIGIN_PROGRAM] = "The harness %s runs the project's own program, and passes",
        [FM_ORIGIN_GENERATED] = "The harness %s, learned by rule from the project, passes",
        [FM_ORIGIN_MODEL] = "The harness %s, written by a model, passes",
    };
    GString *text = g_string_new(origins[finding->harness.origin]);
    g_string_replace(text, "%s", finding->harness.name ? finding->harness.name : "", 1);
    g_autofree char *size = bytes(finding->input ? (gint64)g_bytes_get_size(finding->input) : 0);
    guint count = finding->input ? fm_sequence_length(finding->input) : 0;
    if (count > 1)
        g_string_append_printf(text, " %u inputs in turn, in one process,", count);
    else
        g_string_append_printf(text, " an input of %s", size);
    const GPtrArray *chain = finding->call_chain;
    for (guint i = 0; i < chain->len; i++) {
        if (i < CHAIN_SHOWN / 2 || i + CHAIN_SHOWN / 2 >= chain->len)
            g_string_append_printf(text, "%s%s", i ? " → " : " to ", (char *)chain->pdata[i]);
        else if (i == CHAIN_SHOWN / 2)
            g_string_append(text, " → …");
    }
    g_string_append(text, chain->len ? "." : ", and no frame of the project is on the stack.");
    return g_string_free(text, false);
}

void fm_analysis_write(FmFinding *finding, const char *root)
{
    g_autoptr(FmAnalysis) analysis = fm_analysis_new();
    analysis->author = FM_AUTHOR_RULE;
    analysis->root_cause = root_cause(finding, root);
    analysis->reachability = reachability(finding);
    if (finding->verdict == FM_VERDICT_HARNESS_BUG) {
        analysis->exploitability = g_strdup("The fault is the harness's, which is not shipped.");
        analysis->attack_scenario =
            g_strdup("None. Mend the harness, so that fuzzing gets past this input.");
    } else if (finding->evidence.needs_no_input) {
        analysis->exploitability =
            g_strdup("It happens whatever the input is, so no input steers it.");
        analysis->attack_scenario = g_strdup("None. Every caller meets it, with no attacker.");
    } else {
        analysis->exploitability = sentence(finding, "exploitability");
        analysis->attack_scenario = sentence(finding, "scenario");
    }
    fm_record_assign(&fm_analysis_type, &finding->analysis, analysis);
}
