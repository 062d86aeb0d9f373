#include "build/project/ignored.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/copy.h"
#include "record/paths.h"

#define WORD_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-"

static bool is_code(const char *path)
{
    return fm_path_is_source(path) || fm_path_is_header(path) || fm_path_is_assembly(path) ||
           fm_scan_has("\\.(inc|inl|def|ipp|tcc)$", path);
}

/* A build tool looks for these by itself. */
static bool is_entry_script(const char *path)
{
    return fm_scan_has(
        "(^|/)((GNUm|[Mm])akefile(\\.in)?|configure|CMakeLists\\.txt|meson\\.build)$", path);
}

static bool is_script(const char *path)
{
    return is_entry_script(path) ||
           fm_scan_has(
               "\\.(mk|mak|make|cmake|m4|in|hin|am|ac|sh|sed|sin|map|ld|sym|pc)$|(^|/"
               ")([Mm]akefile\\.[^/"
               "]+|Make[a-z]+|config\\.(guess|sub|rpath)|libtool|install-sh|missing|"
               "compile|depcomp|ylwrap|ar-lib|test-driver|mkinstalldirs|mdate-sh|stamp-[\\w.-]+)$",
               path);
}

/* Each word counts with and without its extension, since a makefile may name only the object. */
static void add_words(GHashTable *words, const char *text)
{
    for (const char *at = text; at && *(at += strcspn(at, WORD_LETTERS));
         at += strspn(at, WORD_LETTERS)) {
        char *word = g_strndup(at, strspn(at, WORD_LETTERS));
        if (fm_scan_has("\\.l?o$", word))
            g_hash_table_add(words, g_strndup(word, strrchr(word, '.') + 1 - word));
        g_hash_table_add(words, word);
    }
}

static void add_mentions(GHashTable *words, const char *source, const char *path)
{
    g_autofree char *text =
        is_code(path) || is_script(path)
            ? fm_file_read_text_beneath(source, path, FM_LIMIT_SOURCE_FILE, NULL)
            : NULL;
    if (!text || !is_code(path)) {
        add_words(words, text);
        return;
    }
    for (char *at = text; (at = strstr(at, "include")); at++) {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
        add_words(words, line);
    }
}

/* `top` is the ignored file or folder that holds it. */
static bool is_needed(const char *path, const char *top, GHashTable *words)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_basename(top),
                    *stem = fm_path_stem(path);
    g_autofree char *object = g_strconcat(stem, ".", NULL),
                    *made = g_str_has_suffix(name, ".in") ? g_strdup(stem) : NULL;
    bool is_in_named_folder = !g_str_equal(path, top) && g_hash_table_contains(words, folder);
    if (is_entry_script(path) || fm_path_is_source(path))
        return is_in_named_folder || (g_str_equal(path, top) && is_entry_script(path)) ||
               (fm_path_is_source(path) &&
                (g_hash_table_contains(words, name) || g_hash_table_contains(words, object)));
    return (is_code(path) || is_script(path)) &&
           (g_hash_table_contains(words, name) || (made && g_hash_table_contains(words, made)));
}

static const char *ignored_top(GHashTable *ignored, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (char *end = part + strlen(part); end; end = strrchr(part, '/')) {
        *end = '\0';
        const char *top = g_hash_table_lookup(ignored, part);
        if (top)
            return top;
    }
    return NULL;
}

static GHashTable *index_ignored(const FmBuildOptions *options)
{
    GHashTable *ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FM_EACH(const char, path, options->ignored) {
        char *top = g_strndup(path, strlen(path) - g_str_has_suffix(path, "/"));
        g_hash_table_add(ignored, top);
        if (options->root && (g_str_equal(top, options->root) || fm_path_below(top, options->root)))
            g_hash_table_remove(ignored, top);
    }
    return ignored;
}

void fm_ignored_filter(GPtrArray *entries, const FmBuildOptions *options, GPtrArray *admitted)
{
    if (!options->ignored || options->ignored->len == 0)
        return;
    g_autoptr(GHashTable) ignored = index_ignored(options);
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    FM_EACH(FmEntry, entry, entries) {
        if (entry->digest && (is_code(entry->path) || is_script(entry->path)) &&
            ignored_top(ignored, entry->path))
            g_ptr_array_add(waiting, entry->path);
    }
    add_words(words, options->command);
    FM_EACH(const FmEntry, entry, entries) {
        if (waiting->len > 0 && entry->digest && !ignored_top(ignored, entry->path))
            add_mentions(words, options->source, entry->path);
    }
    for (guint before = 0; before != waiting->len;) {
        before = waiting->len;
        for (guint i = waiting->len; i-- > 0;) {
            const char *path = waiting->pdata[i];
            if (!is_needed(path, ignored_top(ignored, path), words))
                continue;
            add_mentions(words, options->source, path);
            fm_strings_add(admitted, path, NULL);
            for (const char *end = path + strlen(path); end;
                 end = g_strrstr_len(path, end - path, "/"))
                g_hash_table_add(kept, g_strndup(path, end - path));
            g_ptr_array_remove_index_fast(waiting, i);
        }
    }
    for (guint i = entries->len; i-- > 0;) {
        const char *path = ((const FmEntry *)entries->pdata[i])->path;
        if (!g_hash_table_contains(kept, path) && ignored_top(ignored, path))
            g_ptr_array_remove_index(entries, i);
    }
}
