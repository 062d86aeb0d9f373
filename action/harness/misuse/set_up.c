/* Whether the crash comes from set-up that the project's own callers do, and the harness does not.
 */
#include "harness/misuse/suspect.h"

#include "base/scan.h"
#include "triage/code.h"

#define MANY_FUNCTIONS 10

/* The FmFunction that the calls up to the crash can reach. */
static GPtrArray *reach(const FmSuspect *suspect)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(const FmOp, op, suspect->earlier) {
        if (op->function)
            g_hash_table_add(names, op->function);
    }
    FM_EACH(const FmFrame, frame, suspect->crash->stack)
        g_hash_table_add(names, frame->function);
    GPtrArray *reached = g_ptr_array_new();
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (guint before = G_MAXUINT; before != reached->len;) {
        before = reached->len;
        FM_EACH(FmFunction, function, fm_catalog_api(suspect->catalog)->graph) {
            if (!g_hash_table_contains(names, function->name) || !g_hash_table_add(done, function))
                continue;
            g_ptr_array_add(reached, function);
            FM_EACH(char, callee, function->calls)
                g_hash_table_add(names, callee);
        }
    }
    return reached;
}

static bool is_reached(const GPtrArray *reached, const char *path, int line)
{
    FM_EACH(const FmFunction, function, reached) {
        if (function->line <= line && line <= function->end_line &&
            g_strcmp0(function->path, path) == 0)
            return true;
    }
    return false;
}

/* Whether the project gives `name` a value, but only in functions that the harness never gets to.
 */
static bool is_set_elsewhere(const FmProject *project, FmCode *code, const GPtrArray *reached,
                             const char *name)
{
    g_autofree char *target =
        g_strconcat("\\b", name, "(\\[[^]]*\\])*=(?!=|(0|NULL|nullptr)[;,)])", NULL);
    g_autofree char *assigns = g_strconcat("^(if\\(!?\\()?([\\w.]|->)*", target, NULL);
    g_autofree char *may_assign = g_strconcat(target, "|&([\\w.]|->)*\\b", name, "\\b|[:,]", name,
                                              "[({]|\\b", name, "(\\+\\+|[-+|]=)", NULL);
    bool is_set = false;
    g_autoptr(GPtrArray) paths = fm_strings_new();
    FM_EACH(const FmFunction, function, reached)
        fm_strings_add_once(paths, function->path ? function->path : "");
    FM_EACH(const FmUnit, unit, project->units)
        fm_strings_add_once(paths, unit->path ? unit->path : "");
    FM_EACH(const char, path, paths) {
        guint count;
        const FmStatement *all = fm_code_statements(code, path, &count);
        for (guint i = 0; i < count; i++) {
            if (!strstr(all[i].text, name) || !fm_scan_has(may_assign, all[i].text))
                continue;
            if (is_reached(reached, path, all[i].line))
                return false;
            is_set = is_set || fm_scan_has(assigns, all[i].text);
        }
    }
    return is_set;
}

/* The names that a statement follows as pointers, calls, divides by, or asserts. */
static GPtrArray *relied_on(const FmSuspect *suspect, const FmBody *body)
{
    const char *pattern =
        fm_suspect_is(suspect, "division-by-zero") ? "[/%]=?\\(?(?:\\w+(?:->|\\.))*([A-Za-z_]\\w*)"
        : fm_suspect_is(suspect, "null-* segv")
            ? "(?|([A-Za-z_]\\w*)(?=\\[|->|\\(|,)|\\*(?:\\w+(?:->|\\.))*([A-Za-z_]\\w*))"
            : "([A-Za-z_]\\w*)";
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names = fm_strings_new();
    const char *statement = body->statements[body->at].text;
    for (g_regex_match(regex, statement, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (!fm_scan_mentions(body->statements[0].text, name))
            fm_strings_add_once(names, name);
    }
    return names;
}

/* A plain abort() that is left when a handler returns, or when there is none. */
static bool lacks_handler(const FmSuspect *suspect, FmCode *code)
{
    const FmFrame *frame = fm_stack_first(suspect->crash->stack, FM_OWNER_PROJECT);
    FmBody body;
    if (!fm_suspect_is(suspect, "abort") || !frame || !fm_code_body(code, frame, &body))
        return false;
    for (guint i = 2; i < body.at; i++) {
        if (fm_scan_has(
                "(^|\\W)(sig|_)?longjmp\\(|^\\(?\\*?\\w+(->\\w+|\\.\\w+)*->\\w+\\)?\\(|^\\(\\*\\w+"
                "\\)\\(",
                body.statements[i].text) &&
            !strstr(frame->function, "::"))
            return true;
    }
    return false;
}

static bool is_called(const FmCallable *callable)
{
    return callable->function->callers > 0 || callable->is_used;
}

/* Where a program calls most functions, it reaches the rest through tables. */
static bool is_mostly_called(const FmCatalog *catalog)
{
    guint called = 0;
    FM_EACH(const FmCallable, callable, fm_catalog_all(catalog))
        called += is_called(callable);
    return called >= MANY_FUNCTIONS && 2 * called > fm_catalog_all(catalog)->len;
}

bool fm_misuse_is_inside_program(const FmProject *project, const FmCatalog *catalog,
                                 const FmCallable *callable)
{
    bool has_program = false;
    FM_EACH(const FmUnit, unit, project->units)
        has_program |= unit->role == FM_ROLE_PROGRAM;
    return has_program && callable && !callable->function->is_tested &&
           (project->is_tool ||
            (!project->has_library && (is_called(callable) || is_mostly_called(catalog))));
}

FmMisuse fm_suspect_set_up(const FmSuspect *suspect)
{
    const FmProject *project = fm_build_project(suspect->experiment->build);
    const FmOp *at = suspect->at.op;
    if (fm_misuse_is_inside_program(
            project, suspect->catalog,
            fm_catalog_find(suspect->catalog, at && at->phase == FM_PHASE_BLOCK
                                                  ? at->signature
                                                  : suspect->prog->entry)))
        return (FmMisuse){FM_CALLS_GUESSED,
                          "The harness calls a part of a program directly, without "
                          "what its main sets up and checks first."};
    const FmFrame *frame = fm_stack_first(suspect->crash->stack, FM_OWNER_PROJECT);
    g_autoptr(FmCode) code = fm_code_new(project->root);
    FmBody body;
    if (!frame || !(fm_suspect_is_refusal(suspect) || fm_suspect_is(suspect, "segv")) ||
        !fm_code_body(code, frame, &body))
        return (FmMisuse){0};
    if (lacks_handler(suspect, code))
        return (FmMisuse){FM_CALLS_GUESSED,
                          "The library gives up for want of a handler for errors, "
                          "which its caller may be meant to install."};
    g_autoptr(GPtrArray) reached = reach(suspect);
    g_autoptr(GPtrArray) names = relied_on(suspect, &body);
    FM_EACH(const char, name, names) {
        if (is_set_elsewhere(project, code, reached, name))
            return (FmMisuse){FM_CALLS_GUESSED,
                              "The statement relies on a variable that is set only "
                              "by functions which the harness does not call."};
    }
    return (FmMisuse){0};
}
