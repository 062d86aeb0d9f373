#include "triage/fingerprint.h"

#include "triage/cause.h"
#include "triage/format.h"
#include "triage/kind.h"
#include "triage/site.h"

enum {
    ID_DIGITS = 12,
    STATEMENT_BYTES = 1000,
};

char *fm_fingerprint_id(const char *text)
{
    char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    id[ID_DIGITS] = '\0';
    return id;
}

static char *family_of(const FmCrash *crash)
{
    char *family = fm_kind_value(crash, "family");
    return family ? family : g_strdup(crash->type);
}

/* The name before the last '[' of a statement, which for `out[i] = in[j]` is what it reads. */
static char *subscripted_name(const char *text)
{
    const char *end = strrchr(text, '['), *start = end;
    while (end && start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
        start--;
    return start != end ? g_strndup(start, end - start) : NULL;
}

/* One missing check lets `a = p[0]; b = p[1];` fail at either. The first stands for such a run. */
static guint start_of_run(const FmBody *body)
{
    guint at = body->at;
    g_autofree char *name = subscripted_name(body->statements[at].text);
    while (name && at > 2 && !fm_code_statement_steers(body->statements[at].text)) {
        const char *previous = body->statements[at - 1].text;
        g_autofree char *other = subscripted_name(previous);
        if (fm_code_statement_steers(previous) || g_strcmp0(name, other) != 0)
            break;
        at--;
    }
    return at;
}

/* Sets `statement`, and returns how many of the same text come before it in its function. */
static guint find_statement(FmCrash *crash, const FmFrame *site, FmCode *code)
{
    FmBody body;
    if (!fm_code_body(code, site, &body))
        return 0;
    guint at = fm_kind_has(crash, "family", "memory") ? start_of_run(&body) : body.at, twins = 0;
    for (guint i = 0; i < at; i++)
        twins += strcmp(body.statements[i].text, body.statements[at].text) == 0;
    crash->statement = g_strndup(body.statements[at].text, STATEMENT_BYTES);
    return twins;
}

/* The check of an index does not say what is done with the element. The source does. */
static FmAccess access_by_index(const FmCrash *crash, FmCode *code)
{
    const FmFrame *site = fm_crash_site(crash);
    FmBody body;
    if (!site || !fm_code_body(code, site, &body))
        return FM_ACCESS_UNKNOWN;
    const FmStatement *statement = &body.statements[body.at];
    bool starts_it = statement->line == site->line && statement->column == site->column;
    bool assigns = g_regex_match_simple("^[^=]*\\][\\w.]*(\\+\\+|--|(<<|>>|[-+*/|&^])?=(?!=))",
                                        statement->text, G_REGEX_RAW, 0);
    /* A store is reported at its operator, and a load at the name of its array. */
    g_autofree char *name = assigns ? fm_code_call_at(code, site) : NULL;
    return assigns && (starts_it || !name) ? FM_ACCESS_WRITE : FM_ACCESS_READ;
}

void fm_fingerprint(FmCrash *crash, FmCode *code, GBytes *input)
{
    crash->site = crash->recovered ? -1 : fm_format_culprit(crash, code, input);
    if (crash->site >= 0)
        fm_text_set(&crash->type, "format-string");
    else
        crash->site = fm_site_choose(crash, code);

    if (g_str_equal(crash->type, "out-of-bounds-index"))
        crash->access = access_by_index(crash, code);
    g_autofree char *family = family_of(crash);
    g_autoptr(GString) identity = g_string_new(family);
    const FmFrame *site = fm_crash_site(crash);
    if (site && site->owner != FM_OWNER_SYSTEM)
        g_string_append_printf(identity, "\n%s", site->function);
    if (site && site->owner != FM_OWNER_SYSTEM && fm_kind_has(crash, "identity", "statement")) {
        guint twins = find_statement(crash, site, code);
        if (crash->statement)
            g_string_append_printf(identity, "\n%s\n%u", crash->statement, twins);
        else if (site->owner == FM_OWNER_HARNESS) /* every harness has a function of that name */
            g_string_append_printf(identity, "\n%s", site->path);
    }
    FmBody body;
    if (site && fm_code_body(code, site, &body) && body.count > 1 &&
        strchr(body.statements[0].text, '('))
        crash->function_digest = fm_code_body_digest(body.statements, body.count);
    fm_cause_describe(crash, code);
    g_free(crash->id);
    crash->id = fm_fingerprint_id(identity->str);
}

static bool same_family(const FmCrash *crash, const FmCrash *other)
{
    g_autofree char *family = family_of(crash), *other_family = family_of(other);
    return g_strcmp0(family, other_family) == 0;
}

/* Whether the site of `crash` is a function that `other` loops or recurses through. */
static bool lies_within(const FmCrash *crash, const FmCrash *other)
{
    const FmFrame *site = fm_crash_site(crash), *other_site = fm_crash_site(other);
    if (!site || !other_site || site->owner != FM_OWNER_PROJECT || site->owner != other_site->owner)
        return false;
    if (fm_kind_has(crash, "identity", "cycle")) {
        g_autoptr(GPtrArray) cycle = fm_site_cycle(other->stack);
        return fm_strings_contain(cycle, site->function);
    }
    return crash->sampled && other->sampled && fm_site_stack_has(other->stack, site->function);
}

static bool in_other_files(const FmCrash *crash, const FmCrash *other)
{
    const FmFrame *site = fm_crash_site(crash), *other_site = fm_crash_site(other);
    return site && other_site && site->owner == FM_OWNER_PROJECT &&
           other_site->owner == FM_OWNER_PROJECT && g_strcmp0(site->path, other_site->path) != 0;
}

bool fm_fingerprint_matches(const FmCrash *crash, const FmCrash *other)
{
    if (g_strcmp0(crash->id, other->id) == 0)
        return !in_other_files(crash, other);
    return g_strcmp0(crash->type, other->type) == 0 &&
           (lies_within(crash, other) || lies_within(other, crash));
}

static bool holds_site(FmCode *code, const char *path, const FmCrash *crash)
{
    FmStatement statement = {crash->statement};
    return path && fm_crash_site(crash)->function &&
           fm_code_mentions(code, path, fm_crash_site(crash)->function) > 0 &&
           (!crash->statement || fm_code_holds(code, path, &statement, 1));
}

bool fm_fingerprint_survives(const FmCrash *before, FmCode *code)
{
    return fm_crash_site(before) && holds_site(code, fm_crash_site(before)->path, before);
}

char *fm_fingerprint_finding_id(const FmCrash *crash, const GPtrArray *paths, FmCode *code)
{
    const FmFrame *site = fm_crash_site(crash);
    if (crash->cause && g_str_has_suffix(crash->cause, "\n"))
        return fm_fingerprint_id(crash->cause);
    FM_EACH(const char, path, paths) {
        if (site && site->owner == FM_OWNER_PROJECT && crash->statement &&
            g_strcmp0(path, site->path) < 0 &&
            fm_code_find_function(code, path, site->function, &(FmBody){0}) &&
            holds_site(code, path, crash)) {
            g_autofree char *identity = g_strconcat(crash->id, "\n", site->path, NULL);
            return fm_fingerprint_id(identity);
        }
    }
    return g_strdup(crash->id);
}

/* Whether they went through the same functions, up to the site of either. */
static bool same_frames(const FmCrash *crash, const FmCrash *other)
{
    int at = fm_stack_next_own(crash->stack, 0), other_at = fm_stack_next_own(other->stack, 0);
    while (at >= 0 && other_at >= 0 && (at <= crash->site || other_at <= other->site)) {
        const FmFrame *frame = crash->stack->pdata[at],
                      *other_frame = other->stack->pdata[other_at];
        if (g_strcmp0(frame->function, other_frame->function) != 0 ||
            g_strcmp0(frame->path, other_frame->path) != 0)
            return false;
        at = fm_stack_next_own(crash->stack, at + 1);
        other_at = fm_stack_next_own(other->stack, other_at + 1);
    }
    return true;
}

static const char *caller_of(const FmCrash *crash)
{
    int caller = fm_stack_next_own(crash->stack, crash->site + 1);
    return caller < 0 ? "" : ((const FmFrame *)crash->stack->pdata[caller])->function;
}

bool fm_fingerprint_continues(const FmCrash *before, const FmCrash *now, FmCode *code)
{
    if (fm_fingerprint_matches(before, now))
        return true;
    const FmFrame *old_site = fm_crash_site(before), *site = fm_crash_site(now);
    /* A frame that was not known to be the project's has become so. */
    if (old_site && site && old_site->owner != FM_OWNER_PROJECT &&
        site->owner == FM_OWNER_PROJECT && same_family(before, now)) {
        FM_EACH(const FmFrame, frame, before->stack) {
            if (frame->owner == FM_OWNER_SYSTEM && g_strcmp0(frame->function, site->function) == 0)
                return true;
        }
    }
    if (!old_site || !site || old_site->owner != site->owner || !same_family(before, now))
        return false;
    bool same_function = g_strcmp0(old_site->function, site->function) == 0;
    bool same_statement = now->statement && g_strcmp0(before->statement, now->statement) == 0;
    if (same_function && same_statement && !in_other_files(before, now))
        return true;
    if (g_strcmp0(before->message, now->message) == 0 && !same_function && same_frames(before, now))
        return true;
    if (fm_fingerprint_survives(before, code))
        return false;
    /* The old place is gone. It was edited, renamed, moved to a new helper or folded into its
     * caller; or, failing all that, the sanitizer sees the very same access. */
    bool same_fault = g_strcmp0(before->type, now->type) == 0 && before->access == now->access;
    bool related = g_strcmp0(caller_of(before), caller_of(now)) == 0 ||
                   g_strcmp0(caller_of(now), old_site->function) == 0 ||
                   g_strcmp0(caller_of(before), site->function) == 0;
    bool same_miss =
        before->region_size == now->region_size && before->region_offset == now->region_offset;
    return same_statement || (same_fault && (same_function || related || same_miss));
}
