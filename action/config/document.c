#include "config/document.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "config/file.h"

#define DEEPEST_NESTING 20

typedef yaml_parser_t Parser;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, yaml_parser_delete)

static void start(Parser *parser, GBytes *text)
{
    gsize size;
    const unsigned char *data = g_bytes_get_data(text, &size);
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, size ? data : (const unsigned char *)"", size);
}

/* Ahead of loading, which takes quadratic time on deep nesting and stops at the first document. */
static bool check_syntax(GBytes *text, GError **error)
{
    g_auto(Parser) parser;
    start(&parser, text);
    int depth = 0, roots = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event) && parser.error == YAML_READER_ERROR)
            return fm_fail(error, FM_ERROR_USAGE,
                           FM_CONFIG_FILE ": %s at byte %zu. Save it as UTF-8.", parser.problem,
                           parser.problem_offset);
        if (parser.error)
            return fm_fail(error, FM_ERROR_USAGE,
                           FM_CONFIG_FILE ", line %zu: %s. Indent with spaces, and put quotes "
                                          "around a value that has \": \" or starts with \"*\".",
                           parser.problem_mark.line + 1, parser.problem);
        type = event.type;
        size_t line = event.start_mark.line + 1;
        yaml_event_delete(&event);
        roots += type == YAML_MAPPING_START_EVENT && depth == 0;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth > DEEPEST_NESTING || roots > 1)
            return fm_fail(error, FM_ERROR_USAGE, FM_CONFIG_FILE ", line %zu: %s", line,
                           roots > 1 ? "a second document starts here. Remove the \"---\" above it."
                                     : "nested too deeply");
    }
    return true;
}

FmDocument *fm_document_parse(GBytes *text, GError **error)
{
    if (!check_syntax(text, error))
        return NULL;
    g_auto(Parser) parser;
    start(&parser, text);
    g_autoptr(FmDocument) document = g_new0(FmDocument, 1);
    if (!yaml_parser_load(&parser, document)) {
        fm_fail(error, FM_ERROR_USAGE,
                FM_CONFIG_FILE ", line %zu: %s. Put quotes around a value that starts with \"*\".",
                parser.problem_mark.line + 1, parser.problem);
        return NULL;
    }
    const yaml_node_t *root = yaml_document_get_root_node(document);
    if (!fm_node_is_null(root) && root->type != YAML_MAPPING_NODE) {
        fm_node_fail(error, root, "expected lines of the form \"key: value\"");
        return NULL;
    }
    return g_steal_pointer(&document);
}

void fm_document_free(FmDocument *document)
{
    if (document)
        yaml_document_delete(document);
    g_free(document);
}

/* Not an error, since a copy of the workflow may have such a name. */
static void warn_of_namesakes(const char *source, const char *folder)
{
    g_autofree char *path = g_build_filename(source, folder, NULL);
    g_autoptr(GPtrArray) names = fm_folder_list(path, false);
    FM_EACH(const char, name, names) {
        if ((*folder || !g_str_equal(name, FM_CONFIG_FILE)) &&
            g_regex_match_simple("^[._]?fuzzmend\\.ya?ml(\\.txt)?$", name,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0))
            fm_log_warn("%s%s is not read. Settings belong in " FM_CONFIG_FILE
                        ", at the top of the project.",
                        folder, name);
    }
}

GBytes *fm_document_read(const char *source, GError **error)
{
    g_autofree char *path = g_build_filename(source, FM_CONFIG_FILE, NULL);
    g_autofree char *misnamed = g_build_filename(source, ".fuzzmend.yaml", NULL);
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        fm_fail(error, FM_ERROR_USAGE, FM_CONFIG_FILE " is a symlink. Make it a plain file.");
        return NULL;
    }
    warn_of_namesakes(source, "");
    warn_of_namesakes(source, ".github/");
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return fm_file_read_beneath(source, FM_CONFIG_FILE, FM_LIMIT_CONFIG, error);
    if (g_file_test(misnamed, G_FILE_TEST_EXISTS)) {
        fm_fail(error, FM_ERROR_USAGE,
                ".fuzzmend.yaml is not read. Rename it to " FM_CONFIG_FILE ".");
        return NULL;
    }
    return g_bytes_new_static("", 0);
}

GPtrArray *fm_document_children(FmDocument *document, const yaml_node_t *node)
{
    GPtrArray *children = g_ptr_array_new();
    if (node && node->type == YAML_MAPPING_NODE) {
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++) {
            g_ptr_array_add(children, yaml_document_get_node(document, pair->key));
            g_ptr_array_add(children, yaml_document_get_node(document, pair->value));
        }
    } else if (node && node->type == YAML_SEQUENCE_NODE) {
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            g_ptr_array_add(children, yaml_document_get_node(document, *item));
    }
    return children;
}

const char *fm_node_text(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

char *fm_node_key(const yaml_node_t *node)
{
    return g_strdelimit(g_ascii_strdown(fm_node_text(node) ? fm_node_text(node) : "", -1), "_ ",
                        '-');
}

bool fm_node_is_null(const yaml_node_t *node)
{
    const char *text = fm_node_text(node);
    return !node || (text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                     (!*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0));
}

bool fm_node_fail(GError **error, const yaml_node_t *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fm_fail(error, FM_ERROR_USAGE, FM_CONFIG_FILE ", line %zu: %s",
                   node->start_mark.line + 1, message);
}
