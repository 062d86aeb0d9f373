#include "cause/trail.h"

#include <string.h>

#include "base/scan.h"
#include "triage/name.h"

enum {
    MOST_STEPS = 8,
    MOST_BYTES = 96,
    LONGEST_NUMBER = 10,
};

#define INPUT_SECONDS 1.0
#define VARIABLE "[A-Za-z_]\\w*(?:(?:->|\\.)\\w+)*"

typedef struct {
    FmCode *code;
    GPtrArray *steps;
    char *name; /* of the value, in the function at hand; NULL at the end of the trail */
    bool is_compared;
} Walk;

static void add_step(Walk *walk, const FmFrame *frame, int line)
{
    FmFrame *step = fm_frame_copy(frame);
    step->line = line;
    step->column = 0;
    g_ptr_array_add(walk->steps, step);
}

/* The one variable of an expression that only converts it, or adds or multiplies by a number. */
static char *only_variable(const char *expression)
{
    return fm_scan_first("\\A(?:\\([\\w *]+\\))?\\(?(" VARIABLE ")(?:[-+*/]\\d\\w*)*\\)?;?\\z",
                         expression);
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
        add_step(walk, frame, body->statements[at].line);
        g_free(walk->name);
        if (!(walk->name = value ? only_variable(value) : NULL))
            return true;
    }
    return false;
}

/* Where the value is a parameter of `callee`, goes on with what the statement at hand passes. */
static bool enter_caller(Walk *walk, const FmFrame *callee, const FmBody *inner,
                         const FmFrame *frame, const FmBody *body)
{
    const char *function = fm_name_last(callee->function);
    g_autoptr(GPtrArray) parameters = fm_statement_arguments(inner->statements[0].text, function);
    g_autoptr(GPtrArray) arguments =
        fm_statement_arguments(body->statements[body->at].text, function);
    if (strpbrk(walk->name, ".>"))
        return true;
    for (guint i = 0; parameters && arguments && i < MIN(parameters->len, arguments->len); i++) {
        g_autofree char *parameter = fm_scan_first("(\\w+)\\z", parameters->pdata[i]);
        if (g_strcmp0(parameter, walk->name) != 0)
            continue;
        add_step(walk, frame, frame->line);
        g_free(walk->name);
        return (walk->name = only_variable(arguments->pdata[i])) != NULL;
    }
    return false;
}

GPtrArray *fm_trail_follow(const FmCrash *crash, FmCode *code, bool *is_compared)
{
    Walk walk = {code, fm_frame_list_new(),
                 crash->bounds->len ? only_variable(crash->bounds->pdata[0]) : NULL};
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
    g_free(walk.name);
    *is_compared = walk.is_compared;
    return walk.steps;
}

static const FmCrash *same_crash(const FmExamined *examined, const FmCrash *crash)
{
    FM_EACH(const FmCrash, other, examined->crashes)
        if (g_strcmp0(other->id, crash->id) == 0)
            return other;
    return NULL;
}

static GBytes *with_byte(GBytes *input, gsize at, guint8 value)
{
    gsize size;
    const void *data = g_bytes_get_data(input, &size);
    guint8 *copy = g_memdup2(data, size);
    copy[at] = value;
    return g_bytes_new_take(copy, size);
}

/*
 * A byte of the value moves the access, or keeps the crash when it grows and ends it as a zero. Any
 * change to a signature ends it, and none to a byte that is only copied.
 */
bool fm_trail_find_bytes(FmExaminer *examiner, const FmCrash *crash, GBytes *input, int *start,
                         int *end, FmDeadline deadline)
{
    gsize size;
    const guint8 *data = g_bytes_get_data(input, &size);
    g_autoptr(GPtrArray) inputs = fm_inputs_new();
    for (gsize at = 0; size <= MOST_BYTES && at < size; at++) {
        g_ptr_array_add(inputs,
                        with_byte(input, at, data[at] == G_MAXUINT8 ? data[at] - 1 : data[at] + 1));
        g_ptr_array_add(inputs, with_byte(input, at, 0));
    }
    g_autoptr(GPtrArray) results =
        inputs->len ? fm_examiner_run(examiner, inputs, INPUT_SECONDS, deadline, NULL) : NULL;
    *start = *end = 0;
    for (guint at = 0; results && at < size; at++) {
        const FmExamined *grown = results->pdata[2 * at], *zero = results->pdata[2 * at + 1];
        const FmCrash *other = same_crash(grown, crash);
        if (zero->end == FM_REPLAY_NOT_RUN)
            return false;
        bool moves = other && other->region_size == crash->region_size &&
                     (other->region_offset != crash->region_offset ||
                      other->access_size != crash->access_size ||
                      (crash->recovered && g_strcmp0(other->message, crash->message) != 0));
        /* A zero in a text only ends it. */
        if (!moves && !(other && !same_crash(zero, crash) && !g_ascii_isprint(data[at])))
            continue;
        *start = *end ? *start : (int)at;
        *end = (int)at + 1;
    }
    return *end > 0 && *end - *start <= LONGEST_NUMBER;
}
