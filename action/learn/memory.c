#include "learn/memory.h"

#include <string.h>

#include "base/scan.h"
#include "learn/numbers.h"

#define USUAL_COUNT "64"

enum {
    FRAME_ELEMENTS = 4096,
    STREAM_BUFFER = 4096
};

FmValue *fm_memory_null(const FmParameter *parameter, FmWitness witness)
{
    FmValue *value = fm_draft_constant("NULL", witness);
    value->type = fm_draft_pointer_type(&parameter->type);
    return value;
}

FmValue *fm_memory_zeroed(const FmType *type)
{
    FmValue *value = fm_draft_value(FM_VALUE_BUFFER, FM_FORM_PLAIN, FM_WITNESS_BODY);
    value->element = g_strdup(type->target);
    value->type = g_strconcat(type->target, " *", NULL);
    value->count = 1;
    return value;
}

static bool takes_input(const FmRequest *request, int position)
{
    return request->phase == FM_PHASE_FEED && position == request->input;
}

static FmValue *input_at(const FmRequest *request, int position, FmValueKind kind, FmForm form)
{
    const FmType *type = &fm_catalog_parameter(request->callable, position)->type;
    FmValue *value = fm_draft_value(kind, form, FM_WITNESS_BODY);
    bool is_stream = form >= FM_FORM_PATH && form <= FM_FORM_ISTREAM;
    value->piece = takes_input(request, position) ? request->piece
                   : is_stream                    ? FM_PIECE_WHOLE
                                                  : FM_PIECE_SECOND;
    value->element =
        type->size > 1 && type->depth == 1 && !is_stream ? g_strdup(type->target) : NULL;
    if (kind == FM_VALUE_INPUT && type->depth > 0 && type->kind != FM_TYPE_FILE)
        value->type = type->depth == 2 ? g_strdup(type->target) : fm_draft_pointer_type(type);
    return value;
}

/* Passes a value as it is, or in a variable where the parameter is a pointer or reference to it. */
static FmValue *pass(FmDraft *draft, const FmRequest *request, int position, FmValue *value)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmType *type = &parameter->type;
    if (type->depth == 0 && (!type->is_reference || type->is_const)) {
        fm_text_set(&value->type, type->target);
        return value;
    }
    int variable = fm_draft_variable(draft, parameter->name, type->target);
    fm_draft_set(draft, request->phase, variable, NULL, value)->is_optional = true;
    FmValue *address = fm_draft_reference(FM_VALUE_ADDRESS, variable);
    address->form = type->is_reference ? FM_FORM_POINTEE : FM_FORM_PLAIN;
    return address;
}

static FmValue *choose_bytes(FmDraft *draft, FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const char *comment = request->callable->function->comment;
    bool is_terminated =
        request->callable->args[position].is_unsure ||
        (parameter->uses & FM_USE_STRING && !takes_input(request, position)) ||
        (comment &&
         fm_scan_has("(?i)(must|should|has to|needs to) be (null?|zero|0|'?\\\\0'?).terminated",
                     comment));
    bool has_end =
        request->callable->args[request->callable->args[position].partner].kind == FM_ARG_END;
    FmValue *value = input_at(request, position, FM_VALUE_INPUT,
                              is_terminated && !has_end ? FM_FORM_TERMINATED : FM_FORM_BYTES);
    return parameter->type.depth == 2 ? pass(draft, request, position, value) : value;
}

static FmValue *choose_length(FmDraft *draft, FmRequest *request, int position)
{
    const FmArg *arg = &request->callable->args[position];
    int size = fm_catalog_parameter(request->callable, position)->type.size;
    if (takes_input(request, arg->partner) && size < 4)
        draft->prog->max_size = size == 1 ? G_MAXINT8 : G_MAXINT16;
    FmValue *value = input_at(request, arg->partner, FM_VALUE_LENGTH_OF, FM_FORM_PLAIN);
    value->witness = arg->is_unsure ? FM_WITNESS_GUESS : FM_WITNESS_BODY;
    return pass(draft, request, position, value);
}

/* Not one that names a file, a device or another machine. */
static bool is_harmless(const char *literal)
{
    return g_str_equal(literal, "\"127.0.0.1\"") ||
           !fm_scan_has("[/:]|\\w\\.[\\w.]*[a-z.]", literal) ||
           fm_scan_has("^\"[\\d.]+\"$", literal);
}

/* A string that steers the call: what the project's callers pass, or else the second text. */
static FmValue *choose_text(FmDraft *draft, FmRequest *request, int position)
{
    const FmCallable *callable = request->callable;
    const FmParameter *parameter = fm_catalog_parameter(callable, position);
    const FmPassed *passed = fm_draft_passed(request, position);
    bool is_forbidden = callable->args[position].kind == FM_ARG_FORBIDDEN;
    bool is_format =
        callable->function->is_variadic && position + 1 == (int)callable->function->parameters->len;
    if (takes_input(request, position) || (draft->is_block && position == callable->input))
        return input_at(request, position, FM_VALUE_INPUT, FM_FORM_TEXT);
    const char *text =
        passed && passed->kind == FM_PASSED_CONSTANT && (is_format || is_harmless(passed->text))
            ? passed->text
            : NULL;
    if (is_format && !text)
        return fm_draft_fail(draft, "Its further arguments must match a format that is not known."),
               NULL;
    FmWitness witness = text ? fm_draft_witness(request->sighting) : FM_WITNESS_CALLER;
    bool opens = request->phase == FM_PHASE_FEED && request->input >= 0 &&
                 callable->args[request->input].kind < FM_ARG_STRING;
    FM_EACH(const char, example, parameter->examples)
        if (!is_format && is_harmless(example) &&
            (!text || (opens && g_str_has_prefix(example, "\"r") &&
                       !g_str_has_prefix(text, "\"r") && strlen(text) <= 5)))
            text = example;
    if (!text && parameter->uses & FM_USE_MODE)
        text = "\"rb\"";
    if (text && (parameter->type.is_const || *text != '"')) {
        FmValue *value = fm_draft_constant(text, witness);
        value->type = fm_draft_pointer_type(&parameter->type);
        return value;
    }
    if (fm_roles_accepts_null(callable->function, parameter) &&
        (is_forbidden || request->phase == FM_PHASE_SET_UP || opens))
        return fm_memory_null(parameter, FM_WITNESS_GUESS);
    if (is_forbidden)
        return fm_draft_fail(draft, "It takes a format string, a command or a host."), NULL;
    if (request->phase > FM_PHASE_FEED || (request->phase == FM_PHASE_FEED && !opens) ||
        !parameter->type.is_const)
        return input_at(request, position, FM_VALUE_INPUT, FM_FORM_TEXT);
    FmValue *value = fm_draft_constant("\"r\"", FM_WITNESS_GUESS);
    value->type = fm_draft_pointer_type(&parameter->type);
    return value;
}

static FmValue *choose_stream(FmDraft *draft, FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    bool is_given = parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED);
    switch (request->callable->args[position].kind) {
    case FM_ARG_FILE:
        return input_at(request, position, FM_VALUE_INPUT,
                        is_given ? FM_FORM_GIVEN_FILE : FM_FORM_FILE);
    case FM_ARG_ISTREAM:
        return input_at(request, position, FM_VALUE_INPUT, FM_FORM_ISTREAM);
    case FM_ARG_DESCRIPTOR:
        return input_at(request, position, FM_VALUE_INPUT,
                        parameter->uses & FM_USE_SOCKET ? FM_FORM_SOCKET : FM_FORM_DESCRIPTOR);
    default:
        if (request->phase == FM_PHASE_SET_UP && !draft->is_block &&
            fm_roles_accepts_null(request->callable->function, parameter))
            return fm_memory_null(parameter, FM_WITNESS_BODY);
        if (request->phase == FM_PHASE_SET_UP && !draft->is_block)
            return fm_draft_fail(draft, "It needs a second file, `%s`.", parameter->name), NULL;
        FmValue *path = input_at(request, position, FM_VALUE_INPUT, FM_FORM_PATH);
        if (parameter->type.kind == FM_TYPE_STRING)
            fm_text_set(&path->type, parameter->type.target);
        return path;
    }
}

static FmValue *choose_string(FmRequest *request, int position)
{
    const FmType *type = &fm_catalog_parameter(request->callable, position)->type;
    bool owns = g_str_equal(type->name, "basic_string") || g_str_equal(type->name, "vector");
    FmValue *value =
        input_at(request, position, FM_VALUE_INPUT, owns ? FM_FORM_CONTAINER : FM_FORM_VIEW);
    fm_text_set(&value->element, type->target);
    value->type = strstr(type->spelling, "&&") ? g_strdup(type->spelling) : NULL;
    return value;
}

static FmValue *choose_frame(FmRequest *request, int position)
{
    const FmType *type = &fm_catalog_parameter(request->callable, position)->type;
    FmValue *value = input_at(request, position, FM_VALUE_INPUT, FM_FORM_FRAME);
    value->count = type->length ?: FRAME_ELEMENTS;
    value->witness = type->length ? FM_WITNESS_BODY : FM_WITNESS_GUESS;
    return value;
}

/* The variable with the capacity, which the first of a buffer and its capacity makes. */
static int capacity_of(FmDraft *draft, FmRequest *request, int position, const GPtrArray *earlier)
{
    const FmArg *arg = &request->callable->args[position];
    if (arg->partner < position)
        return ((const FmValue *)earlier->pdata[arg->partner])->variable;
    const FmParameter *capacity = fm_catalog_parameter(request->callable, arg->partner);
    g_autoptr(GPtrArray) sizes = fm_strings_new();
    if (capacity->type.size > 1)
        fm_strings_add(sizes, "1024", "4096", "32000", NULL);
    fm_strings_add(sizes, "64", "8", "9", "16", "33", "100", NULL);
    int variable = fm_draft_variable(draft, capacity->name, capacity->type.target);
    fm_draft_set(
        draft, request->phase, variable, NULL,
        fm_numbers_control(draft, FM_FORM_CHOICE, capacity->type.target, sizes, FM_WITNESS_BODY));
    return variable;
}

/* Keeps a buffer that the caller goes on to pass to other functions. */
static FmValue *keep_if_used(FmDraft *draft, FmRequest *request, int position, FmValue *buffer)
{
    const FmPassed *passed = fm_draft_passed(request, position);
    fm_text_set(&buffer->type, NULL);
    buffer->type = fm_draft_pointer_type(&fm_catalog_parameter(request->callable, position)->type);
    if (!passed || draft->is_block || buffer->variable ||
        !fm_draft_is_used_later(request->sighting, passed->variable))
        return buffer;
    int variable = fm_draft_variable(draft, "output", buffer->type);
    fm_draft_set(draft, request->phase, variable, NULL, buffer);
    fm_draft_bind(draft, request->sighting, passed->variable, variable);
    return fm_draft_reference(FM_VALUE_REF, variable);
}

static FmValue *choose_value_out(FmDraft *draft, FmRequest *request, int position)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmType *type = &parameter->type;
    if (type->kind == FM_TYPE_STRING || type->kind == FM_TYPE_OTHER ||
        type->kind == FM_TYPE_OSTREAM) {
        FmValue *object = fm_draft_value(FM_VALUE_BUFFER, FM_FORM_OBJECT, FM_WITNESS_BODY);
        object->element =
            g_strdup(type->kind == FM_TYPE_OSTREAM ? "std::ostringstream" : type->target);
        object->type = type->depth ? fm_draft_pointer_type(type) : NULL;
        return object;
    }
    bool is_pointer = type->depth + type->is_reference == 2;
    /* What is read before it is written is a limit more often than not. */
    bool is_limit =
        !is_pointer && type->size == sizeof(guint64) && parameter->uses & FM_USE_READ &&
        !(parameter->uses & FM_USE_INDEX) &&
        (position == 0 || fm_catalog_parameter(request->callable, position - 1)->type.depth != 1 ||
         !fm_roles_is_bytes(&fm_catalog_parameter(request->callable, position - 1)->type));
    FmValue *start = fm_draft_constant(is_pointer ? "NULL"
                                       : is_limit ? "1 << 26"
                                                  : "0",
                                       FM_WITNESS_BODY);
    start->type = g_strdup(type->target);
    FmValue *address = pass(draft, request, position, start);
    const FmPassed *passed = fm_draft_passed(request, position);
    if (passed && !draft->is_block)
        fm_draft_bind(draft, request->sighting, passed->variable, address->variable);
    return address;
}

static FmValue *choose_output(FmDraft *draft, FmRequest *request, int position,
                              const GPtrArray *earlier)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    FmArgKind kind = request->callable->args[position].kind;
    if (kind == FM_ARG_CAPACITY) {
        return fm_draft_reference(parameter->type.depth ? FM_VALUE_ADDRESS : FM_VALUE_REF,
                                  capacity_of(draft, request, position, earlier));
    }
    if (kind == FM_ARG_COUNT)
        return pass(draft, request, position, fm_draft_constant(USUAL_COUNT, FM_WITNESS_BODY));
    if (kind == FM_ARG_VALUE_OUT || parameter->type.kind == FM_TYPE_OSTREAM)
        return choose_value_out(draft, request, position);
    if (parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED) && request->callable->sightings->len == 0)
        return fm_draft_fail(draft, "It may free `%s`.", parameter->name), NULL;
    FmForm form = kind == FM_ARG_SINK    ? FM_FORM_SINK
                  : kind == FM_ARG_ROWS  ? FM_FORM_ROWS
                  : kind == FM_ARG_SPACE ? FM_FORM_SPACE
                                         : FM_FORM_PLAIN;
    FmValue *buffer = fm_draft_value(FM_VALUE_BUFFER, form, FM_WITNESS_BODY);
    if (kind == FM_ARG_BUFFER)
        buffer->variable = capacity_of(draft, request, position, earlier);
    return keep_if_used(draft, request, position, buffer);
}

FmValue *fm_memory_choose(FmDraft *draft, FmRequest *request, int position,
                          const GPtrArray *earlier)
{
    const FmParameter *parameter = fm_catalog_parameter(request->callable, position);
    const FmArg *arg = &request->callable->args[position];
    if ((arg->kind == FM_ARG_BYTES || arg->kind == FM_ARG_TEXT) && !parameter->type.is_const &&
        parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED))
        return fm_draft_fail(draft, "It may free `%s`, or may leave that to its caller.",
                             parameter->name),
               NULL;
    switch (arg->kind) {
    case FM_ARG_BYTES:
        return choose_bytes(draft, request, position);
    case FM_ARG_LENGTH:
        return choose_length(draft, request, position);
    case FM_ARG_END:
    case FM_ARG_START:
        return input_at(request, arg->partner, FM_VALUE_INPUT,
                        arg->kind == FM_ARG_END ? FM_FORM_END : FM_FORM_BYTES);
    case FM_ARG_UNIT:
    case FM_ARG_FINAL:
        return fm_draft_constant(arg->kind == FM_ARG_FINAL && request->piece == FM_PIECE_HEAD ? "0"
                                                                                              : "1",
                                 FM_WITNESS_BODY);
    case FM_ARG_FORBIDDEN:
    case FM_ARG_TEXT:
        return choose_text(draft, request, position);
    case FM_ARG_STRING:
        return choose_string(request, position);
    case FM_ARG_FRAME:
        return choose_frame(request, position);
    default:
        return fm_roles_is_input(arg->kind) ? choose_stream(draft, request, position)
                                            : choose_output(draft, request, position, earlier);
    }
}

void fm_memory_attach(FmDraft *draft, const FmWindow *window, int object, FmPiece piece)
{
    FmValue *bytes = fm_draft_value(FM_VALUE_INPUT, FM_FORM_BYTES, FM_WITNESS_BODY);
    FmValue *length = fm_draft_value(FM_VALUE_LENGTH_OF, FM_FORM_PLAIN, FM_WITNESS_BODY);
    bytes->piece = length->piece = piece;
    bytes->type = fm_draft_pointer_type(&window->in->type);
    fm_draft_set(draft, FM_PHASE_FEED, object, window->in->name, bytes);
    fm_draft_set(draft, FM_PHASE_FEED, object, window->in_size->name, length);
}

void fm_memory_attach_output(FmDraft *draft, const FmWindow *window, int object)
{
    FmValue *room = fm_draft_value(FM_VALUE_BUFFER, FM_FORM_PLAIN, FM_WITNESS_BODY);
    g_autofree char *size = g_strdup_printf("%d", STREAM_BUFFER);
    room->count = STREAM_BUFFER;
    room->type = fm_draft_pointer_type(&window->out->type);
    fm_draft_set(draft, FM_PHASE_FEED, object, window->out->name, room);
    fm_draft_set(draft, FM_PHASE_FEED, object, window->out_size->name,
                 fm_draft_constant(size, FM_WITNESS_BODY));
}
