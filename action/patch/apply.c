#include "patch/apply.h"

#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

/* Ways to find a hunk, the strictest first. */
static const struct {
    bool loose;   /* white space and bytes outside ASCII do not count */
    guint unused; /* lines of context ignored at each end */
} searches[] = {{false, 0}, {true, 0}, {true, 1}, {true, 2}};

/* The lines `first` up to `end` of a hunk stand at line `at` of the file, counted from 0. */
typedef struct {
    guint first;
    guint end;
    guint at;
} Place;

typedef struct {
    char *path;
    char *before;
    char *text;
    int shift;
} Draft;

static const char *line_of(const GPtrArray *lines, guint at)
{
    return g_ptr_array_index(lines, at);
}

/* Each line keeps its ending. */
static GPtrArray *split_lines(const char *text)
{
    GPtrArray *lines = fm_strings_new();
    while (*text) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        g_ptr_array_add(lines, g_strndup(text, length));
        text += length;
    }
    return lines;
}

static guint64 fingerprint(const char *line, bool loose)
{
    guint64 hash = 0;
    for (const guchar *at = (const guchar *)line; *at; at++) {
        if (*at != '\r' && *at != '\n' && !(loose && (*at >= 0x80 || g_ascii_isspace(*at))))
            hash = (hash ^ *at) * 0x100000001b3 + 1;
    }
    return hash;
}

/* Where the old lines of a part of a hunk stand in `lines`: Knuth, Morris and Pratt's search. */
static GArray *find_all(const GPtrArray *lines, const FmHunk *hunk, Place part, bool loose)
{
    g_autofree guint64 *wanted = g_new(guint64, hunk->lines->len);
    guint length = 0;
    for (guint at = part.first; at < part.end; at++) {
        if (line_of(hunk->lines, at)[0] != '+')
            wanted[length++] = fingerprint(line_of(hunk->lines, at) + 1, loose);
    }
    g_autofree guint *border = g_new0(guint, length + 1);
    for (guint at = 1, matched = 0; at < length; at++) {
        while (matched > 0 && wanted[at] != wanted[matched])
            matched = border[matched];
        matched += wanted[at] == wanted[matched];
        border[at + 1] = matched;
    }
    GArray *found = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint at = 0, matched = 0; length > 0 && at < lines->len; at++) {
        guint64 line = fingerprint(line_of(lines, at), loose);
        while (matched == length || (matched > 0 && line != wanted[matched]))
            matched = border[matched];
        matched += line == wanted[matched];
        guint start = at + 1 - length;
        if (matched == length)
            g_array_append_val(found, start);
    }
    return found;
}

/* Leaves at least one line of context at each end that has any. */
static Place trim_context(const FmHunk *hunk, guint unused)
{
    Place part = {0, hunk->lines->len, 0};
    for (guint round = 0; round < unused && part.end - part.first > 3; round++) {
        part.first += line_of(hunk->lines, part.first)[0] == ' ' &&
                      line_of(hunk->lines, part.first + 1)[0] == ' ';
        part.end -= line_of(hunk->lines, part.end - 1)[0] == ' ' &&
                    line_of(hunk->lines, part.end - 2)[0] == ' ';
    }
    return part;
}

static char *side_of(const FmHunk *hunk, char sign, const char *ending)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    FM_EACH(char, line, hunk->lines) {
        if (line[0] == sign || line[0] == ' ')
            g_ptr_array_add(lines, line + 1);
    }
    return lines->len > 0 ? fm_strings_join(lines, ending) : NULL;
}

static bool choose(const GArray *found, gint64 claimed, Place *place, GError **error)
{
    for (guint at = 0; at < found->len; at++) {
        place->at = g_array_index(found, guint, at);
        if (found->len == 1 || place->at == claimed + place->first)
            return true;
    }
    return fm_fail(error, FM_ERROR_USAGE,
                   "is ambiguous: it fits at lines %u and %u. Give it more context",
                   g_array_index(found, guint, 0) + 1, g_array_index(found, guint, 1) + 1);
}

/* Returns false with no error where the hunk fits nowhere. */
static bool locate(const GPtrArray *lines, const FmHunk *hunk, int shift, Place *place,
                   GError **error)
{
    gint64 claimed = hunk->line < 0 ? G_MININT : (gint64)hunk->line - 1 + shift;
    g_autofree char *old = side_of(hunk, '-', "\n");
    if (!old) {
        gint64 after = lines->len > 0 ? claimed + 1 : 0;
        *place = (Place){0, hunk->lines->len, after};
        return (after >= 0 && after <= lines->len) ||
               fm_fail(error, FM_ERROR_USAGE, "has no context to find its place by");
    }
    for (size_t at = 0; at < G_N_ELEMENTS(searches); at++) {
        *place = trim_context(hunk, searches[at].unused);
        g_autoptr(GArray) found = find_all(lines, hunk, *place, searches[at].loose);
        if (found->len > 0)
            return choose(found, claimed, place, error);
    }
    return false;
}

static char *rewrite(const GPtrArray *lines, const FmHunk *hunk, Place place, const char *ending)
{
    GString *text = g_string_new(NULL);
    guint next = 0;
    while (next < place.at)
        g_string_append(text, line_of(lines, next++));
    for (guint at = place.first; at < place.end; at++) {
        const char *line = line_of(hunk->lines, at);
        if (line[0] == '-') {
            next++;
        } else if (line[0] == ' ') {
            g_string_append(text, line_of(lines, next++));
        } else {
            if (text->len > 0 && text->str[text->len - 1] != '\n')
                g_string_append(text, ending);
            bool last = hunk->unterminated && at + 1 == place.end && next == lines->len;
            g_string_append_printf(text, "%s%s", line + 1, last ? "" : ending);
        }
    }
    while (next < lines->len)
        g_string_append(text, line_of(lines, next++));
    return g_string_free(text, FALSE);
}

static char *replace_part_of_line(const char *source, const FmHunk *hunk, GError **error)
{
    g_autofree char *old = side_of(hunk, '-', fm_change_line_ending(source));
    g_autofree char *new = side_of(hunk, '+', fm_change_line_ending(source));
    const char *found = hunk->is_search && *old ? strstr(source, old) : NULL;
    if (found && !strstr(found + 1, old))
        return g_strdup_printf("%.*s%s%s", (int)(found - source), source, new ? new : "",
                               found + strlen(old));
    g_autofree char *first = fm_text_clip(g_strstrip(g_strdelimit(old, "\r\n", '\0')), 80);
    fm_fail(error, FM_ERROR_USAGE,
            found ? "is ambiguous: \"%s\" stands there more than once. Give it more context"
                  : "fits nowhere: the file does not have its lines, which start with \"%s\"",
            first);
    return NULL;
}

char *fm_apply_hunk(const char *source, const FmHunk *hunk, int *shift, GError **error)
{
    g_autoptr(GPtrArray) lines = split_lines(source);
    g_autoptr(GError) refusal = NULL;
    Place place = {0};
    if (!locate(lines, hunk, *shift, &place, &refusal)) {
        if (!refusal)
            return replace_part_of_line(source, hunk, error);
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    FM_EACH(const char, line, hunk->lines)
        *shift += (line[0] == '+') - (line[0] == '-');
    return rewrite(lines, hunk, place, fm_change_line_ending(source));
}

static bool exists(const char *root, const char *path)
{
    g_autofree char *file = g_build_filename(root, path, NULL);
    return g_file_test(file, G_FILE_TEST_EXISTS);
}

static char *find_by_ending(const char *root, const char *written, GError **error)
{
    g_autofree char *ending = g_strconcat("/", written, NULL);
    g_autoptr(GPtrArray) files = fm_folder_list(root, true);
    const char *found = NULL;
    FM_EACH(const char, file, files) {
        if (!g_str_has_suffix(file, ending))
            continue;
        if (found) {
            fm_fail(error, FM_ERROR_USAGE, "the patch names %s, which could be %s or %s", written,
                    found, file);
            return NULL;
        }
        found = file;
    }
    if (!found)
        fm_fail(error, FM_ERROR_USAGE, "the patch names %s, which is not in the source", written);
    return g_strdup(found);
}

static char *resolve(const char *root, const FmHunk *hunk, const char *usual_path, GError **error)
{
    const char *written = hunk->path ? hunk->path + (hunk->prefixed ? 2 : 0) : usual_path;
    if (!written) {
        fm_fail(error, FM_ERROR_USAGE, "the patch does not say which file it changes");
        return NULL;
    }
    g_autofree char *rooted = g_canonicalize_filename(written, "/");
    if (!fm_path_is_confined(written) || strstr(rooted, "/.git/")) {
        fm_fail(error, FM_ERROR_USAGE, "the patch names %s, which is outside the source", written);
        return NULL;
    }
    const char *path = rooted + 1;
    const char *below_top = strchr(path, '/');
    if (hunk->creates || exists(root, path))
        return g_strdup(path);
    if (!hunk->prefixed && below_top && exists(root, below_top + 1))
        return g_strdup(below_top + 1);
    return find_by_ending(root, path, error);
}

static void free_draft(void *data)
{
    Draft *draft = data;
    g_free(draft->path);
    g_free(draft->before);
    g_free(draft->text);
    g_free(draft);
}

static char *read_source(const char *root, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = fm_file_read_beneath(root, path, FM_LIMIT_SOURCE_FILE, &cause);
    if (!content) {
        fm_fail(error, FM_ERROR_USAGE, "the patch cannot change %s: %s", path, cause->message);
        return NULL;
    }
    gsize size = g_bytes_get_size(content);
    char *text = size > 0 ? g_strndup(g_bytes_get_data(content, NULL), size) : g_strdup("");
    if (strlen(text) != size) {
        fm_fail(error, FM_ERROR_USAGE, "the patch cannot change %s, which is not text", path);
        g_clear_pointer(&text, g_free);
    }
    return text;
}

static Draft *open_draft(GPtrArray *drafts, const char *root, const char *path, bool creates,
                         GError **error)
{
    FM_EACH(Draft, draft, drafts) {
        if (g_str_equal(draft->path, path))
            return draft;
    }
    if (creates && exists(root, path)) {
        fm_fail(error, FM_ERROR_USAGE, "the patch creates %s, which is there already", path);
        return NULL;
    }
    char *before = creates ? NULL : read_source(root, path, error);
    if (!creates && !before)
        return NULL;
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){g_strdup(path), before, g_strdup(before ? before : ""), 0};
    g_ptr_array_add(drafts, draft);
    return draft;
}

FmChange *fm_apply_patch(const char *root, const char *text, const char *usual_path, GError **error)
{
    g_autoptr(GPtrArray) hunks = fm_hunks_parse(text, error);
    if (!hunks)
        return NULL;
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(free_draft);
    for (guint at = 0; at < hunks->len; at++) {
        const FmHunk *hunk = g_ptr_array_index(hunks, at);
        g_autofree char *path = resolve(root, hunk, usual_path, error);
        Draft *draft = path ? open_draft(drafts, root, path, hunk->creates, error) : NULL;
        if (!draft)
            return NULL;
        char *edited = fm_apply_hunk(draft->text, hunk, &draft->shift, error);
        if (!edited) {
            g_prefix_error(error, "hunk %u of the patch, for %s, ", at + 1, path);
            return NULL;
        }
        g_free(draft->text);
        draft->text = edited;
    }
    g_autoptr(FmChange) change = fm_change_new();
    FM_EACH(const Draft, draft, drafts) {
        if (!fm_change_add(change, draft->path, draft->before, draft->text, error))
            return NULL;
    }
    if (change->files->len == 0) {
        fm_fail(error, FM_ERROR_USAGE, "the patch changes nothing");
        return NULL;
    }
    return g_steal_pointer(&change);
}
