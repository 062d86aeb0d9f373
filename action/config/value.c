/* Turns the text of a flag or key into an option's value, and describes an option. */
#include "config/table.h"

#include "base/text.h"

#define LONGEST_DURATION (30 * 24 * 3600.0)

static void *slot_of(FmOptions *options, const FmOption *option)
{
    return (char *)options + option->offset;
}

static bool parse_switch(const char *text, bool *value, GError **error)
{
    static const char *const yes[] = {"true", "yes", "on", "1", NULL};
    static const char *const no[] = {"false", "no", "off", "0", NULL};
    *value = g_strv_contains(yes, text);
    return *value || g_strv_contains(no, text) ||
           fm_fail(error, FM_ERROR_USAGE, "\"%s\" is neither true nor false", text);
}

static bool parse_number(const FmOption *option, const char *text, void *slot, GError **error)
{
    bool whole = option->kind == FM_OPTION_NUMBER;
    bool plain = g_regex_match_simple(whole ? "^\\d+$" : "^\\d*\\.?\\d+$", text, G_REGEX_RAW, 0);
    double value = g_ascii_strtod(text, NULL);
    if (!plain || value < option->least || value > option->most)
        return fm_fail(error, FM_ERROR_USAGE, "\"%s\" is not a %snumber from %d to %d", text,
                       whole ? "whole " : "", option->least, option->most);
    if (whole)
        *(int *)slot = (int)value;
    else
        *(double *)slot = value;
    return true;
}

static bool parse_duration(const char *text, double *seconds, GError **error)
{
    *seconds = 0;
    if (g_regex_match_simple("^(\\d+(\\.\\d+)?|(\\d+(\\.\\d+)? "
                             "*(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?) *)+)$",
                             text, G_REGEX_RAW, 0)) {
        for (char *at = (char *)text; *at; at += strspn(at, G_CSET_a_2_z " ")) {
            double count = g_ascii_strtod(at, &at);
            at += strspn(at, " ");
            *seconds += count * (*at == 'd' ? 86400 : *at == 'h' ? 3600 : *at == 'm' ? 60 : 1);
        }
    }
    return (*seconds > 0 && *seconds <= LONGEST_DURATION) ||
           fm_fail(error, FM_ERROR_USAGE,
                   "\"%s\" is not a time above zero and within 30 days, such as 90, 90s, 5 min, "
                   "1h30m or 1d",
                   text);
}

static bool check_choice(const FmOption *option, const char *text, GError **error)
{
    g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
    return g_strv_contains(option->choices, text) ||
           fm_fail(error, FM_ERROR_USAGE, "\"%s\" is not one of %s", text, choices);
}

static bool parse_choices(const FmOption *option, const char *text, GPtrArray *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    for (char **word = words; *word; word++) {
        if (**word && !check_choice(option, *word, error))
            return false;
        if (**word)
            fm_strings_add_once(list, *word);
    }
    return list->len > 0 || check_choice(option, text, error);
}

bool fm_option_set(FmOptions *options, const FmOption *option, const char *text, const char *folder,
                   GError **error)
{
    void *slot = slot_of(options, option);
    g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
    if (!*word)
        return fm_fail(error, FM_ERROR_USAGE, "the value is empty");
    bool is_path = option->kind == FM_OPTION_PATH || option->kind == FM_OPTION_PATHS;
    g_autofree char *value = is_path ? g_canonicalize_filename(text, folder) : g_strdup(text);
    switch (option->kind) {
    case FM_OPTION_SWITCH:
        return parse_switch(word, slot, error);
    case FM_OPTION_NUMBER:
    case FM_OPTION_REAL:
        return parse_number(option, word, slot, error);
    case FM_OPTION_DURATION:
        return parse_duration(word, slot, error);
    case FM_OPTION_CHOICE:
        fm_text_set(slot, word);
        return check_choice(option, word, error);
    case FM_OPTION_CHOICES:
        return parse_choices(option, word, *(GPtrArray **)slot, error);
    case FM_OPTION_TEXTS:
    case FM_OPTION_PATHS:
        fm_strings_add_once(*(GPtrArray **)slot, value);
        return true;
    default:
        fm_text_set(slot, value);
        return true;
    }
}

bool fm_option_is_list(const FmOption *option)
{
    return option->kind >= FM_OPTION_TEXTS;
}

void fm_option_clear(FmOptions *options, const FmOption *option)
{
    if (fm_option_is_list(option))
        g_ptr_array_set_size(*(GPtrArray **)slot_of(options, option), 0);
    else if (option->kind >= FM_OPTION_TEXT)
        fm_text_set(slot_of(options, option), NULL);
}

char *fm_option_synopsis(const FmOption *option)
{
    return g_strconcat("--", option->name, option->argument ? " " : NULL, option->argument, NULL);
}

char *fm_option_help(const FmOption *option)
{
    GString *help = g_string_new(option->help);
    if (option->choices) {
        g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
        g_string_append_printf(help, ": %s", choices);
    }
    if (option->initial)
        g_string_append_printf(help, ". Default: %s", option->initial);
    if (option->kind == FM_OPTION_TEXTS || option->kind == FM_OPTION_PATHS)
        g_string_append(help, ". Repeatable");
    return g_string_free(help, FALSE);
}
