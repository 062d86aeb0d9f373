#include "build/target/programs.h"

#include <string.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/scan.h"
#include "build/target/options.h"
#include "record/paths.h"

enum {
    MOST_SOURCES = 400,
    MOST_TEXTS = 400,
    MOST_LINES = 200,
    MOST_ENDINGS = 12,
    MOST_DATA_FOLDERS = 24
};

static const char reads_stdin[] = "\\b(fread|fgets|getline|getdelim)\\s*\\([^;]*\\bstdin\\s*\\)|"
                                  "\\b(f?getc|fscanf)\\s*\\(\\s*stdin\\b|"
                                  "\\b(getchar|gets|scanf)\\s*\\(|\\bread\\s*\\(\\s*(0|STDIN_"
                                  "FILENO|fileno\\s*\\(\\s*stdin\\s*\\))\\s*,|"
                                  "(?i:open)\\w*\\s*\\(\\s*(0|STDIN_FILENO)\\s*[,)]|"
                                  "\\bcin\\b|[=?:]\\s*stdin\\b|\\b(?!(?:fileno|_?setmode|setv?buf|"
                                  "freopen|fclose)\\b)\\w+\\s*\\(\\s*stdin\\s*[,)]";

static const char reads_files[] =
    "\\bfopen(64)?\\s*\\(([^;]*\"r|(?![^;]*\"[wa]))|\\bO_RDONLY\\b|\\bifstream\\b";

/* Its first operand goes to a call whose name says that it opens files. */
static const char opens_argument[] =
    "(?i)\\w*(open|file)\\w*\\s*\\([^;]*\\b%s\\s*\\[(?![^;]*(\"[wa]|O_WRONLY))";
static const char uses_argument[] =
    "\\b%s\\s*\\[\\s*(1|optind|[a-z]\\w*)\\s*(\\+\\+)?\\]|[(,=]\\s*\\*(\\+\\+)?%s\\b";

static const char passes_arguments[] = "[(,]\\s*%s\\s*[,)]";

static bool has_with(const char *pattern, const char *name, const char *code)
{
    g_autoptr(GString) filled = g_string_new(pattern);
    g_string_replace(filled, "%s", name, 0);
    return fm_scan_has(filled->str, code);
}

static bool library_reads_files(const FmBuild *build)
{
    const GPtrArray *units = build->plan->library;
    for (guint i = 0; build->plan->project->has_library && i < MIN(units->len, MOST_SOURCES); i++) {
        g_autofree char *code =
            fm_layout_read_code(build->layout, ((const FmUnit *)units->pdata[i])->file);
        if (fm_scan_has(reads_files, code))
            return true;
    }
    return false;
}

static bool takes_file(const FmBuild *build, const char *code)
{
    bool has_library = build->plan->project->has_library && fm_scan_has("getopt|[Oo]pen", code);
    const char *main = fm_scan_definition(code, "main");
    g_autofree char *vector =
        fm_scan_first("\\Amain\\s*\\([^,)]*,[^,)]*?(\\w+)[\\s\\[\\]]*[,)]", main);
    return vector &&
           (has_with(opens_argument, vector, code) ||
            (has_with(uses_argument, vector, main) &&
             (has_library || fm_scan_has(reads_files, code) || library_reads_files(build))) ||
            (has_with(passes_arguments, vector, strchr(main, '{')) &&
             fm_scan_has(reads_files, code)));
}

/* Reads its own sources. Returns whether any of them opens a file to read, or reads stdin. */
static bool read_sources(const FmBuild *build, const FmHarness *harness, const char *main,
                         FmOptionsSeen *seen)
{
    const FmProgram *program = fm_build_find_program(build->plan, harness);
    g_autoptr(GPtrArray) files = fm_strings_new();
    g_autofree char *folder = g_path_get_dirname(harness->path ?: "");
    fm_options_seen_in_code(seen, main);
    for (guint i = 0;
         program &&
         i < program->units->len + (build->plan->project->has_library ? 0 : program->shared->len);
         i++) {
        const FmUnit *unit = i < program->units->len
                                 ? program->units->pdata[i]
                                 : program->shared->pdata[i - program->units->len];
        if (g_strcmp0(unit->path, harness->path) != 0)
            fm_strings_add_once(files, unit->file);
    }
    g_autoptr(GPtrArray) headers = fm_scan_all("^\\s*#\\s*include\\s*\"([\\w.-]+)\"", main);
    FM_EACH(const char, header, headers) {
        g_autofree char *path = g_build_filename(folder, header, NULL);
        g_ptr_array_add(files, fm_layout_name(build->layout, path));
    }
    bool reads = false;
    for (guint i = 0; i < MIN(files->len, MOST_SOURCES); i++) {
        g_autofree char *code = fm_layout_read_code(build->layout, files->pdata[i]);
        if (strstr(code, "argv") || strstr(code, "getopt") || fm_path_is_header(files->pdata[i]))
            fm_options_seen_in_code(seen, code);
        reads |= fm_scan_has(reads_files, code) || fm_scan_has(reads_stdin, code);
    }
    return reads;
}

static void read_texts(const FmBuild *build, const char *name, FmOptionsSeen *seen)
{
    guint count = 0;
    FM_EACH(const FmEntry, entry, build->plan->entries) {
        if (!entry->digest || count == MOST_TEXTS ||
            !fm_scan_has("(?i)(\\.(sh|at|test|t|bats|py|cmake|am|1|1\\.in|man|texi\\w*)|(^|/"
                         ")(CMakeLists\\.txt|Makefile|README[\\w.]*|TEST))$",
                         entry->path))
            continue;
        count++;
        g_autofree char *text =
            fm_file_read_text_beneath(build->layout->source.host, entry->path, FM_MIB, NULL);
        g_autofree char *file = g_path_get_basename(entry->path),
                        *prefix = g_strconcat(name, ".", NULL);
        if (text && strcasestr(text, name))
            fm_options_seen_in_text(seen, name, text, g_str_has_prefix(file, prefix));
    }
}

static void add_line(FmSynopsis *synopsis, const char *before, const char *after)
{
    g_autofree char *text = g_strjoin(" ", before, after, NULL);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(FmCommandLine) line = fm_command_line_new();
    for (char **word = words; *word; word++)
        if (**word)
            fm_strings_add(line->words, *word, NULL);
    line->options_at = *before != '\0';
    if (synopsis->lines->len < MOST_LINES)
        g_ptr_array_add(synopsis->lines, g_steal_pointer(&line));
}

/* Further options go after a subcommand, and else first. */
static void add_given_line(FmSynopsis *synopsis, char **words)
{
    FmCommandLine *line = fm_command_line_new();
    for (char **word = words; *word; word++)
        fm_strings_add(line->words, *word, NULL);
    line->options_at = words[0] && words[0][0] != '-' && !strstr(words[0], FM_SYNOPSIS_INPUT);
    g_ptr_array_add(synopsis->lines, line);
}

/* The user's own lines for this program. */
static void add_given_lines(FmSynopsis *synopsis, const FmBuild *build, const FmHarness *harness,
                            const char *built_name)
{
    for (guint i = 0; build->options.command_lines && i < build->options.command_lines->len; i++) {
        g_auto(GStrv) words = NULL;
        g_autofree char *name =
            g_shell_parse_argv(build->options.command_lines->pdata[i], NULL, &words, NULL)
                ? g_path_get_basename(words[0])
                : NULL;
        if (!name || !(g_str_equal(name, harness->name) || g_str_equal(name, built_name)))
            continue;
        add_given_line(synopsis, words + 1);
    }
}

/* Which of these work is seen in a trial. */
static void add_shapes(FmSynopsis *synopsis, const FmOptionsSeen *seen, bool has_file)
{
    static const char *const shapes[] = {FM_SYNOPSIS_INPUT,
                                         FM_SYNOPSIS_INPUT " " FM_SYNOPSIS_OUTPUT, "",
                                         FM_SYNOPSIS_OUTPUT " " FM_SYNOPSIS_INPUT};
    add_line(synopsis, "", has_file ? FM_SYNOPSIS_INPUT : "");
    for (size_t i = has_file; i < G_N_ELEMENTS(shapes); i++)
        add_line(synopsis, "", shapes[i]);
    add_line(synopsis, "", FM_SYNOPSIS_INPUT " " FM_SYNOPSIS_INPUT);
    add_line(synopsis, "", "name " FM_SYNOPSIS_INPUT " " FM_SYNOPSIS_OUTPUT);
    FM_EACH(const char, subcommand, seen->subcommands)
        for (size_t i = 0; i < G_N_ELEMENTS(shapes) - 1; i++)
            add_line(synopsis, subcommand, shapes[i]);
    for (guint i = 0; seen->subcommands->len == 0 && seen->valued->len == 0 && i < seen->words->len;
         i++)
        add_line(synopsis, seen->words->pdata[i], FM_SYNOPSIS_INPUT);
    bool has_output = fm_strings_contain(seen->valued, "-o");
    if (has_output)
        add_line(synopsis, "", "-o " FM_SYNOPSIS_OUTPUT " " FM_SYNOPSIS_INPUT);
    FM_EACH(const char, flag, seen->valued) {
        g_autofree char *words =
            g_strconcat(flag, g_str_has_suffix(flag, "=") ? "" : " ", FM_SYNOPSIS_INPUT,
                        has_output ? " -o " FM_SYNOPSIS_OUTPUT : "", NULL);
        add_line(synopsis, "", words);
    }
}

/* A program may go by a file's ending, or add its own to a name that has none. */
static void add_endings(FmSynopsis *synopsis, const char *code)
{
    g_autoptr(GPtrArray) literals = fm_scan_all("\"(\\.[a-z][a-z\\d]{0,4})\"", code),
                         endings = fm_strings_new();
    FM_EACH(const char, ending, literals) {
        if (endings->len == MOST_ENDINGS || g_str_has_suffix(synopsis->input_name, ending) ||
            !fm_strings_add_once(endings, ending))
            continue;
        g_autofree char *alone = g_strconcat(FM_SYNOPSIS_INPUT, ending, NULL),
                        *pair = g_strconcat(alone, " " FM_SYNOPSIS_OUTPUT, NULL);
        add_line(synopsis, "", alone);
        add_line(synopsis, "", pair);
    }
}

static char *input_name(const GPtrArray *endings)
{
    const char *best = "";
    guint most = 0;
    FM_EACH(const char, ending, endings) {
        guint count = 0;
        FM_EACH(const char, other, endings)
            count += g_str_equal(ending, other);
        best = count > most ? ending : best;
        most = MAX(most, count);
    }
    return g_strconcat("input", best, NULL);
}

static void add_strings(GString *text, const GPtrArray *strings)
{
    g_string_append(text, "LIST(");
    FM_EACH(const char, string, strings) {
        g_autofree char *escaped = g_strescape(string, NULL);
        g_string_append_printf(text, "\"%s\", ", escaped);
    }
    g_string_append(text, "NULL)");
}

/* Where the files may be that the program expects to be installed. */
static GPtrArray *data_folders(const FmBuild *build)
{
    GPtrArray *folders = fm_strings_new();
    FM_EACH(const FmEntry, entry, build->plan->entries) {
        g_autofree char *folder = g_path_get_dirname(entry->path);
        if (entry->digest && folders->len < MOST_DATA_FOLDERS && entry->path[0] != '.' &&
            !fm_path_is_source(entry->path) && !fm_path_is_header(entry->path) &&
            fm_path_folder_role(entry->path) == FM_ROLE_LIBRARY &&
            !fm_scan_has("(^|/)(Makefile|CMakeLists)|\\.(m4|cmake|po)$", entry->path))
            fm_strings_add_once(folders, folder);
    }
    return folders;
}

static char *source_for(const FmBuild *build, const FmSynopsis *synopsis, const char *name)
{
    g_autoptr(GString) lines = g_string_new(NULL), options = g_string_new(NULL),
                       folders = g_string_new(NULL);
    FM_EACH(const FmCommandLine, line, synopsis->lines) {
        g_string_append_printf(lines, "    {%d, ", line->options_at);
        add_strings(lines, line->words);
        g_string_append(lines, "},\n");
    }
    FM_EACH(const FmProgramOption, option, synopsis->options) {
        g_string_append_printf(options, "    {\"%s\", %u, ", option->flag, option->values->len);
        add_strings(options, option->values);
        g_string_append(options, "},\n");
    }
    g_autoptr(GPtrArray) places = data_folders(build);
    add_strings(folders, places);
    return fm_text_fill(fm_asset("build/program.c"), "NAME", name, "INPUT", synopsis->input_name,
                        "LINES", lines->str, "OPTIONS", options->str, "FOLDERS", folders->str,
                        NULL);
}

FmHarness *fm_programs_harness(const FmBuild *build, const FmUnit *unit, const char *name)
{
    g_autofree char *code = fm_layout_read_code(build->layout, unit->file);
    if (!fm_scan_definition(code, "main"))
        return NULL;
    g_autoptr(FmHarness) harness = fm_harness_new();
    harness->name = g_strdup(name);
    harness->origin = FM_ORIGIN_PROGRAM;
    harness->path = g_strdup(unit->path);
    harness->isolated = true;
    const FmProgram *program = fm_build_find_program(build->plan, harness);
    g_autofree char *built_name =
        g_strcanon(program ? g_path_get_basename(program->file) : g_strdup(name),
                   G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_');
    g_autoptr(FmOptionsSeen) seen = fm_options_seen_new();
    g_autoptr(FmSynopsis) synopsis = fm_synopsis_new();
    bool reads_elsewhere = read_sources(build, harness, code, seen);
    bool has_file = takes_file(build, code);
    add_given_lines(synopsis, build, harness, built_name);
    if (synopsis->lines->len == 0 && !has_file && !fm_scan_has(reads_stdin, code) &&
        !reads_elsewhere &&
        !(seen->options->len + seen->subcommands->len > 0 && fm_scan_has(reads_files, code)))
        return NULL;
    read_texts(build, built_name, seen);
    fm_options_seen_complete(seen);
    add_shapes(synopsis, seen, has_file || !fm_scan_has(reads_stdin, code));
    fm_record_add_all(&fm_program_option_type, synopsis->options, seen->options);
    synopsis->input_name = input_name(seen->endings);
    add_endings(synopsis, code);
    harness->plan = fm_record_print(&fm_synopsis_type, synopsis);
    harness->source = source_for(build, synopsis, built_name);
    fm_strings_add(harness->entry_points, "main", NULL);
    return g_steal_pointer(&harness);
}

bool fm_build_add_command_line(const FmBuild *build, FmHarness *harness, const char *arguments,
                               GError **error)
{
    g_autoptr(FmSynopsis) synopsis = fm_record_parse(&fm_synopsis_type, harness->plan ?: "", NULL);
    g_autofree char *name = fm_scan_first("Runs the program (\\S+) ", harness->source);
    g_auto(GStrv) words = NULL;
    if (!synopsis || !name || synopsis->lines->len > G_MAXUINT8)
        return fm_fail(error, FM_ERROR_USAGE,
                       "%s is no program, or has all the command lines that it can", harness->name);
    if (!g_shell_parse_argv(arguments, NULL, &words, NULL) ||
        fm_scan_has("(^|[\\s='\"])/|\\.\\.|[\\n\\r]", arguments))
        return fm_fail(
            error, FM_ERROR_USAGE,
            "the arguments must be one line of words, with no path outside the current folder");
    add_given_line(synopsis, words);
    g_free(harness->plan);
    g_free(harness->source);
    harness->plan = fm_record_print(&fm_synopsis_type, synopsis);
    harness->source = source_for(build, synopsis, name);
    return true;
}
