#include "config/file.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "config/document.h"
#include "config/table.h"

typedef struct {
    FmDocument *document;
    const char *source;
    FmOptions *options;
} Reading;

static const FmOption *find_key(const yaml_node_t *node, const char *key, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const FmOption *option = fm_option_table; option->name; option++) {
        const char *own = option->key ? option->key : option->name;
        bool matches = g_str_equal(key, own) || g_str_equal(key, option->name);
        if (matches && !(option->scope & FM_FOR_FILE)) {
            fm_node_fail(
                error, node,
                "the repository under test may not set \"%s\". Pass --%s, or the action's input.",
                key, option->name);
            return NULL;
        }
        if (matches)
            return option;
        if (option->scope & FM_FOR_FILE)
            g_ptr_array_add(keys, (char *)own);
    }
    g_ptr_array_add(keys, (char *)"dismissed");
    g_ptr_array_add(keys, NULL);
    g_autofree char *shown = fm_text_clip(key, 80);
    fm_node_fail(error, node, "unknown key \"%s\". Did you mean \"%s\"?", shown,
                 fm_text_nearest(shown, (const char *const *)keys->pdata));
    return NULL;
}

/* Whether `path` stays in the source, also where it goes through a symlink. */
static bool stays_inside(const char *source, const char *path)
{
    g_autofree char *whole = g_build_filename(source, path, NULL);
    g_autofree char *real_source = realpath(source, NULL);
    g_autofree char *real = realpath(whole, NULL);
    return fm_path_is_confined(path) && (!real || !real_source || g_str_equal(real, real_source) ||
                                         fm_path_below(real_source, real));
}

static bool read_value(const Reading *reading, const FmOption *option, const yaml_node_t *node,
                       GError **error)
{
    if (!fm_node_text(node))
        return fm_node_fail(error, node, "\"%s\" takes %s", option->name,
                            fm_option_is_list(option) ? "a list of plain values"
                                                      : "one plain value");
    g_autofree char *text = g_strdup(fm_node_text(node));
    bool is_path = option->kind == FM_OPTION_PATHS || g_str_equal(option->name, "build-root") ||
                   g_str_equal(option->name, "exclude-path");
    if (is_path && *text && !stays_inside(reading->source, g_strdelimit(text, "\\", '/')))
        return fm_node_fail(
            error, node,
            "\"%s\" is outside the source. Give a path within the repository, from its top.", text);
    g_autoptr(GError) cause = NULL;
    return fm_option_set(reading->options, option, text, reading->source, &cause) ||
           fm_node_fail(error, node, "%s: %s", option->name, cause->message);
}

static bool read_option(const Reading *reading, const FmOption *option, const yaml_node_t *node,
                        GError **error)
{
    if (fm_node_is_null(node))
        return true;
    if (node->type != YAML_SEQUENCE_NODE || !fm_option_is_list(option))
        return read_value(reading, option, node, error);
    g_autoptr(GPtrArray) items = fm_document_children(reading->document, node);
    FM_EACH(const yaml_node_t, item, items) {
        if (!fm_node_is_null(item) && !read_value(reading, option, item, error))
            return false;
    }
    return true;
}

static bool add_dismissal(const Reading *reading, const yaml_node_t *id, const yaml_node_t *reason,
                          GError **error)
{
    if (!fm_node_text(id) ||
        !g_regex_match_simple("^\\s*[\\w-]{6,64}\\s*$", fm_node_text(id), 0, 0) ||
        (reason && !fm_node_text(reason)))
        return fm_node_fail(
            error, id,
            "a dismissal is \"ID: reason\", with the id that \"fuzzmend findings\" shows");
    g_hash_table_insert(
        reading->options->dismissed, g_strstrip(g_ascii_strdown(fm_node_text(id), -1)),
        g_strdup(fm_node_is_null(reason) ? "no reason given" : fm_node_text(reason)));
    return true;
}

/* Takes "ID: reason" pairs, or "id" and "reason" keys. */
static bool read_dismissal_map(const Reading *reading, const yaml_node_t *node, GError **error)
{
    g_autoptr(GPtrArray) pairs = fm_document_children(reading->document, node);
    const yaml_node_t *id = NULL, *reason = NULL;
    for (guint i = 0; i < pairs->len; i += 2) {
        g_autofree char *key = fm_node_key(pairs->pdata[i]);
        if (g_str_equal(key, "id"))
            id = pairs->pdata[i + 1];
        else if (g_str_equal(key, "reason"))
            reason = pairs->pdata[i + 1];
        else if (!add_dismissal(reading, pairs->pdata[i], pairs->pdata[i + 1], error))
            return false;
    }
    return (!id && !reason) || add_dismissal(reading, id ? id : node, reason, error);
}

static bool read_dismissal(const Reading *reading, const yaml_node_t *node, GError **error)
{
    if (fm_node_is_null(node))
        return true;
    return node->type == YAML_MAPPING_NODE ? read_dismissal_map(reading, node, error)
                                           : add_dismissal(reading, node, NULL, error);
}

static bool read_dismissals(const Reading *reading, const yaml_node_t *node, GError **error)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return read_dismissal(reading, node, error);
    g_autoptr(GPtrArray) items = fm_document_children(reading->document, node);
    FM_EACH(const yaml_node_t, item, items) {
        if (!read_dismissal(reading, item, error))
            return false;
    }
    return true;
}

bool fm_config_apply(FmOptions *options, GBytes *text, const char *source, FmKeys keys,
                     GError **error)
{
    g_autoptr(FmDocument) document = fm_document_parse(text, error);
    if (!document)
        return false;
    /* A key that does not count is still checked, by reading it into options that nobody uses. */
    g_autoptr(FmOptions) unused = fm_options_parse(FM_FOR_FILE, (char *[]){NULL}, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pairs =
        fm_document_children(document, yaml_document_get_root_node(document));
    for (guint i = 0; i < pairs->len; i += 2) {
        g_autofree char *key = fm_node_key(pairs->pdata[i]);
        const FmOption *option = NULL;
        if (!g_str_equal(key, "dismissed") && !(option = find_key(pairs->pdata[i], key, error)))
            return false;
        if (!g_hash_table_add(seen, (void *)option))
            return fm_node_fail(error, pairs->pdata[i], "\"%s\" is given twice. Keep one.", key);
        bool counts = (keys & (!option || option->gate ? FM_KEYS_GATE : FM_KEYS_OTHER)) &&
                      !(option && fm_options_given(options, option->name));
        Reading reading = {document, source, counts ? options : unused};
        if (option ? !read_option(&reading, option, pairs->pdata[i + 1], error)
                   : !read_dismissals(&reading, pairs->pdata[i + 1], error))
            return false;
    }
    return true;
}

bool fm_config_load(FmOptions *options, const char *source, FmKeys keys, GError **error)
{
    g_autoptr(GBytes) text = fm_document_read(source, error);
    return text && fm_config_apply(options, text, source, keys, error);
}
