#include "findings/authorship.h"

static bool has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

/* What is left of a statement when names and texts are changed, as a new magic word changes them.
 */
static char *shape_of(const char *text)
{
    g_autofree char *plain = replace(text, "\"\\w*\"|'\\w*'", "_");
    return replace(plain, "\\b[A-Za-z_]\\w*", "_");
}

static guint count_shape(const FmBody *body, const char *text)
{
    g_autofree char *shape = shape_of(text);
    guint count = 0;
    for (guint i = 0; i < body->count; i++) {
        g_autofree char *other = shape_of(body->statements[i].text);
        count += g_str_equal(shape, other);
    }
    return count;
}

static bool holds_text(const FmBody *body, const char *part)
{
    for (guint i = 0; i < body->count; i++) {
        if (strstr(body->statements[i].text, part))
            return true;
    }
    return false;
}

static bool shares_name(const char *text, const char *other)
{
    g_auto(GStrv) words = g_regex_split_simple("\\W+", text, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        g_autofree char *pattern = g_strconcat("\\b", *word, "\\b(?!\\()", NULL);
        if (has("^[A-Za-z_]", *word) &&
            !has("^(if|while|for|return|const|sizeof|int|char)$", *word) && has(pattern, other))
            return true;
    }
    return false;
}

/* Whether the old function had a bound, a test for NULL or a size for the statement that the new
 * lacks. */
static bool lost_a_guard(const FmBody *old, const FmBody *body)
{
    const char *statement = body->statements[body->at].text;
    /* A loop's limit bounds its counter. */
    g_autoptr(GString) used = g_string_new(statement);
    for (guint i = 0; i < body->at; i++) {
        if (has("^(for|while)\\(", body->statements[i].text) &&
            shares_name(body->statements[i].text, statement))
            g_string_append_printf(used, " %s", body->statements[i].text);
    }
    for (guint i = 2; i < old->count; i++) {
        const char *text = old->statements[i].text;
        if (count_shape(old, text) <= count_shape(body, text))
            continue;
        g_autofree char *inner = replace(text, "^(if|while|for)\\(|\\)$", "");
        g_auto(GStrv) clauses = g_regex_split_simple("\\|\\||&&|;", inner, G_REGEX_RAW, 0);
        for (char **clause = clauses; *clause; clause++) {
            bool is_bound =
                fm_code_statement_steers(text)
                    ? has("(?<![-<>])[<>](?![<>])|^![\\w.>-]+$|[!=]=(NULL|nullptr)", *clause) &&
                          !has("\\[|\\w\\((?<!sizeof\\(|strlen\\()", *clause)
                    : has("^[\\w ]+ \\w+\\[|alloc\\(|\\bnew\\b|\\?", *clause);
            if (is_bound && !holds_text(body, *clause) && shares_name(*clause, used->str))
                return true;
        }
    }
    return false;
}

static bool is_own_frame(const FmFrame *frame, bool is_site, FmCode *then,
                         const GPtrArray *then_paths, FmCode *now)
{
    FmBody body, old;
    if (!frame || frame->owner != FM_OWNER_PROJECT || !fm_code_body(now, frame, &body) ||
        body.count < 2)
        return false;
    const FmStatement *statement = &body.statements[body.at];
    bool is_held = fm_code_holds(then, frame->path, statement, 1);
    bool had_function = fm_code_find_function(then, frame->path, frame->function, &old);
    if (fm_code_holds(then, frame->path, body.statements + 1, body.count - 1))
        return false;
    FM_EACH(const char, path, then_paths) {
        if (fm_code_holds(then, path, body.statements + 1, body.count - 1))
            return false;
        is_held = is_held || fm_code_holds(then, path, statement, 1);
        had_function = had_function || fm_code_find_function(then, path, frame->function, &old);
    }
    if (!had_function)
        return !is_held;
    return (!is_held && count_shape(&old, statement->text) < count_shape(&body, statement->text)) ||
           count_shape(&old, statement->text) == 0 || (is_site && lost_a_guard(&old, &body));
}

bool fm_authorship_is_own(const FmCrash *crash, FmCode *then, const GPtrArray *then_paths,
                          FmCode *now)
{
    return is_own_frame(fm_crash_site(crash), true, then, then_paths, now) ||
           is_own_frame(fm_stack_first(crash->release, FM_OWNER_PROJECT), false, then, then_paths,
                        now);
}
