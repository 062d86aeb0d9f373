#include "triage/origin.h"

#include "base/file.h"
#include "base/limits.h"

/* What a `#line` directive says of the lines after it. */
typedef struct {
    const char *unit;
    int physical; /* the line of the unit that follows it */
    int claimed;
    char *name;
} Directive;

/* A file that the build wrote, and the tracked one that it may be made from. */
typedef struct {
    GStrv lines;
    char *template;
    GStrv template_lines;
} Generated;

struct FmOrigins {
    const FmTarget *target;
    GPtrArray *tracked; /* NULL until it is needed, as is the next */
    GArray *directives;
    GHashTable *generated; /* by the name in debug information; NULL for a file that is not there */
};

static void generated_free(void *data)
{
    Generated *generated = data;
    if (!generated)
        return;
    g_strfreev(generated->lines);
    g_strfreev(generated->template_lines);
    g_free(generated->template);
    g_free(generated);
}

FmOrigins *fm_origins_new(const FmTarget *target)
{
    FmOrigins *origins = g_new0(FmOrigins, 1);
    origins->target = target;
    origins->generated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, generated_free);
    return origins;
}

void fm_origins_free(FmOrigins *origins)
{
    g_clear_pointer(&origins->tracked, g_ptr_array_unref);
    g_clear_pointer(&origins->directives, g_array_unref);
    g_hash_table_unref(origins->generated);
    g_free(origins);
}

static const char *below_build(const FmTarget *target, const char *file, const char **folder)
{
    const char *path = fm_path_below(target->sandbox_root, file);
    *folder = path ? target->root : target->tree;
    return path ? path : fm_path_below(target->sandbox_tree, file);
}

static GStrv read_lines(const char *folder, const char *path)
{
    g_autofree char *text =
        path ? fm_file_read_text_beneath(folder, path, FM_LIMIT_SOURCE_FILE, NULL) : NULL;
    return text ? fm_text_lines(text) : NULL;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const GPtrArray *tracked_files(FmOrigins *origins)
{
    if (!origins->tracked)
        origins->tracked = fm_folder_list(origins->target->checkout, true);
    return origins->tracked;
}

static guint count_shared(GStrv lines, GStrv others)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = others; *line; line++)
        g_hash_table_add(known, *line);
    guint shared = 0;
    for (char **line = lines; *line; line++)
        shared += g_hash_table_remove(known, *line);
    return shared;
}

/* Of the tracked files that start alike, as scan.c.in and scan.l do, the one with most of its text.
 */
static void find_template(FmOrigins *origins, const char *path, Generated *generated)
{
    const char *name = base_name(path);
    size_t stem = strcspn(name, ".") + 1;
    guint most = 0;
    FM_EACH(const char, candidate, tracked_files(origins)) {
        g_auto(GStrv) lines = strncmp(base_name(candidate), name, stem) == 0
                                  ? read_lines(origins->target->checkout, candidate)
                                  : NULL;
        guint shared = lines ? count_shared(generated->lines, lines) : 0;
        if (shared > most) {
            most = shared;
            fm_text_set(&generated->template, candidate);
            g_strfreev(generated->template_lines);
            generated->template_lines = g_steal_pointer(&lines);
        }
    }
}

static const Generated *find_generated(FmOrigins *origins, const char *file)
{
    if (!g_hash_table_contains(origins->generated, file)) {
        const char *folder, *path = below_build(origins->target, file, &folder);
        Generated generated = {read_lines(folder, path)};
        if (generated.lines)
            find_template(origins, path, &generated);
        g_hash_table_insert(origins->generated, g_strdup(file),
                            generated.lines ? g_memdup2(&generated, sizeof generated) : NULL);
    }
    return g_hash_table_lookup(origins->generated, file);
}

/* The nearest line of the template with the same text; the same line where it only fills in names.
 */
static int line_in_template(const Generated *generated, int line)
{
    int count = (int)g_strv_length(generated->lines), best = 0;
    if (!generated->template || line < 1 || line > count)
        return 0;
    int template_count = (int)g_strv_length(generated->template_lines);
    if (count == template_count && 2 * count_shared(generated->lines, generated->template_lines) >
                                       count_shared(generated->lines, generated->lines))
        return line;
    const char *text = generated->lines[line - 1];
    for (int other = 1; other <= template_count && strpbrk(text, "([=*"); other++) {
        if (g_str_equal(generated->template_lines[other - 1], text) &&
            (!best || ABS(other - line) < ABS(best - line)))
            best = other;
    }
    return best;
}

static bool place_existing(FmOrigins *origins, const char *file, FmFrame *frame)
{
    const char *folder, *path = below_build(origins->target, file, &folder);
    g_autofree char *original = path && folder == origins->target->root
                                    ? g_build_filename(origins->target->checkout, path, NULL)
                                    : NULL;
    bool is_tracked = original && g_file_test(original, G_FILE_TEST_EXISTS);
    const Generated *generated = path && !is_tracked ? find_generated(origins, file) : NULL;
    int line = generated ? line_in_template(generated, frame->line) : 0;
    if (line > 0) {
        frame->function_line = line_in_template(generated, frame->function_line);
        frame->line = line;
        path = generated->template;
    }
    if (is_tracked || generated)
        frame->path = g_strdup(path);
    return is_tracked || generated;
}

static void directive_clear(void *directive)
{
    g_free(((Directive *)directive)->name);
}

static void read_directives(FmOrigins *origins)
{
    origins->directives = g_array_new(false, false, sizeof(Directive));
    g_array_set_clear_func(origins->directives, directive_clear);
    g_autoptr(GRegex) pattern = g_regex_new(
        "^\\s*#\\s*(?:line\\s+)?(\\d+)\\s+\"(?:\\.\\.?/)*([^\"]+)\"", G_REGEX_RAW, 0, NULL);
    FM_EACH(const char, unit, origins->target->sources) {
        const char *folder, *path = below_build(origins->target, unit, &folder);
        g_auto(GStrv) lines = read_lines(folder, path);
        for (int i = 0; lines && lines[i]; i++) {
            g_autoptr(GMatchInfo) match = NULL;
            if (!strchr(lines[i], '#') || !g_regex_match(pattern, lines[i], 0, &match))
                continue;
            g_autofree char *claimed = g_match_info_fetch(match, 1);
            Directive directive = {unit, i + 2,
                                   (int)MIN(g_ascii_strtoull(claimed, NULL, 10), G_MAXINT),
                                   g_match_info_fetch(match, 2)};
            g_array_append_val(origins->directives, directive);
        }
    }
}

/* The directive that names `file` and comes nearest before `line`, or NULL. */
static const Directive *find_directive(FmOrigins *origins, const char *file, int line)
{
    if (!origins->directives)
        read_directives(origins);
    const Directive *best = NULL;
    for (guint i = 0; i < origins->directives->len; i++) {
        const Directive *directive = &g_array_index(origins->directives, Directive, i);
        if (g_str_has_suffix(file, directive->name) && (directive->claimed <= line || line == 0) &&
            g_str_equal(base_name(file), base_name(directive->name)) &&
            (!best || directive->claimed > best->claimed))
            best = directive;
    }
    return best;
}

static size_t shared_ending(const char *one, const char *other)
{
    size_t length = 0, one_length = strlen(one), other_length = strlen(other);
    while (length < MIN(one_length, other_length) &&
           one[one_length - 1 - length] == other[other_length - 1 - length])
        length++;
    return length;
}

/* The file is named only by a `#line`, as one on the machine where the unit was generated is. */
static bool place_foreign(FmOrigins *origins, const char *file, FmFrame *frame)
{
    const Directive *directive = find_directive(origins, file, frame->line);
    if (!directive)
        return false;
    FM_EACH(const char, path, tracked_files(origins)) {
        if (g_str_equal(base_name(path), base_name(file)) &&
            (!frame->path || shared_ending(path, file) > shared_ending(frame->path, file)))
            fm_text_set(&frame->path, path);
    }
    if (frame->path)
        return true;
    frame->line = frame->line ? frame->line + directive->physical - directive->claimed : 0;
    frame->function_line = 0;
    return place_existing(origins, directive->unit, frame);
}

bool fm_origins_place(FmOrigins *origins, const char *file, FmFrame *frame)
{
    if (place_existing(origins, file, frame))
        return true;
    /* Searching every unit is slow, and no generator claims to be one of the system's headers. */
    if (g_str_has_prefix(file, "/usr/include/") || g_str_has_prefix(file, "/usr/lib/"))
        return false;
    return place_foreign(origins, file, frame) ||
           (frame->path = fm_target_relative_path(origins->target, file));
}
