#include "build/project/dockerfile.h"

#include <string.h>

#include "base/scan.h"

#define LONGEST_STEP 100
#define LONGEST_VALUE 4096

FM_DEFINE_RECORD(FmDockerfile, fm_dockerfile, FM_FIELD(FmDockerfile, checkout, STRING),
                 FM_FIELD(FmDockerfile, directory, STRING), FM_FIELD(FmDockerfile, copies, STRINGS),
                 FM_FIELD(FmDockerfile, environment, STRINGS),
                 FM_FIELD(FmDockerfile, packages, STRINGS),
                 FM_FIELD(FmDockerfile, skipped, STRINGS));

static const char *const image_variables[] = {"SRC", "/src", "OUT", "/out", "WORK", "/work"};

static gboolean replace_variable(const GMatchInfo *match, GString *result, gpointer data)
{
    const GPtrArray *environment = data;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *whole = g_match_info_fetch(match, 0);
    const char *value = whole;
    for (size_t i = 0; i < G_N_ELEMENTS(image_variables); i += 2)
        value = g_str_equal(image_variables[i], name) ? image_variables[i + 1] : value;
    for (guint i = 0; i < environment->len; i += 2)
        value = g_str_equal(environment->pdata[i], name) ? environment->pdata[i + 1] : value;
    g_string_append(result, result->len < LONGEST_VALUE ? value : whole);
    return false;
}

/* With variables filled in, and without options such as --chown. Never NULL. */
static GPtrArray *split_words(const FmDockerfile *file, const char *text)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$(?|\\{(\\w+)\\}|(\\w+))", G_REGEX_RAW, 0, NULL);
    g_autofree char *filled =
        g_regex_replace_eval(variable, text, -1, 0, 0, replace_variable, file->environment, NULL);
    if (filled && fm_scan_has("\\A(--\\S+\\s+)*\\[", filled))
        g_strdelimit(filled, "[],", ' ');
    g_auto(GStrv) all = NULL;
    GPtrArray *words = fm_strings_new();
    if (filled && g_shell_parse_argv(filled, NULL, &all, NULL))
        for (char **word = all; *word; word++)
            if (**word != '-')
                fm_strings_add(words, *word, NULL);
    return words;
}

static bool read_copy(FmDockerfile *file, const char *text)
{
    g_autoptr(GPtrArray) words = split_words(file, text);
    if (words->len < 2 || strstr(text, "--from") || strstr(text, "://"))
        return false;
    const char *last = words->pdata[words->len - 1];
    g_autofree char *place = g_canonicalize_filename(last, file->directory);
    if (!fm_scan_has("\\A/(src|out|work)(/|\\z)", place))
        return false;
    bool into_folder = words->len > 2 || g_str_has_suffix(last, "/");
    for (guint i = 0; i + 1 < words->len; i++) {
        g_autofree char *from = g_canonicalize_filename(words->pdata[i], "/");
        g_autofree char *to = g_strconcat(place, into_folder ? "/" : "", NULL);
        if (from[1])
            fm_strings_add(file->copies, from + 1, to, NULL);
        else if (!file->checkout && g_str_has_prefix(place, "/src"))
            file->checkout = g_strdup(place);
    }
    return true;
}

static bool read_directory(FmDockerfile *file, const char *text)
{
    g_autoptr(GPtrArray) words = split_words(file, text);
    g_autofree char *place =
        words->len == 1 ? g_canonicalize_filename(words->pdata[0], file->directory) : NULL;
    if (place)
        fm_text_set(&file->directory, place);
    return place != NULL;
}

static bool read_variables(FmDockerfile *file, const char *text)
{
    g_autoptr(GPtrArray) words = split_words(file, text);
    if (words->len >= 2 && !strchr(words->pdata[0], '=')) {
        g_autofree char *name = g_ptr_array_steal_index(words, 0);
        g_autofree char *value = fm_strings_join(words, " ");
        g_ptr_array_set_size(words, 0);
        g_ptr_array_add(words, g_strconcat(name, "=", value, NULL));
    }
    bool followed = true;
    FM_EACH(const char, word, words) {
        g_autofree char *name = fm_scan_first("\\A(\\w+)=", word);
        /* Another compiler would get past the wrapper. */
        if (name && fm_scan_has("^(CC|CXX|PATH|SRC|OUT|WORK|FUZZMEND_.*)$", name))
            followed = false;
        else if (name)
            fm_strings_add(file->environment, name, word + strlen(name) + 1, NULL);
    }
    return followed;
}

/* In OSS-Fuzz, the first clone is the project itself. */
static bool read_clone(FmDockerfile *file, const GPtrArray *words)
{
    for (guint i = 0; !file->checkout && i < words->len; i++) {
        g_autofree char *name = fm_scan_first("://.*/([^/]+?)(?:\\.git)?/?$", words->pdata[i]);
        if (name) {
            g_autofree char *place = g_canonicalize_filename(
                i + 1 < words->len ? words->pdata[i + 1] : name, file->directory);
            file->checkout = g_str_has_prefix(place, "/src/") ? g_steal_pointer(&place) : NULL;
            return file->checkout != NULL;
        }
    }
    return false;
}

static bool read_shell_command(FmDockerfile *file, const char *command)
{
    g_autoptr(GPtrArray) words = split_words(file, command);
    if (fm_scan_has("\\bgit\\s+clone\\b", command))
        return read_clone(file, words);
    if (!fm_scan_has("\\bapt(-get)?\\s|^\\s*rm\\s.*/var/lib/apt", command))
        return false;
    bool installing = false;
    FM_EACH(const char, word, words) {
        if (installing && fm_scan_has("\\A[a-z0-9][a-z0-9+.-]+\\z", word))
            fm_strings_add_once(file->packages, word);
        installing |= g_str_equal(word, "install");
    }
    return true;
}

static void skip(FmDockerfile *file, const char *instruction, const char *text)
{
    g_autofree char *step = g_strconcat(instruction, " ", text, NULL);
    g_ptr_array_add(file->skipped, fm_text_clip(step, LONGEST_STEP));
}

static bool read_run(FmDockerfile *file, const char *text)
{
    g_auto(GStrv) commands = g_regex_split_simple("&&|;", text, G_REGEX_RAW, 0);
    for (char **command = commands; *command; command++)
        if (*g_strstrip(*command) && !read_shell_command(file, *command))
            skip(file, "RUN", *command);
    return true;
}

static const struct {
    const char *name;
    bool (*read)(FmDockerfile *file, const char *text); /* NULL where it makes no difference */
} instructions[] = {
    {"COPY", read_copy},
    {"ADD", read_copy},
    {"WORKDIR", read_directory},
    {"ENV", read_variables},
    {"ARG", read_variables},
    {"RUN", read_run},
    {"FROM"},
    {"LABEL"},
    {"MAINTAINER"},
};

static void read_step(FmDockerfile *file, const char *step)
{
    g_autofree char *name = g_strndup(step, strcspn(step, " \t"));
    g_autofree char *text = g_strstrip(g_strdup(step + strlen(name)));
    for (size_t row = 0; row < G_N_ELEMENTS(instructions); row++)
        if (g_ascii_strcasecmp(instructions[row].name, name) == 0 &&
            (!instructions[row].read || instructions[row].read(file, text)))
            return;
    skip(file, name, text);
}

FmDockerfile *fm_dockerfile_parse(const char *text)
{
    FmDockerfile *file = fm_dockerfile_new();
    file->directory = g_strdup("/src");
    g_auto(GStrv) lines = fm_text_lines(text);
    g_autoptr(GString) step = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (!*g_strstrip(*line) || **line == '#')
            continue;
        g_string_append(step, *line);
        if (step->str[step->len - 1] == '\\') {
            step->str[step->len - 1] = ' ';
            continue;
        }
        read_step(file, step->str);
        g_string_truncate(step, 0);
    }
    return file;
}
