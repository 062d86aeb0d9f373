#include "prog/expression.h"

#include <string.h>

#include "prog/trailer.h"

enum {
    DEVICE_BLOCK = 4096
};

static const char *const pieces[] = {"fuzz_whole", "fuzz_head", "fuzz_tail", "fuzz_second"};

static const char *const helpers[FM_FORM_JUMP + 1] = {
    [FM_FORM_BYTES] = "fuzz_bytes",
    [FM_FORM_TERMINATED] = "fuzz_terminated",
    [FM_FORM_TEXT] = "fuzz_text",
    [FM_FORM_PATH] = "fuzz_path",
    [FM_FORM_FILE] = "fuzz_file",
    [FM_FORM_GIVEN_FILE] = "fuzz_given_file",
    [FM_FORM_DESCRIPTOR] = "fuzz_descriptor",
    [FM_FORM_SOCKET] = "fuzz_socket",
    [FM_FORM_ISTREAM] = "*fuzz_istream",
    [FM_FORM_CONTAINER] = "fuzz_container",
    [FM_FORM_VIEW] = "fuzz_view",
    [FM_FORM_SPACE] = "fuzz_space",
    [FM_FORM_ROWS] = "fuzz_rows",
    [FM_FORM_SINK] = "fuzz_sink",
};

char *fm_expression_declare(const char *type, const char *name)
{
    if (strpbrk(type, "(["))
        return g_strdup_printf("__typeof__(%s) %s", type, name);
    return g_strconcat(type, g_str_has_suffix(type, "*") ? "" : " ", name, NULL);
}

char *fm_expression_variable(const FmExpressionScope *scope, int variable)
{
    return g_strconcat(scope->prefix, fm_prog_variable(scope->prog, variable)->name, NULL);
}

char *fm_expression_option(const FmOp *op, int option)
{
    return g_strdup_printf(op->phase == FM_PHASE_BLOCK ? "fuzz_argument[%d]" : "fuzz_option(%d)",
                           option);
}

static char *input_of(const FmValue *value)
{
    const char *piece = pieces[value->piece];
    if (value->form == FM_FORM_END)
        return g_strdup_printf("(fuzz_bytes(&%s) + %s.size)", piece, piece);
    if (value->form == FM_FORM_FRAME)
        return g_strdup_printf("fuzz_frame(&%s, %d * sizeof(%s))", piece, value->count,
                               value->element ?: "char");
    if (value->form >= FM_FORM_CONTAINER)
        return g_strdup_printf("%s<%s >(&%s)", helpers[value->form], value->element, piece);
    bool is_pointer = value->form == FM_FORM_ISTREAM && value->type;
    return g_strdup_printf("%s(&%s)", helpers[value->form] + is_pointer, piece);
}

static char *control_of(FmExpressionScope *scope, const FmOp *op, const FmValue *value)
{
    g_autofree char *byte = fm_expression_option(op, value->option);
    g_autofree char *list =
        fm_strings_join(value->choices, value->form == FM_FORM_FLAGS ? " | " : ", ");
    if (value->form == FM_FORM_FLAGS)
        return g_strdup_printf("((%s) ^ fuzz_bits(%s, %s))", value->text, byte, list);
    g_autofree char *name = g_strdup_printf("choices%u", scope->tables->len + 1);
    g_autofree char *table = fm_expression_declare(value->element, name);
    g_autoptr(GString) items = g_string_new(NULL);
    FM_EACH(const char, choice, value->choices)
        g_string_append_printf(items, scope->is_cxx ? "%s(%s)(%s)" : "%s%.0s%s",
                               items->len ? ", " : "", value->element, choice);
    g_ptr_array_add(scope->tables, g_strdup_printf("%s[] = {%s};", table, items->str));
    if (value->form == FM_FORM_CHOICE)
        return g_strdup_printf("%s[%s %% %u]", name, byte, value->choices->len);
    return g_strdup_printf("(%s < %d ? %s[%s %% %u] : (%s)fuzz_number(%s))", byte, FM_TRAILER_GUESS,
                           name, byte, value->choices->len, value->element, byte);
}

static char *buffer_of(const FmExpressionScope *scope, const FmValue *value)
{
    if (value->form == FM_FORM_OBJECT)
        return g_strdup_printf("%sfuzz_keep(new %s())", value->type ? "" : "*", value->element);
    if (helpers[value->form])
        return g_strconcat(helpers[value->form], "()", NULL);
    g_autofree char *count = value->variable ? fm_expression_variable(scope, value->variable)
                                             : g_strdup_printf("%d", value->count);
    if (!value->element)
        return g_strdup_printf("fuzz_output_buffer(%s)", count);
    return g_str_equal(count, "1")
               ? g_strdup_printf("fuzz_buffer(sizeof(%s))", value->element)
               : g_strdup_printf("fuzz_buffer(%s * sizeof(%s))", count, value->element);
}

static bool is_pointer_at(const FmValue *callback, int position)
{
    return position < (int)callback->choices->len &&
           strchr(callback->choices->pdata[position], '*');
}

/* It returns `text` where that is a status, and otherwise the count. */
static char *reader_body(const FmValue *callback, bool returns)
{
    int at = callback->count;
    g_autofree char *zero = g_strdup_printf("(%s)0", (char *)callback->choices->pdata[0]);
    if (callback->is_paired)
        return g_strdup_printf("return a%d ? fuzz_read(a%d, a%d * a%d) / a%d : 0;", at + 1, at,
                               at + 1, at + 2, at + 1);
    if (is_pointer_at(callback, at + 1))
        return g_strdup_printf("*a%d = fuzz_read(a%d, *a%d);%s%s;", at + 1, at, at + 1,
                               returns ? "\n    return " : "",
                               returns ? callback->text ?: zero : "");
    if (callback->gives_count)
        return g_strdup_printf("*a%d = fuzz_read(a%d, a%d);%s%s;", at + 2, at, at + 1,
                               returns ? "\n    return " : "",
                               returns ? callback->text ?: zero : "");
    if (!returns)
        return g_strdup_printf("fuzz_read(memset(a%d, 0, a%d), a%d);", at, at + 1, at + 1);
    if (callback->text)
        return g_strdup_printf("return fuzz_read(a%d, a%d) == (size_t)a%d ? %s : (%s)!(%s);", at,
                               at + 1, at + 1, callback->text, (char *)callback->choices->pdata[0],
                               callback->text);
    return g_strdup_printf("return fuzz_read(a%d, a%d);", at, at + 1);
}

static char *writer_body(const FmValue *callback, bool returns)
{
    int at = callback->count;
    g_autofree char *count = g_strdup_printf("a%d", at + 1 + callback->is_paired);
    g_autofree char *unit = callback->is_paired ? g_strdup_printf("a%d * ", at + 1) : NULL;
    /* A buffer that is not constant may be one to fill. */
    g_autofree char *gives =
        strstr(callback->choices->pdata[at], "const")
            ? g_strdup_printf("fuzz_give(a%d, %s%s, 1);\n    ", at, unit ?: "", count)
            : NULL;
    return g_strdup_printf("%sreturn%s%s;", gives ?: "", returns ? " " : "",
                           returns ? callback->text ?: count : "");
}

static char *device_body(const FmValue *callback, bool returns)
{
    int at = callback->count;
    g_autofree char *block =
        callback->is_paired ? g_strdup_printf("(uint64_t)a%d * %d + ", at - 2, DEVICE_BLOCK) : NULL;
    g_autofree char *count = g_strdup_printf("a%d", at + 1);
    return g_strdup_printf("fuzz_device(%sa%d, (void *)a%d, %s, %d);%s%s%s", block ?: "", at - 1,
                           at, count, callback->form == FM_FORM_DEVICE_WRITER,
                           returns ? "\n    return " : "", returns ? callback->text ?: count : "",
                           returns ? ";" : "");
}

static char *callback_body(const FmValue *callback)
{
    bool returns = !g_str_equal(callback->choices->pdata[0], "void");
    if (callback->form == FM_FORM_JUMP)
        return g_strdup("longjmp(fuzz_jump, 1);");
    if (callback->form == FM_FORM_READER)
        return reader_body(callback, returns);
    if (callback->form >= FM_FORM_DEVICE_READER)
        return device_body(callback, returns);
    if (callback->form == FM_FORM_WRITER)
        return writer_body(callback, returns);
    if (!returns)
        return g_strdup("return;");
    if (callback->text)
        return g_strdup_printf("return %s;", callback->text);

    /* Libraries differ on whether 0 or 1 means "go on", and both are fair answers. */
    return g_strdup_printf("return (%s)!(fuzz_option(%d) & 1);",
                           (char *)callback->choices->pdata[0], FM_TRAILER_PROCEED);
}

static char *callback_of(FmExpressionScope *scope, const FmValue *callback)
{
    g_autofree char *head = fm_expression_declare(callback->choices->pdata[0], "#");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "static %s(%s", head, callback->choices->len > 1 ? "" : "void");
    for (guint i = 1; i < callback->choices->len; i++) {
        g_autofree char *name = g_strdup_printf("a%u", i);
        const char *type = callback->choices->pdata[i];
        g_autofree char *parameter = fm_expression_declare(type, name);
        g_string_append_printf(text, "%s%s", i > 1 ? ", " : "", parameter);
    }
    g_autofree char *body = callback_body(callback);
    g_string_append_printf(text, ")\n{\n    %s\n}\n", body);
    fm_strings_add_once(scope->callbacks, text->str);
    guint index = 0;
    g_ptr_array_find_with_equal_func(scope->callbacks, text->str, g_str_equal, &index);
    return g_strdup_printf("%sfuzz_callback%u", scope->prefix, index + 1);
}

static char *unconverted(FmExpressionScope *scope, const FmOp *op, const FmValue *value)
{
    g_autofree char *name = value->variable ? fm_expression_variable(scope, value->variable) : NULL;
    switch (value->kind) {
    case FM_VALUE_INPUT:
        return input_of(value);
    case FM_VALUE_LENGTH_OF:
        if (name)
            return g_strdup_printf("strlen((const char *)%s)", name);
        return value->element
                   ? g_strdup_printf("(%s.size / sizeof(%s))", pieces[value->piece], value->element)
                   : g_strconcat(pieces[value->piece], ".size", NULL);
    case FM_VALUE_CONTROL:
        return control_of(scope, op, value);
    case FM_VALUE_REF:
        return g_strconcat(value->form == FM_FORM_POINTEE ? "*" : "", name, NULL);
    case FM_VALUE_ADDRESS:
        return g_strconcat(value->form == FM_FORM_POINTEE ? "" : "&", name, NULL);
    case FM_VALUE_BUFFER:
        return buffer_of(scope, value);
    case FM_VALUE_CALLBACK:
        return callback_of(scope, value);
    default:
        return g_strdup_printf(
            value->type && strchr(value->text, ' ') && *value->text != '"' ? "(%s)" : "%s",
            value->text);
    }
}

char *fm_expression_value(FmExpressionScope *scope, const FmOp *op, const FmValue *value)
{
    g_autofree char *text = unconverted(scope, op, value);
    /* C converts numbers and pointers to void by itself. */
    bool is_cast = value->type &&
                   (scope->is_cxx || value->kind == FM_VALUE_INPUT || value->kind == FM_VALUE_REF ||
                    (value->kind == FM_VALUE_CONST && *text == '"'));
    return is_cast ? g_strdup_printf("(%s)%s", value->type, text) : g_steal_pointer(&text);
}
