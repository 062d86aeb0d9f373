#include "build/project/instructions.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/project/copy.h"
#include "config/document.h"

#define MOST_RECIPES 4
#define ASSIGNMENTS "^(\\w+=(\"[^\"]*\"|'[^']*'|\\S*)\\s+)*"

static const char prepares[] =
    ASSIGNMENTS "(cd|mkdir|export|cp|ln|cmake|meson|autoreconf|premake\\d|((ba)?sh\\s+)?(\\.\\.?/"
                ")+[\\w./-]+|(ba)?sh\\s+[\\w./-]+)(\\s|$)";
static const char builds[] =
    ASSIGNMENTS "(g?make|ninja|scons|cmake\\s+--build|meson\\s+compile|(g?cc|clang|[gc]\\+\\+|"
                "clang\\+\\+)(?=\\s.*\\.c)|"
                "((ba)?sh\\s+)?(\\./)?(\\w+/)*(build|make|compile)[\\w-]*\\.sh)(\\s|$)";
static const char does_more[] =
    "\\s(install|uninstall|check|tests?|\\w*clean|dist\\w*|docs?)(\\s|$)|[<\\[]|\\.\\.\\.";
static const char is_default[] =
    "^(cd .*|mkdir .*|\\.+/(configure|autogen\\.sh|bootstrap)( --prefix=\\S+)?|autoreconf.*|make( "
    "-j\\s*\\S*)?|cmake( \\.+/?| --build.*)|ninja.*)$";

typedef struct {
    GPtrArray *recipes;
    GPtrArray *packages;
    GString *recipe; /* the one under way */
    bool says_more;
} Reader;

static void read_command(Reader *reader, const char *command)
{
    g_autofree char *names =
        fm_scan_first("^(?:sudo\\s+)?apt(?:-get)?\\s.*?\\binstall\\s(.*)", command);
    g_autoptr(GPtrArray) packages =
        fm_scan_all("(?<!\\S)([a-z0-9][a-z0-9+.-]+)(?!\\S)", names ?: "");
    FM_EACH(const char, package, packages)
        fm_strings_add_once(reader->packages, package);
    bool ends = fm_scan_has(builds, command);
    if ((!ends && !fm_scan_has(prepares, command)) || fm_scan_has(does_more, command))
        return;
    g_string_append_printf(reader->recipe, "%s\n", command);
    reader->says_more |= !fm_scan_has(is_default, command);
    if (!ends)
        return;
    if (reader->says_more && reader->recipes->len < MOST_RECIPES)
        fm_strings_add_once(reader->recipes, reader->recipe->str);
    g_string_truncate(reader->recipe, 0);
    reader->says_more = false;
}

static void read_text(Reader *reader, const char *text)
{
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "\r", "", 0);
    g_string_replace(joined, "\\\n", " ", 0);
    g_auto(GStrv) commands =
        g_regex_split_simple("\\s*(?:\\n|&&|;)\\s*(?:[$%>]\\s+)?|`+", joined->str, G_REGEX_RAW, 0);
    for (char **command = commands; *command; command++)
        read_command(reader, g_strstrip(*command));
}

static const yaml_node_t *member(FmDocument *document, const yaml_node_t *node, const char *name)
{
    g_autoptr(GPtrArray) pairs =
        node && node->type == YAML_MAPPING_NODE ? fm_document_children(document, node) : NULL;
    for (guint i = 0; pairs && i < pairs->len; i += 2)
        if (g_strcmp0(fm_node_text(pairs->pdata[i]), name) == 0)
            return pairs->pdata[i + 1];
    return NULL;
}

static const yaml_node_t *first_item(FmDocument *document, const yaml_node_t *node)
{
    g_autoptr(GPtrArray) items =
        node && node->type == YAML_SEQUENCE_NODE ? fm_document_children(document, node) : NULL;
    return items && items->len > 0 ? items->pdata[0] : node;
}

typedef struct {
    FmDocument *document;
    const yaml_node_t *job;
} Job;

/* A value of the matrix is its first. What cannot be known is empty. */
static gboolean expand(const GMatchInfo *match, GString *result, void *data)
{
    const Job *job = data;
    FmDocument *document = job->document;
    g_autofree char *expression = g_match_info_fetch(match, 1);
    g_auto(GStrv) names = g_strsplit(expression, ".", -1);
    if (g_str_equal(expression, "github.workspace"))
        g_string_append(result, "$GITHUB_WORKSPACE");
    if (g_strv_length(names) < 2)
        return FALSE;
    const yaml_node_t *matrix = member(document, member(document, job->job, "strategy"), "matrix");
    bool is_matrix = g_str_equal(names[0], "matrix");
    const yaml_node_t *places[] = {
        is_matrix ? matrix : member(document, job->job, names[0]),
        is_matrix ? first_item(document, member(document, matrix, "include"))
                  : member(document, yaml_document_get_root_node(document), names[0])};
    const yaml_node_t *node =
        member(document, places[0], names[1]) ?: member(document, places[1], names[1]);
    for (char **name = names + 2; *name; name++)
        node = member(document, first_item(document, node), *name);
    g_string_append(result, (node ? fm_node_text(first_item(document, node)) : NULL) ?: "");
    return FALSE;
}

static char *expanded(const Job *job, const yaml_node_t *node)
{
    g_autoptr(GRegex) expression =
        g_regex_new("\\$\\{\\{\\s*(.*?)\\s*\\}\\}", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(expression, (node ? fm_node_text(node) : NULL) ?: "", -1, 0, 0,
                                expand, (void *)job, NULL);
}

static void add_variables(Reader *reader, const Job *job, const yaml_node_t *owner)
{
    const yaml_node_t *variables = member(job->document, owner, "env");
    g_autoptr(GPtrArray) pairs = variables && variables->type == YAML_MAPPING_NODE
                                     ? fm_document_children(job->document, variables)
                                     : NULL;
    for (guint i = 0; pairs && i < pairs->len; i += 2) {
        const char *name = fm_node_text(pairs->pdata[i]);
        g_autofree char *value = expanded(job, pairs->pdata[i + 1]), *quoted = g_shell_quote(value);
        if (name && fm_scan_has("\\A(?!(CC|CXX|PATH|FUZZMEND\\w*)\\z)[A-Za-z_]\\w*\\z", name))
            g_string_append_printf(reader->recipe, "export %s=%s\n", name, quoted);
    }
}

static void read_job(Reader *reader, const Job *job)
{
    g_autofree char *runner = expanded(job, member(job->document, job->job, "runs-on"));
    const yaml_node_t *list = member(job->document, job->job, "steps");
    if (!list || list->type != YAML_SEQUENCE_NODE || fm_scan_has("(?i)windows|macos", runner))
        return;
    g_string_truncate(reader->recipe, 0);
    reader->says_more = false;
    add_variables(reader, job, yaml_document_get_root_node(job->document));
    add_variables(reader, job, job->job);
    g_autoptr(GPtrArray) steps = fm_document_children(job->document, list);
    FM_EACH(const yaml_node_t, step, steps) {
        g_autofree char *script = expanded(job, member(job->document, step, "run"));
        g_autofree char *folder = expanded(job, member(job->document, step, "working-directory"));
        g_autofree char *condition = expanded(job, member(job->document, step, "if"));
        if (!*script ||
            fm_scan_has("(?i)(==|contains|startsWith)[^!&|]*(windows|macos)", condition))
            continue;
        add_variables(reader, job, step);
        g_string_append_printf(reader->recipe, "cd \"$GITHUB_WORKSPACE\"%s%s\n",
                               *folder ? " && cd " : "", folder);
        read_text(reader, script);
    }
}

static void read_workflow(Reader *reader, GBytes *text)
{
    g_autoptr(FmDocument) document = fm_document_parse(text, NULL);
    const yaml_node_t *jobs =
        document ? member(document, yaml_document_get_root_node(document), "jobs") : NULL;
    g_autoptr(GPtrArray) pairs =
        jobs && jobs->type == YAML_MAPPING_NODE ? fm_document_children(document, jobs) : NULL;
    for (guint i = 1; pairs && i < pairs->len; i += 2)
        read_job(reader, &(Job){document, pairs->pdata[i]});
}

GPtrArray *fm_instructions_read(const char *source, const GPtrArray *entries, GPtrArray *packages)
{
    static const char *const files[] = {
        "^\\.github/workflows/[^/]+\\.ya?ml$",
        "(?i)^(docs?/)?(install|build|compil)[a-z]*(\\.(md|txt|rst|unix|linux))?$",
        "(?i)^read\\.?me(\\.\\w+)?$"};
    g_autoptr(GString) recipe = g_string_new(NULL);
    Reader reader = {fm_strings_new(), packages, recipe};
    for (size_t kind = 0; kind < G_N_ELEMENTS(files); kind++) {
        FM_EACH(const FmEntry, entry, entries) {
            g_autoptr(GBytes) text =
                entry->digest && fm_scan_has(files[kind], entry->path)
                    ? fm_file_read_beneath(source, entry->path, FM_LIMIT_CONFIG, NULL)
                    : NULL;
            const char *words = text ? g_bytes_get_data(text, NULL) : NULL;
            g_string_truncate(recipe, 0);
            reader.says_more = false;
            if (words && kind == 0)
                read_workflow(&reader, text);
            else if (words && !strstr(words, "These are generic installation instructions") &&
                     !strstr(words, "Free Software Foundation"))
                read_text(&reader, words);
        }
    }
    return reader.recipes;
}
