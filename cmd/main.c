/* Finds the subcommand, runs it, and turns its result into an exit status. */
#include <signal.h>
#include <stdio.h>

#include "base/deadline.h"
#include "base/log.h"
#include "base/text.h"
#include "cmd/command.h"
#include "config/table.h"
#include "github/workflow.h"

static const FmSubcommand *const subcommands[] = {
    &fm_cmd_run,          &fm_cmd_findings, &fm_cmd_fetch, &fm_cmd_reproduce, &fm_cmd_dismiss,
    &fm_cmd_verify_patch, &fm_cmd_publish,  &fm_cmd_merge, &fm_cmd_state,     &fm_cmd_serve,
    &fm_cmd_mcp,          &fm_cmd_export,   &fm_cmd_init,  &fm_cmd_doctor,
};

static void print_overview(FILE *stream)
{
    fputs("Usage: fuzzmend COMMAND [OPTION]...\n\n"
          "Fuzzes a C or C++ project, remembers its crashes and proposes patches.\n\nCommands:\n",
          stream);
    for (gsize i = 0; i < G_N_ELEMENTS(subcommands); i++)
        fprintf(stream, "  %-14s%s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\n\"fuzzmend COMMAND --help\" lists a command's options; --version prints the version.\n"
          "Exit status: 0 passed, 1 findings, 2 wrong usage, 3 could not do the job.\n",
          stream);
}

static void print_help(const FmSubcommand *subcommand)
{
    const char *arguments = subcommand->arguments ? subcommand->arguments : "";
    printf("Usage: fuzzmend %s %s%s[OPTION]...\n\n%s\n\nOptions:\n", subcommand->name, arguments,
           *arguments ? " " : "", subcommand->summary);
    for (const FmOption *option = fm_option_table; option->name; option++) {
        g_autofree char *synopsis = fm_option_synopsis(option);
        g_autofree char *help = fm_option_help(option);
        if (option->scope & subcommand->scope)
            printf("  %-27s  %s\n", synopsis, help);
    }
}

static const FmSubcommand *find_subcommand(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(subcommands) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        names[i] = subcommands[i]->name;
        if (g_str_equal(names[i], name))
            return subcommands[i];
    }
    fm_fail(error, FM_ERROR_USAGE,
            "there is no command \"%s\". The nearest is \"%s\"; --help lists all.", name,
            fm_text_nearest(name, names));
    return NULL;
}

static bool is_help(const char *word)
{
    return g_str_equal(word, "--help") || g_str_equal(word, "-h");
}

static FmExit dispatch(char **words, GError **error)
{
    bool help = g_str_equal(*words, "help") || is_help(*words);
    if (help && !*++words) {
        print_overview(stdout);
        return FM_EXIT_PASSED;
    }
    if (g_str_equal(*words, "--version")) {
        puts("fuzzmend " FM_VERSION);
        return FM_EXIT_PASSED;
    }
    const FmSubcommand *subcommand = find_subcommand(*words++, error);
    if (!subcommand)
        return FM_EXIT_USAGE;
    for (char **word = words; *word; word++)
        help = help || is_help(*word);
    if (help) {
        print_help(subcommand);
        return FM_EXIT_PASSED;
    }
    g_autoptr(FmOptions) options = fm_options_parse(subcommand->scope, words, error);
    if (!options)
        return FM_EXIT_USAGE;
    guint count = options->arguments->len;
    if (count < subcommand->least_arguments || count > subcommand->most_arguments) {
        fm_fail(error, FM_ERROR_USAGE, "too %s arguments. Usage: fuzzmend %s %s",
                count < subcommand->least_arguments ? "few" : "many", subcommand->name,
                subcommand->arguments ? subcommand->arguments : "");
        return FM_EXIT_USAGE;
    }
    fm_log_set_verbose(options->verbose);
    if (fm_workflow_withholds(options->visibility, options->disclose))
        fm_log_use_aliases();
    return subcommand->run(options, error);
}

int main(int count, char **words)
{
    if (count < 2) {
        print_overview(stderr);
        return FM_EXIT_USAGE;
    }
    /* A closed pipe or a file size limit is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    fm_stop_on_signals();

    g_autoptr(GError) error = NULL;
    FmExit status = dispatch(words + 1, &error);
    if (!error)
        return status;
    fm_log_error("%s", error->message);
    return g_error_matches(error, FM_ERROR, FM_ERROR_USAGE) ? FM_EXIT_USAGE : FM_EXIT_FAILED;
}
