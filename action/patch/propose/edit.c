#include "patch/propose/edit.h"

#include <string.h>

#include "patch/change.h"

typedef struct {
    int start;
    int end;
    const char *text;
} Replacement;

struct FmEdit {
    const FmSite *site;
    GArray *replacements; /* in the order of the file */
};

FmEdit *fm_edit_new(const FmSite *site)
{
    FmEdit *edit = g_new(FmEdit, 1);
    *edit = (FmEdit){site, g_array_new(FALSE, FALSE, sizeof(Replacement))};
    return edit;
}

void fm_edit_free(FmEdit *edit)
{
    g_array_unref(edit->replacements);
    g_free(edit);
}

const FmSite *fm_edit_site(const FmEdit *edit)
{
    return edit->site;
}

void fm_edit_replace(FmEdit *edit, int start, int end, const char *text)
{
    Replacement replacement = {start, end, fm_site_printf(edit->site, "%s", text)};
    guint at = edit->replacements->len;
    while (at > 0 && g_array_index(edit->replacements, Replacement, at - 1).start > start)
        at--;
    g_array_insert_val(edit->replacements, at, replacement);
}

char *fm_edit_result(const FmEdit *edit)
{
    const char *original = edit->site->text;
    GString *result = g_string_new(NULL);
    int done = 0;
    for (guint at = 0; at < edit->replacements->len; at++) {
        const Replacement *replacement = &g_array_index(edit->replacements, Replacement, at);
        if (replacement->start < done || replacement->end < replacement->start)
            continue;
        g_autoptr(GString) text = g_string_new(replacement->text);
        g_string_replace(text, "\r\n", "\n", 0);
        g_string_replace(text, "\n", fm_change_line_ending(original), 0);
        g_string_append_len(result, original + done, replacement->start - done);
        g_string_append(result, text->str);
        done = replacement->end;
    }
    return g_string_free(g_string_append(result, original + done), FALSE);
}

static int count(const FmSite *site, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int found = 0;
    for (g_regex_match(regex, site->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        found++;
    return found;
}

static bool braces_stand_alone(const FmSite *site)
{
    return count(site, "^[ \\t]+(if|for|while)\\b.*\\n[ \\t]*\\{") >
           count(site, "^[ \\t]+(if|for|while)\\b.*\\{[ \\t\\r]*$");
}

static bool braces_lone_statements(const FmSite *site)
{
    return count(site, "\\bif\\b.*\\)\\s*\\{\\s*(return|goto|break)\\b") >
           count(site, "\\bif\\b.*\\)\\s*(return|goto|break)\\b");
}

static int line_start(const FmSite *site, int offset)
{
    while (offset > 0 && site->text[offset - 1] != '\n')
        offset--;
    return offset;
}

static const char *indent_at(const FmSite *site, int offset)
{
    const char *line = site->text + line_start(site, offset);
    return fm_site_printf(site, "%.*s", (int)strspn(line, " \t"), line);
}

static bool starts_line(const FmSite *site, int offset)
{
    return line_start(site, offset) + (int)strlen(indent_at(site, offset)) == offset;
}

static const char *indent_step(const FmSite *site)
{
    const FmNode *first = fm_node_child(fm_node_child(site->function, -1), 0);
    const char *outer = indent_at(site, site->function->start);
    const char *inner = first ? indent_at(site, first->start) : "";
    return strlen(inner) > strlen(outer) ? inner + strlen(outer) : "    ";
}

static const char *indented(const FmSite *site, const char *lines, const char *indent)
{
    g_autoptr(GString) text = g_string_new(lines);
    g_string_replace(text, "\n", fm_site_printf(site, "\n%s", indent), 0);
    return fm_site_printf(site, "%s%s", indent, text->str);
}

/* The range of an expression or a return stops short of its semicolon. */
static int statement_end(const FmSite *site, const FmNode *statement)
{
    int next = statement->end + (int)strspn(site->text + statement->end, " \t\r\n)");
    return site->text[next] == ';' ? next + 1 : statement->end;
}

/* Past a comment that ends the line. */
static int end_with_comment(const FmSite *site, int end)
{
    int length = strcspn(site->text + end, "\r\n");
    const char *rest = fm_site_printf(site, "%.*s", length, site->text + end);
    return fm_site_name_matches(rest, "^\\s*(//.*|/\\*.*\\*/\\s*)?$") ? end + length : end;
}

/* The comments above a statement stay with it. */
static int start_with_comments(const FmSite *site, int start)
{
    while (start > 0) {
        int above = line_start(site, start - 1);
        const char *line = fm_site_printf(site, "%.*s", start - above, site->text + above);
        if (!fm_site_name_matches(line, "^\\s*(//.*|/\\*.*\\*/)\\s*$"))
            break;
        start = above;
    }
    return start;
}

static bool follows_blank_line(const FmSite *site, int start)
{
    int above = start > 0 ? line_start(site, start - 1) : 0;
    return start > 0 && above + (int)strspn(site->text + above, " \t\r") == start - 1;
}

static bool is_bare(const FmNode *statement)
{
    return statement->parent->kind == FM_NODE_IF || statement->parent->kind == FM_NODE_LOOP;
}

static void enclose(FmEdit *edit, const FmNode *statement, const char *before, const char *after)
{
    const FmSite *site = edit->site;
    const char *outer = indent_at(site, statement->parent->start);
    const char *inner = fm_site_printf(site, "%s%s", outer, indent_step(site));
    int header_end = statement->start;
    while (header_end > 0 && g_ascii_isspace(site->text[header_end - 1]))
        header_end--;
    const char *gap = braces_stand_alone(site) ? fm_site_printf(site, "\n%s", outer) : " ";
    const char *first = before ? fm_site_printf(site, "%s\n", indented(site, before, inner)) : "";
    const char *last = after ? fm_site_printf(site, "\n%s", indented(site, after, inner)) : "";
    int end = end_with_comment(site, statement_end(site, statement));
    fm_edit_replace(edit, header_end, statement->start,
                    fm_site_printf(site, "%s{\n%s%s", gap, first, inner));
    fm_edit_replace(edit, end, end, fm_site_printf(site, "%s\n%s}", last, outer));
}

void fm_edit_insert_before(FmEdit *edit, const FmNode *statement, const char *lines)
{
    const FmSite *site = edit->site;
    const char *text = indented(site, lines, indent_at(site, statement->start));
    if (is_bare(statement)) {
        enclose(edit, statement, lines, NULL);
    } else if (starts_line(site, statement->start)) {
        int start = start_with_comments(site, line_start(site, statement->start));
        /* A test that opens a paragraph of the code becomes one of its own. */
        bool apart = strchr(lines, '\n') && follows_blank_line(site, start);
        fm_edit_replace(edit, start, start,
                        fm_site_printf(site, "%s\n%s", text, apart ? "\n" : ""));
    } else {
        g_autoptr(GRegex) breaks = g_regex_new("\\n\\s*", G_REGEX_RAW, 0, NULL);
        g_autofree char *flat = g_regex_replace_literal(breaks, lines, -1, 0, " ", 0, NULL);
        fm_edit_replace(edit, statement->start, statement->start,
                        fm_site_printf(site, "%s ", flat));
    }
}

void fm_edit_insert_after(FmEdit *edit, const FmNode *statement, const char *lines)
{
    const FmSite *site = edit->site;
    const char *text = indented(site, lines, indent_at(site, statement->start));
    int end = end_with_comment(site, statement_end(site, statement));
    if (is_bare(statement))
        enclose(edit, statement, NULL, lines);
    else
        fm_edit_replace(edit, end, end, fm_site_printf(site, "\n%s", text));
}

void fm_edit_remove(FmEdit *edit, const FmNode *statement)
{
    const FmSite *site = edit->site;
    const FmNode *parent = statement->parent;
    if (parent->kind == FM_NODE_IF && parent->children->len == 2 &&
        fm_site_is_pure(site, fm_node_child(parent, 0))) {
        fm_edit_remove(edit, parent);
        return;
    }
    int start = statement->start, end = end_with_comment(site, statement_end(site, statement));
    bool whole_line = starts_line(site, start) && strchr("\r\n", site->text[end]);
    if (parent->kind == FM_NODE_BLOCK && whole_line) {
        start = line_start(site, start);
        end += site->text[end] == '\r';
        end += site->text[end] == '\n';
    }
    fm_edit_replace(edit, start, end, parent->kind == FM_NODE_BLOCK ? "" : "{}");
}

void fm_edit_guard(FmEdit *edit, const FmNode *statement, const char *condition, const char *body)
{
    const FmSite *site = edit->site;
    const char *space = count(site, "\\bif\\(") > count(site, "\\bif \\(") ? "" : " ";
    const char *pad = count(site, "\\bif ?\\( ") > count(site, "\\bif ?\\(\\S") ? " " : "";
    const char *header = fm_site_printf(site, "if%s(%s%s%s)", space, pad, condition, pad);
    const char *inside = indented(site, body, indent_step(site));
    const char *gap = braces_stand_alone(site) ? "\n" : " ";
    fm_edit_insert_before(edit, statement,
                          strchr(body, '\n') || braces_lone_statements(site)
                              ? fm_site_printf(site, "%s%s{\n%s\n}", header, gap, inside)
                              : fm_site_printf(site, "%s\n%s", header, inside));
}

void fm_edit_include(FmEdit *edit, const char *header)
{
    const FmSite *site = edit->site;
    const char *line = fm_site_printf(site, "#include <%s>", header);
    if (strstr(site->text, line))
        return;
    const char *first = strstr(site->text, "#include <");
    int at = first ? line_start(site, first - site->text) : line_start(site, site->function->start);
    fm_edit_replace(edit, at, at, fm_site_printf(site, "%s\n", line));
}

const char *fm_edit_null(const FmSite *site)
{
    return strstr(site->text, "nullptr") ? "nullptr" : "NULL";
}

const char *fm_edit_null_test(const FmSite *site, const char *pointer)
{
    if (count(site, "== *(NULL|nullptr)") > count(site, "\\( *![\\w>.-]+ *[)|]"))
        return fm_site_printf(site, "%s == %s", pointer, fm_edit_null(site));
    return fm_site_printf(site, "!%s", pointer);
}
