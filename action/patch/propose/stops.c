#include "patch/propose/stops.h"

#include <string.h>

#include "base/scan.h"
#include "triage/code.h"

enum {
    MOST_CALLS_TRIED = 24
};

#define STRING "\"(?:[^\"\\\\\\n]|\\\\.)*\""

static const char last_words[] = "^(_?exit|(sig)?longjmp)\\(|^throw\\b";

/* Whether the project's function of that name ends in one that never returns. */
static bool never_returns(const FmProject *project, FmCode *code, const char *name)
{
    FM_EACH(const FmUnit, unit, project->units) {
        FmBody body;
        if (!unit->path || !fm_code_find_function(code, unit->path, name, &body) || body.count < 4)
            continue;
        const char *before = body.statements[body.count - 3].text;
        return fm_scan_has(last_words, body.statements[body.count - 2].text) &&
               !fm_scan_has("^(if|else|case)\\b", before);
    }
    return fm_scan_has("\\Aerrx\\z", name);
}

/* A call such as die("...") or fail(state, "..."), up to and with its message. */
static const char *find_call(const FmSite *site, const char *text, const char *message)
{
    g_autoptr(FmCode) code = fm_code_new(site->project->root);
    g_autoptr(GPtrArray) calls =
        fm_scan_all("^\\s*(\\w+ ?\\((?:[\\w>.&-]+, ?)*(?:_\\()?" STRING ")", text);
    g_autoptr(GPtrArray) tried = fm_strings_new();
    FM_EACH(const char, call, calls) {
        g_autofree char *name = fm_scan_first("\\A(\\w+)", call);
        if (tried->len == MOST_CALLS_TRIED || !fm_strings_add_once(tried, name) ||
            !never_returns(site->project, code, name))
            continue;
        int start = (int)strcspn(call, "\"");
        bool is_translated = start > 2 && strncmp(call + start - 2, "_(", 2) == 0;
        return fm_site_printf(site, "%.*s\"%s%s\"%s);", start, call, message,
                              g_str_has_suffix(call, "\\n\"") ? "\\n" : "",
                              is_translated ? ")" : "");
    }
    return NULL;
}

static bool is_in_program(const FmSite *site)
{
    FM_EACH(const FmUnit, unit, site->project->units)
        if (g_strcmp0(unit->path, site->path) == 0 && unit->role == FM_ROLE_PROGRAM)
            return true;
    return site->project->is_tool || !site->project->has_library;
}

const char *fm_stops_find(const FmSite *site, const FmNode *scope)
{
    g_autofree char *text = fm_scan_code(scope ? fm_site_text(site, scope) : site->text);
    const char *message = fm_site_printf(site, "invalid input in %s", site->function->name);
    g_autofree char *thrown = fm_scan_first("\\bthrow\\s+([\\w:]+ ?\\(|)\\s*\"", text);
    if (thrown)
        return fm_site_printf(site, "throw %s\"%s\"%s;", thrown, message, *thrown ? ")" : "");
    const char *call = find_call(site, text, message);
    g_autofree char *status =
        fm_scan_first("\\bexit ?\\(\\s*(-?[1-9]\\d*|EXIT_FAILURE)\\s*\\)", text);
    return call || !status || !is_in_program(site)
               ? call
               : fm_site_printf(site, "fprintf(stderr, \"%s\\n\");\nexit(%s);", message, status);
}
