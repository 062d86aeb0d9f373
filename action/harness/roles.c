#include "harness/roles.h"

#include <string.h>

#include "harness/words.h"

static const char not_lengths[] = "offset off pos position index idx width height stride pitch "
                                  "flag* option* opts mode type depth level start seed limit";
static const char output_names[] = "out* dst dest* result* target to reply response rsp err* *out";
static const char input_names[] = "in input* src source from *in";
static const char end_names[] = "*end last limit stop e range";
static const char user_names[] = "user* *data ctx context opaque arg* cookie closure priv* client "
                                 "state baton payload param ud";
static const char path_names[] = "*filename fname filepath pathname file fn";
/* Strings that steer a call, and are seldom what it works on. */
static const char setting_names[] = "mode encoding enc charset key name prefix suffix sep* delim* "
                                    "indent* version url uri base label tag locale option*";

typedef struct {
    const FmApiFunction *function;
    char *words;
    FmPart *parts;
    int count;
} Signature;

bool fm_type_is_bytes(const FmType *type)
{
    return type->kind == FM_TYPE_CHAR || type->kind == FM_TYPE_BYTE || type->kind == FM_TYPE_VOID;
}

bool fm_type_is_number(const FmType *type)
{
    return type->kind == FM_TYPE_BOOL || type->kind == FM_TYPE_CHAR || type->kind == FM_TYPE_BYTE ||
           type->kind == FM_TYPE_INTEGER || type->kind == FM_TYPE_FLOAT ||
           type->kind == FM_TYPE_ENUM;
}

bool fm_roles_usually_null(const FmParameter *parameter)
{
    return fm_strings_contain(parameter->examples, "NULL");
}

bool fm_roles_accepts_null(const FmApiFunction *function, const FmParameter *parameter)
{
    if (parameter->type.depth == 0 || parameter->type.is_reference || parameter->type.is_smart)
        return false;
    if (fm_roles_usually_null(parameter))
        return true;
    bool is_unused = function->is_analysed && parameter->uses == 0;
    return is_unused || (parameter->uses & (FM_USE_CHECKED | FM_USE_UNCHECKED)) == FM_USE_CHECKED;
}

int fm_roles_callback_buffer(const FmType *callback)
{
    /* The buffer is the last byte pointer before an integer; user data may stand before it. */
    for (guint i = 1; i + 1 < callback->signature->len; i++) {
        const FmType *type = callback->signature->pdata[i],
                     *next = callback->signature->pdata[i + 1];
        if (fm_type_is_bytes(type) && type->depth == 1 && next->kind == FM_TYPE_INTEGER &&
            next->depth == 0 && !next->is_reference)
            return (int)i;
    }
    return -1;
}

/* The parameter at `position` where it has no role yet, or NULL. */
static const FmParameter *unclaimed(const Signature *signature, int position)
{
    bool is_free = position >= 0 && position < signature->count &&
                   signature->parts[position].kind == FM_PART_UNKNOWN;
    return is_free ? signature->function->parameters->pdata[position] : NULL;
}

static void claim(Signature *signature, int position, FmPartKind kind, int partner)
{
    signature->parts[position] = (FmPart){kind, partner};
}

static bool is_length(const FmParameter *parameter, const FmParameter *buffer)
{
    if (!parameter || parameter->type.depth > 1 || fm_name_has(parameter->name, not_lengths))
        return false;
    const FmType *type = &parameter->type;
    bool is_named = fm_name_has(parameter->name, fm_words_length);
    if (type->kind != FM_TYPE_INTEGER)
        return type->kind == FM_TYPE_BYTE && type->depth == 0 && is_named;
    if ((type->depth == 1 || type->is_reference) && buffer->type.is_const &&
        buffer->uses & FM_USE_STRING)
        return false;
    if (type->depth == 1 || type->is_reference)
        return is_named || (!*parameter->name && type->size == sizeof(size_t));
    /* After a C string, "count" or "max" is more often about something else. */
    if (buffer->type.is_const && buffer->uses & FM_USE_STRING)
        return fm_name_has(parameter->name, "*len *length *size sz *bytes n");
    return is_named || !*parameter->name || strstr(type->spelling, "size_t") ||
           (!buffer->type.is_const && fm_name_has(parameter->name, "max* frames samples items"));
}

/* Whether `length` is named after another parameter than `buffer`, as out_len is after out. */
static bool belongs_elsewhere(const Signature *signature, const FmParameter *length,
                              const FmParameter *buffer)
{
    if (*buffer->name && strstr(length->name, buffer->name))
        return false;
    FM_EACH(const FmParameter, other, signature->function->parameters) {
        if (other != length && other->type.depth > 0 && strlen(other->name) > 1 &&
            g_str_has_prefix(length->name, other->name))
            return true;
    }
    return buffer->type.is_const && length->type.depth == 1 &&
           fm_name_has(length->name, output_names);
}

static bool is_element_size(const FmParameter *parameter)
{
    return parameter && g_regex_match_simple("^(el(em(ent)?|t)|item)_?(size|sz)$", parameter->name,
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static int find_length(Signature *signature, int position)
{
    const FmParameter *buffer = unclaimed(signature, position);
    for (int i = 0; *buffer->name && i < signature->count; i++) {
        const FmParameter *other = unclaimed(signature, i);
        if (i != position && is_length(other, buffer) && strlen(buffer->name) > 1 &&
            g_str_has_prefix(other->name, buffer->name) && other->type.depth == 0)
            return i;
    }
    const FmParameter *next = unclaimed(signature, position + 1);
    const FmParameter *second = unclaimed(signature, position + 2);
    if (is_length(next, buffer) && is_length(second, buffer) &&
        (fm_name_has(next->name, "size") || is_element_size(next)) &&
        fm_name_has(second->name, "nmemb nitems count n items")) {
        claim(signature, position + 1, FM_PART_UNIT, position);
        return position + 2;
    }
    if (is_element_size(next))
        return -1;
    if (is_length(next, buffer) && !belongs_elsewhere(signature, next, buffer))
        return position + 1;
    /* As in (source, destination, source size, capacity). */
    bool is_paired =
        (next && next->type.depth == 1 && fm_type_is_bytes(&next->type) && !next->type.is_const &&
         buffer->type.is_const && is_length(unclaimed(signature, position + 3), next)) ||
        (position > 0 && position + 1 < signature->count &&
         signature->parts[position + 1].kind == FM_PART_LENGTH &&
         signature->parts[position + 1].partner == position - 1);
    if ((is_paired || (next && fm_name_has(next->name, "pos offset"))) && is_length(second, buffer))
        return position + 2;
    const FmParameter *previous = unclaimed(signature, position - 1);
    bool before = is_length(previous, buffer) && !belongs_elsewhere(signature, previous, buffer);
    return before ? position - 1 : -1;
}

static bool has_part(const Signature *signature, FmPartKind kind)
{
    for (int i = 0; i < signature->count; i++) {
        if (signature->parts[i].kind == kind)
            return true;
    }
    return false;
}

static bool has_type(const Signature *signature, FmTypeKind kind)
{
    FM_EACH(const FmParameter, parameter, signature->function->parameters) {
        if (parameter->type.kind == kind)
            return true;
    }
    return false;
}

static bool is_output(const Signature *signature, const FmParameter *parameter)
{
    if (parameter->type.is_const || fm_name_has(parameter->name, input_names))
        return false;
    int access = parameter->uses & (FM_USE_READ | FM_USE_WRITTEN);
    if (access == FM_USE_WRITTEN || fm_name_has(parameter->name, output_names) ||
        has_part(signature, FM_PART_BYTES) || has_part(signature, FM_PART_TEXT))
        return true;
    bool has_source = signature->function->kind == FM_CALL_METHOD ||
                      has_type(signature, FM_TYPE_RECORD) || has_type(signature, FM_TYPE_FILE);
    if (access == FM_USE_READ && !(parameter->uses & FM_USE_STORED))
        return false;
    return has_source &&
           (fm_words_any(signature->words, "read* *read get* recv receive next to copy") ||
            fm_words_any(signature->words, fm_words_print));
}

static bool claim_range(Signature *signature, int position)
{
    const FmParameter *begin = unclaimed(signature, position);
    const FmParameter *end = unclaimed(signature, position + 1);
    if (!end || end->type.depth != 1 || end->type.kind != begin->type.kind ||
        !fm_name_has(end->name, end_names) || is_output(signature, begin))
        return false;
    claim(signature, position, FM_PART_BYTES, position + 1);
    for (int i = position + 1; (end = unclaimed(signature, i)); i++) {
        if (end->type.depth != 1 || end->type.kind != begin->type.kind)
            break;
        if (fm_name_has(end->name, end_names))
            claim(signature, i, FM_PART_END, position);
        else if (fm_name_has(end->name, "start at cur* pos"))
            claim(signature, i, FM_PART_START, position);
    }
    return true;
}

static bool is_path(const Signature *signature, const FmParameter *parameter)
{
    if (parameter->uses & FM_USE_PATH)
        return true;
    /* The body shows that a "path" which is taken apart, and never opened, is plain text. */
    if (signature->function->is_analysed && parameter->uses & (FM_USE_ARRAY | FM_USE_READ) &&
        !fm_words_any(signature->words, "file open"))
        return false;
    return fm_name_has(parameter->name, path_names) || fm_name_has(parameter->name, "path");
}

static FmPartKind text_kind(const Signature *signature, int position, FmPartKind plain)
{
    const FmParameter *parameter = unclaimed(signature, position);
    const FmParameter *next = unclaimed(signature, position + 1);
    bool has_values = (signature->function->is_variadic && position == signature->count - 1) ||
                      (next && strstr(next->type.spelling, "va_list"));
    if (has_values ||
        (parameter->uses & FM_USE_FORMAT && fm_name_has(parameter->name, "fmt format")))
        return FM_PART_FORBIDDEN;
    if (parameter->uses & FM_USE_COMMAND)
        return FM_PART_FORBIDDEN;
    return is_path(signature, parameter) ? FM_PART_PATH : plain;
}

static bool is_text(const FmParameter *parameter)
{
    if (parameter->type.length > 0)
        return false;
    return parameter->type.kind == FM_TYPE_CHAR ||
           (parameter->type.kind == FM_TYPE_BYTE &&
            (parameter->uses & FM_USE_STRING || fm_name_has(parameter->name, "str string text")));
}

static void claim_output(Signature *signature, int position, int length)
{
    const FmParameter *buffer = unclaimed(signature, position);
    const FmParameter *count = unclaimed(signature, length);
    /* Only a length in bytes, or of a byte array, says exactly how much room there must be. */
    bool is_exact =
        count && fm_type_is_bytes(&buffer->type) &&
        !fm_name_has(count->name, "frame* sample* item* nb pixel* line* row*") &&
        (buffer->type.kind != FM_TYPE_VOID ||
         fm_name_has(count->name, "*len *length *size *bytes cap*")) &&
        (count->type.depth == 0 ? !count->type.is_reference : count->uses & FM_USE_READ);
    claim(signature, position, is_exact ? FM_PART_BUFFER : FM_PART_SPACE, length);
    if (count)
        claim(signature, length, is_exact ? FM_PART_CAPACITY : FM_PART_COUNT, position);
}

/* Whether the elements of an array are values of the library's own, of which not all are valid. */
static bool holds_codes(const FmType *type)
{
    return type->kind == FM_TYPE_ENUM || type->kind == FM_TYPE_BOOL ||
           fm_name_has(type->target, "type level kind class index idx id flag* state handle");
}

static void claim_memory(Signature *signature, int position)
{
    const FmParameter *parameter = unclaimed(signature, position);
    const FmType *type = &parameter->type;
    bool is_bytes = fm_type_is_bytes(type);
    if (type->kind == FM_TYPE_VOID && !type->is_const && !(parameter->uses & FM_USE_ARRAY) &&
        (has_type(signature, FM_TYPE_FUNCTION) ||
         fm_name_has(parameter->name, "user* opaque ctx"))) {
        claim(signature, position, FM_PART_USER_DATA, -1);
        return;
    }
    FmPartKind as_text = is_text(parameter) ? text_kind(signature, position, FM_PART_TEXT) : 0;
    if (as_text == FM_PART_PATH || as_text == FM_PART_FORBIDDEN ||
        (as_text && fm_name_has(parameter->name, "version"))) {
        claim(signature, position, as_text, -1);
        return;
    }
    if (is_bytes && claim_range(signature, position))
        return;
    bool is_array = is_bytes || type->is_const || type->length > 0 ||
                    parameter->uses & FM_USE_ARRAY ||
                    fm_name_has(parameter->name, "buf* dest dst data samples pcm array");
    int length = is_array && type->length == 0 ? find_length(signature, position) : -1;
    if (!is_array) {
        claim(signature, position, FM_PART_VALUE_OUT, -1);
    } else if (is_output(signature, parameter) || (!is_bytes && !type->is_const)) {
        claim_output(signature, position, length);
    } else if (length >= 0 && holds_codes(type)) {
        claim(signature, position, FM_PART_FORBIDDEN, -1);
    } else if (length >= 0) {
        claim(signature, position, FM_PART_BYTES, length);
        claim(signature, length, FM_PART_LENGTH, position);
    } else if (as_text) {
        claim(signature, position, as_text, -1);
    } else if (type->length > 0) {
        claim(signature, position, FM_PART_SPACE, -1);
    } else if (type->kind == FM_TYPE_VOID && !(parameter->uses & (FM_USE_READ | FM_USE_WRITTEN)) &&
               fm_name_has(parameter->name, user_names) && has_type(signature, FM_TYPE_RECORD)) {
        claim(signature, position, FM_PART_USER_DATA, -1);
    }
}

static bool examples_are_switches(const FmParameter *parameter)
{
    return parameter->examples->len == 2 && fm_strings_contain(parameter->examples, "0") &&
           fm_strings_contain(parameter->examples, "1") && !(parameter->uses & FM_USE_INDEX) &&
           !(parameter->uses & FM_USE_CHECKED);
}

static FmPartKind integer_kind(const Signature *signature, const FmParameter *parameter)
{
    const char *name = parameter->name;
    if (parameter->type.kind == FM_TYPE_INTEGER && parameter->type.size == sizeof(int) &&
        (fm_name_has(name, "fd fildes filedes sock socket sockfd") ||
         ((parameter->uses & FM_USE_DESCRIPTOR ||
           (fm_words_any(signature->words, "*fd") && !has_part(signature, FM_PART_DESCRIPTOR))) &&
          !fm_name_has(name, "*flag* mode port opt*"))))
        return FM_PART_DESCRIPTOR;
    if (has_part(signature, FM_PART_BYTES) &&
        fm_name_has(name, "final last done eof finish* terminate"))
        return FM_PART_FINAL;
    if (parameter->type.kind == FM_TYPE_BOOL ||
        fm_name_has(parameter->type.spelling, "*bool boolean") ||
        fm_name_has(name, "is has use do enable* allow* strict pretty small verbose require* on") ||
        examples_are_switches(parameter))
        return FM_PART_SWITCH;
    if (fm_name_has(name, "*flags flag option* opts") ||
        fm_name_has(parameter->type.spelling, "flags option*") ||
        (parameter->uses & FM_USE_MASK && parameter->constants->len > 1 &&
         !fm_name_has(name, "fmt format type kind")))
        return FM_PART_FLAGS;
    if (fm_name_has(name, "*limit max*"))
        return FM_PART_LIMIT;
    if ((parameter->uses & FM_USE_INDEX && !fm_name_has(name, "*len *length *size")) ||
        fm_name_has(name, "*index idx i pos position offset off start begin skip which"))
        return FM_PART_INDEX;
    return FM_PART_NUMBER;
}

static FmPartKind callback_kind(const Signature *signature, const FmParameter *parameter)
{
    static const char readers[] = "read* input* source get fill load* recv";
    int buffer = fm_roles_callback_buffer(&parameter->type);
    if (buffer < 0 || ((const FmType *)parameter->type.signature->pdata[buffer])->is_const)
        return FM_PART_CALLBACK;
    bool reads = fm_name_has(parameter->name, readers) ||
                 fm_name_has(parameter->type.spelling, readers) ||
                 (fm_words_any(signature->words, readers) && !has_part(signature, FM_PART_READER));
    return reads && !fm_name_has(parameter->name, "write* seek* skip*") ? FM_PART_READER
                                                                        : FM_PART_CALLBACK;
}

static FmPartKind other_kind(Signature *signature, int position)
{
    const FmParameter *parameter = unclaimed(signature, position);
    const FmType *type = &parameter->type;
    bool is_writable = type->is_reference && !type->is_const && !strstr(type->spelling, "&&");
    bool writes = fm_name_has(parameter->name, output_names) ||
                  (fm_words_any(signature->words, fm_words_print) &&
                   !fm_name_has(parameter->name, input_names));
    switch (type->kind) {
    case FM_TYPE_FUNCTION:
        return type->depth == 1 ? callback_kind(signature, parameter) : FM_PART_UNKNOWN;
    case FM_TYPE_FILE:
        return type->depth != 1 ? FM_PART_UNKNOWN : writes ? FM_PART_SINK : FM_PART_FILE;
    case FM_TYPE_ISTREAM:
        return FM_PART_ISTREAM;
    case FM_TYPE_OSTREAM:
        return FM_PART_SINK;
    case FM_TYPE_STRING:
        if (type->depth > 0 || (is_writable && is_output(signature, parameter)))
            return type->is_const ? FM_PART_UNKNOWN : FM_PART_VALUE_OUT;
        return text_kind(signature, position, FM_PART_STRING);
    case FM_TYPE_RECORD:
        if (type->is_smart || type->depth + type->is_reference > 2)
            return FM_PART_UNKNOWN;
        if (type->depth + type->is_reference < 2)
            return FM_PART_OBJECT;
        return parameter->uses & FM_USE_ARRAY ? FM_PART_UNKNOWN : FM_PART_OBJECT_OUT;
    case FM_TYPE_OTHER:
        return is_writable ? FM_PART_VALUE_OUT : FM_PART_UNKNOWN;
    default:
        break;
    }
    if (type->depth == 2)
        return parameter->uses & FM_USE_ARRAY || strstr(type->target, "*const") ||
                       fm_name_has(parameter->name, "argv args")
                   ? FM_PART_UNKNOWN
                   : FM_PART_VALUE_OUT;
    if (is_writable)
        return FM_PART_VALUE_OUT;
    if (type->depth > 0)
        return FM_PART_UNKNOWN;
    if (type->kind == FM_TYPE_ENUM)
        return FM_PART_ENUM;
    return type->kind == FM_TYPE_FLOAT ? FM_PART_NUMBER : integer_kind(signature, parameter);
}

/* A pointer to a pointer into the input, which the call moves on: (const uint8_t **, size_t). */
static void claim_cursor(Signature *signature, int position)
{
    const FmParameter *cursor = unclaimed(signature, position);
    const FmParameter *length = unclaimed(signature, position + 1);
    bool is_moved = cursor->uses & FM_USE_WRITTEN ||
                    (!signature->function->is_analysed && !strstr(cursor->type.target, "*const"));
    if (!is_moved || has_part(signature, FM_PART_BYTES) || !is_length(length, cursor) ||
        (length->type.depth > 0 && !(cursor->uses & FM_USE_READ)))
        return;
    claim(signature, position, FM_PART_BYTES, position + 1);
    claim(signature, position + 1, FM_PART_LENGTH, position);
}

/* An array of records that the call fills, with its capacity after it. */
static void claim_records(Signature *signature, int position)
{
    const FmParameter *records = unclaimed(signature, position);
    const FmParameter *count = unclaimed(signature, position + 1);
    if (count && count->type.kind == FM_TYPE_INTEGER && count->type.depth == 0 &&
        (records->uses & FM_USE_ARRAY || (position > 0 && g_str_has_suffix(records->name, "s"))) &&
        fm_name_has(count->name, "n num count max* cap* *size *len")) {
        claim(signature, position, FM_PART_BUFFER, position + 1);
        claim(signature, position + 1, FM_PART_CAPACITY, position);
    }
}

FmPart *fm_roles_classify(const FmApiFunction *function)
{
    g_autofree char *words = fm_words_split(function->name);
    int count = (int)function->parameters->len;
    Signature signature = {function, words, g_new0(FmPart, count + 1), count};
    for (int i = 0; i < count; i++)
        signature.parts[i].partner = -1;
    /* Constant memory first: what is left beside an input is its output. */
    for (int step = 0; step < 2 * count; step++) {
        const FmParameter *parameter = unclaimed(&signature, step % count);
        if (!parameter || parameter->type.is_const != (step < count) ||
            parameter->type.is_reference)
            continue;
        const FmType *type = &parameter->type;
        if (type->depth == 1 && (fm_type_is_bytes(type) || fm_type_is_number(type)))
            claim_memory(&signature, step % count);
        else if (type->depth == 2 && type->is_const && fm_type_is_bytes(type))
            claim_cursor(&signature, step % count);
        else if (type->depth == 1 && type->kind == FM_TYPE_RECORD && type->size && !type->is_const)
            claim_records(&signature, step % count);
    }
    for (int i = 0; i < count; i++) {
        if (unclaimed(&signature, i))
            claim(&signature, i, other_kind(&signature, i), -1);
    }
    return signature.parts;
}

int fm_roles_find_input(const FmApiFunction *function, const FmPart *parts)
{
    int best = -1, best_rank = G_MAXINT;
    for (guint i = 0; i < function->parameters->len; i++) {
        const FmParameter *parameter = function->parameters->pdata[i];
        int rank = parts[i].kind;
        if (rank < FM_PART_BYTES || rank > FM_PART_TEXT)
            continue;
        if (fm_name_has(parameter->name, setting_names) || fm_name_has(parameter->name, "dict*"))
            rank += FM_PART_TEXT;
        /* A file name beside the text itself only labels it. */
        if (parts[i].kind == FM_PART_PATH && !(parameter->uses & FM_USE_PATH))
            rank += FM_PART_TEXT - FM_PART_PATH + 1;
        if (rank < best_rank) {
            best = (int)i;
            best_rank = rank;
        }
    }
    return best;
}
