#include "build/target/options.h"

#include <string.h>

#include "base/lexer.h"
#include "base/scan.h"

enum {
    MOST_OPTIONS = 250,
    MOST_VALUES = 128,
    MOST_WORDS = 112,
    MOST_SUBCOMMANDS = 32,
    LONGEST_WORD = 40
};

FmOptionsSeen *fm_options_seen_new(void)
{
    FmOptionsSeen seen = {fm_program_option_list_new(), fm_strings_new(), fm_strings_new(),
                          fm_strings_new(), fm_strings_new()};
    return g_memdup2(&seen, sizeof seen);
}

void fm_options_seen_free(FmOptionsSeen *seen)
{
    g_ptr_array_unref(seen->options);
    g_ptr_array_unref(seen->valued);
    g_ptr_array_unref(seen->subcommands);
    g_ptr_array_unref(seen->words);
    g_ptr_array_unref(seen->endings);
    g_free(seen);
}

static FmProgramOption *find_option(const FmOptionsSeen *seen, const char *flag)
{
    FM_EACH(FmProgramOption, option, seen->options)
        if (g_str_equal(option->flag, flag))
            return option;
    return NULL;
}

static FmProgramOption *add_option(FmOptionsSeen *seen, const char *flag, bool takes_value)
{
    FmProgramOption *option = find_option(seen, flag);
    if (!option && seen->options->len < MOST_OPTIONS &&
        fm_scan_has("\\A--?\\w[\\w-]{0,40}=?\\z", flag)) {
        option = fm_program_option_new();
        option->flag = g_strdup(flag);
        g_ptr_array_add(seen->options, option);
    }
    if (option && takes_value)
        fm_strings_add_once(seen->valued, flag);
    return option;
}

/* A value never names a place outside the scratch folder. */
static void add_value(FmProgramOption *option, const char *value)
{
    if (option && option->values->len < MOST_VALUES &&
        fm_scan_has("\\A[\\w#+,:%=][\\w#+,.:%=-]{0,39}\\z", value))
        fm_strings_add_once(option->values, value);
}

static char *string_at(const FmLexeme *lexeme)
{
    GString *bytes = g_string_new(NULL);
    for (; lexeme->kind == FM_LEXEME_STRING; lexeme++)
        fm_lexeme_decode(lexeme, bytes);
    return g_string_free(bytes, FALSE);
}

static bool is_word(const char *text)
{
    return strlen(text) <= LONGEST_WORD && fm_scan_has("\\A[A-Za-z0-9][\\w-]*\\z", text);
}

/* It may stand in a macro or a variable, so it is known by the cases that handle its letters. */
static void read_letters(FmOptionsSeen *seen, const char *letters, const char *code, bool is_passed)
{
    guint handled = 0, count = 0;
    if (!fm_scan_has("\\A[-+:]{0,2}([\\w?]:{0,2};?)+\\z", letters))
        return;
    for (const char *at = letters; *at; at++) {
        char label[] = {'\'', *at, '\'', '\0'};
        count += g_ascii_isalnum(*at);
        handled +=
            g_ascii_isalnum(*at) && strstr(code, label) && !memchr(letters, *at, at - letters);
    }
    for (const char *at = letters;
         (is_passed || (count >= 3 && handled * 10 >= count * 8 && strchr(letters, ':'))) && *at;
         at++)
        if (g_ascii_isalnum(*at))
            add_option(seen, (char[]){'-', *at, '\0'}, at[1] == ':' && at[2] != ':');
}

/* Whether the arguments of the call whose bracket is at `call` name one of `names`; and its string.
 */
static char *compared_string(const FmLexeme *call, const GPtrArray *names, bool *has_name)
{
    char *text = NULL;
    int depth = 0;
    *has_name = false;
    for (const FmLexeme *at = call;
         at->kind != FM_LEXEME_END && (depth += fm_lexeme_is(at, "(") - fm_lexeme_is(at, ")")) > 0;
         at++) {
        text = text ?: at->kind == FM_LEXEME_STRING ? string_at(at) : NULL;
        FM_EACH(const char, name, names)
            *has_name |= fm_lexeme_is(at, name);
    }
    return text;
}

static bool advances_soon(const FmLexeme *at)
{
    enum {
        SOON = 40
    };
    for (int i = 0; i < SOON && at[i].kind != FM_LEXEME_END && !fm_lexeme_is(&at[i], "else"); i++)
        if (fm_lexeme_is(&at[i], "+") &&
            (fm_lexeme_is(&at[i + 1], "+") || fm_lexeme_is(&at[i + 1], "1")))
            return true;
    return false;
}

static void read_comparison(FmOptionsSeen *seen, const FmLexeme *call, const GPtrArray *arguments,
                            FmProgramOption *current)
{
    bool is_argument;
    g_autofree char *text = compared_string(call, arguments, &is_argument);
    if (text && *text == '-')
        add_option(seen, text, g_str_has_suffix(text, "=") || advances_soon(call));
    else if (text && is_word(text) && current && fm_strings_contain(seen->valued, current->flag))
        add_value(current, text);
    else if (text && is_word(text) && is_argument && seen->subcommands->len < MOST_SUBCOMMANDS)
        fm_strings_add_once(seen->subcommands, text);
}

/* A row of a table that starts with a string: a long option, or a word that some option may take.
 */
static void read_row(FmOptionsSeen *seen, const FmLexeme *row, bool has_long_options)
{
    g_autofree char *text = string_at(row);
    bool takes_value = fm_lexeme_is(row + 2, "required_argument") ||
                       (has_long_options && fm_lexeme_is(row + 2, "1"));
    bool is_long = takes_value || fm_lexeme_is(row + 2, "no_argument") ||
                   fm_lexeme_is(row + 2, "optional_argument") ||
                   (has_long_options && fm_lexeme_is(row + 2, "0"));
    g_autofree char *flag = is_long ? g_strconcat("--", text, NULL) : NULL;
    if (flag || *text == '-')
        add_option(seen, flag ?: text, takes_value);
    else if (is_word(text) && seen->words->len < MOST_WORDS)
        fm_strings_add_once(seen->words, text);
}

/* Whether a switch goes by an argument's first letter, which so is no dash. */
static bool reads_first_letter(const FmLexeme *at, const char *vector)
{
    g_autofree char *head = g_strndup(at->text, strcspn(at->text, "{"));
    g_autofree char *pattern = g_strdup_printf(
        "\\b%s\\s*\\[[^]]*\\]\\s*\\[\\s*0\\s*\\]|\\*\\s*%s\\s*\\[[^]]*\\]\\s*\\)", vector, vector);
    return fm_scan_has(pattern, head);
}

void fm_options_seen_in_code(FmOptionsSeen *seen, const char *code)
{
    g_autofree FmLexeme *lexemes = fm_lexemes_read(code, strlen(code));
    g_autoptr(GPtrArray) arguments = fm_scan_all("\\b(\\w+)\\s*=\\s*\\*?\\+*(?:argv|av)\\b", code);
    g_autofree char *vector =
        fm_scan_first("\\bmain\\s*\\([^,)]*,[^,)]*?(\\w+)[\\s\\[\\]]*[,)]", code);
    fm_strings_add(arguments, "argv", vector, NULL);
    bool has_getopt = strstr(code, "getopt"), has_vector = fm_scan_mentions(code, vector ?: "argv");
    bool has_letters =
        has_vector &&
        fm_scan_has("\\[\\s*0\\s*\\]\\s*[=!]=\\s*'-'|\\*\\*?\\w+(\\[\\w+\\])?\\s*[=!]=\\s*'-'",
                    code);
    g_autofree char *holder =
        fm_scan_first("getopt\\w*\\s*\\([^,;]*,[^,;]*,\\s*(\\w+)\\s*[,)]", code);
    g_autofree char *pattern =
        g_strdup_printf("\\b%s[][\\s=\\\\]*\"([^\"]*)\"", holder ?: "optstring");
    g_autoptr(GPtrArray) held = fm_scan_all(pattern, code);
    FM_EACH(const char, letters, held)
        read_letters(seen, letters, code, true);
    const FmLexeme *getopt = NULL;
    for (const FmLexeme *at = lexemes; at->kind != FM_LEXEME_END; at++) {
        getopt = at->kind == FM_LEXEME_NAME && g_strstr_len(at->text, at->length, "getopt") ? at
                 : fm_lexeme_is(at, ")")                                                    ? NULL
                                         : getopt;
        if (at->kind == FM_LEXEME_STRING && has_getopt && at > lexemes &&
            at[-1].kind != FM_LEXEME_STRING) {
            g_autofree char *letters = string_at(at);
            read_letters(seen, letters, code, getopt != NULL);
        }
    }
    FmProgramOption *current = NULL;
    bool picks_command = false;
    for (const FmLexeme *at = lexemes; at->kind != FM_LEXEME_END && at[1].kind != FM_LEXEME_END;
         at++) {
        bool is_letter =
            fm_lexeme_is(at, "case") && at[1].kind == FM_LEXEME_CHARACTER && at[1].length == 3;
        if (fm_lexeme_is(at, "switch")) {
            picks_command = has_vector && reads_first_letter(at, vector ?: "argv");
        } else if (is_letter && picks_command) {
            if (g_ascii_isalpha(at[1].text[1]) && seen->subcommands->len < MOST_SUBCOMMANDS)
                fm_strings_add_once(seen->subcommands, (char[]){at[1].text[1], '\0'});
        } else if (is_letter) {
            char flag[] = {'-', at[1].text[1], '\0'};
            current = has_letters && !has_getopt ? add_option(seen, flag, false)
                                                 : find_option(seen, flag);
        } else if (fm_lexeme_is(at, "default") || fm_lexeme_is(at, "optind")) {
            current = NULL;
        } else if (at->kind == FM_LEXEME_NAME && fm_lexeme_is(at + 1, "(") &&
                   (has_vector || has_getopt) &&
                   (g_strstr_len(at->text, at->length, "cmp") ||
                    g_strstr_len(at->text, at->length, "eq") ||
                    g_strstr_len(at->text, at->length, "EQ"))) {
            read_comparison(seen, at + 1, arguments, current);
        } else if (fm_lexeme_is(at, "{") && at[1].kind == FM_LEXEME_STRING &&
                   fm_lexeme_is(at + 2, ",") && at[3].kind != FM_LEXEME_END) {
            read_row(seen, at + 1, strstr(code, "getopt_long") != NULL);
        }
    }
}

static void read_line(FmOptionsSeen *seen, const char *line)
{
    g_auto(GStrv) words = g_regex_split_simple("[\\s\"']+", line, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        FmProgramOption *joined = **word == '-' && (*word)[1] && (*word)[2]
                                      ? find_option(seen, (char[]){'-', (*word)[1], '\0'})
                                      : NULL;
        const char *equals = strchr(*word, '=');
        g_autofree char *ending =
            **word == '-' ? NULL : fm_scan_first("[\\w})](\\.[A-Za-z]\\w{0,7})\\z", *word);
        if (ending) {
            g_ptr_array_add(seen->endings, g_steal_pointer(&ending));
            return;
        }
        if (**word != '-')
            continue;
        if (joined && fm_strings_contain(seen->valued, joined->flag) && !find_option(seen, *word)) {
            add_value(joined, *word + 2);
        } else if (equals) {
            g_autofree char *flag = g_strndup(*word, equals + 1 - *word);
            add_value(add_option(seen, flag, true), equals + 1);
        } else if (!joined && add_option(seen, *word, false) &&
                   fm_strings_contain(seen->valued, *word) && word[1]) {
            word++;
            add_value(find_option(seen, word[-1]), *word);
        }
    }
}

void fm_options_seen_in_text(FmOptionsSeen *seen, const char *program, const char *text,
                             bool is_its_manual)
{
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\\\n", " ", 0);
    g_string_replace(plain, "\\-", "-", 0);
    g_autofree char *name = g_regex_escape_string(program, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?i)(?<![\\w.-])%s[)}>\"']*[ \\t]+([^\\n|;<>`]+)", name);
    g_autoptr(GPtrArray) lines = fm_scan_all(pattern, plain->str);
    FM_EACH(const char, line, lines)
        read_line(seen, line);
    /* A manual is only believed where the code has shown little. */
    g_autoptr(GPtrArray) flags =
        fm_scan_all("^(?:\\.[BI]\\w? +\"?|\\\\fB|@item )(--?[A-Za-z][\\w-]*)",
                    is_its_manual && seen->valued->len == 0 ? plain->str : "");
    FM_EACH(const char, flag, flags)
        add_option(seen, flag, false);
}

void fm_options_seen_complete(FmOptionsSeen *seen)
{
    FM_EACH(FmProgramOption, option, seen->options) {
        if (!fm_strings_contain(seen->valued, option->flag))
            continue;
        bool has_words = false;
        FM_EACH(const char, value, option->values)
            has_words |= fm_strings_contain(seen->words, value);
        for (guint i = 0; (has_words || option->values->len == 0) && i < seen->words->len &&
                          (has_words || i < MOST_WORDS / 8);
             i++)
            add_value(option, seen->words->pdata[i]);
        static const char *const plain[] = {
            FM_SYNOPSIS_OUTPUT, "1", "0", "2", "8", "90", "256", "1,1", "1:2,2:2"};
        for (size_t i = 0; !has_words && i < G_N_ELEMENTS(plain); i++)
            fm_strings_add_once(option->values, plain[i]);
    }
}
