#include "base/log.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/lock.h"
#include "base/text.h"

/* Hiding anything shorter would garble ordinary words, and it is no real key. */
#define SHORTEST_SECRET 6
#define PLAIN_PROGRESS_SECONDS 10

static GRecMutex lock;
static GPtrArray *secrets;
static GHashTable *aliases;
static bool uses_aliases;
static GPtrArray *warnings;
static FmDeadline verbose_since;
static FmDeadline next_progress;
static bool live_line_shown;

#define FORMATTED(text, format)                                                            \
    va_list arguments;                                                                     \
    va_start(arguments, format);                                                           \
    g_autofree char *text = g_strdup_vprintf(format, arguments); /* NOLINT: declares it */ \
    va_end(arguments)

void fm_log_add_secret(const char *secret)
{
    FM_LOCK_RECURSIVE(&lock);
    if (!secrets)
        secrets = fm_strings_new();
    if (strlen(secret) >= SHORTEST_SECRET)
        fm_strings_add_once(secrets, secret);
}

void fm_log_add_alias(const char *id, const char *alias)
{
    FM_LOCK_RECURSIVE(&lock);
    if (!aliases)
        aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (id && alias)
        g_hash_table_insert(aliases, g_strdup(id), g_strdup(alias));
}

void fm_log_use_aliases(void)
{
    FM_LOCK_RECURSIVE(&lock);
    uses_aliases = true;
}

static char *with_aliases(const char *text)
{
    FM_LOCK_RECURSIVE(&lock);
    GString *shown = g_string_new(text);
    GHashTableIter each;
    if (uses_aliases && aliases) {
        g_hash_table_iter_init(&each, aliases);
        for (void *id, *alias; g_hash_table_iter_next(&each, &id, &alias);)
            g_string_replace(shown, id, alias, 0);
    }
    return g_string_free(shown, FALSE);
}

char *fm_log_redact(const char *text)
{
    FM_LOCK_RECURSIVE(&lock);
    GString *redacted = g_string_new(text);
    for (guint i = 0; secrets && i < secrets->len; i++)
        g_string_replace(redacted, secrets->pdata[i], "[redacted]", 0);
    return g_string_free(redacted, FALSE);
}

/* A runner obeys "::" at the start of a line and "##[" anywhere, and a terminal obeys controls. */
static char *make_safe(const char *text)
{
    g_autofree char *redacted = fm_log_redact(text);
    g_autofree char *valid = g_utf8_make_valid(redacted, -1);
    GString *safe = g_string_new(NULL);
    bool line_is_blank = true;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter == '\r' && at[1] == '\n')
            continue;
        if (line_is_blank && g_str_has_prefix(at, "::"))
            g_string_append_c(safe, '\\');
        if (letter != '\n' && letter != '\t' && !g_unichar_isprint(letter))
            g_string_append_printf(safe, letter > 0xff ? "\\u%04x" : "\\x%02x", letter);
        else
            g_string_append_unichar(safe, letter);
        line_is_blank = letter == '\n' || (line_is_blank && g_unichar_isspace(letter));
    }
    g_string_replace(safe, "##[", "##\\[", 0);
    return g_string_free(safe, FALSE);
}

static void write_line(FILE *stream, const char *prefix, const char *text)
{
    g_autofree char *named = stream == stdout ? g_strdup(text) : with_aliases(text);
    g_autofree char *safe = make_safe(named);
    FM_LOCK_RECURSIVE(&lock);
    if (live_line_shown)
        fputs("\r\033[K", stderr);
    live_line_shown = false;
    fprintf(stream, "%s%s%s", prefix, safe, g_str_has_suffix(safe, "\n") ? "" : "\n");
    fflush(stream);
}

void fm_log_info(const char *format, ...)
{
    FORMATTED(text, format);
    write_line(stderr, "fuzzmend: ", text);
}

void fm_log_error(const char *format, ...)
{
    FORMATTED(text, format);
    write_line(stderr, "fuzzmend: error: ", text);
}

void fm_log_print(const char *format, ...)
{
    FORMATTED(text, format);
    write_line(stdout, "", text);
}

void fm_log_warn(const char *format, ...)
{
    FORMATTED(text, format);
    g_autofree char *named = with_aliases(text);
    g_autofree char *redacted = fm_log_redact(named);
    FM_LOCK_RECURSIVE(&lock);
    if (!warnings)
        warnings = fm_strings_new();
    if (fm_strings_add_once(warnings, redacted))
        write_line(stderr, "fuzzmend: warning: ", text);
}

GPtrArray *fm_log_warnings(void)
{
    FM_LOCK_RECURSIVE(&lock);
    GPtrArray *copy = fm_strings_new();
    if (warnings)
        fm_strings_add_all(copy, warnings);
    return copy;
}

void fm_log_set_verbose(bool verbose)
{
    verbose_since = verbose ? fm_deadline_in(0) : 0;
}

void fm_log_debug(const char *format, ...)
{
    if (!verbose_since)
        return;
    FORMATTED(text, format);
    g_autofree char *prefix = g_strdup_printf("[%7.2f] ", fm_seconds_since(verbose_since));
    write_line(stderr, prefix, text);
}

void fm_log_progress(const char *format, ...)
{
    FORMATTED(text, format);
    FM_LOCK_RECURSIVE(&lock);
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0) {
        g_autofree char *safe = g_strdelimit(make_safe(text), "\n\t", ' ');
        g_autofree char *line = fm_text_clip(safe, window.ws_col > 8 ? window.ws_col - 1 : 79);
        fprintf(stderr, "\r\033[K%s", line);
        live_line_shown = true;
    } else if (fm_deadline_in(0) >= next_progress) {
        next_progress = fm_deadline_in(PLAIN_PROGRESS_SECONDS);
        write_line(stderr, "fuzzmend: ", text);
    }
}
