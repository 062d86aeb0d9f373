#include "learn/round_trips.h"

#include "learn/learn.h"
#include "learn/memory.h"
#include "learn/results.h"
#include "prog/trailer.h"

#define AMPLE "fuzz_whole.size * 16 + 1024"

enum {
    MOST_PAIRS = 6,
    MOST_SITES_BETWEEN = 6,
    LARGEST_INPUT = 1 << 16,
    RESULT = -1,
    NOWHERE = -2
};

/* One of the two calls. */
typedef struct {
    FmRequest request;
    int output; /* the position by which it gives bytes, or RESULT */
    int bytes;  /* our variables for those, and for their length where it states one */
    int length;
} Half;

static int variable_at(const FmCallSite *site, int position)
{
    return position == RESULT ? site->result
           : position >= 0 && position < (int)site->passed->len
               ? ((const FmPassed *)site->passed->pdata[position])->variable
               : 0;
}

static int find_output(const FmCallable *callable)
{
    const FmApiFunction *function = callable->function;
    for (int i = 0; i < (int)function->parameters->len; i++) {
        const FmType *type = &fm_catalog_parameter(callable, i)->type;
        FmArgKind kind = callable->args[i].kind;
        if (fm_roles_is_bytes(type) && (kind == FM_ARG_BUFFER || kind == FM_ARG_SPACE ||
                                        (kind == FM_ARG_VALUE_OUT && type->depth == 2)))
            return i;
    }
    return function->result.depth == 1 && fm_roles_is_bytes(&function->result) ? RESULT : NOWHERE;
}

static bool read_half(const FmCatalog *catalog, FmSighting sighting, Half *half)
{
    FmCallable *callable = fm_catalog_find(catalog, fm_catalog_site(sighting)->signature);
    if (!callable || callable->refusal || callable->input < 0 || callable->function->may_throw ||
        callable->function->is_variadic ||
        (callable->args[callable->input].kind != FM_ARG_BYTES &&
         callable->args[callable->input].kind != FM_ARG_TEXT))
        return false;
    *half = (Half){{callable, FM_PHASE_FEED, sighting, .input = callable->input},
                   find_output(callable)};
    return half->output != NOWHERE;
}

static FmValue *refer(FmValueKind kind, int variable, const FmType *type)
{
    FmValue *value = fm_draft_reference(kind, variable);
    value->type = kind == FM_VALUE_REF && type->depth ? fm_draft_pointer_type(type) : NULL;
    return value;
}

static int set_new(FmDraft *draft, const char *name, const char *type, FmValue *value)
{
    int variable = fm_draft_variable(draft, name, type);
    fm_text_set(&value->type, type);
    fm_draft_set(draft, FM_PHASE_FEED, variable, NULL, value);
    return variable;
}

static FmValue *choose_output(FmDraft *draft, Half *half, const FmType *type)
{
    if (type->depth == 2) {
        half->bytes =
            set_new(draft, "output", type->target, fm_draft_constant("NULL", FM_WITNESS_BODY));
        half->request.op->may_leak = true;
        return fm_draft_reference(FM_VALUE_ADDRESS, half->bytes);
    }
    FmValue *buffer = fm_draft_value(FM_VALUE_BUFFER, FM_FORM_PLAIN, FM_WITNESS_BODY);
    buffer->variable = set_new(draft, "room", "size_t", fm_draft_constant(AMPLE, FM_WITNESS_BODY));
    half->bytes = set_new(draft, "output", "void *", buffer);
    return refer(FM_VALUE_REF, half->bytes, type);
}

/* `source` is the first call where this is the second. NULL for an argument that we cannot give. */
static FmValue *choose(FmDraft *draft, Half *half, const Half *source, int position)
{
    FmRequest *request = &half->request;
    const FmArg *arg = &request->callable->args[position];
    const FmType *type = &fm_catalog_parameter(request->callable, position)->type;
    const FmPassed *passed = fm_draft_passed(request, position);
    bool is_length = arg->kind == FM_ARG_LENGTH && arg->partner == request->input &&
                     type->depth == 0 && type->size >= 4;
    if (!source && (position == request->input || is_length))
        return fm_memory_choose(draft, request, position, request->op->arguments);
    if (position == request->input)
        return refer(FM_VALUE_REF, source->bytes, type);
    if (is_length)
        return fm_draft_reference(source->length ? FM_VALUE_REF : FM_VALUE_LENGTH_OF,
                                  source->length ?: source->bytes);
    if (position == half->output)
        return choose_output(draft, half, type);
    bool is_size = type->kind == FM_TYPE_INTEGER && type->size >= 4 &&
                   (arg->kind == FM_ARG_CAPACITY || arg->kind == FM_ARG_COUNT ||
                    arg->kind == FM_ARG_VALUE_OUT);
    if (is_size && type->depth == 0)
        return fm_draft_constant(AMPLE, FM_WITNESS_BODY);
    if (is_size && type->depth == 1 && !half->length) {
        half->length =
            set_new(draft, "length", type->target, fm_draft_constant(AMPLE, FM_WITNESS_BODY));
        return fm_draft_reference(FM_VALUE_ADDRESS, half->length);
    }
    return passed && passed->kind == FM_PASSED_CONSTANT
               ? fm_draft_constant(passed->text, FM_WITNESS_CALLER)
               : NULL;
}

/* `counts` says that an integer result is the length of the output, where no parameter takes that.
 */
static bool add_half(FmDraft *draft, Half *half, const Half *source, bool counts)
{
    FmRequest *request = &half->request;
    const FmApiFunction *function = request->callable->function;
    g_autoptr(FmOp) owner = fm_draft_op(draft, FM_OP_CALL, FM_PHASE_FEED);
    FmOp *op = request->op = owner;
    for (int i = 0; i < (int)function->parameters->len; i++) {
        FmValue *value = choose(draft, half, source, i);
        if (!value)
            return false;
        g_ptr_array_add(op->arguments, value);
    }
    fm_draft_name_call(request);
    g_ptr_array_add(draft->ops, g_steal_pointer(&owner));
    guint count = draft->ops->len;
    fm_results_take(draft, request);
    g_ptr_array_set_size(draft->ops, (int)count);
    op->is_optional = source != NULL;
    if (half->output == RESULT) {
        half->bytes = op->result;
    } else if (counts && !half->length && function->result.kind == FM_TYPE_INTEGER &&
               function->result.depth == 0) {
        half->length = op->result =
            op->result ?: fm_draft_variable(draft, "length", function->result.target);
        fm_text_set(&op->test, "> 0");
    }
    if (half->output == RESULT)
        fm_text_set(&op->test, "!= 0");
    return half->bytes != 0;
}

static FmProg *learn_pair(FmCatalog *catalog, const FmProject *project, Half there, Half back)
{
    g_autoptr(FmProg) prog = fm_prog_new();
    g_autoptr(FmDraft) draft = fm_draft_new(catalog, prog);
    const FmCallable *first = there.request.callable, *second = back.request.callable;
    bool is_text = first->args[first->input].kind == FM_ARG_TEXT;
    int stated = variable_at(
        fm_catalog_site(back.request.sighting),
        second->args[second->input].partner >= 0 ? second->args[second->input].partner : NOWHERE);
    if (!add_half(draft, &there, NULL, stated == fm_catalog_site(there.request.sighting)->result) ||
        !add_half(draft, &back, &there, !is_text) || !(is_text || back.length))
        return NULL;
    FmOp *check = fm_draft_add(draft, FM_OP_CHECK, FM_PHASE_FEED);
    check->callee = g_strdup(second->function->name);
    g_ptr_array_add(check->arguments, fm_draft_reference(FM_VALUE_REF, back.bytes));
    if (!is_text)
        g_ptr_array_add(check->arguments, fm_draft_reference(FM_VALUE_REF, back.length));
    prog->name = g_strconcat(first->function->name, "-and-back-", second->function->name, NULL);
    prog->key = g_strdup(prog->name);
    prog->entry = g_strdup(first->function->signature);
    prog->options = FM_TRAILER_FIRST_OPTION;
    prog->min_size = 1;
    prog->max_size = LARGEST_INPUT;
    prog->has_blocks = true;
    fm_learn_declare(catalog, project, prog, false);
    return fm_prog_validate(prog, NULL) ? g_steal_pointer(&prog) : NULL;
}

static bool is_round_trip(const Half *there, const Half *back)
{
    const FmCallSite *first = fm_catalog_site(there->request.sighting),
                     *second = fm_catalog_site(back->request.sighting);
    int made = variable_at(first, there->output);
    bool is_compared = false;
    for (guint i = 0; i < second->compared->len; i++)
        is_compared |= (int)g_array_index(second->compared, guint32, i) ==
                       variable_at(first, there->request.input);
    return is_compared && made && made == variable_at(second, back->request.input);
}

GPtrArray *fm_round_trips_learn(FmCatalog *catalog, const FmProject *project)
{
    GPtrArray *progs = fm_prog_list_new();
    g_autoptr(GPtrArray) names = fm_strings_new();
    FM_EACH(const FmApiUsage, usage, fm_catalog_api(catalog)->usages) {
        for (guint end = 0; end < usage->sites->len && progs->len < MOST_PAIRS; end++) {
            Half there, back;
            for (guint start = end; start-- > 0 && end - start <= MOST_SITES_BETWEEN;) {
                g_autoptr(FmProg) prog =
                    read_half(catalog, (FmSighting){usage, end}, &back) &&
                            read_half(catalog, (FmSighting){usage, start}, &there) &&
                            is_round_trip(&there, &back)
                        ? learn_pair(catalog, project, there, back)
                        : NULL;
                if (prog && fm_strings_add_once(names, prog->name))
                    g_ptr_array_add(progs, g_steal_pointer(&prog));
            }
        }
    }
    return progs;
}
