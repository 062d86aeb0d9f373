#include "base/text.h"

#define ELLIPSIS "…"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

void fm_text_set(char **slot, const char *text)
{
    char *copy = g_strdup(text);
    g_free(*slot);
    *slot = copy;
}

char *fm_text_clip(const char *text, gsize limit)
{
    char *valid = g_utf8_make_valid(text, -1);
    if (strlen(valid) <= limit)
        return valid;
    if (limit < strlen(ELLIPSIS))
        *valid = '\0';
    else
        g_stpcpy(g_utf8_find_prev_char(valid, valid + limit - strlen(ELLIPSIS) + 1), ELLIPSIS);
    return valid;
}

GStrv fm_text_lines(const char *text)
{
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    /* Not g_strsplit, which takes quadratic time under AddressSanitizer. */
    GPtrArray *lines = g_ptr_array_new();
    for (bool more = *text; more;) {
        const char *end = strchrnul(text, '\n');
        g_ptr_array_add(lines, g_strndup(text, end - text - (end > text && end[-1] == '\r')));
        more = *end;
        text = end + 1;
    }
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

static size_t edit_distance(const char *from, const char *to)
{
    size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*from) != g_ascii_tolower(to[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *fm_text_nearest(const char *word, const char *const *choices)
{
    const char *nearest = NULL;
    size_t least = G_MAXSIZE;
    for (; *choices; choices++) {
        size_t distance = edit_distance(word, *choices);
        if (distance < least) {
            least = distance;
            nearest = *choices;
        }
    }
    return nearest;
}

char *fm_text_fill(const char *template, ...)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    va_list pairs;
    va_start(pairs, template);
    for (char *name; (name = va_arg(pairs, char *));)
        g_hash_table_insert(values, name, va_arg(pairs, char *));
    va_end(pairs);

    GString *text = g_string_new(NULL);
    for (const char *at = template; *at;) {
        const char *end = at[0] == '{' && at[1] == '{' ? strstr(at, "}}") : NULL;
        g_autofree char *name = end ? g_strndup(at + 2, end - at - 2) : NULL;
        void *value;
        if (name && g_hash_table_lookup_extended(values, name, NULL, &value)) {
            g_string_append(text, value ? value : "");
            at = end + 2;
        } else {
            g_string_append_c(text, *at++);
        }
    }
    return g_string_free(text, FALSE);
}

char *fm_text_now(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
}

GPtrArray *fm_strings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

bool fm_strings_contain(const GPtrArray *strings, const char *text)
{
    return text && g_ptr_array_find_with_equal_func((GPtrArray *)strings, text, g_str_equal, NULL);
}

bool fm_strings_add_once(GPtrArray *strings, const char *text)
{
    if (fm_strings_contain(strings, text))
        return false;
    g_ptr_array_add(strings, g_strdup(text));
    return true;
}

void fm_strings_add(GPtrArray *strings, ...)
{
    va_list words;
    va_start(words, strings);
    for (const char *word; (word = va_arg(words, const char *));)
        g_ptr_array_add(strings, g_strdup(word));
    va_end(words);
}

void fm_strings_add_all(GPtrArray *strings, const GPtrArray *more)
{
    FM_EACH(const char, text, more)
        g_ptr_array_add(strings, g_strdup(text));
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void fm_strings_sort(GPtrArray *strings)
{
    g_ptr_array_sort(strings, compare_strings);
}

char *fm_strings_join(const GPtrArray *strings, const char *separator)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < strings->len; i++)
        g_string_append(g_string_append(text, i ? separator : ""), strings->pdata[i]);
    return g_string_free(text, FALSE);
}

GPtrArray *fm_inputs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void fm_inputs_add_all(GPtrArray *inputs, const GPtrArray *more)
{
    FM_EACH(GBytes, input, more)
        g_ptr_array_add(inputs, g_bytes_ref(input));
}
