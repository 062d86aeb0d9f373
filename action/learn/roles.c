#include "learn/roles.h"

#include <string.h>

#include "api/names.h"

typedef struct {
    const FmApiFunction *function;
    FmArg *args;
    int count;
    guint lengths;
} Signature;

/* How sure we are that an integer is the length of the memory beside it. */
typedef enum {
    NO_LENGTH,
    PERHAPS_LENGTH,
    SURELY_LENGTH,
} Likeness;

bool fm_roles_is_bytes(const FmType *type)
{
    return type->kind == FM_TYPE_CHAR || type->kind == FM_TYPE_BYTE || type->kind == FM_TYPE_VOID;
}

bool fm_roles_is_number(const FmType *type)
{
    return type->kind >= FM_TYPE_BOOL && type->kind <= FM_TYPE_ENUM;
}

bool fm_roles_is_input(FmArgKind kind)
{
    return kind >= FM_ARG_BYTES && kind <= FM_ARG_FRAME;
}

bool fm_roles_usually_null(const FmParameter *parameter)
{
    return fm_strings_contain(parameter->examples, "NULL");
}

bool fm_roles_accepts_null(const FmApiFunction *function, const FmParameter *parameter)
{
    if (parameter->type.depth == 0 || parameter->type.is_reference || parameter->type.is_smart)
        return false;
    bool is_unused = function->is_analysed && parameter->uses == 0;
    return fm_roles_usually_null(parameter) || is_unused ||
           (parameter->uses & (FM_USE_CHECKED | FM_USE_UNCHECKED)) == FM_USE_CHECKED;
}

int fm_roles_callback_buffer(const FmType *callback)
{
    /* User data may stand before the buffer, and a block's number after that. */
    int found = -1;
    for (guint i = 1; i + 1 < callback->signature->len; i++) {
        const FmType *type = callback->signature->pdata[i],
                     *next = callback->signature->pdata[i + 1];
        if (fm_roles_is_bytes(type) && type->depth == 1 && next->kind == FM_TYPE_INTEGER &&
            !next->is_reference && next->depth <= (i > 1) &&
            (found < 0 ||
             ((const FmType *)callback->signature->pdata[found])->kind == FM_TYPE_VOID))
            found = (int)i;
    }
    return found;
}

bool fm_roles_is_reader(const FmType *callback)
{
    int buffer = callback->kind == FM_TYPE_FUNCTION && callback->depth == 1
                     ? fm_roles_callback_buffer(callback)
                     : -1;
    if (buffer < 0)
        return false;
    const FmType *type = callback->signature->pdata[buffer],
                 *result = callback->signature->pdata[0];
    /* With nothing but a pointer to void before it, a number is more often an event or a position.
     */
    bool is_event =
        buffer == 1 && type->kind == FM_TYPE_VOID &&
        (callback->signature->len == 3
             ? result->kind == FM_TYPE_VOID
             : ((const FmType *)callback->signature->pdata[callback->signature->len - 1])->depth ==
                   0);
    return !type->is_const && result->depth == 0 && !is_event &&
           (result->kind != FM_TYPE_VOID || buffer <= 2);
}

/* The parameter at `position` where it has no role yet, or NULL. */
static const FmParameter *unclaimed(const Signature *signature, int position)
{
    bool is_free = position >= 0 && position < signature->count &&
                   signature->args[position].kind == FM_ARG_UNKNOWN;
    return is_free ? signature->function->parameters->pdata[position] : NULL;
}

static void claim(Signature *signature, int position, FmArgKind kind, int partner)
{
    signature->args[position] = (FmArg){kind, partner};
}

static bool has_arg(const Signature *signature, FmArgKind kind)
{
    for (int i = 0; i < signature->count; i++)
        if (signature->args[i].kind == kind)
            return true;
    return false;
}

static bool has_type(const Signature *signature, FmTypeKind kind)
{
    FM_EACH(const FmParameter, parameter, signature->function->parameters)
        if (parameter->type.kind == kind)
            return true;
    return false;
}

static Likeness likeness(const Signature *signature, int position, const FmParameter *memory)
{
    const FmParameter *number = unclaimed(signature, position);
    if (!number || number->type.depth > 1 ||
        (number->type.kind != FM_TYPE_INTEGER && number->type.kind != FM_TYPE_BYTE))
        return NO_LENGTH;
    if (position < 32 && signature->lengths & 1U << position)
        return SURELY_LENGTH;
    /* Before another word, an n says only that it is a number. */
    bool has_prefix =
        number->name[0] == 'n' && (number->name[1] == '_' || g_ascii_isupper(number->name[1]));
    bool is_named = fm_names_suggest(number->name + has_prefix, FM_NAMES_LENGTH);
    bool is_text = memory->type.is_const && memory->uses & FM_USE_STRING;
    bool is_wide = number->type.size == sizeof(size_t);
    if (fm_names_suggest(number->name, FM_NAMES_NO_LENGTH) ||
        (number->uses & FM_USE_MASK && number->constants->len > 1 && !is_named))
        return NO_LENGTH;
    if (number->type.depth == 1 || number->type.is_reference) {
        bool is_given = number->uses & FM_USE_READ || !signature->function->is_analysed;
        return number->type.kind == FM_TYPE_INTEGER && !is_text &&
                       (is_given || !memory->type.is_const) && (is_wide || is_named)
                   ? SURELY_LENGTH
                   : NO_LENGTH;
    }
    if (number->type.size == 1)
        return is_named ? SURELY_LENGTH : NO_LENGTH;
    bool is_size = strstr(number->type.spelling, "size_t") ||
                   g_str_equal(number->type.spelling, "unsigned long");
    bool may_be_text = memory->type.kind == FM_TYPE_CHAR && memory->type.is_const;
    bool is_measure =
        number->uses & (is_text ? FM_USE_SIZE : FM_USE_SIZE | FM_USE_INDEX | FM_USE_CHECKED);
    if (memory->uses & FM_USE_STRING && !is_size && !is_measure)
        return NO_LENGTH;
    if (is_named && !is_size && signature->function->is_analysed && !number->uses)
        return PERHAPS_LENGTH;
    if (is_named || (is_size && (is_measure || !may_be_text)))
        return SURELY_LENGTH;
    bool is_always_zero = number->examples->len == 1 && fm_strings_contain(number->examples, "0");
    if (is_text || is_always_zero || number->constants->len > 1 ||
        (may_be_text && number->examples->len > 0))
        return NO_LENGTH;
    return number->uses & (FM_USE_SIZE | FM_USE_INDEX) ? SURELY_LENGTH : PERHAPS_LENGTH;
}

/* The position of the length of some memory, or -1. */
static int find_length(Signature *signature, int position, Likeness *found)
{
    const FmParameter *memory = unclaimed(signature, position),
                      *next = unclaimed(signature, position + 1);
    Likeness first = likeness(signature, position + 1, memory),
             second = likeness(signature, position + 2, memory);
    if (first && second && memory->type.kind == FM_TYPE_VOID && next->type.depth == 0 &&
        g_str_equal(next->type.spelling, unclaimed(signature, position + 2)->type.spelling) &&
        fm_strings_contain(next->examples, "1")) {
        claim(signature, position + 1, FM_ARG_UNIT, position);
        return *found = second, position + 2;
    }
    if (first)
        return *found = first, position + 1;
    /* As in (source, destination, source size, capacity), or (bytes, &position, size). */
    bool is_paired =
        next ? next->type.depth == 1 && !next->type.is_const && memory->type.is_const &&
                   (fm_roles_is_bytes(&next->type) ? likeness(signature, position + 3, next) > 0
                                                   : next->type.size == sizeof(size_t))
             : position + 1 < signature->count &&
                   signature->args[position + 1].partner == position - 1;
    if (is_paired && second)
        return *found = second, position + 2;
    *found = likeness(signature, position - 1, memory);
    bool is_text = memory->type.kind == FM_TYPE_CHAR && memory->type.is_const;
    /* A number before the bytes is their length only if the body does something with it. */
    bool is_idle =
        *found && signature->function->is_analysed && !unclaimed(signature, position - 1)->uses;
    return *found == SURELY_LENGTH && !is_idle && (!is_text || signature->lengths) ? position - 1
                                                                                   : -1;
}

/* Such a number can tell the function nothing of its input. */
static bool is_only_written(const Signature *signature, int position)
{
    const FmParameter *number = signature->function->parameters->pdata[position];
    return (number->uses & (FM_USE_READ | FM_USE_WRITTEN)) == FM_USE_WRITTEN;
}

static bool is_sink(const FmParameter *parameter)
{
    return (parameter->uses & (FM_USE_SOURCE | FM_USE_SINK)) == FM_USE_SINK;
}

static bool is_output(const Signature *signature, const FmParameter *parameter)
{
    if (parameter->type.is_const)
        return false;
    int access = parameter->uses & (FM_USE_READ | FM_USE_WRITTEN);
    if (access == FM_USE_WRITTEN)
        return true;
    if (access == FM_USE_READ || fm_names_suggest(parameter->name, FM_NAMES_INPUT))
        return false;
    if (has_arg(signature, FM_ARG_BYTES) || has_arg(signature, FM_ARG_TEXT) ||
        has_arg(signature, FM_ARG_FRAME) || fm_names_suggest(parameter->name, FM_NAMES_OUTPUT))
        return true;
    bool has_source = signature->function->kind == FM_CALL_METHOD ||
                      has_type(signature, FM_TYPE_RECORD) || has_type(signature, FM_TYPE_FILE);
    return has_source &&
           (access || !(parameter->uses & FM_USE_STORED) || signature->function->reads_stream);
}

/* An end is compared with, or subtracted from, but never read. */
static bool claim_range(Signature *signature, int position)
{
    const FmParameter *begin = unclaimed(signature, position),
                      *end = unclaimed(signature, position + 1);
    if (!end || end->type.depth != 1 || end->type.kind != begin->type.kind ||
        is_output(signature, begin))
        return false;
    bool is_never_read = signature->function->is_analysed && begin->uses & FM_USE_READ &&
                         !(begin->uses & FM_USE_STRING) &&
                         !(end->uses & (FM_USE_READ | FM_USE_WRITTEN)) && end->examples->len == 0 &&
                         end->type.is_const == begin->type.is_const;
    /* Two pointers to void are more often an object and its user's data. */
    is_never_read &= begin->type.kind != FM_TYPE_VOID || begin->uses & FM_USE_ARRAY;
    if (!is_never_read && !fm_names_suggest(end->name, FM_NAMES_END))
        return false;
    claim(signature, position, FM_ARG_BYTES, position + 1);
    bool is_end = true;
    for (int i = position + 1; (end = unclaimed(signature, i)); i++, is_end = !is_end) {
        if (end->type.depth != 1 || end->type.kind != begin->type.kind)
            break;
        claim(signature, i, is_end ? FM_ARG_END : FM_ARG_START, position);
    }
    return true;
}

static FmArgKind text_kind(const Signature *signature, int position, FmArgKind plain)
{
    const FmParameter *parameter = unclaimed(signature, position),
                      *next = unclaimed(signature, position + 1);
    bool has_values = (signature->function->is_variadic && position == signature->count - 1) ||
                      (next && strstr(next->type.spelling, "va_list"));
    if (has_values || parameter->uses & FM_USE_COMMAND)
        return FM_ARG_FORBIDDEN;
    bool is_taken_apart = signature->function->is_analysed &&
                          parameter->uses & (FM_USE_ARRAY | FM_USE_READ) &&
                          !signature->function->reads_stream;
    return parameter->uses & FM_USE_PATH ||
                   (!is_taken_apart && fm_names_suggest(parameter->name, FM_NAMES_PATH))
               ? FM_ARG_PATH
               : plain;
}

static void claim_output(Signature *signature, int position, int length, Likeness sure)
{
    const FmParameter *buffer = unclaimed(signature, position),
                      *count = unclaimed(signature, length);
    /* Only a length in bytes, or of a byte array, says exactly how much room there must be. */
    bool is_exact =
        count && length > position && sure == SURELY_LENGTH && fm_roles_is_bytes(&buffer->type) &&
        (buffer->type.kind != FM_TYPE_VOID || count->type.size == sizeof(size_t)) &&
        (count->type.depth + count->type.is_reference == 0 || count->uses & FM_USE_READ);
    claim(signature, position, is_exact ? FM_ARG_BUFFER : FM_ARG_SPACE, length);
    if (count)
        claim(signature, length, is_exact ? FM_ARG_CAPACITY : FM_ARG_COUNT, position);
}

static void claim_memory(Signature *signature, int position)
{
    const FmParameter *parameter = unclaimed(signature, position);
    const FmType *type = &parameter->type;
    bool is_bytes = fm_roles_is_bytes(type);
    bool is_text =
        type->length == 0 && (type->kind == FM_TYPE_CHAR ||
                              (type->kind == FM_TYPE_BYTE && parameter->uses & FM_USE_STRING));
    FmArgKind as_text = is_text ? text_kind(signature, position, FM_ARG_TEXT) : FM_ARG_UNKNOWN;
    if (as_text == FM_ARG_PATH || as_text == FM_ARG_FORBIDDEN || parameter->uses & FM_USE_MODE) {
        claim(signature, position, as_text, -1);
        return;
    }
    if (is_bytes && claim_range(signature, position))
        return;
    bool is_array =
        is_bytes || type->is_const || type->length > 0 || parameter->uses & FM_USE_ARRAY;
    Likeness sure = NO_LENGTH;
    int length = is_array && type->length == 0 ? find_length(signature, position, &sure) : -1;
    if (type->kind == FM_TYPE_VOID && !(parameter->uses & FM_USE_ARRAY) &&
        (sure != SURELY_LENGTH || length < 0 ||
         (!type->is_const && has_type(signature, FM_TYPE_FUNCTION)))) {
        bool is_filled =
            (parameter->uses & (FM_USE_READ | FM_USE_WRITTEN)) == FM_USE_WRITTEN ||
            (parameter->uses & FM_USE_STORED && signature->function->allocates && !type->is_const &&
             !has_type(signature, FM_TYPE_FUNCTION) && !fm_roles_usually_null(parameter) &&
             signature->function->result.depth == 0);
        claim(signature, position, is_filled && position > 0 ? FM_ARG_SPACE : FM_ARG_USER_DATA, -1);
    } else if (!is_array) {
        claim(signature, position, FM_ARG_VALUE_OUT, -1);
    } else if (is_output(signature, parameter) || (!is_bytes && !type->is_const)) {
        claim_output(signature, position, length, sure);
    } else if (type->kind == FM_TYPE_ENUM || type->kind == FM_TYPE_BOOL) {
        claim(signature, position, FM_ARG_FORBIDDEN, -1);
    } else if (length >= 0 && !is_only_written(signature, length)) {
        claim(signature, position, FM_ARG_BYTES, length);
        claim(signature, length, FM_ARG_LENGTH, position);
        signature->args[position].is_unsure = signature->args[length].is_unsure =
            sure != SURELY_LENGTH;
    } else if (type->kind != FM_TYPE_VOID) {
        claim(signature, position, as_text ?: FM_ARG_FRAME, -1);
    }
}

static bool is_switch(const FmParameter *parameter)
{
    FM_EACH(const char, example, parameter->examples)
        if (g_ascii_isdigit(*example) && !g_str_equal(example, "0") && !g_str_equal(example, "1"))
            return false;
    return parameter->type.kind != FM_TYPE_ENUM && parameter->type.size <= (int)sizeof(int) &&
           !(parameter->uses & (FM_USE_MASK | FM_USE_INDEX | FM_USE_SIZE | FM_USE_CHECKED)) &&
           parameter->constants->len <= 2;
}

static FmArgKind number_kind(const Signature *signature, int position)
{
    const FmParameter *parameter = unclaimed(signature, position);
    if (parameter->type.kind == FM_TYPE_INTEGER && parameter->uses & FM_USE_DESCRIPTOR &&
        !has_arg(signature, FM_ARG_DESCRIPTOR))
        return FM_ARG_DESCRIPTOR;
    const FmParameter *first = signature->function->parameters->pdata[0];
    bool has_context = first->type.kind == FM_TYPE_RECORD && !first->type.is_const;
    return has_context && position == 3 && signature->count == 4 &&
                   signature->args[2].kind == FM_ARG_LENGTH && is_switch(parameter) &&
                   signature->function->result.depth == 0
               ? FM_ARG_FINAL
               : FM_ARG_NUMBER;
}

static FmArgKind other_kind(Signature *signature, int position)
{
    const FmParameter *parameter = unclaimed(signature, position);
    const FmType *type = &parameter->type;
    bool is_writable = type->is_reference && !type->is_const && !strstr(type->spelling, "&&");
    switch (type->kind) {
    case FM_TYPE_FUNCTION:
        return type->depth != 1                                                 ? FM_ARG_UNKNOWN
               : fm_roles_is_reader(type) && !has_arg(signature, FM_ARG_READER) ? FM_ARG_READER
                                                                                : FM_ARG_CALLBACK;
    case FM_TYPE_FILE:
        return type->depth != 1 ? FM_ARG_UNKNOWN
               : is_sink(parameter) || has_arg(signature, FM_ARG_FILE) ||
                       has_arg(signature, FM_ARG_BYTES)
                   ? FM_ARG_SINK
                   : FM_ARG_FILE;
    case FM_TYPE_ISTREAM:
        return FM_ARG_ISTREAM;
    case FM_TYPE_OSTREAM:
        return FM_ARG_SINK;
    case FM_TYPE_STRING:
        if (type->depth > 0 || is_writable)
            return type->is_const || type->depth > 1 ? FM_ARG_UNKNOWN : FM_ARG_VALUE_OUT;
        return text_kind(signature, position, FM_ARG_STRING);
    case FM_TYPE_RECORD:
        if (type->is_smart || type->depth + type->is_reference > 2)
            return FM_ARG_UNKNOWN;
        if (type->depth + type->is_reference < 2)
            return FM_ARG_OBJECT;
        return parameter->uses & FM_USE_ARRAY || strstr(type->target, "*const") ? FM_ARG_UNKNOWN
                                                                                : FM_ARG_OBJECT_OUT;
    case FM_TYPE_OTHER:
        return is_writable ? FM_ARG_VALUE_OUT : FM_ARG_UNKNOWN;
    default:
        break;
    }
    if (type->depth == 2 && type->kind == FM_TYPE_BYTE && !type->is_const &&
        parameter->uses & FM_USE_ARRAY)
        return FM_ARG_ROWS;
    if (type->depth == 2)
        return parameter->uses & FM_USE_ARRAY || strstr(type->target, "*const") ||
                       (parameter->uses & (FM_USE_STORED | FM_USE_READ) &&
                        !(parameter->uses & FM_USE_WRITTEN))
                   ? FM_ARG_UNKNOWN
                   : FM_ARG_VALUE_OUT;
    if (is_writable)
        return FM_ARG_VALUE_OUT;
    return type->depth > 0 ? FM_ARG_UNKNOWN : number_kind(signature, position);
}

/* A pointer to a pointer into the input, which the call moves on: (const uint8_t **, size_t). */
static void claim_cursor(Signature *signature, int position)
{
    const FmParameter *cursor = unclaimed(signature, position);
    if ((cursor->uses & (FM_USE_READ | FM_USE_WRITTEN)) != (FM_USE_READ | FM_USE_WRITTEN) ||
        has_arg(signature, FM_ARG_BYTES) ||
        likeness(signature, position + 1, cursor) != SURELY_LENGTH)
        return;
    claim(signature, position, FM_ARG_BYTES, position + 1);
    claim(signature, position + 1, FM_ARG_LENGTH, position);
}

/* An array of records that the call fills, with its capacity after it. */
static void claim_records(Signature *signature, int position)
{
    const FmParameter *records = unclaimed(signature, position),
                      *count = unclaimed(signature, position + 1);
    if (count && count->type.kind == FM_TYPE_INTEGER && count->type.depth == 0 &&
        records->uses & FM_USE_ARRAY && position > 0) {
        claim(signature, position, FM_ARG_SPACE, position + 1);
        claim(signature, position + 1, FM_ARG_COUNT, position);
    }
}

FmArg *fm_roles_classify(const FmApiFunction *function, guint lengths)
{
    int count = (int)function->parameters->len;
    Signature signature = {function, g_new0(FmArg, count + 1), count, lengths};
    for (int i = 0; i < count; i++)
        signature.args[i].partner = -1;
    /* Constant memory first: what is left beside an input is its output. */
    for (int step = 0; step < 2 * count; step++) {
        const FmParameter *parameter = unclaimed(&signature, step % count);
        if (!parameter || parameter->type.is_const != (step < count) ||
            parameter->type.is_reference)
            continue;
        const FmType *type = &parameter->type;
        if (type->depth == 1 && (fm_roles_is_bytes(type) || fm_roles_is_number(type)))
            claim_memory(&signature, step % count);
        else if (type->depth == 2 && type->is_const && fm_roles_is_bytes(type))
            claim_cursor(&signature, step % count);
        else if (type->depth == 1 && type->kind == FM_TYPE_RECORD && type->size && !type->is_const)
            claim_records(&signature, step % count);
    }
    for (int i = 0; i < count; i++)
        if (unclaimed(&signature, i))
            claim(&signature, i, other_kind(&signature, i), -1);
    return signature.args;
}

int fm_roles_find_input(const FmApiFunction *function, const FmArg *args)
{
    int best = -1, best_rank = G_MAXINT;
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        if (!fm_roles_is_input(args[i].kind) || parameter->uses & FM_USE_MODE ||
            is_sink(parameter) ||
            (fm_roles_usually_null(parameter) &&
             !(args[i].kind == FM_ARG_BYTES && parameter->uses & FM_USE_READ)))
            continue;
        /* What is only kept, or opened by nobody, labels the text that is taken apart. */
        bool is_label = args[i].kind == FM_ARG_PATH
                            ? !(parameter->uses & FM_USE_PATH)
                            : args[i].kind >= FM_ARG_STRING &&
                                  !(parameter->uses & (FM_USE_ARRAY | FM_USE_STORED));
        int rank =
            (int)args[i].kind + FM_ARG_FRAME * (is_label + 2 * fm_roles_usually_null(parameter));
        if (rank < best_rank) {
            best = (int)i;
            best_rank = rank;
        }
    }
    return best;
}
