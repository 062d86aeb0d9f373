#include "report/sources.h"

#include "base/file.h"
#include "base/limits.h"
#include "report/phrase.h"

#define LINES_BEFORE 6
#define LINES_AFTER 3
#define LONGEST_LINE 240
#define MOST_CACHED (64 * FM_MIB)

struct FmSources {
    char *root;
    GHashTable *lines; /* path to GPtrArray of char * */
    gsize cached;
};

FmSources *fm_sources_new(const char *root)
{
    FmSources *sources = g_new0(FmSources, 1);
    sources->root = g_strdup(root);
    sources->lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return sources;
}

void fm_sources_free(FmSources *sources)
{
    g_hash_table_unref(sources->lines);
    g_free(sources->root);
    g_free(sources);
}

char *fm_sources_text(const FmSources *sources, const char *path)
{
    if (!sources->root || !path)
        return NULL;
    g_autofree char *text =
        fm_file_read_text_beneath(sources->root, path, FM_LIMIT_SOURCE_FILE, NULL);
    if (!text)
        return NULL;
    return fm_phrase_clean(g_str_has_prefix(text, "\uFEFF") ? text + strlen("\uFEFF") : text);
}

static const GPtrArray *lines_of(FmSources *sources, const char *path)
{
    GPtrArray *lines = g_hash_table_lookup(sources->lines, path);
    if (lines)
        return lines;
    if (sources->cached > MOST_CACHED) {
        g_hash_table_remove_all(sources->lines);
        sources->cached = 0;
    }
    lines = fm_strings_new();
    g_hash_table_insert(sources->lines, g_strdup(path), lines);
    g_autofree char *text = fm_sources_text(sources, path);
    for (const char *at = text, *end; at && *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, '\n');
        g_ptr_array_add(lines, g_strndup(at, end - at));
        sources->cached += end - at;
    }
    return lines;
}

char *fm_sources_excerpt(FmSources *sources, const FmFrame *place, int *first)
{
    if (!place->path || place->line < 1)
        return NULL;
    const GPtrArray *lines = lines_of(sources, place->path);
    if ((guint)place->line > lines->len)
        return NULL;
    *first = MAX(1, place->line - LINES_BEFORE);
    GString *excerpt = g_string_new(NULL);
    for (int line = *first; line <= MIN(place->line + LINES_AFTER, (int)lines->len); line++) {
        g_autofree char *text = fm_text_clip(lines->pdata[line - 1], LONGEST_LINE);
        g_string_append_printf(excerpt, "%s\n", text);
    }
    return g_string_free(excerpt, FALSE);
}
