#include "triage/format.h"

#include "triage/name.h"

/* Each also has a form that starts with "v" and takes a va_list. */
static const struct {
    const char *name;
    guint format; /* the index of that argument */
} printers[] = {
    {"printf", 0},   {"fprintf", 1}, {"dprintf", 1},  {"sprintf", 1},  {"snprintf", 2},
    {"asprintf", 1}, {"syslog", 1},  {"warn", 0},     {"warnx", 0},    {"err", 1},
    {"errx", 1},     {"wprintf", 0}, {"fwprintf", 1}, {"swprintf", 2},
};

typedef struct {
    GPtrArray *arguments;
    guint format;
    bool takes_list;
} Call;

static bool find_printer(const char *statement, Call *call)
{
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(printers); i++) {
        g_autofree char *name = g_strconcat(i % 2 ? "v" : "", printers[i / 2].name, NULL);
        *call = (Call){fm_code_statement_arguments(statement, name), printers[i / 2].format, i % 2};
        if (call->arguments)
            return true;
    }
    return false;
}

static bool is_inside_printer(const GPtrArray *stack, int own)
{
    for (int i = 0; i < own; i++) {
        const char *function = ((const FmFrame *)stack->pdata[i])->function;
        if (strstr(function, "printf") || strstr(function, "syslog"))
            return true;
    }
    return false;
}

/* A literal, or by its capitals a macro for one. */
static bool is_constant(const char *argument)
{
    return strchr(argument, '"') || argument[strspn(argument, G_CSET_A_2_Z G_CSET_DIGITS "_")] == 0;
}

/* Moves `call` from a wrapper's body to the statement that calls the wrapper. */
static bool follow_wrapper(Call *call, const FmFrame *wrapper, const FmBody *body,
                           const char *caller)
{
    const char *name = fm_name_last(wrapper->function);
    g_autoptr(GPtrArray) parameters = fm_code_statement_arguments(body->statements[0].text, name);
    g_autoptr(GPtrArray) arguments = fm_code_statement_arguments(caller, name);
    if (!parameters || !arguments || parameters->len < 2)
        return false;
    g_ptr_array_unref(call->arguments);
    *call = (Call){g_steal_pointer(&arguments), parameters->len - 2,
                   strcmp(parameters->pdata[parameters->len - 1], "...") != 0};
    return true;
}

int fm_format_culprit(const FmCrash *crash, FmCode *code, GBytes *input)
{
    int index = fm_stack_next_own(crash->stack, 0);
    FmBody body;
    if (index < 0 || !is_inside_printer(crash->stack, index) ||
        !fm_code_body(code, crash->stack->pdata[index], &body))
        return -1;
    gsize size;
    const void *data = g_bytes_get_data(input, &size);
    bool has_directive = size > 0 && memchr(data, '%', size);

    Call call;
    if (!find_printer(body.statements[body.at].text, &call)) /* a macro hides the call */
        return has_directive && !strchr(body.statements[body.at].text, '"') ? index : -1;
    while (call.takes_list && call.format < call.arguments->len &&
           !is_constant(call.arguments->pdata[call.format])) {
        FmBody outer;
        const FmFrame *wrapper = crash->stack->pdata[index];
        if (index + 1 == (int)crash->stack->len ||
            !fm_code_body(code, crash->stack->pdata[index + 1], &outer))
            break;
        const char *caller = outer.statements[outer.at].text;
        if (!follow_wrapper(&call, wrapper, &body, caller)) {
            has_directive = has_directive && !strchr(caller, '"');
            break;
        }
        body = outer;
        index++;
    }
    g_autoptr(GPtrArray) arguments = call.arguments;
    if (call.format >= arguments->len || is_constant(arguments->pdata[call.format]))
        return -1;
    /* A plain overflow of sprintf's buffer is that overflow, though no argument follows. */
    bool is_last = call.format + 1 == arguments->len && crash->region_size == 0;
    return has_directive || is_last ? index : -1;
}
