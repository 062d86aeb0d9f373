#include "build/target/programs.h"

#include "base/asset.h"
#include "base/scan.h"

static const char reads_stdin[] = "\\b(fread|fgets|getline|getdelim)\\s*\\([^;]*\\bstdin\\s*\\)|"
                                  "\\b(f?getc|fscanf)\\s*\\(\\s*stdin\\b|"
                                  "\\b(getchar|gets|scanf)\\s*\\(|\\bread\\s*\\(\\s*(0|STDIN_"
                                  "FILENO|fileno\\s*\\(\\s*stdin\\s*\\))\\s*,|"
                                  "(?i:open)\\w*\\s*\\(\\s*(0|STDIN_FILENO)\\s*[,)]|"
                                  "\\bcin\\b|[=?:]\\s*stdin\\b|\\b(?!(?:fileno|_?setmode|setv?buf|"
                                  "freopen|fclose)\\b)\\w+\\s*\\(\\s*stdin\\s*[,)]";

static const char reads_files[] = "\\bfopen(64)?\\s*\\([^;]*\"r|\\bO_RDONLY\\b|\\bifstream\\b";

/* With one argument, a program that needs more only prints its usage. */
static const char needs_more[] = "\\b%s\\s*(!=\\s*[3-9]|<\\s*[3-9]|<=\\s*[2-9])\\b";

/* Its first operand goes to a call whose name says that it opens files. */
static const char opens_argument[] =
    "(?i)\\w*(open|file)\\w*\\s*\\([^;]*\\b%s\\s*\\[(?![^;]*(\"[wa]|O_WRONLY))";
static const char uses_argument[] = "\\b%s\\s*\\[\\s*(1|optind|[a-z]\\w*)\\s*(\\+\\+)?\\]";

static bool has_with(const char *pattern, const char *name, const char *code)
{
    g_autoptr(GString) filled = g_string_new(pattern);
    g_string_replace(filled, "%s", name, 1);
    return fm_scan_has(filled->str, code);
}

FmHarness *fm_program_harness(const FmUnit *unit, const char *code, const char *name)
{
    const char *main = fm_scan_definition(code, "main");
    if (!main)
        return NULL;
    g_autofree char *count = fm_scan_first("\\Amain\\s*\\([^,)]*\\b(\\w+)\\s*,", main);
    g_autofree char *vector =
        fm_scan_first("\\Amain\\s*\\([^,)]*,[^,)]*?(\\w+)[\\s\\[\\]]*[,)]", main);
    if (count && has_with(needs_more, count, main))
        return NULL;
    bool takes_file =
        vector && (has_with(opens_argument, vector, code) ||
                   (has_with(uses_argument, vector, main) && fm_scan_has(reads_files, code)));
    if (!takes_file && !fm_scan_has(reads_stdin, code))
        return NULL;
    FmHarness *harness = fm_harness_new();
    harness->name = g_strdup(name);
    harness->origin = FM_ORIGIN_PROGRAM;
    harness->path = g_strdup(unit->path);
    harness->isolated = true;
    harness->source = fm_text_fill(fm_asset("build/program.c"), "NAME", name, "ARGUMENTS",
                                   takes_file ? "path, " : "", NULL);
    fm_strings_add(harness->entry_points, "main", NULL);
    return harness;
}
