/*
 * Four things make one bug of several places.
 *
 * A macro: the compiler reports all that a macro does at the place where it is used. If the access
 * is spelled in the macro, each use fails for the same reason.
 *
 * A missing catch: every exception that leaves the same outermost function lacks the same handler.
 *
 * A missing NUL: all that reads one heap block as a string runs past it for the same reason.
 *
 * An unchecked value: in `memcpy(a, p, n); a[n] = 0;` one test of `n` before the first statement
 * guards the second. Statements elsewhere share it if they overrun the same object of the project's
 * with the same member, as in `table[list->count]`.
 */
#include "triage/cause.h"

#include "triage/kind.h"
#include "triage/site.h"

enum {
    MACRO_DEPTH = 4
};

#define READS_MEMORY "\\[|(?<![\\w)\\]])\\*|\\b(mem|str)[a-z]+\\("

static bool has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void remove_all(char **text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *before = *text;
    *text = g_regex_replace_literal(regex, before, -1, 0, "", 0, NULL);
}

/* NULL for the input and other memory of the harness, which any code may overrun for its own
 * reason. */
static char *name_buffer(const FmCrash *crash, FmCode *code)
{
    int maker = fm_site_past_helpers(crash->allocation, "allocator", code);
    const FmFrame *frame = maker < 0 ? NULL : crash->allocation->pdata[maker];
    const char *type = crash->recovered && crash->message ? strchr(crash->message, '\'') : NULL;
    if (frame && frame->owner == FM_OWNER_PROJECT)
        return g_strdup_printf("%s:%d:%d", frame->function, frame->line, frame->column);
    if (crash->variable)
        return g_strdup_printf("%s:%" G_GINT64_FORMAT, crash->variable, crash->region_size);
    return g_strdup(type);
}

/* The macro, `name` or one that it uses, whose own text has `pattern`; or NULL. */
static char *find_spelling(FmCode *code, const char *path, const char *name, const char *pattern,
                           int depth)
{
    const char *body = depth < MACRO_DEPTH ? fm_code_macro(code, path, name) : NULL;
    if (!body || has(pattern, body))
        return body ? g_strdup(name) : NULL;
    g_auto(GStrv) words = g_regex_split_simple("\\W+", body, G_REGEX_RAW, 0);
    char *found = NULL;
    for (char **word = words; *word && !found; word++)
        found = find_spelling(code, path, *word, pattern, depth + 1);
    return found;
}

static char *cause_in_macro(const FmCrash *crash, FmCode *code)
{
    const FmFrame *site = fm_crash_site(crash);
    bool overruns = fm_kind_has(crash, "overruns", "yes");
    bool computes = fm_kind_has(crash, "family", "division") ||
                    (crash->recovered && !g_str_equal(crash->type, "memory-leak"));
    g_autofree char *call = overruns || computes ? fm_code_call_at(code, site) : NULL;
    if (!call)
        return NULL;
    size_t length = strcspn(call, "(");
    g_autofree char *name = g_strndup(call, length);
    const char *fault = overruns ? READS_MEMORY : "[+*/%]|<<|>>|-(?!>)";
    /* The arguments are reported at the same place, so they must be unable to fail in that way. */
    const char *in_arguments =
        overruns && crash->access == FM_ACCESS_WRITE ? "\\w\\(|[^=!<>]=[^=]" : fault;
    g_autofree char *macro = has(in_arguments, call + length) || has("\\w\\(", call + length)
                                 ? NULL
                                 : find_spelling(code, site->path, name, fault, 0);
    if (!macro)
        return NULL;
    /* One that checks nothing leaves that to its users, and each buffer has users of its own. */
    const char *body = fm_code_macro(code, site->path, macro);
    bool checks = has("\\?|\\b(if|while|for)\\(", body);
    return g_strdup_printf("macro\n%s\n%s\n%s\n%s", macro, body, overruns ? "memory" : crash->type,
                           checks || !crash->buffer ? "" : crash->buffer);
}

static char *cause_in_missing_catch(const FmCrash *crash)
{
    const FmFrame *outermost = NULL;
    FM_EACH(const FmFrame, frame, crash->stack)
        outermost = frame->owner == FM_OWNER_PROJECT ? frame : outermost;
    /* Where the stack was unwound, a function that may not throw stopped the exception. */
    bool found_no_handler = fm_site_stack_has(crash->stack, "__cxa_throw") ||
                            fm_site_stack_has(crash->stack, "__cxa_rethrow");
    return outermost && found_no_handler
               ? g_strdup_printf("catch\n%s\n%s", outermost->function,
                                 g_str_equal(outermost->function, "main") ? outermost->path : "")
               : NULL;
}

/* A statement lies in the blocks of the braces and the `case` before it, and of a bare `if`. */
static char *name_block(const FmBody *body, GPtrArray *heads)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < body->at; i++) {
        const char *text = body->statements[i].text;
        bool is_case = g_str_has_prefix(text, "case ") || g_str_has_prefix(text, "case'") ||
                       g_str_equal(text, "default:");
        while ((is_case || *text == '}') && open->len > 0 &&
               *body->statements[g_array_index(open, guint, open->len - 1)].text != '{')
            g_array_set_size(open, open->len - 1);
        if (*text == '}' && open->len > 0)
            g_array_set_size(open, open->len - 1);
        else if (*text == '{' || is_case)
            g_array_append_val(open, i);
    }
    if (body->at > 0 && has("^(if|for|while)\\(|^else$", body->statements[body->at - 1].text))
        g_array_append_val(open, body->at);
    GString *name = g_string_new(NULL);
    for (guint i = 0; i < open->len; i++) {
        guint at = g_array_index(open, guint, i);
        g_string_append_printf(name, "%u.", at);
        if (at > 0)
            g_ptr_array_add(heads, body->statements[at - 1].text);
    }
    return g_string_free(name, false);
}

/* Adds an index or length, without casts and constants. A loop's counter stands for its limit. */
static void add_bound(FmCrash *crash, const char *expression, const GPtrArray *heads)
{
    g_autofree char *bound = g_strdup(expression);
    remove_all(&bound,
               "\\+\\+|--|\\([\\w ]+\\)(?=[\\w(])|[-+*]\\d\\w*|^\\d\\w*[+*]|\\*sizeof\\(.*\\)");
    g_autofree char *counts =
        has("^\\w+$", bound) ? g_strconcat("^(for|while)\\(.*\\b", bound, "(<=?|!=)", NULL) : NULL;
    for (guint i = heads->len; counts && i-- > 0;) {
        if (!has(counts, heads->pdata[i]))
            continue;
        fm_text_set(&bound, heads->pdata[i]);
        remove_all(&bound, counts);
        remove_all(&bound, "(;|&&|\\)$).*");
        remove_all(&bound, "[-+]\\d\\w*");
        break;
    }
    if (has("[A-Za-z_]", bound) && !has("^(\\d|sizeof)", bound))
        fm_strings_add_once(crash->bounds, bound);
}

static void find_bounds(FmCrash *crash, const char *statement, const GPtrArray *heads)
{
    int own = fm_stack_next_own(crash->stack, 0);
    const FmFrame *callee = own > 0 && own == crash->site ? crash->stack->pdata[own - 1] : NULL;
    g_autoptr(GPtrArray) arguments =
        callee ? fm_code_statement_arguments(statement, callee->function) : NULL;
    if (arguments && arguments->len > 0) {
        /* Any argument of a format may be the one. */
        if (!strstr(callee->function, "printf"))
            add_bound(crash, arguments->pdata[arguments->len - 1], heads);
        return;
    }
    /* In `table[data[i]] = data[i + 1]`, a write goes through the first subscript alone. */
    for (const char *at = statement; (at = strchr(at, '['));) {
        const char *start = ++at;
        for (int depth = 1; *at && (depth += (*at == '[') - (*at == ']')) > 0;)
            at++;
        g_autofree char *index = g_strndup(start, at - start);
        add_bound(crash, index, heads);
        if (crash->access == FM_ACCESS_WRITE)
            return;
    }
}

void fm_cause_describe(FmCrash *crash, FmCode *code)
{
    const FmFrame *site = fm_crash_site(crash);
    if (fm_kind_has(crash, "family", "exception")) {
        crash->cause = cause_in_missing_catch(crash);
        return;
    }
    FmBody body;
    if (!site || site->owner != FM_OWNER_PROJECT || !fm_code_body(code, site, &body))
        return;
    if (fm_kind_has(crash, "overruns", "yes")) {
        g_autoptr(GPtrArray) heads = g_ptr_array_new();
        crash->buffer = name_buffer(crash, code);
        crash->block = name_block(&body, heads);
        find_bounds(crash, body.statements[body.at].text, heads);
    }
    crash->cause = cause_in_macro(crash, code);
}

/* What follows the last `->` or `.` of an expression, or NULL. */
static const char *member_of(const char *bound)
{
    const char *dot = strrchr(bound, '.'), *arrow = g_strrstr(bound, "->");
    return arrow && (!dot || arrow > dot) ? arrow + 2 : dot ? dot + 1 : NULL;
}

static bool reads_string(const FmCrash *crash)
{
    int own = fm_stack_next_own(crash->stack, 0);
    return crash->access == FM_ACCESS_READ && crash->allocation->len > 0 &&
           crash->region_offset >= 0 && own > 0 &&
           has("printf|puts|^str(len|cpy|cat|dup|r?chr|str|(case)?cmp)$",
               ((const FmFrame *)crash->stack->pdata[own - 1])->function);
}

/* An empty block has no room for a NUL, whatever code reads it as a string. */
static bool lacks_terminator(const FmCrash *crash, const FmCrash *other)
{
    bool are_empty =
        crash->region_size <= 1 && other->region_size <= 1 && crash->access == other->access;
    return reads_string(crash) + reads_string(other) + are_empty >= 2;
}

bool fm_cause_is_shared(const FmCrash *crash, const FmCrash *other)
{
    if (crash->cause || other->cause)
        return g_strcmp0(crash->cause, other->cause) == 0;
    const FmFrame *site = fm_crash_site(crash), *other_site = fm_crash_site(other);
    if (!crash->block || !other->block || !site || !other_site)
        return false;
    bool same_function = g_strcmp0(site->function, other_site->function) == 0 &&
                         g_strcmp0(site->path, other_site->path) == 0;
    bool same_buffer = crash->buffer && g_strcmp0(crash->buffer, other->buffer) == 0;
    if (same_buffer && lacks_terminator(crash, other))
        return true;
    /* A check before the earlier statement is on the way to the later one. */
    const FmCrash *earlier = site->line <= other_site->line ? crash : other;
    bool is_guarded = same_function &&
                      g_str_has_prefix((earlier == crash ? other : crash)->block, earlier->block);
    FM_EACH(const char, bound, crash->bounds) {
        FM_EACH(const char, other_bound, other->bounds) {
            if (g_str_equal(bound, other_bound) && (is_guarded || (same_function && same_buffer)))
                return true;
            if (same_buffer && member_of(bound) &&
                g_strcmp0(member_of(bound), member_of(other_bound)) == 0)
                return true;
        }
    }
    return false;
}
