#include "prog/print.h"

#include <string.h>

#include "base/asset.h"
#include "base/scan.h"
#include "prog/expression.h"

enum {
    INDENT = 4
};

typedef struct {
    FmExpressionScope scope;
    GString *text;
    GArray *lines;
    FmPrintedLine origin;
    int depth;
    const char *leave; /* the statement for a call that has failed */
    GHashTable *live;  /* the variables that cannot be NULL here */
    int *users;        /* for each variable, the id of an op that needs it, or 0 */
    GArray *owners;    /* for each callback, likewise */
    int points;        /* that are still to come */
    bool has_blocks;
} Printer;

G_GNUC_PRINTF(2, 3) static void put(Printer *printer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_auto(GStrv) lines = g_strsplit(*text ? text : " ", "\n", -1);
    for (char **line = lines; *line; line++) {
        printer->depth -= **line == '}' && line == lines;
        g_string_append_printf(printer->text, "%*s%s\n",
                               *g_strchomp(*line) ? printer->depth * INDENT : 0, "", *line);
        g_array_append_val(printer->lines, printer->origin);
    }
    printer->depth += g_str_has_suffix(text, "{");
}

static const char *name_of(const Printer *printer, int variable)
{
    g_autofree char *name = fm_expression_variable(&printer->scope, variable);
    return g_intern_string(name);
}

static char *arguments_of(Printer *printer, const FmOp *op)
{
    g_autoptr(GPtrArray) texts = fm_strings_new();
    FM_EACH(const FmValue, value, op->arguments)
        g_ptr_array_add(texts, fm_expression_value(&printer->scope, op, value));
    return fm_strings_join(texts, ", ");
}

static char *call_of(Printer *printer, const FmOp *op)
{
    g_autofree char *list = arguments_of(printer, op);
    return g_strdup_printf("%s%s%s(%s)", op->object ? name_of(printer, op->object) : "",
                           op->object                ? "->"
                           : op->take == FM_TAKE_NEW ? "new "
                                                     : "",
                           op->callee, list);
}

static char *assignment_of(const Printer *printer, const FmOp *op, const char *call)
{
    const char *name = name_of(printer, op->result);
    switch (op->take) {
    case FM_TAKE_ADDRESS:
        return g_strdup_printf("%s = &%s", name, call);
    case FM_TAKE_STRUCT:
        return g_strdup_printf("*(%s = (%s)fuzz_buffer(sizeof *%s)) = %s", name,
                               fm_prog_variable(printer->scope.prog, op->result)->type, name, call);
    case FM_TAKE_CLASS:
    case FM_TAKE_SMART:
        return g_strdup_printf("%s = fuzz_keep(new auto(%s))%s", name, call,
                               op->take == FM_TAKE_SMART ? "->get()" : "");
    default:
        return g_strdup_printf("%s = %s", name, call);
    }
}

static char *failure_of(const char *result, const char *test)
{
    static const char *const opposites[][2] = {{"==", "!="}, {"!=", "=="}, {">=", "<"},
                                               {"<=", ">"},  {">", "<="},  {"<", ">="}};
    for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++)
        if (g_str_has_prefix(test, opposites[i][0]))
            return g_strconcat(result, " ", opposites[i][1], test + strlen(opposites[i][0]), NULL);
    return g_strconcat("!", result, NULL);
}

static void put_call(Printer *printer, const FmOp *op, const char *call)
{
    g_autofree char *assignment = op->result ? assignment_of(printer, op, call) : NULL;
    bool is_tested = op->test && (!op->is_optional || op->made);
    if (assignment || !is_tested)
        put(printer, "%s;", assignment ?: call);
    g_autofree char *failure =
        is_tested ? failure_of(op->result ? name_of(printer, op->result) : call, op->test) : NULL;
    if (failure && op->made) {
        put(printer, "if (%s) {", failure);
        put(printer, "%s = NULL;", name_of(printer, op->made));
        if (!op->is_optional)
            put(printer, "%s", printer->leave);
        put(printer, "}");
    } else if (failure) {
        put(printer, "if (%s)\n    %s", failure, printer->leave);
    }
    bool may_be_null =
        op->made && (op->made == op->result ? op->take == FM_TAKE_PLAIN || op->take == FM_TAKE_SMART
                                            : !fm_prog_reads(op, op->made));
    if (may_be_null && !op->is_optional)
        put(printer, "if (!%s)\n    %s", name_of(printer, op->made), printer->leave);
}

/* The objects that an op needs, and that may be missing here. */
static char *condition_of(const Printer *printer, const FmOp *op)
{
    g_autoptr(GPtrArray) names = fm_strings_new();
    for (int i = 1; i <= (int)printer->scope.prog->variables->len; i++)
        if (fm_prog_reads(op, i) && fm_prog_variable(printer->scope.prog, i)->record &&
            !g_hash_table_contains(printer->live, GINT_TO_POINTER(i)))
            fm_strings_add(names, name_of(printer, i), NULL);
    return names->len ? fm_strings_join(names, " && ") : NULL;
}

static void put_statement(Printer *printer, const FmOp *op)
{
    g_autofree char *condition = condition_of(printer, op);
    g_ptr_array_set_size(printer->scope.tables, 0);
    g_autofree char *text = op->kind == FM_OP_SET || op->kind == FM_OP_CHECK
                                ? arguments_of(printer, op)
                            : op->callee ? call_of(printer, op)
                                         : NULL;
    while (printer->owners->len < printer->scope.callbacks->len)
        g_array_append_val(printer->owners, op->id);
    bool skips = condition && op->is_optional;
    if (condition && !skips)
        put(printer, "if (!(%s))\n    %s", condition, printer->leave);
    bool opens = skips || printer->scope.tables->len > 0;
    if (opens)
        put(printer, skips ? "if (%s) {" : "{", condition);
    FM_EACH(const char, table, printer->scope.tables)
        put(printer, "%s", table);
    if (op->place && op->phase != FM_PHASE_BLOCK)
        put(printer, "/* as in %s */", op->place);
    if (op->kind == FM_OP_CALL)
        put_call(printer, op, text);
    else if (op->kind == FM_OP_CHECK && op->callee)
        put(printer, "fuzz_expect_%s((void *)%s, %s);", op->arguments->len > 1 ? "bytes" : "text",
            op->callee, text);
    else if (op->kind == FM_OP_CHECK)
        put(printer, "fuzz_check%s(%s);", op->arguments->len > 1 ? "" : "_text", text);
    else if (op->kind == FM_OP_GUARD)
        put(printer, "if (setjmp(%s%s))\n    goto done;", text ? "*(jmp_buf *)" : "",
            text ?: "fuzz_jump");
    else if (op->callee)
        put(printer, "%s->%s = %s;", name_of(printer, op->object), op->callee, text);
    else
        put(printer, "%s = %s;", name_of(printer, op->result), text);
    if (opens)
        put(printer, "}");
    int set = op->kind == FM_OP_SET ? op->result : op->made;
    const FmValue *first = op->arguments->len ? op->arguments->pdata[0] : NULL;
    if (op->is_optional || (op->kind == FM_OP_SET && first->form == FM_FORM_NULL))
        g_hash_table_remove(printer->live, GINT_TO_POINTER(set));
    else if (set)
        g_hash_table_add(printer->live, GINT_TO_POINTER(set));
}

static void put_destructors(Printer *printer, const GPtrArray *ops, GHashTable *done)
{
    g_autoptr(GPtrArray) all = fm_prog_flatten(ops);
    for (guint i = all->len; i-- > 0;) {
        const FmOp *op = all->pdata[i];
        if (!op->destructor || !g_hash_table_add(done, GINT_TO_POINTER(op->made)))
            continue;
        printer->origin.op = op->id;
        printer->origin.is_destructor = true;
        g_autofree char *call = call_of(printer, op->destructor);
        const char *name = name_of(printer, op->made);
        g_hash_table_remove_all(printer->live);
        g_autofree char *needs = condition_of(printer, op->destructor);
        bool is_needed = fm_prog_reads(op->destructor, op->made);
        put(printer, "if (%s%s%s)\n    %s;\n%s = NULL;", needs ?: "",
            needs && !is_needed ? " && " : "", needs && is_needed ? "" : name, call, name);
    }
    printer->origin = (FmPrintedLine){printer->origin.prog};
}

static void put_own_destructors(Printer *printer, const GPtrArray *ops)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    GHashTable *live = printer->live;
    printer->live = none;
    put_destructors(printer, ops, done);
    printer->live = live;
}

static void put_rewind(Printer *printer, bool frees)
{
    const FmProg *prog = printer->scope.prog;
    for (int i = 1; i <= (int)prog->variables->len; i++) {
        if (frees && printer->users[i] && fm_prog_variable(prog, i)->is_borrowed)
            put(printer, "%s = NULL;", name_of(printer, i));
    }
    for (int i = 1; i <= (int)prog->variables->len; i++) {
        int home = fm_prog_variable(prog, i)->home;
        if (home && printer->users[i])
            put(printer, "%s = %s;", name_of(printer, i), name_of(printer, home));
    }
}

static void put_op(Printer *printer, const FmOp *op);

/* What a body makes may be missing after it, unless it is sure to run. */
static void put_body(Printer *printer, const FmOp *op, const char *leave, bool is_sure)
{
    const char *outer = printer->leave;
    printer->leave = leave ?: outer;
    FM_EACH(const FmOp, inner, op->body)
        put_op(printer, inner);
    printer->leave = outer;
    g_autoptr(GPtrArray) all = fm_prog_flatten(op->body);
    FM_EACH(const FmOp, inner, all)
        if (!is_sure)
            g_hash_table_remove(printer->live, GINT_TO_POINTER(inner->made ?: inner->result));
}

static void put_choice(Printer *printer, const FmOp *op)
{
    g_autofree char *byte = fm_expression_option(op, op->option - 1);
    for (guint i = 0; i < op->body->len; i++) {
        put(printer, "%sif (%s %% %u == %u) {", i ? "} else " : "", byte, op->body->len, i);
        put_op(printer, op->body->pdata[i]);
    }
    put(printer, "}");
}

static void put_if(Printer *printer, const FmOp *op)
{
    g_autofree char *byte = op->option ? fm_expression_option(op, op->option - 1) : NULL;
    if (op->is_once)
        put(printer, "static int has_run%d;\nif (!has_run%d && (has_run%d = 1)) {", op->id, op->id,
            op->id);
    else if (byte)
        put(printer, "if (%s) {", byte);
    else if (op->is_optional)
        put(printer, "do {");
    put_body(printer, op, op->is_optional ? "break;" : NULL, !byte && !op->is_optional);
    if (op->is_once || byte || op->is_optional)
        put(printer, op->is_optional ? "} while (0);" : "}");
}

static void put_op(Printer *printer, const FmOp *op)
{
    printer->origin.op = op->id;
    if (op->kind == FM_OP_IF) {
        put_if(printer, op);
    } else if (op->kind == FM_OP_CHOOSE) {
        put_choice(printer, op);
    } else if (op->kind == FM_OP_LOOP) {
        put(printer, "for (size_t turn = 0; turn <= fuzz_whole.size && turn < %d; turn++) {",
            op->turns);
        put_own_destructors(printer, op->body);
        put_body(printer, op, "break;", false);
        put(printer, "}");
    } else if (op->kind == FM_OP_REWIND) {
        if (printer->has_blocks)
            put(printer, "%sfuzz_rewind(%d);", printer->scope.prefix, op->frees);
        else
            put_rewind(printer, op->frees);
        g_hash_table_remove_all(printer->live);
    } else if (op->kind != FM_OP_POINT) {
        put_statement(printer, op);
    } else if (printer->has_blocks) {
        put(printer, "%sfuzz_point(%d);", printer->scope.prefix, --printer->points);
    }
}

static int *find_users(const FmProg *prog)
{
    int *users = g_new0(int, prog->variables->len + 1);
    g_autoptr(GPtrArray) ops = fm_prog_all(prog);
    FM_EACH(const FmOp, op, ops) {
        for (const FmOp *call = op; call; call = call->destructor) {
            users[call->object] = users[call->result] = users[call->made] = op->id;
            FM_EACH(const FmValue, value, call->arguments)
                users[value->variable] = op->id;
        }
    }
    for (int i = 1; i <= (int)prog->variables->len; i++) {
        int home = fm_prog_variable(prog, i)->home;
        users[home] = users[home] ?: users[i];
    }
    return users;
}

static void put_variables(Printer *printer)
{
    const FmProg *prog = printer->scope.prog;
    for (int i = 1; i <= (int)prog->variables->len; i++) {
        g_autofree char *declaration =
            fm_expression_declare(fm_prog_variable(prog, i)->type, name_of(printer, i));
        printer->origin.op = printer->users[i];
        if (printer->users[i] && printer->has_blocks)
            put(printer, "static %s;", declaration);
        else if (printer->users[i])
            put(printer, "%s __attribute__((unused)) = %s;", declaration,
                printer->scope.is_cxx ? "{}" : "0");
    }
    printer->origin.op = 0;
}

static void put_blocks(Printer *printer)
{
    const FmProg *prog = printer->scope.prog;
    const char *prefix = printer->scope.prefix;
    guint slots = 1;
    put(printer, "\nstatic void %sfuzz_rewind(int frees)\n{", prefix);
    put(printer, "if (frees) {");
    put_rewind(printer, true);
    put(printer, "} else {");
    put_rewind(printer, false);
    put(printer, "}");
    put(printer, "}");
    for (guint i = 0; i < prog->blocks->len; i++) {
        const FmOp *block = prog->blocks->pdata[i];
        slots *= i < slots ? 1 : 2;
        if (block->body->len == 0)
            continue;
        printer->origin.op = block->id;
        put(printer, "\nstatic void %sfuzz_block%u(void)\n{", prefix, i);
        g_hash_table_remove_all(printer->live);
        put_body(printer, block, "return;", true);
        put(printer, "}");
    }
    printer->origin.op = 0;
    g_hash_table_remove_all(printer->live);
    put(printer, "\nstatic void %sfuzz_block(int block, int point)\n{", prefix);
    put(printer, prog->catches ? "try {" : "{");
    put(printer, "switch (block) {");
    for (guint i = 0; i < prog->blocks->len; i++) {
        const FmOp *block = prog->blocks->pdata[i];
        if (block->body->len > 0)
            put(printer, "case %u: %s%sfuzz_block%u(); break;", i,
                block->is_early ? "" : "if (!point) ", prefix, i);
    }
    put(printer, "}");
    put(printer, prog->catches ? "} catch (...) {\n}" : "}");
    put(printer, "}");
    put(printer, "\nstatic void %sfuzz_point(int point)\n{", prefix);
    put(printer, "size_t at = 0;\nfuzz_count_leaks(0);\n%sfuzz_rewind(0);", prefix);
    put(printer, "fuzz_argument = (const uint8_t *)\"\\0\\0\\0\\0\";");
    for (guint i = 0; i < prog->blocks->len; i++) {
        const FmOp *block = prog->blocks->pdata[i];
        if (block->is_usual && block->body->len > 0)
            put(printer, "if (!point && !fuzz_calls.data)\n    %sfuzz_block(%u, 0);", prefix, i);
    }
    put(printer,
        "for (int block; (block = fuzz_next_call(&at, point, %d, %u, %u)) >= 0;)\n    "
        "%sfuzz_block(block, point);",
        printer->points, slots, prog->blocks->len, prefix);
    put(printer, "fuzz_count_leaks(!fuzz_calls.data);");
    put(printer, "}");
    put(printer, "%s", "");
}

/* Under a sanitizer, each memset costs far more than an assignment. */
static void put_clearing(Printer *printer, int variable)
{
    const char *name = name_of(printer, variable),
               *type = fm_prog_variable(printer->scope.prog, variable)->type;
    if (fm_scan_has(
            "\\*$|\\A(unsigned |long )*(int|long|char|short|\\w*int\\d+_t|s?size_t|double)$", type))
        put(printer, "%s = 0;", name);
    else
        put(printer, "memset((void *)&%s, 0, sizeof %s);", name, name);
}

static void put_run(Printer *printer)
{
    const FmProg *prog = printer->scope.prog;
    put(printer, "static void %sfuzz_run(void)\n{", printer->scope.prefix);
    if (!printer->has_blocks)
        put_variables(printer);
    if (prog->min_size > 0)
        put(printer, "if (fuzz_whole.size < %d)\n    return;", prog->min_size);
    if (prog->max_size > 0)
        put(printer, "if (fuzz_whole.size > %d)\n    return;", prog->max_size);
    gsize start = printer->text->len;
    if (prog->catches)
        put(printer, "try {");
    FM_EACH(const FmOp, op, prog->ops)
        put_op(printer, op);
    printer->origin.op = 0;
    if (prog->catches)
        put(printer, "} catch (...) {\n}");
    if (strstr(printer->text->str + start, "goto done;"))
        put(printer, "done:;");
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    if (printer->has_blocks)
        put_destructors(printer, prog->blocks, done);
    put_destructors(printer, prog->ops, done);
    for (int i = 1; printer->has_blocks && i <= (int)prog->variables->len; i++)
        if (printer->users[i])
            put_clearing(printer, i);
    if (printer->has_blocks)
        put(printer, "fuzz_count_leaks(1);");
    put(printer, "}");
}

static void add_lines(GArray *lines, guint at, const char *text, FmPrintedLine origin)
{
    for (; *text; text++)
        if (*text == '\n')
            g_array_insert_val(lines, at, origin);
}

static void put_prog(GString *text, GArray *lines, const FmProg *prog, FmExpressionScope scope,
                     guint position)
{
    g_autoptr(GPtrArray) callbacks = scope.callbacks = fm_strings_new();
    g_autoptr(GPtrArray) tables = fm_strings_new();
    scope.tables = tables;
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree int *users = find_users(prog);
    scope.prog = prog;
    Printer printer = {scope,
                       text,
                       lines,
                       {position},
                       .leave = "goto done;",
                       .live = live,
                       .users = users,
                       .owners = owners,
                       .points = fm_prog_count_points(prog)};
    FM_EACH(const FmOp, block, prog->blocks)
        printer.has_blocks |= block->body->len > 0 && printer.points > 0;
    gsize start = text->len;
    guint first_line = lines->len;
    if (printer.has_blocks) {
        put_variables(&printer);
        put_blocks(&printer);
    }
    put_run(&printer);
    for (guint i = callbacks->len; i-- > 0;) {
        g_autoptr(GString) definition = g_string_new(callbacks->pdata[i]);
        g_autofree char *name = g_strdup_printf("%sfuzz_callback%u", scope.prefix, i + 1);
        g_string_replace(g_string_append_c(definition, '\n'), "#", name, 1);
        g_string_insert(text, (gssize)start, definition->str);
        add_lines(lines, first_line, definition->str,
                  (FmPrintedLine){position, g_array_index(owners, int, i), .is_callback = true});
    }
}

/* The parts of the runtime that `code` needs. Each follows "/// NAME", and may use those before it.
 */
static char *runtime_for(const char *code, GPtrArray *includes)
{
    g_auto(GStrv) parts = g_strsplit(fm_asset("prog/runtime.c"), "/// ", -1);
    GString *runtime = g_string_new(NULL);
    for (guint i = g_strv_length(parts); i-- > 1;) {
        const char *text = strchr(parts[i], '\n') + 1;
        g_autofree char *name = g_strndup(parts[i], text - 1 - parts[i]);
        if (i > 1 && !fm_scan_mentions(code, name) && !fm_scan_mentions(runtime->str, name))
            continue;
        for (; g_str_has_prefix(text, "#include"); text = strchr(text, '\n') + 1) {
            g_autofree char *include = g_strndup(text, strcspn(text, "\n"));
            fm_strings_add_once(includes, include);
        }
        g_string_prepend(g_string_prepend_c(runtime, '\n'), text);
    }
    return g_string_free(runtime, FALSE);
}

static FmHarness *assemble(const GPtrArray *progs, bool is_batch, GArray *lines)
{
    g_autoptr(GArray) own_lines = g_array_new(FALSE, FALSE, sizeof(FmPrintedLine));
    lines = lines ? g_array_set_size(lines, 0) : own_lines;
    FmHarness *harness = fm_harness_new();
    harness->origin = FM_ORIGIN_GENERATED;
    FM_EACH(const FmProg, prog, progs)
        harness->language = MAX(harness->language, prog->language);
    bool is_cxx = harness->language == FM_LANGUAGE_CXX;
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < progs->len; i++) {
        g_autofree char *prefix = is_batch ? g_strdup_printf("c%u_", i) : g_strdup("");
        put_prog(code, lines, progs->pdata[i],
                 (FmExpressionScope){.prefix = prefix, .is_cxx = is_cxx}, i);
        g_string_append_printf(names, "%sfuzz_run, ", prefix);
    }
    g_autoptr(GPtrArray) includes = fm_strings_new();
    fm_strings_add(includes, "#include <stddef.h>", "#include <stdint.h>", "#include <stdio.h>",
                   "#include <stdlib.h>", "#include <string.h>", NULL);
    if (strstr(code->str, "setjmp("))
        fm_strings_add(includes, "#include <setjmp.h>", NULL);
    if (strstr(code->str, "std::ostringstream"))
        fm_strings_add(includes, "#include <sstream>", NULL);
    bool is_online = false;
    FM_EACH(const FmProg, prog, progs)
        is_online |= prog->is_online;
    g_autofree char *needs = g_strconcat(code->str, is_online ? " fuzz_offline" : "", NULL);
    g_autofree char *runtime = runtime_for(needs, includes);
    FM_EACH(const FmProg, prog, progs)
        FM_EACH(const char, line, prog->preamble)
            fm_strings_add_once(includes, line);
    FM_EACH(const FmProg, prog, progs)
        FM_EACH(const char, line, prog->hooks)
            fm_strings_add_once(includes, line);
    const FmProg *first = progs->pdata[0];
    g_autofree char *include_text = fm_strings_join(includes, "\n");
    g_autofree char *opening = fm_text_fill(fm_asset("prog/harness.c.in"), "ENTRY",
                                            is_batch ? "several functions" : first->entry,
                                            "INCLUDES", include_text, "RUNTIME", runtime, NULL);
    g_autofree char *choice = fm_text_fill(fm_asset("prog/batch.c.in"), "CANDIDATES", names->str,
                                           "VARIABLE", FM_PRINT_BATCH_VARIABLE, NULL);
    g_autofree char *closing =
        fm_text_fill(fm_asset("prog/closing.c.in"), "LINKAGE", is_cxx ? "extern \"C\" " : "", "RUN",
                     is_batch ? choice : "    fuzz_run();", NULL);
    add_lines(lines, 0, opening, (FmPrintedLine){0});
    harness->name = g_strdup(is_batch ? "candidates" : first->name);
    harness->source = g_strconcat(opening, code->str, "\n", closing, NULL);
    return harness;
}

FmHarness *fm_print_harness(const FmProg *prog, GArray *lines)
{
    g_autoptr(GPtrArray) progs = g_ptr_array_new();
    g_ptr_array_add(progs, (FmProg *)prog);
    FmHarness *harness = assemble(progs, false, lines);
    harness->plan = fm_record_print(&fm_prog_type, prog);
    g_autoptr(GPtrArray) ops = fm_prog_all(prog);
    for (FmPhase phase = FM_PHASE_FEED; phase <= FM_PHASE_BLOCK; phase++)
        FM_EACH(const FmOp, op, ops)
            if (op->function && op->phase == phase && op->kind == FM_OP_CALL)
                fm_strings_add_once(harness->entry_points, op->function);
    return harness;
}

FmHarness *fm_print_batch(const GPtrArray *progs, GArray *lines)
{
    return assemble(progs, true, lines);
}

char *fm_print_calls(const FmProg *prog)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(FmPrintedLine));
    GString *text = g_string_new(NULL);
    put_prog(text, lines, prog,
             (FmExpressionScope){.prefix = "", .is_cxx = prog->language == FM_LANGUAGE_CXX}, 0);
    g_string_replace(text, " __attribute__((unused))", "", 0);
    return g_string_free(text, FALSE);
}

FmPrintedLine fm_print_locate(const GArray *lines, int line)
{
    return line >= 1 && line <= (int)lines->len ? g_array_index(lines, FmPrintedLine, line - 1)
                                                : (FmPrintedLine){0};
}
