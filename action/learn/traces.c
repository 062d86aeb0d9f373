#include "learn/traces.h"

#include <string.h>

#include "learn/roles.h"

enum {
    WORDS = 10,
    PEEKED = 32,
    MOST_SITES = 300,
    LONGEST_LOOP = 4,
    LARGEST_CONSTANT = 1 << 24
};

typedef struct {
    char name[96];
    guint64 words[WORDS], result;
    char behind[WORDS][PEEKED]; /* what each word pointed to after the call */
} Call;

typedef struct {
    FmApiUsage *usage;
    GHashTable *variables; /* by address */
    int last_number;
} Reading;

static int variable_at(Reading *reading, guint64 address, bool is_new)
{
    void *key = GSIZE_TO_POINTER(address);
    if (is_new || !g_hash_table_contains(reading->variables, key))
        g_hash_table_insert(reading->variables, key, GINT_TO_POINTER(++reading->last_number));
    return GPOINTER_TO_INT(g_hash_table_lookup(reading->variables, key));
}

static gint64 number_in(guint64 word, const FmType *type)
{
    return type->size == 1   ? (guint8)word
           : type->size == 2 ? (gint16)word
           : type->size == 4 ? (gint32)word
                             : (gint64)word;
}

static char *literal_in(const char *bytes)
{
    size_t length = strnlen(bytes, PEEKED);
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isprint(bytes[i]) || strchr("\\\"?", bytes[i]))
            return NULL;
    return length < PEEKED ? g_strdup_printf("\"%s\"", bytes) : NULL;
}

static FmPassed *read_argument(Reading *reading, const FmApiFunction *function, const Call *call,
                               guint position)
{
    const FmType *type = &((const FmParameter *)function->parameters->pdata[position])->type;
    guint64 word = call->words[position], pointee;
    memcpy(&pointee, call->behind[position], sizeof pointee);
    FmPassed *passed = fm_passed_new();
    if (type->depth == 0) {
        gint64 number = number_in(word, type);
        const FmType *before =
            position ? &((const FmParameter *)function->parameters->pdata[position - 1])->type
                     : NULL;
        bool is_length = before && before->depth == 1 && fm_roles_is_bytes(before) && number > 2 &&
                         number < PEEKED &&
                         (gint64)strnlen(call->behind[position - 1], PEEKED) == number;
        passed->kind = is_length                                          ? FM_PASSED_LENGTH
                       : ABS(MAX(number, -G_MAXINT64)) < LARGEST_CONSTANT ? FM_PASSED_CONSTANT
                                                                          : FM_PASSED_UNKNOWN;
        passed->text = passed->kind ? g_strdup_printf("%" G_GINT64_FORMAT, number) : NULL;
    } else if (word == 0) {
        *passed = (FmPassed){FM_PASSED_CONSTANT, .text = g_strdup("NULL")};
    } else if (type->kind == FM_TYPE_FUNCTION) {
        passed->kind = FM_PASSED_FUNCTION;
    } else if (type->depth == 2) {
        *passed = (FmPassed){FM_PASSED_ADDRESS,
                             variable_at(reading, pointee, function->allocates && pointee)};
    } else {
        passed->text = type->kind == FM_TYPE_CHAR && type->is_const
                           ? literal_in(call->behind[position])
                           : NULL;
        passed->kind = passed->text ? FM_PASSED_CONSTANT : FM_PASSED_VARIABLE;
        passed->variable = variable_at(reading, word, false);
    }
    return passed;
}

static bool is_same_call(const FmCallSite *site, const FmCallSite *other)
{
    return g_str_equal(site->signature, other->signature) && site->passed->len > 0 &&
           ((const FmPassed *)site->passed->pdata[0])->kind == FM_PASSED_VARIABLE &&
           ((const FmPassed *)site->passed->pdata[0])->variable ==
               ((const FmPassed *)other->passed->pdata[0])->variable;
}

/* A call that comes again on the same object soon makes a loop of the calls since. */
static bool closes_loop(Reading *reading, const FmCallSite *site)
{
    GPtrArray *sites = reading->usage->sites;
    for (guint i = sites->len; i-- > 0 && sites->len - i <= LONGEST_LOOP;) {
        const FmCallSite *earlier = sites->pdata[i];
        if (!is_same_call(site, earlier))
            continue;
        int loop = earlier->loop ?: ++reading->last_number;
        for (; i < sites->len; i++)
            ((FmCallSite *)sites->pdata[i])->loop = loop;
        return true;
    }
    return false;
}

FmApiUsage *fm_traces_read(const FmApi *api, const FmUnit *unit, GBytes *calls)
{
    g_autoptr(FmApiUsage) usage = fm_api_usage_new();
    g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    FM_EACH(FmApiFunction, function, api->functions)
        g_hash_table_insert(functions, function->name, function);
    *usage = (FmApiUsage){g_strdup(unit->path), unit->role == FM_ROLE_TEST, true, usage->sites};
    Reading reading = {usage, variables};
    gsize size;
    const guint8 *data = g_bytes_get_data(calls, &size);
    for (gsize at = 0; at + sizeof(Call) <= size && usage->sites->len < MOST_SITES;
         at += sizeof(Call)) {
        Call call;
        memcpy(&call, data + at, sizeof call);
        call.name[sizeof call.name - 1] = '\0';
        const FmApiFunction *function = g_hash_table_lookup(functions, call.name);
        if (!function || function->parameters->len > WORDS)
            continue;
        g_autoptr(FmCallSite) site = fm_call_site_new();
        site->signature = g_strdup(function->signature);
        site->branch = g_strdup("");
        for (guint i = 0; i < function->parameters->len; i++)
            g_ptr_array_add(site->passed, read_argument(&reading, function, &call, i));
        if (closes_loop(&reading, site))
            continue;
        if (function->result.depth > 0 && call.result)
            site->result = variable_at(&reading, call.result, true);
        g_ptr_array_add(usage->sites, g_steal_pointer(&site));
    }
    return usage->sites->len > 0 ? g_steal_pointer(&usage) : NULL;
}
