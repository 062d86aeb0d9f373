#include "harness/memory.h"

#include <string.h>

#include "harness/callbacks.h"
#include "harness/values.h"
#include "harness/words.h"

enum {
    USUAL_CAPACITY = 1024,
    IMAGE_CAPACITY = 1 << 18,
    RECORD_CAPACITY = 64,
    USUAL_COUNT = 64
};

static const FmParameter *parameter_at(const FmCall *call, int position)
{
    return call->callable->function->parameters->pdata[position];
}

static FmPart part_at(const FmCall *call, int position)
{
    return call->callable->parts[position];
}

char *fm_memory_cast(const FmType *type, const char *name)
{
    bool is_same = type->kind == FM_TYPE_VOID || g_str_equal(type->target, "uint8_t") ||
                   g_str_equal(type->target, "unsigned char");
    return is_same
               ? g_strdup(name)
               : g_strdup_printf("(%s%s *)%s", type->is_const ? "const " : "", type->target, name);
}

static bool takes_input(const FmCall *call, int position)
{
    return call->stage == FM_STAGE_FEED && position == call->callable->input;
}

static bool wants_terminator(const FmCall *call)
{
    const char *comment = call->callable->function->comment;
    return comment && g_regex_match_simple(
                          "(must|should|has to|needs to) be (null?|zero|0|'?\\\\0'?).terminated",
                          comment, G_REGEX_CASELESS, 0);
}

static const char *bytes_for(const FmCall *call, int position)
{
    if (call->bytes && position == call->callable->input)
        return call->bytes;
    if (!takes_input(call, position))
        return "subject_bytes";
    return wants_terminator(call) ? "input_terminated" : "input_bytes";
}

static char *size_for(const FmCall *call, int position)
{
    const FmType *type = &parameter_at(call, position)->type;
    const char *size = takes_input(call, position) ? "size" : "fuzz_subject_size";
    if (call->bytes && position == call->callable->input)
        size = call->size;
    return type->size > 1 ? g_strdup_printf("%s / sizeof(%s)", size, type->target) : g_strdup(size);
}

/* Passes a variable that starts as `value`, by pointer or by reference. */
static char *pass_variable(FmDraft *draft, FmCall *call, const FmParameter *parameter,
                           const char *value)
{
    const char *name = fm_draft_name(draft, parameter->name);
    g_autofree char *declaration = fm_declare(parameter->type.target, name);
    fm_code_add(call->step->setup, "%s = %s;", declaration, value);
    return g_strconcat(parameter->type.is_reference ? "" : "&", name, NULL);
}

static char *pass_number(FmDraft *draft, FmCall *call, const FmParameter *parameter,
                         const char *value)
{
    bool is_direct =
        parameter->type.depth == 0 && (!parameter->type.is_reference || parameter->type.is_const);
    return is_direct ? g_strdup(value) : pass_variable(draft, call, parameter, value);
}

static char *fill_length(FmDraft *draft, FmCall *call, int position)
{
    const FmParameter *parameter = parameter_at(call, position);
    int bytes = part_at(call, position).partner;
    if (takes_input(call, bytes) && parameter->type.size < 4)
        draft->plan->max_size = parameter->type.size == 1 ? G_MAXINT8 : G_MAXINT16;
    g_autofree char *size = size_for(call, bytes);
    return pass_number(draft, call, parameter, size);
}

static char *fill_bytes(FmDraft *draft, FmCall *call, int position)
{
    const FmParameter *parameter = parameter_at(call, position);
    const char *bytes = bytes_for(call, position);
    if (parameter->type.depth == 1)
        return fm_memory_cast(&parameter->type, bytes);
    g_autofree char *start = g_strdup_printf("(%s)%s", parameter->type.target, bytes);
    return pass_variable(draft, call, parameter, start);
}

static char *fill_end(const FmCall *call, int position)
{
    int bytes = part_at(call, position).partner;
    g_autofree char *start =
        fm_memory_cast(&parameter_at(call, position)->type, bytes_for(call, bytes));
    g_autofree char *size = size_for(call, bytes);
    return part_at(call, position).kind == FM_PART_END ? g_strconcat(start, " + ", size, NULL)
                                                       : g_strdup(start);
}

static char *fill_string(FmDraft *draft, FmCall *call, int position)
{
    const FmType *type = &parameter_at(call, position)->type;
    bool is_input = takes_input(call, position);
    const char *name = fm_draft_name(draft, is_input ? "content" : "subject");
    const char *data = is_input ? "data" : "fuzz_subject",
               *size = is_input ? "size" : "fuzz_subject_size";
    const char *spelling = g_str_equal(type->name, "basic_string") && strstr(type->target, "<char")
                               ? "std::string"
                               : type->target;
    if (g_str_equal(type->name, "basic_string") || g_str_equal(type->name, "vector"))
        fm_code_add(call->step->setup, "%s %s(%s, %s + %s);", spelling, name, data, data, size);
    else
        fm_code_add(call->step->setup, "%s %s((%s::pointer)%s, %s);", spelling, name, spelling,
                    bytes_for(call, position), size);
    return g_strdup_printf(strstr(type->spelling, "&&") ? "std::move(%s)" : "%s", name);
}

/* Without those that name a file, a device or another machine. */
static GPtrArray *harmless_examples(const FmParameter *parameter)
{
    GPtrArray *examples = g_ptr_array_new();
    FM_EACH(char, example, parameter->examples) {
        if (g_str_equal(example, "\"127.0.0.1\"") ||
            !g_regex_match_simple("[/:]|\\w\\.[\\w.]*[a-z.]", example, G_REGEX_RAW, 0))
            g_ptr_array_add(examples, example);
    }
    return examples;
}

/* A string that steers the call: what the project's callers pass, or else nothing. */
static bool fill_setting(FmDraft *draft, FmCall *call, int position, FmArgument *argument)
{
    const FmParameter *parameter = parameter_at(call, position);
    bool is_text = part_at(call, position).kind == FM_PART_TEXT;
    g_autoptr(GPtrArray) examples = harmless_examples(parameter);
    bool is_free_text = call->stage == FM_STAGE_FOLLOW ||
                        (call->stage == FM_STAGE_FEED && !fm_roles_usually_null(parameter) &&
                         !fm_name_has(parameter->name, "mode enc* charset version locale"));
    if (is_text && fm_name_has(parameter->name, "mode") && call->callable->input != position) {
        argument->text = g_strdup("\"r\"");
    } else if (is_text && is_free_text) {
        argument->text = parameter->type.kind == FM_TYPE_CHAR
                             ? g_strdup("subject_text")
                             : fm_memory_cast(&parameter->type, "(uint8_t *)subject_text");
    } else if (is_text && parameter->type.is_const && examples->len > 0 &&
               parameter->type.kind == FM_TYPE_CHAR) {
        fm_values_choose(draft, parameter, examples, argument);
        argument->doubt = FM_DOUBT_CHOICE;
    } else if (fm_roles_accepts_null(call->callable->function, parameter)) {
        argument->text = g_strdup("NULL");
        argument->doubt = fm_roles_usually_null(parameter) ? FM_DOUBT_NONE : FM_DOUBT_NULL;
    } else if (is_text && parameter->type.is_const && parameter->type.kind == FM_TYPE_CHAR) {
        argument->text = g_strdup("\"fuzz\"");
        argument->doubt = FM_DOUBT_CHOICE;
    } else {
        return fm_draft_fail(draft, "It needs a second source of input, `%s`.", parameter->name);
    }
    return true;
}

static bool is_socket(const FmCall *call, const FmParameter *parameter)
{
    return parameter->uses & FM_USE_SOCKET || fm_name_has(parameter->name, "sock*") ||
           fm_words_any(call->callable->words, "sock*");
}

static char *fill_channel(FmDraft *draft, FmCall *call, int position)
{
    const FmParameter *parameter = parameter_at(call, position);
    switch (part_at(call, position).kind) {
    case FM_PART_READER:
        return g_strdup(fm_callbacks_reader(draft, &parameter->type));
    case FM_PART_FILE:
        return g_strdup(parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED)
                            ? "fdopen(fuzz_file(data, size), \"rb\")"
                            : "input_fp");
    case FM_PART_ISTREAM:
        return g_strdup(parameter->type.depth ? "&input_istream" : "input_istream");
    case FM_PART_PATH:
        return g_strdup(parameter->type.kind == FM_TYPE_STRING ? "std::string(input_path)"
                                                               : "input_path");
    case FM_PART_DESCRIPTOR:
        return g_strdup(is_socket(call, parameter) ? "input_socket" : "input_fd");
    default:
        return parameter->type.kind == FM_TYPE_CHAR
                   ? g_strdup("input_text")
                   : fm_memory_cast(&parameter->type, "(uint8_t *)input_text");
    }
}

bool fm_memory_fill_input(FmDraft *draft, FmCall *call, guint position, FmArgument *argument)
{
    const FmParameter *parameter = parameter_at(call, position);
    FmPartKind kind = part_at(call, position).kind;
    bool is_memory = kind == FM_PART_BYTES || kind == FM_PART_TEXT;
    if (is_memory && !parameter->type.is_const && parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED))
        return fm_draft_fail(draft, "It may free `%s`, or may leave that to its caller.",
                             parameter->name);
    if (kind == FM_PART_BYTES)
        argument->text = fill_bytes(draft, call, position);
    else if (kind == FM_PART_LENGTH)
        argument->text = fill_length(draft, call, position);
    else if (kind == FM_PART_END || kind == FM_PART_START)
        argument->text = fill_end(call, position);
    else if (kind == FM_PART_UNIT || kind == FM_PART_FINAL)
        argument->text = g_strdup(kind == FM_PART_FINAL && call->is_partial ? "0" : "1");
    else if (kind == FM_PART_STRING)
        argument->text = fill_string(draft, call, position);
    else if (takes_input(call, position))
        argument->text = fill_channel(draft, call, position);
    else
        return fill_setting(draft, call, position, argument);
    return argument->text ||
           fm_draft_fail(draft, "Its callback `%s` reads in an unknown way.", parameter->name);
}

/* The capacity of the buffer at `position`, for both its parameters: a number or a variable. */
static char *capacity_of(FmDraft *draft, FmCall *call, int position, int *option)
{
    const FmParameter *buffer = parameter_at(call, position);
    const FmParameter *capacity = parameter_at(call, part_at(call, position).partner);
    if (buffer->type.kind == FM_TYPE_RECORD || capacity->type.size == 1)
        return g_strdup_printf("%d", RECORD_CAPACITY);
    if (fm_words_any(call->callable->words, "image picture"))
        return g_strdup_printf("%d", IMAGE_CAPACITY);
    /* A jump out of the step would skip the call to free. */
    if (call->repeats || draft->plan->catches || parameter_at(call, position)->uses & FM_USE_STORED)
        return g_strdup_printf("%d", USUAL_CAPACITY);
    if (!*option)
        *option = fm_draft_option(draft) + 1;
    return g_strdup_printf("fuzz_number(%d, %d)", *option - 1, USUAL_CAPACITY);
}

/* The option that the other half of a buffer and its capacity has drawn already, or 0. */
static int partner_option(const FmCall *call, int position)
{
    guint partner = part_at(call, position).partner;
    return partner < call->step->arguments->len && (int)partner < position
               ? ((const FmArgument *)call->step->arguments->pdata[partner])->option
               : 0;
}

static void fill_buffer(FmDraft *draft, FmCall *call, int position, FmArgument *argument)
{
    const FmParameter *parameter = parameter_at(call, position);
    argument->option = partner_option(call, position);
    g_autofree char *capacity = capacity_of(draft, call, position, &argument->option);
    const char *element = parameter->type.kind == FM_TYPE_VOID ? "uint8_t" : parameter->type.target;
    const char *name = fm_draft_name(draft, "output");
    if (argument->option) {
        fm_code_add(call->step->setup, "%s *%s = (%s *)calloc(%s, 1);", element, name, element,
                    capacity);
        fm_code_add(call->step->cleanup, "free(%s);", name);
    } else {
        fm_code_add(call->step->setup, "%s%s %s[%s] = {%s};",
                    parameter->uses & FM_USE_STORED || strlen(capacity) > 4 ? "static " : "",
                    element, name, capacity, draft->plan->language == FM_LANGUAGE_CXX ? "" : "0");
    }
    if (fm_type_is_bytes(&parameter->type))
        g_strlcpy(call->space, name, sizeof call->space);
    argument->text = g_strdup(name);
}

static void fill_capacity(FmDraft *draft, FmCall *call, int position, FmArgument *argument)
{
    argument->option = partner_option(call, position);
    g_autofree char *capacity =
        capacity_of(draft, call, part_at(call, position).partner, &argument->option);
    argument->text = pass_number(draft, call, parameter_at(call, position), capacity);
}

static void fill_space(FmCall *call, int position, FmArgument *argument)
{
    const FmType *type = &parameter_at(call, position)->type;
    argument->text = type->kind == FM_TYPE_VOID ? g_strdup("fuzz_space")
                                                : g_strdup_printf("(%s *)fuzz_space", type->target);
    argument->doubt = FM_DOUBT_ROOM;
    /* What an earlier input left there must not be taken for text to append to. */
    if (type->kind == FM_TYPE_CHAR)
        fm_strings_add_once(call->step->setup, "fuzz_space[0] = 0;");
    if (fm_type_is_bytes(type))
        g_strlcpy(call->space, "(uint8_t *)fuzz_space", sizeof call->space);
}

static void fill_value(FmDraft *draft, FmCall *call, int position, FmArgument *argument)
{
    const FmParameter *parameter = parameter_at(call, position);
    const FmType *type = &parameter->type;
    if (type->kind == FM_TYPE_STRING || type->kind == FM_TYPE_OTHER ||
        type->kind == FM_TYPE_OSTREAM) {
        const char *name = fm_draft_name(draft, "output");
        fm_code_add(call->step->setup, "%s %s;",
                    type->kind == FM_TYPE_OSTREAM ? "std::ostringstream" : type->target, name);
        argument->text = g_strconcat(type->depth ? "&" : "", name, NULL);
        return;
    }
    bool is_pointer = type->depth + type->is_reference == 2;
    g_autofree char *zero =
        type->kind == FM_TYPE_ENUM ? g_strdup_printf("(%s)0", type->target) : g_strdup("0");
    bool is_limit = !is_pointer && fm_name_has(parameter->name, "*limit") && type->size >= 4;
    argument->text = pass_variable(draft, call, parameter,
                                   is_pointer ? "NULL"
                                   : is_limit ? "1 << 26"
                                              : zero);
    argument->doubt = FM_DOUBT_ROOM;
}

bool fm_memory_fill_output(FmDraft *draft, FmCall *call, guint position, FmArgument *argument)
{
    const FmParameter *parameter = parameter_at(call, position);
    switch (part_at(call, position).kind) {
    case FM_PART_BUFFER:
    case FM_PART_SPACE:
        if (parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED))
            return fm_draft_fail(draft, "It may free `%s`.", parameter->name);
        if (part_at(call, position).kind == FM_PART_BUFFER)
            fill_buffer(draft, call, position, argument);
        else
            fill_space(call, position, argument);
        return true;
    case FM_PART_CAPACITY:
        fill_capacity(draft, call, position, argument);
        return true;
    case FM_PART_COUNT: {
        g_autofree char *count = g_strdup_printf("%d", USUAL_COUNT);
        argument->text = pass_number(draft, call, parameter, count);
        return true;
    }
    default:
        if (parameter->type.kind != FM_TYPE_FILE)
            fill_value(draft, call, position, argument);
        else if (parameter->uses & (FM_USE_FREED | FM_USE_ADOPTED))
            return fm_draft_fail(draft, "It may close `%s`.", parameter->name);
        else
            argument->text = g_strdup("fuzz_sink()");
        return true;
    }
}

static const FmParameter *find_field(const FmDefinition *definition, bool is_pointer,
                                     const char *first, const char *second)
{
    FM_EACH(const FmParameter, field, definition->fields) {
        bool fits = is_pointer ? field->type.depth == 1 && !field->type.length &&
                                     fm_type_is_bytes(&field->type)
                               : field->type.depth == 0 && field->type.kind == FM_TYPE_INTEGER;
        if (fits && fm_name_has(field->name, first) && fm_name_has(field->name, second))
            return field;
    }
    return NULL;
}

FmWindow fm_memory_window(const FmDefinition *definition)
{
    static const char pointers[] = "data buf buffer bytes ptr p src str start base input";
    static const char lengths[] = "len length size n";
    enum {
        MOST_SPAN_FIELDS = 4
    };
    if (!definition)
        return (FmWindow){0};
    FmWindow stream = {
        find_field(definition, true, "next", "in"), find_field(definition, false, "avail", "in"),
        find_field(definition, true, "next", "out"), find_field(definition, false, "avail", "out")};
    if (stream.in && stream.in_size && stream.out && stream.out_size)
        return stream;
    FmWindow span = {find_field(definition, true, pointers, pointers),
                     find_field(definition, false, lengths, lengths)};
    FM_EACH(const FmParameter, field, definition->fields) {
        if (field != span.in &&
            (field->type.depth > 0 || fm_name_has(field->name, "cap* alloc* max*")))
            return (FmWindow){0};
    }
    bool is_span = span.in && span.in_size && span.in->type.is_const && !definition->is_class &&
                   definition->fields->len <= MOST_SPAN_FIELDS;
    return is_span ? span : (FmWindow){0};
}

void fm_memory_attach(const FmWindow *window, const FmObject *object, GPtrArray *lines)
{
    const char *access = object->is_pointer ? "->" : ".";
    g_autofree char *bytes = fm_memory_cast(&window->in->type, "input_bytes");
    fm_code_add(lines, "%s%s%s = %s;", object->name, access, window->in->name, bytes);
    fm_code_add(lines, "%s%s%s = size;", object->name, access, window->in_size->name);
}
