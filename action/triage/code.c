#include "triage/code.h"

#include "base/file.h"
#include "base/lexer.h"
#include "base/limits.h"
#include "triage/name.h"

struct FmCode {
    char *root;
    GHashTable *files;  /* path to GArray of FmStatement */
    GHashTable *macros; /* "path\nname" to its expansion, with "" for the path of any header */
    bool has_headers;
};

typedef struct {
    const char *at;
    const char *end;
    const char *line_start;
    int line;
    GString *text; /* of the statement under way */
    FmStatement start;
    int parentheses;
    bool gap; /* space or a comment came since the last letter */
    GArray *statements;
} Splitter;

static bool is_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

static bool starts_with_word(const char *text, const char *word)
{
    return g_str_has_prefix(text, word) && !is_word(text[strlen(word)]);
}

static bool is_condition(const char *text)
{
    return starts_with_word(text, "if") || starts_with_word(text, "for") ||
           starts_with_word(text, "while") || starts_with_word(text, "switch");
}

static bool is_label(const char *text)
{
    return starts_with_word(text, "case") ||
           strcmp(text + strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"), ":") == 0;
}

bool fm_code_statement_steers(const char *text)
{
    return *text == '{' || *text == '}' || is_condition(text) || is_label(text) ||
           starts_with_word(text, "else") || starts_with_word(text, "do");
}

static void advance(Splitter *splitter)
{
    if (*splitter->at++ == '\n') {
        splitter->line++;
        splitter->line_start = splitter->at;
    }
}

static void finish(Splitter *splitter)
{
    if (splitter->text->len > 0) {
        splitter->start.text = g_strdup(splitter->text->str);
        g_array_append_val(splitter->statements, splitter->start);
    }
    g_string_truncate(splitter->text, 0);
    splitter->parentheses = 0;
}

static void append(Splitter *splitter, char letter)
{
    GString *text = splitter->text;
    if (text->len == 0) {
        splitter->start.line = splitter->line;
        splitter->start.column = (int)(splitter->at - splitter->line_start) + 1;
    } else if (splitter->gap && is_word(letter) && is_word(text->str[text->len - 1])) {
        g_string_append_c(text, ' ');
    }
    g_string_append_c(text, letter);
    splitter->gap = false;
}

/* Passes over space, a comment or a preprocessor's line, and says whether there was one. */
static bool skip_layout(Splitter *splitter)
{
    const char *at = splitter->at, *end = fm_lexeme_skip_comment(at, splitter->end);
    if (*at == '#') {
        for (; *end && *end != '\n' && !g_str_has_prefix(end, "/*"); end++) {
            if (*end == '\\')
                end += g_str_has_prefix(end + 1, "\r\n") ? 2 : end[1] == '\n';
        }
    } else if (g_ascii_isspace(*at) || *at == '\\' || (guchar)*at >= 0x80) {
        end = at + 1;
    } else if (end == at) {
        return false;
    }
    while (splitter->at < end)
        advance(splitter);
    splitter->gap = true;
    return true;
}

static void read_literal(Splitter *splitter)
{
    char quote = *splitter->at;
    const char *end = fm_lexeme_skip_quoted(splitter->at, splitter->end);
    append(splitter, quote);
    for (advance(splitter); splitter->at < end && *splitter->at != quote; advance(splitter)) {
        if (*splitter->at == '\\' && splitter->at[1])
            advance(splitter);
        append(splitter, g_ascii_isalnum(*splitter->at) ? g_ascii_toupper(*splitter->at) : '_');
    }
    append(splitter, quote);
    if (*splitter->at)
        advance(splitter);
}

static bool is_complete(const Splitter *splitter, char last)
{
    const char *text = splitter->text->str;
    if (splitter->parentheses > 0)
        return false;
    if (last == ':')
        return *splitter->at != ':' && !g_str_has_suffix(text, "::") && is_label(text);
    if (last == ')')
        return is_condition(text);
    return last == ';' ||
           (!is_word(*splitter->at) && (strcmp(text, "else") == 0 || strcmp(text, "do") == 0));
}

static void read_letter(Splitter *splitter)
{
    char letter = *splitter->at;
    bool brace = letter == '{' || letter == '}';
    if (brace)
        finish(splitter);
    append(splitter, letter);
    advance(splitter);
    splitter->parentheses += (letter == '(') - (letter == ')');
    if (brace || is_complete(splitter, letter))
        finish(splitter);
}

static void statement_clear(void *statement)
{
    g_free(((FmStatement *)statement)->text);
}

GArray *fm_code_split(const char *text)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    Splitter splitter = {
        .at = text, .end = text + strlen(text), .line_start = text, .line = 1, .text = buffer};
    splitter.statements = g_array_new(false, false, sizeof(FmStatement));
    g_array_set_clear_func(splitter.statements, statement_clear);
    while (*splitter.at) {
        bool in_number = splitter.at > text && g_ascii_isdigit(splitter.at[-1]);
        if (*splitter.at == '"' || (*splitter.at == '\'' && !in_number))
            read_literal(&splitter);
        else if (!skip_layout(&splitter))
            read_letter(&splitter);
    }
    finish(&splitter);
    return splitter.statements;
}

FmCode *fm_code_new(const char *root)
{
    FmCode *code = g_new0(FmCode, 1);
    code->macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    code->root = g_strdup(root);
    code->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return code;
}

void fm_code_free(FmCode *code)
{
    g_free(code->root);
    g_hash_table_unref(code->files);
    g_hash_table_unref(code->macros);
    g_free(code);
}

const FmStatement *fm_code_statements(FmCode *code, const char *path, guint *count)
{
    GArray *file = g_hash_table_lookup(code->files, path);
    if (!file) {
        g_autofree char *text =
            fm_file_read_text_beneath(code->root, path, FM_LIMIT_SOURCE_FILE, NULL);
        file = fm_code_split(text ? text : "");
        g_hash_table_insert(code->files, g_strdup(path), file);
    }
    *count = file->len;
    return (const FmStatement *)(void *)file->data;
}

/* How many statements start at or before a place. */
static guint count_up_to(const FmStatement *all, guint count, int line, int column)
{
    guint low = 0;
    for (guint high = count; low < high;) {
        guint middle = low + (high - low) / 2;
        if (all[middle].line < line || (all[middle].line == line && all[middle].column <= column))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool fm_code_body(FmCode *code, const FmFrame *frame, FmBody *body)
{
    if (!frame->path || frame->line <= 0)
        return false;
    guint count;
    const FmStatement *all = fm_code_statements(code, frame->path, &count);
    guint at = count_up_to(all, count, frame->line, frame->column ? frame->column : G_MAXINT);
    if (at-- == 0)
        return false;
    *body = (FmBody){all + at, 1, 0};

    guint open = count_up_to(all, count, frame->function_line, 0);
    while (open < count && *all[open].text != '{')
        open++;
    if (frame->function_line <= 0 || open == 0 || open == count || open > at + 1)
        return true;
    guint end = open;
    for (int depth = 0; end < count && (end == open || depth > 0); end++)
        depth += (*all[end].text == '{') - (*all[end].text == '}');
    if (at < end)
        *body = (FmBody){all + open - 1, end - open + 1, at - (open - 1)};
    return true;
}

static char *join_statements(const char *text)
{
    g_autoptr(GArray) statements = fm_code_split(text);
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < statements->len; i++)
        g_string_append(joined, g_array_index(statements, FmStatement, i).text);
    return g_string_free(joined, false);
}

char *fm_code_call_at(FmCode *code, const FmFrame *frame)
{
    enum {
        LONGEST_CALL = 400
    };
    g_autofree char *source =
        frame->path && frame->column > 0
            ? fm_file_read_text_beneath(code->root, frame->path, FM_LIMIT_SOURCE_FILE, NULL)
            : NULL;
    const char *at = source;
    for (int line = 1; at && line < frame->line; line++)
        at = (at = strchr(at, '\n')) ? at + 1 : NULL;
    if (!at || strcspn(at, "\n") < (size_t)frame->column || !is_word(at[frame->column - 1]))
        return NULL;
    g_autofree char *rest = g_strndup(at + frame->column - 1, LONGEST_CALL);
    char *call = join_statements(rest), *end = call;
    while (is_word(*end))
        end++;
    for (int depth = 0; *end && (depth > 0 || *end == '('); end++)
        depth += (*end == '(') - (*end == ')');
    *end = '\0';
    return call;
}

static void read_macros(FmCode *code, const char *path, const char *scope)
{
    g_autofree char *text = fm_file_read_text_beneath(code->root, path, FM_LIMIT_SOURCE_FILE, NULL);
    g_autoptr(GRegex) pattern = g_regex_new(
        "^[ \\t]*#[ \\t]*define[ \\t]+(\\w+)(?:\\([^)]*\\))?((?:[^\\\\\\n]++|\\\\\\r?\\n?)*+)",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *body = g_match_info_fetch(match, 2);
        char *key = g_strconcat(scope, "\n", name, NULL);
        /* Which of several definitions counts is not known, so it has the text of all. */
        const char *earlier = g_hash_table_lookup(code->macros, key);
        g_autofree char *expansion = join_statements(g_strdelimit(body, "#", ' '));
        g_hash_table_insert(code->macros, key,
                            g_strconcat(expansion, earlier ? ";" : NULL, earlier, NULL));
    }
}

const char *fm_code_macro(FmCode *code, const char *path, const char *name)
{
    if (!g_hash_table_contains(code->macros, path)) {
        g_hash_table_insert(code->macros, g_strdup(path), NULL);
        read_macros(code, path, path);
    }
    g_autoptr(GPtrArray) files =
        code->has_headers ? g_ptr_array_new() : fm_folder_list(code->root, true);
    code->has_headers = true;
    FM_EACH(const char, file, files) {
        const char *ending = strrchr(file, '.');
        if (ending &&
            (ending[1] == 'h' || g_str_equal(ending, ".inc") || g_str_equal(ending, ".def")))
            read_macros(code, file, "");
    }
    g_autofree char *own = g_strconcat(path, "\n", name, NULL);
    const char *expansion = g_hash_table_lookup(code->macros, own);
    return expansion ? expansion : g_hash_table_lookup(code->macros, own + strlen(path));
}

guint fm_code_mentions(FmCode *code, const char *path, const char *function)
{
    guint count, mentions = 0;
    const FmStatement *all = fm_code_statements(code, path, &count);
    const char *name = fm_name_last(function);
    for (guint i = 0; i < count; i++)
        mentions += fm_code_statement_find(all[i].text, name, '(') != NULL;
    return mentions;
}

/* The function whose head is the statement at `at`; false where that is no head. */
static bool body_from(const FmStatement *all, guint count, guint at, FmBody *body)
{
    if (at + 1 >= count || *all[at + 1].text != '{' || is_condition(all[at].text) ||
        !strchr(all[at].text, '('))
        return false;
    guint end = at + 1;
    for (int depth = 0; end < count && (end == at + 1 || depth > 0); end++)
        depth += (*all[end].text == '{') - (*all[end].text == '}');
    *body = (FmBody){all + at, end - at, 0};
    return true;
}

bool fm_code_find_function(FmCode *code, const char *path, const char *function, FmBody *body)
{
    guint count;
    const FmStatement *all = fm_code_statements(code, path, &count);
    for (guint i = 0; i < count; i++) {
        if (fm_code_statement_find(all[i].text, fm_name_last(function), '(') &&
            body_from(all, count, i, body))
            return true;
    }
    return false;
}

char *fm_code_body_digest(const FmStatement *statements, guint count)
{
    enum {
        DIGITS = 12
    };
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 1; i < count; i++)
        g_checksum_update(sum, (const guchar *)statements[i].text, -1);
    return g_strndup(g_checksum_get_string(sum), DIGITS);
}

bool fm_code_has_digest(FmCode *code, const char *path, const char *digest)
{
    guint count;
    const FmStatement *all = fm_code_statements(code, path, &count);
    for (guint i = 0; i < count; i++) {
        FmBody body;
        g_autofree char *own = body_from(all, count, i, &body)
                                   ? fm_code_body_digest(body.statements, body.count)
                                   : NULL;
        if (g_strcmp0(own, digest) == 0)
            return true;
    }
    return false;
}

/* The length of the word at the start of `text`, or of its first letter where that is none. */
static size_t token_length(const char *text)
{
    size_t length = 0;
    while (is_word(text[length]))
        length++;
    return MAX(length, 1);
}

/* The same but for the names of what they call. */
static bool is_alike(const char *one, const char *other)
{
    if (is_condition(one) != is_condition(other))
        return false;
    while (*one && *other) {
        size_t length = token_length(one), other_length = token_length(other);
        bool calls =
            is_word(*one) && is_word(*other) && one[length] == '(' && other[other_length] == '(';
        if (!calls && (length != other_length || strncmp(one, other, length) != 0))
            return false;
        one += length;
        other += other_length;
    }
    return *one == *other;
}

bool fm_code_holds(FmCode *code, const char *path, const FmStatement *statements, guint count)
{
    guint total;
    const FmStatement *all = fm_code_statements(code, path, &total);
    for (guint start = 0; start + count <= total; start++) {
        guint same = 0;
        while (same < count && is_alike(all[start + same].text, statements[same].text))
            same++;
        if (same == count)
            return true;
    }
    return false;
}

const char *fm_code_statement_find(const char *text, const char *word, char next)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++) {
        if ((at == text || !is_word(at[-1])) && at[strlen(word)] == next)
            return at;
    }
    return NULL;
}

GPtrArray *fm_code_statement_arguments(const char *text, const char *function)
{
    const char *call = fm_code_statement_find(text, function, '(');
    if (!call)
        return NULL;
    GPtrArray *arguments = fm_strings_new();
    const char *start = call + strlen(function) + 1;
    int depth = 0;
    for (const char *at = start; *at && depth >= 0; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth < 0 || (depth == 0 && *at == ',')) {
            if (at > start)
                g_ptr_array_add(arguments, g_strndup(start, at - start));
            start = at + 1;
        }
    }
    return arguments;
}
