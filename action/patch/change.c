#include "patch/change.h"

#include <string.h>

#include "base/text.h"
#include "repo/git.h"
#include "repo/repo.h"

enum {
    CONTEXT_LINES = 3,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)

static void free_file(void *data)
{
    FmChangedFile *file = data;
    g_free(file->path);
    g_free(file->before);
    g_free(file->after);
    g_array_unref(file->moved);
    g_array_unref(file->added);
    g_free(file);
}

FmChange *fm_change_new(void)
{
    fm_git_start();
    FmChange *change = g_new0(FmChange, 1);
    change->files = g_ptr_array_new_with_free_func(free_file);
    change->diff = g_string_new(NULL);
    return change;
}

void fm_change_free(FmChange *change)
{
    if (!change)
        return;
    g_ptr_array_unref(change->files);
    g_string_free(change->diff, TRUE);
    g_free(change);
}

static git_patch *compare(const FmChangedFile *file, guint context, GError **error)
{
    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    options.context_lines = context;
    git_patch *patch = NULL;
    if (git_patch_from_buffers(&patch, file->before, file->before ? strlen(file->before) : 0,
                               file->path, file->after, strlen(file->after), file->path,
                               &options) < 0)
        fm_repo_fail(error, "cannot write the diff");
    return patch;
}

static void keep_lines_until(FmChangedFile *file, guint end, int shift)
{
    while (file->moved->len < end) {
        int number = (int)file->moved->len + shift;
        g_array_append_val(file->moved, number);
    }
}

static void map_lines(FmChange *change, FmChangedFile *file, git_patch *patch)
{
    const int gone = 0;
    int shift = 0;
    for (size_t hunk = 0; hunk < git_patch_num_hunks(patch); hunk++) {
        const git_diff_line *line = NULL;
        for (int at = 0; at < git_patch_num_lines_in_hunk(patch, hunk); at++) {
            git_patch_get_line_in_hunk(&line, patch, hunk, at);
            if (line->origin == GIT_DIFF_LINE_ADDITION) {
                keep_lines_until(file, line->new_lineno - shift, shift);
                g_array_append_val(file->added, line->new_lineno);
                change->added++;
                shift++;
            } else if (line->origin == GIT_DIFF_LINE_DELETION) {
                keep_lines_until(file, line->old_lineno, shift);
                g_array_append_val(file->moved, gone);
                change->removed++;
                shift--;
            }
        }
    }
    guint lines = 1;
    for (const char *at = file->before; at && (at = strchr(at, '\n')); at++)
        lines++;
    keep_lines_until(file, lines + 1, shift);
}

/* The "index" line is left out: it claims a file mode that we do not know. */
static char *print(git_patch *patch, GError **error)
{
    g_auto(git_buf) buffer = {0};
    if (git_patch_to_buf(&buffer, patch) < 0) {
        fm_repo_fail(error, "cannot write the diff");
        return NULL;
    }
    GString *text = g_string_new_len(buffer.ptr, buffer.size);
    const char *index = strstr(text->str, "\nindex ");
    g_string_erase(text, index - text->str, strchr(index + 1, '\n') - index);
    return g_string_free(text, FALSE);
}

/* Less context may keep a Latin-1 comment out of the diff, which then survives JSON and pasting. */
static char *print_portably(const FmChangedFile *file, git_patch *patch, GError **error)
{
    g_autofree char *full = print(patch, error);
    for (guint context = CONTEXT_LINES - 1; full && context > 0; context--) {
        if (g_utf8_validate(full, -1, NULL))
            break;
        g_autoptr(git_patch) narrow = compare(file, context, NULL);
        g_autofree char *text = narrow ? print(narrow, NULL) : NULL;
        if (text && g_utf8_validate(text, -1, NULL))
            return g_steal_pointer(&text);
    }
    return g_steal_pointer(&full);
}

bool fm_change_add(FmChange *change, const char *path, const char *before, const char *after,
                   GError **error)
{
    if (g_str_equal(before ? before : "", after))
        return true;
    FmChangedFile *file = g_new0(FmChangedFile, 1);
    file->path = g_strdup(path);
    file->before = g_strdup(before);
    file->after = g_strdup(after);
    file->moved = g_array_new(FALSE, FALSE, sizeof(int));
    file->added = g_array_new(FALSE, FALSE, sizeof(int));
    g_ptr_array_add(change->files, file);

    g_autoptr(git_patch) patch = compare(file, CONTEXT_LINES, error);
    g_autofree char *text = patch ? print_portably(file, patch, error) : NULL;
    if (!text)
        return false;
    map_lines(change, file, patch);
    g_string_append(change->diff, text);
    return true;
}

const FmChangedFile *fm_change_file(const FmChange *change, const char *path)
{
    FM_EACH(const FmChangedFile, file, change->files) {
        if (g_strcmp0(file->path, path) == 0)
            return file;
    }
    return NULL;
}

int fm_change_moved_line(const FmChange *change, const char *path, int line)
{
    const FmChangedFile *file = fm_change_file(change, path);
    if (!file)
        return line;
    return line > 0 && (guint)line < file->moved->len ? g_array_index(file->moved, int, line) : 0;
}

bool fm_change_added_line(const FmChange *change, const char *path, int line)
{
    const FmChangedFile *file = fm_change_file(change, path);
    for (guint at = 0; file && at < file->added->len; at++) {
        if (g_array_index(file->added, int, at) == line)
            return true;
    }
    return false;
}

const char *fm_change_line_ending(const char *text)
{
    const char *end = strchr(text, '\n');
    return end && end > text && end[-1] == '\r' ? "\r\n" : "\n";
}
