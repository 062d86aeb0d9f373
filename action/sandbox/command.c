/* Describes a command; child.c runs it. */
#include "sandbox/command.h"

#include "base/limits.h"
#include "base/text.h"

static void add_words(FmCommand *command, const char *word, va_list rest)
{
    for (; word; word = va_arg(rest, const char *))
        g_ptr_array_add(command->argv, g_strdup(word));
}

FmCommand *fm_command_new(const FmSandbox *sandbox, const char *program, ...)
{
    FmCommand *command = g_new(FmCommand, 1);
    *command = (FmCommand){
        .sandbox = fm_sandbox_copy(sandbox),
        .argv = fm_strings_new(),
        .output_limit = FM_MIB,
        .memory_mb = 8192,
        .file_mb = 2048,
    };
    va_list rest;
    va_start(rest, program);
    add_words(command, program, rest);
    va_end(rest);
    return command;
}

void fm_command_add(FmCommand *command, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    add_words(command, first, rest);
    va_end(rest);
}

void fm_command_addf(FmCommand *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(command->argv, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void fm_command_add_all(FmCommand *command, const GPtrArray *words)
{
    fm_strings_add_all(command->argv, words);
}

void fm_command_free(FmCommand *command)
{
    if (!command)
        return;
    fm_sandbox_free(command->sandbox);
    g_ptr_array_unref(command->argv);
    g_free(command->directory);
    g_bytes_unref(command->input);
    g_free(command);
}

bool fm_outcome_ok(const FmOutcome *outcome)
{
    return outcome->end == FM_END_EXITED && outcome->status == 0;
}

void fm_outcome_free(FmOutcome *outcome)
{
    if (!outcome)
        return;
    g_string_free(outcome->out, TRUE);
    g_string_free(outcome->err, TRUE);
    g_free(outcome);
}
