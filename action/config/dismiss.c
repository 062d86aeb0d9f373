/* Adds a dismissal to .fuzzmend.yml by editing lines, since a YAML writer would drop comments. */
#include "config/file.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "config/document.h"

static gssize line_offset(const GString *text, size_t line)
{
    const char *at = text->str;
    for (; line > 0 && strchr(at, '\n'); line--)
        at = strchr(at, '\n') + 1;
    return at - text->str;
}

static bool is_flow(const yaml_node_t *node)
{
    return node->type == YAML_MAPPING_NODE
               ? node->data.mapping.style == YAML_FLOW_MAPPING_STYLE
               : node->type == YAML_SEQUENCE_NODE &&
                     node->data.sequence.style == YAML_FLOW_SEQUENCE_STYLE;
}

/* Puts `entry` first in the value of `key`, in that value's own style. */
static void insert_entry(GString *text, const yaml_node_t *key, const yaml_node_t *value,
                         const char *entry, const char *line_end)
{
    gssize line = line_offset(text, value->start_mark.line);
    int column = (int)value->start_mark.column;
    g_autofree char *addition = NULL;
    if (is_flow(value)) {
        const char *bracket = strpbrk(text->str + line, "[{");
        addition = g_strconcat(entry, ", ", NULL);
        line = bracket ? bracket + 1 - text->str : line;
    } else if (fm_node_text(value)) {
        addition = g_strdup_printf("%*s%s%s", (int)key->start_mark.column + 2, "", entry, line_end);
        line = line_offset(text, key->start_mark.line + 1);
    } else {
        column = (int)strspn(text->str + line, " ");
        addition = g_strdup_printf("%*s%s%s%s", column, "",
                                   value->type == YAML_SEQUENCE_NODE ? "- " : "", entry, line_end);
    }
    g_string_insert(text, line, addition);
}

/* A JSON string is a YAML scalar too. */
static char *quote(const char *text)
{
    g_autoptr(cJSON) json = cJSON_CreateString(text);
    return fm_json_print(json, false);
}

static GBytes *with_entry(GBytes *original, FmDocument *document, const char *id,
                          const char *reason)
{
    GString *text = g_string_new(g_bytes_get_data(original, NULL));
    const char *line_end = strstr(text->str, "\r\n") ? "\r\n" : "\n";
    if (text->len > 0 && !g_str_has_suffix(text->str, "\n"))
        g_string_append(text, line_end);
    g_autofree char *quoted = quote(reason);
    g_autofree char *entry = g_strdup_printf("\"%s\": %s", id, quoted);

    g_autoptr(GPtrArray) pairs =
        fm_document_children(document, yaml_document_get_root_node(document));
    for (guint i = 0; i < pairs->len; i += 2) {
        g_autofree char *key = fm_node_key(pairs->pdata[i]);
        if (g_str_equal(key, "dismissed")) {
            insert_entry(text, pairs->pdata[i], pairs->pdata[i + 1], entry, line_end);
            return g_string_free_to_bytes(text);
        }
    }
    g_string_append_printf(text, "dismissed:%s  %s%s", line_end, entry, line_end);
    return g_string_free_to_bytes(text);
}

bool fm_config_dismiss(const char *source, const char *id, const char *reason, GError **error)
{
    g_autoptr(GBytes) original = fm_document_read(source, error);
    g_autoptr(FmDocument) document = original ? fm_document_parse(original, error) : NULL;
    if (!document)
        return false;
    g_autoptr(GBytes) edited = with_entry(original, document, id, reason);
    g_autoptr(FmOptions) check = fm_options_parse(FM_FOR_FILE, (char *[]){NULL}, NULL);
    if (g_bytes_get_size(edited) <= g_bytes_get_size(original) ||
        strlen(g_bytes_get_data(original, NULL)) != g_bytes_get_size(original) ||
        !fm_config_apply(check, edited, source, FM_KEYS_ALL, NULL) ||
        !g_hash_table_contains(check->dismissed, id))
        return fm_fail(error, FM_ERROR_USAGE,
                       "cannot add to " FM_CONFIG_FILE
                       " as it is laid out. Put the line \"%s: your reason\" under \"dismissed:\".",
                       id);
    return fm_file_write_beneath(source, FM_CONFIG_FILE, g_bytes_get_data(edited, NULL),
                                 (gssize)g_bytes_get_size(edited), error);
}
