#include "triage/site.h"

#include "triage/kind.h"
#include "triage/name.h"

enum {
    CYCLE_REPEATS = 4,
};

/* The text of all statements of a body after its head. */
static char *inner_text(const FmBody *body)
{
    GString *text = g_string_new(NULL);
    for (guint i = 2; i + 1 < body->count; i++)
        g_string_append_printf(text, "%s\n", body->statements[i].text);
    return g_string_free(text, false);
}

static bool runs_straight(const FmBody *body, guint end)
{
    for (guint i = 2; i < end; i++) {
        if (fm_code_statement_steers(body->statements[i].text))
            return false;
    }
    return true;
}

/* Like `be32(p)`: it takes a few bytes from its one pointer, and is told of no length to check. */
static bool is_reader(const FmFrame *frame, const FmBody *body, bool is_innermost G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) parameters =
        fm_code_statement_arguments(body->statements[0].text, fm_name_last(frame->function));
    g_autofree char *text = inner_text(body);
    return parameters && parameters->len == 1 && strchr(parameters->pdata[0], '*') &&
           runs_straight(body, body->count - 1) && strstr(text, "return") &&
           (strstr(text, "<<") || strstr(text, "memcpy(&")) &&
           !g_regex_match_simple("->|\\?|\\[(?!\\d+\\])", text, 0, 0);
}

static bool has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/*
 * Like `fatal(message)`, `check(ok)` or `log(level, format, ...)`: it looks at no data, so whoever
 * calls it has decided to stop.
 */
static bool is_aborter(const FmFrame *frame, const FmBody *body, bool is_innermost)
{
    const char *head = body->statements[0].text, *stop = body->statements[body->at].text;
    if (is_innermost && runs_straight(body, body->at) &&
        has("^(std::|::)?(abort|__builtin_trap|terminate)\\(\\)|^throw\\b", stop))
        return true;
    /* An assertion about more than a plain truth value is a check of its own. */
    if (is_innermost && !has("^(std::|::)?(abort|__builtin_trap|terminate|raise)\\(|^assert\\(!?"
                             "\\w*(\"\\w*\"|&&\\w+|&&\"\\w*\")?\\)",
                             stop))
        return false;
    g_autofree char *text = inner_text(body);
    bool is_destructor = *fm_name_last(frame->function) == '~';
    bool is_method = strstr(frame->function, "::") != NULL;
    bool takes_text = has("char( const)?\\*|string(_view)?\\b|va_list|\\.\\.\\.", head);
    bool prints = has("printf\\(|puts\\(|write\\(|perror\\(|syslog\\(|cerr\\b|clog\\b", text);
    bool reports =
        is_destructor || (takes_text && (prints || !is_innermost)) || (is_method && prints);
    if (!is_destructor && !has("\\bvoid\\b", head))
        return false;
    if (reports)
        return !has("^(if|while|for|switch)\\(.*(\\[|[(!&|=<>]\\*|\\b(str|mem)[a-z]+\\()", text);
    return !has("\\[|->|\\*|^(if|while|for|switch)\\((?!!?\\w+\\)$)", text) &&
           (is_innermost || runs_straight(body, body->count - 1)) &&
           !has("^(if|assert)\\(", has("\\*", head) ? text : "");
}

/* Like `xmalloc(size)`. */
static bool is_allocator(const FmFrame *frame, const FmBody *body, bool is_innermost G_GNUC_UNUSED)
{
    (void)body;
    return g_regex_match_simple("(?i)alloc|dup$", fm_name_last(frame->function), 0, 0);
}

/* Like `xfree(pointer)`, which passes on a plain pointer. A destructor knows what it frees. */
static bool is_releaser(const FmFrame *frame, const FmBody *body, bool is_innermost G_GNUC_UNUSED)
{
    g_autofree char *text = inner_text(body);
    return strstr(body->statements[0].text, "void*") && !strstr(text, "->") &&
           g_regex_match_simple("(?i)free|dealloc", fm_name_last(frame->function), 0, 0);
}

static const struct {
    const char *name; /* as `helper` in kinds.ini */
    bool (*matches)(const FmFrame *frame, const FmBody *body, bool is_innermost);
    guint most_statements; /* with head and braces */
} helpers[] = {
    {"reader", is_reader, 16},
    {"aborter", is_aborter, 40},
    {"allocator", is_allocator, 16},
    {"releaser", is_releaser, 16},
};

static bool is_helper(const char *kind, const FmFrame *frame, bool is_innermost, FmCode *code)
{
    FmBody body;
    if (!fm_code_body(code, frame, &body) || body.count < 4)
        return false;
    for (gsize i = 0; i < G_N_ELEMENTS(helpers); i++) {
        if (g_strcmp0(kind, helpers[i].name) == 0)
            return body.count <= helpers[i].most_statements &&
                   helpers[i].matches(frame, &body, is_innermost);
    }
    return false;
}

static guint count_frames(const GPtrArray *stack, const char *function)
{
    guint count = 0;
    FM_EACH(const FmFrame, frame, stack)
        count += g_strcmp0(frame->function, function) == 0;
    return count;
}

bool fm_site_stack_has(const GPtrArray *stack, const char *function)
{
    return count_frames(stack, function) > 0;
}

GPtrArray *fm_site_cycle(const GPtrArray *stack)
{
    GPtrArray *cycle = fm_strings_new();
    FM_EACH(const FmFrame, frame, stack) {
        if (frame->owner != FM_OWNER_SYSTEM && !fm_strings_contain(cycle, frame->function) &&
            count_frames(stack, frame->function) >= CYCLE_REPEATS)
            g_ptr_array_add(cycle, g_strdup(frame->function));
    }
    return cycle;
}

bool fm_site_counts_depth(const GPtrArray *stack, FmCode *code)
{
    g_autoptr(GPtrArray) cycle = fm_site_cycle(stack);
    FM_EACH(const FmFrame, frame, stack) {
        FmBody body;
        if (!fm_strings_contain(cycle, frame->function) || !fm_code_body(code, frame, &body))
            continue;
        /* A comparison, or a macro that may hide one. */
        g_autofree char *text = inner_text(&body);
        if (g_regex_match_simple(
                "^if\\(.*(?i:depth|nesting|recursion)|(DEPTH|NESTING|RECURS)\\w*\\(", text,
                G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

/*
 * Arrays in arrays and objects in objects go round different cycles, but both through the function
 * that reads any value. It is the one that the source calls from the most places.
 */
static int heart_of_cycle(const GPtrArray *stack, FmCode *code)
{
    g_autoptr(GPtrArray) cycle = fm_site_cycle(stack);
    fm_strings_sort(cycle);
    int heart = -1;
    guint most = 0;
    FM_EACH(const char, function, cycle) {
        /* Not the innermost call, which ran out of stack at no particular line. */
        int index = 0;
        for (int seen = 0;; index++) {
            if (strcmp(((const FmFrame *)stack->pdata[index])->function, function) == 0 && seen++)
                break;
        }
        const FmFrame *frame = stack->pdata[index];
        guint mentions = frame->path ? fm_code_mentions(code, frame->path, function) : 0;
        if (heart < 0 || mentions > most) {
            heart = index;
            most = mentions;
        }
    }
    return heart;
}

int fm_site_past_helpers(const GPtrArray *stack, const char *helper, FmCode *code)
{
    int site = fm_stack_next_own(stack, 0);
    for (int innermost = site; helper && site >= 0;) {
        int caller = fm_stack_next_own(stack, site + 1);
        const FmFrame *frame = stack->pdata[site];
        FmOwner owner =
            caller < 0 ? FM_OWNER_SYSTEM : ((const FmFrame *)stack->pdata[caller])->owner;
        if ((owner != FM_OWNER_PROJECT && owner != frame->owner) ||
            !is_helper(helper, frame, site == innermost, code))
            break;
        site = caller;
    }
    return site;
}

int fm_site_choose(const FmCrash *crash, FmCode *code)
{
    int heart = fm_kind_has(crash, "identity", "cycle") ? heart_of_cycle(crash->stack, code) : -1;
    g_autofree char *helper = fm_kind_value(crash, "helper");
    int site = heart >= 0 ? heart : fm_site_past_helpers(crash->stack, helper, code);
    return MAX(site, 0);
}

static bool is_in_all(const GPtrArray *samples, const char *function)
{
    FM_EACH(const GPtrArray, sample, samples) {
        if (fm_stack_next_own(sample, 0) >= 0 && !fm_site_stack_has(sample, function))
            return false;
    }
    return true;
}

void fm_site_common_stack(const GPtrArray *samples, GPtrArray *stack)
{
    const GPtrArray *last = NULL;
    FM_EACH(const GPtrArray, sample, samples) {
        if (fm_stack_next_own(sample, 0) >= 0)
            last = sample;
    }
    if (!last)
        return;
    int innermost = fm_stack_next_own(last, 0), start = innermost;
    while (start >= 0 && !is_in_all(samples, ((const FmFrame *)last->pdata[start])->function))
        start = fm_stack_next_own(last, start + 1);
    if (start < 0)
        start = innermost;
    /* Keep the library function that it is stuck in, but not the handler that took the sample. */
    if (start == innermost && start > 0) {
        const char *callee = ((const FmFrame *)last->pdata[start - 1])->function;
        start -= g_ascii_isalpha(*callee) && is_in_all(samples, callee);
    }
    for (guint i = start; i < last->len; i++)
        g_ptr_array_add(stack, fm_frame_copy(last->pdata[i]));
}
