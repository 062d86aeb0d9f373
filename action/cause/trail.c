#include "cause/trail.h"

#include <string.h>

#include "base/scan.h"
#include "triage/kind.h"
#include "triage/name.h"

enum {
    MOST_STEPS = 8,
    MOST_SETTERS = 2,
};

#define VARIABLE "[A-Za-z_]\\w*(?:(?:->|\\.)\\w+)*"

/* The name before the last brackets, since a macro may stand for the result's type. */
#define FUNCTION_OF_HEAD "([\\w:]+)(\\((?:[^()]++|(?2))*\\))[\\w ]*\\z"

typedef struct {
    FmCode *code;
    GPtrArray *steps;
    char *name; /* of the value, in the function at hand; NULL at the end of the trail */
    bool is_compared;
    GPtrArray *names; /* NULL once arithmetic has changed the value */
} Walk;

static void add_step(Walk *walk, const FmFrame *frame, int line, const char *name)
{
    FmFrame *step = fm_frame_copy(frame);
    step->line = line;
    step->column = 0;
    g_ptr_array_add(walk->steps, step);
    if (!name)
        walk->names = NULL;
    if (walk->names)
        fm_strings_add(walk->names, name, NULL);
}

/* The one variable of an expression that only converts it, or adds or multiplies by a number. */
static char *only_variable(const char *expression)
{
    return fm_scan_first("\\A(?:\\([\\w *]+\\))?\\(?(" VARIABLE ")(?:[-+*/]\\d\\w*)*\\)?;?\\z",
                         expression);
}

/* Goes on with the variable that `expression`, which may be NULL, takes the value from. */
static bool step_back(Walk *walk, const char *expression)
{
    g_free(walk->name);
    walk->name = expression ? only_variable(expression) : NULL;
    if (walk->name && fm_scan_has("[-+*/]\\d", expression))
        walk->names = NULL;
    return walk->name != NULL;
}

/* A member is known by its own name, whichever pointer leads to it. */
static char *pattern_of(const char *name)
{
    const char *member = name + strlen(name);
    while (member > name && (g_ascii_isalnum(member[-1]) || member[-1] == '_'))
        member--;
    return g_strconcat(member > name ? "(?:->|\\.)" : "(?<![\\w.])(?<!->)", member, "\\b", NULL);
}

/* Returns whether the value was set in this function, from something else than a variable. */
static bool walk_body(Walk *walk, const FmFrame *frame, const FmBody *body)
{
    for (guint at = body->at; at-- > 1 && walk->steps->len < MOST_STEPS;) {
        const char *text = body->statements[at].text;
        g_autofree char *name = pattern_of(walk->name);
        g_autofree char *test =
            g_strdup_printf("^(else )?if\\(.*(%s[<>]|(?<!-)[<>]=?[\\w.>-]*%s)", name, name);
        g_autofree char *assignment = g_strdup_printf("%s[-+*|]?=(?!=)([^,;]*)", name);
        g_autofree char *address = g_strdup_printf("[(,]&[\\w.>-]*%s[,)]", name);
        walk->is_compared |= fm_scan_has(test, text);
        g_autofree char *value = fm_scan_first(assignment, text);
        if ((!value && !fm_scan_has(address, text)) ||
            (value && fm_scan_has("\\A\\d\\w*\\z", value)))
            continue;
        g_autofree char *holder = g_strdup_printf(
            value ? "((?:[\\w.]|->)*%s)[-+*|]?=(?!=)" : "[(,]&((?:[\\w.]|->)*%s)[,)]", name);
        g_autofree char *spelled = fm_scan_first(holder, text);
        add_step(walk, frame, body->statements[at].line, spelled);
        if (!step_back(walk, value))
            return true;
    }
    return false;
}

/* Where the value is a parameter of `callee`, goes on with what the statement at hand passes. */
static bool enter_caller(Walk *walk, const FmFrame *callee, const FmBody *inner,
                         const FmFrame *frame, const FmBody *body)
{
    const char *function = fm_name_last(callee->function);
    g_autoptr(GPtrArray) parameters =
        fm_code_statement_arguments(inner->statements[0].text, function);
    g_autoptr(GPtrArray) arguments =
        fm_code_statement_arguments(body->statements[body->at].text, function);
    if (strpbrk(walk->name, ".>"))
        return true;
    for (guint i = 0; parameters && arguments && i < MIN(parameters->len, arguments->len); i++) {
        g_autofree char *parameter = fm_scan_first("(\\w+)\\z", parameters->pdata[i]);
        if (g_strcmp0(parameter, walk->name) != 0)
            continue;
        bool goes_on = step_back(walk, arguments->pdata[i]);
        add_step(walk, frame, frame->line, walk->name);
        return goes_on;
    }
    return false;
}

/* Appends an FmFrame for each statement of a file that gives a member something else than a
 * constant. */
static void find_setters(const Walk *walk, const char *path, GPtrArray *setters)
{
    g_autofree char *name = pattern_of(walk->name);
    g_autofree char *pattern =
        g_strdup_printf("%s=(?!=|-?\\d\\w*;|[A-Z_0-9]+;)|[(,]&[\\w.>-]*%s[,)]", name, name);
    guint count;
    const FmStatement *all = fm_code_statements(walk->code, path, &count), *head = NULL;
    for (guint i = 0, depth = 0; i < count; i++) {
        if (*all[i].text == '{' && depth++ == 0)
            head = i > 0 ? &all[i - 1] : NULL;
        depth -= *all[i].text == '}' && depth > 0;
        if (!head || depth == 0 || !fm_scan_has(pattern, all[i].text))
            continue;
        g_autofree char *function = fm_scan_first(FUNCTION_OF_HEAD, head->text);
        if (function)
            g_ptr_array_add(setters, fm_frame_copy(&(FmFrame){.function = function,
                                                              .path = (char *)path,
                                                              .line = all[i].line,
                                                              .function_line = head->line,
                                                              .owner = FM_OWNER_PROJECT}));
    }
}

/* A member is often set by a function that has long returned. It counts where there is little
 * choice. */
static void walk_to_setter(Walk *walk, const FmCrash *crash)
{
    g_autoptr(GPtrArray) paths = fm_strings_new(), setters = fm_frame_list_new();
    FM_EACH(const FmFrame, frame, crash->stack)
        if (frame->owner == FM_OWNER_PROJECT && frame->path &&
            fm_strings_add_once(paths, frame->path))
            find_setters(walk, frame->path, setters);
    FmBody body;
    if (setters->len > 0 && setters->len <= MOST_SETTERS &&
        fm_code_body(walk->code, setters->pdata[0], &body)) {
        body.at++;
        walk_body(walk, setters->pdata[0], &body);
    }
}

/* The first parameter that the faulty statement, or the `if` above it, uses just as it came. */
static char *find_untouched_parameter(const FmFrame *frame, const FmBody *body)
{
    g_autoptr(GPtrArray) parameters =
        fm_code_statement_arguments(body->statements[0].text, fm_name_last(frame->function));
    guint first = body->at;
    while (first > 2 && *body->statements[first - 1].text == '{')
        first--;
    first -= first > 2 && g_str_has_prefix(body->statements[first - 1].text, "if(");
    for (guint i = 0; parameters && i < parameters->len; i++) {
        g_autofree char *name = fm_scan_first("\\*(?:const )?(\\w+)\\z", parameters->pdata[i]);
        g_autofree char *change =
            name ? g_strdup_printf("\\b%s(->\\w+)?([-+]?=(?!=)|\\+\\+)|\\+\\+%s\\b|^(while|for)\\(",
                                   name, name)
                 : NULL;
        bool is_used = false, is_changed = false;
        for (guint at = 1; name && at <= body->at; at++) {
            is_used |= at >= first && fm_scan_mentions(body->statements[at].text, name);
            const char *text = body->statements[at].text;
            is_changed |= fm_scan_has(at < first ? change : "^(while|for)\\(", text);
        }
        if (is_used && !is_changed)
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* With no index to follow, a pointer that fails as it came is the doing of its caller. */
static void walk_to_caller(Walk *walk, const FmCrash *crash)
{
    guint at = MAX(crash->site, 0);
    FmBody body;
    if (at + 1 >= crash->stack->len || !(fm_kind_has(crash, "overruns", "yes") ||
                                         fm_scan_has("^(assertion|null-deref)", crash->type)))
        return;
    const FmFrame *frame = crash->stack->pdata[at], *caller = crash->stack->pdata[at + 1];
    g_autofree char *name = frame->owner == FM_OWNER_PROJECT && caller->owner == FM_OWNER_PROJECT &&
                                    fm_code_body(walk->code, frame, &body)
                                ? find_untouched_parameter(frame, &body)
                                : NULL;
    if (name)
        add_step(walk, caller, caller->line, NULL);
}

GPtrArray *fm_trail_follow(const FmCrash *crash, FmCode *code, GPtrArray *names, bool *is_compared)
{
    Walk walk = {code, fm_frame_list_new(),
                 crash->bounds->len ? only_variable(crash->bounds->pdata[0]) : NULL,
                 .names = names};
    FmBody inner = {0}, body;
    for (guint at = MAX(crash->site, 0);
         walk.name && at < crash->stack->len && walk.steps->len < MOST_STEPS; at++) {
        const FmFrame *frame = crash->stack->pdata[at];
        if (frame->owner != FM_OWNER_PROJECT || !fm_code_body(code, frame, &body) ||
            (inner.count &&
             !enter_caller(&walk, crash->stack->pdata[at - 1], &inner, frame, &body)) ||
            walk_body(&walk, frame, &body))
            break;
        inner = body;
    }
    if (walk.name && strpbrk(walk.name, ".>"))
        walk_to_setter(&walk, crash);
    if (crash->bounds->len == 0)
        walk_to_caller(&walk, crash);
    g_free(walk.name);
    *is_compared = walk.is_compared;
    return walk.steps;
}
