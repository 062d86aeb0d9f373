#include "harness/planner.h"

#include <string.h>

#include "base/file.h"
#include "harness/follow.h"
#include "harness/memory.h"
#include "harness/objects.h"
#include "harness/words.h"
#include "harness/write.h"

enum {
    PUMP_TURNS = 64,
    PUMP_BUFFER = 4096,
    LONGEST_NAME = 80,
    FEW_HEADERS = 3
};

static void initialise_library(FmDraft *draft, const FmCallable *entry)
{
    FmCallable *best = NULL;
    int best_score = 0;
    FM_EACH(FmCallable, callable, fm_catalog_all(draft->catalog)) {
        const FmApiFunction *function = callable->function;
        if (callable->refusal || function->parameters->len > 0 ||
            function->kind != FM_CALL_FUNCTION || function->result.depth > 0 ||
            function->result.kind == FM_TYPE_RECORD ||
            !fm_words_any(callable->words, "init initialize initialise startup") ||
            fm_words_any(callable->words, "is has get thread*"))
            continue;
        int score = 20 + 4 * fm_words_shared(callable->words, entry->words) +
                    MIN(function->callers, 3) -
                    2 * fm_words_shared(callable->words, callable->words);
        if (score > best_score) {
            best = callable;
            best_score = score;
        }
    }
    FmMark mark = fm_draft_mark(draft);
    FmCall call = {best, FM_STAGE_CREATE};
    if (best && fm_call_add(draft, &call)) {
        call.step->condition = g_strdup("fuzz_is_first_run()");
        call.step->may_leak = true;
    }
    fm_draft_leave(draft, mark);
}

/* A class with no constructor of its own. */
static const FmObject *declare_object(FmDraft *draft, const FmType *type)
{
    const FmDefinition *definition = fm_catalog_definition(draft->catalog, type->name);
    if (!definition || definition->is_abstract || definition->has_constructor)
        return NULL;
    FmObject *object = fm_draft_add_object(draft, type, false, NULL);
    FmStep *step = fm_step_new();
    g_ptr_array_add(step->setup, fm_draft_declare_zeroed(draft, type->target, object->name));
    fm_draft_enter(draft, step);
    return object;
}

/* The object that the entry is called on, where the library has a way to make it. */
static const FmObject *make_context(FmDraft *draft, const FmCallable *entry)
{
    const FmApiFunction *function = entry->function;
    if (function->kind == FM_CALL_METHOD) {
        const FmObject *object = fm_objects_make(draft, &entry->own_type, entry, false);
        return object ? object : declare_object(draft, &entry->own_type);
    }
    if (entry->parts[0].kind != FM_PART_OBJECT || fm_callable_initialises(entry) ||
        function->kind == FM_CALL_CONSTRUCTOR)
        return NULL;
    const FmParameter *first = function->parameters->pdata[0];
    /* What it returns would become a part of that object, which we could not free twice. */
    if (fm_callable_takes_parent(entry))
        return NULL;
    bool is_setting =
        first->examples->len > 0 && (first->type.is_const || !fm_roles_usually_null(first));
    return is_setting ? NULL : fm_objects_make(draft, &first->type, entry, false);
}

static bool pump(FmDraft *draft, FmCallable *entry, const FmObject *stream)
{
    if (!stream)
        return fm_draft_fail(draft, "Nothing public sets up its stream.");
    FmWindow window = fm_memory_window(fm_catalog_definition(draft->catalog, stream->type->name));
    FmStep *attach = fm_step_new();
    fm_memory_attach(&window, stream, attach->setup);
    fm_draft_enter(draft, attach);
    FmCall call = {entry, FM_STAGE_FEED, stream, .repeats = true};
    if (!fm_call_add(draft, &call))
        return false;
    const char *access = stream->is_pointer ? "->" : ".", *output = fm_draft_name(draft, "output");
    g_autofree char *room = fm_memory_cast(&window.out->type, output);
    fm_code_add(attach->setup, "uint8_t %s[%d];", output, PUMP_BUFFER);
    fm_code_add(call.step->setup, "%s%s%s = %s;", stream->name, access, window.out->name, room);
    fm_code_add(call.step->setup, "%s%s%s = sizeof %s;", stream->name, access,
                window.out_size->name, output);
    call.step->rounds = PUMP_TURNS;
    /* Any code but an error may stand for "finished", after which a further call is misuse. */
    if (!call.step->test || *call.step->test != '=')
        fm_text_set(&call.step->test, "== 0");
    return true;
}

/* Feeds a first piece, where an option asks for that, to an entry that takes its input in pieces.
 */
static void feed_head(FmDraft *draft, FmCall *whole)
{
    FmMark mark = fm_draft_mark(draft);
    FmCall head = {whole->callable, FM_STAGE_FEED, whole->subject,
                   "input_head",    "cut",         .is_partial = true};
    bool has_result = whole->callable->function->result.kind != FM_TYPE_VOID;
    if (!fm_call_add(draft, &head) || head.product || head.step->releases->len > 0 ||
        head.step->result || (has_result && !head.step->test)) {
        fm_draft_rewind(draft, mark);
        return;
    }
    head.step->bypass = g_strdup("cut == 0");
    whole->bytes = "input_tail";
    whole->size = "size - cut";
}

static bool takes_pieces(const FmCallable *entry, const FmCallable *finisher)
{
    if (entry->input < 0 || entry->parts[entry->input].kind != FM_PART_BYTES)
        return false;
    const FmParameter *bytes = entry->function->parameters->pdata[entry->input];
    return bytes->type.size <= 1 && (finisher || fm_callable_find(entry, FM_PART_FINAL) >= 0 ||
                                     fm_words_any(entry->words, "feed chunk"));
}

static bool feed(FmDraft *draft, const FmLead *lead, const FmObject *context)
{
    FmCallable *entry = lead->entry;
    FmCallable *finisher =
        context && !lead->driver ? fm_follow_finisher(draft, context, entry) : NULL;
    FmCall call = {entry, FM_STAGE_FEED, context};
    if (context && takes_pieces(entry, finisher))
        feed_head(draft, &call);
    if (!fm_call_add(draft, &call))
        return false;
    const FmObject *product = call.product;
    if (lead->driver) {
        bool is_in_product =
            product && (!context || fm_follow_is_driver(lead->driver, product->type->name));
        const FmObject *holder = is_in_product ? product : context;
        return holder ? fm_follow_drive(draft, holder, lead->driver)
                      : fm_draft_fail(draft, "It leaves no object to read from.");
    }
    FmMark mark = fm_draft_mark(draft);
    FmCall finish = {finisher, FM_STAGE_DRIVE, context};
    if (finisher && !fm_call_add(draft, &finish))
        fm_draft_rewind(draft, mark);
    else if (finish.product)
        product = finish.product;
    /* A context that keeps a stream, or a parser's state, is not data to edit. */
    bool is_data = fm_words_any(entry->words, fm_words_parse) && !finisher && !call.bytes;
    if (product)
        fm_follow_use(draft, product, is_data || !fm_words_any(entry->words, "open* *open init*"));
    else if (context)
        fm_follow_use(draft, context,
                      is_data && !fm_name_has(context->type->name,
                                              "parser ctx context state reader decoder stream"));
    return true;
}

static char *include_line(const FmProject *project, const char *header)
{
    const char *shortest = header;
    for (guint i = 0; i < project->flags->len; i++) {
        const char *flag = project->flags->pdata[i];
        const char *folder = g_str_has_prefix(flag, "-I") ? flag + 2 : flag;
        g_autofree char *plain = *folder == '/' ? g_canonicalize_filename(folder, "/") : NULL;
        const char *below = plain ? fm_path_below(plain, header) : NULL;
        if (below && *below && strlen(below) < strlen(shortest))
            shortest = below;
    }
    return g_strdup_printf("#include \"%s\"", shortest);
}

/* `needed` holds absolute headers. They go in the order in which they are known to compile. */
static void include(const FmCatalog *catalog, const FmProject *project, GPtrArray *lines,
                    const GPtrArray *needed, bool all)
{
    FM_EACH(const FmHeaderSet, set, fm_catalog_api(catalog)->header_sets) {
        bool is_used = false;
        FM_EACH(const char, header, set->headers)
            is_used |= fm_strings_contain(needed, header);
        FM_EACH(const char, header, set->headers) {
            g_autofree char *line = include_line(project, header);
            if (fm_strings_contain(needed, header) ||
                (is_used && (all || set->headers->len <= FEW_HEADERS)))
                fm_strings_add_once(lines, line);
        }
    }
}

GPtrArray *fm_planner_all_includes(const FmCatalog *catalog, const FmProject *project,
                                   const FmCallPlan *plan)
{
    g_autoptr(GPtrArray) needed = fm_strings_new();
    FM_EACH(const FmHeaderSet, set, fm_catalog_api(catalog)->header_sets) {
        FM_EACH(const char, header, set->headers) {
            g_autofree char *line = include_line(project, header);
            if (fm_strings_contain(plan->preamble, line))
                fm_strings_add_once(needed, header);
        }
    }
    g_autoptr(GPtrArray) lines = fm_strings_new();
    include(catalog, project, lines, needed, true);
    return lines->len > plan->preamble->len ? g_steal_pointer(&lines) : NULL;
}

static void declare_functions(FmDraft *draft, const FmProject *project)
{
    g_autoptr(GPtrArray) needed = fm_strings_new();
    FM_EACH(const FmCallable, callable, draft->used) {
        const FmApiFunction *function = callable->function;
        g_auto(GStrv) lines = g_strsplit(function->header ? "" : function->prototype, "\n", -1);
        for (char **line = lines; *line; line++)
            fm_strings_add_once(draft->plan->preamble, *line);
        if (function->header)
            fm_strings_add_once(needed, function->header);
        draft->plan->language = MAX(draft->plan->language, function->language);
    }
    include(draft->catalog, project, draft->plan->preamble, needed, false);
}

static char *name_of(const FmLead *lead)
{
    g_autoptr(GString) name = g_string_new(lead->entry->function->name);
    if (lead->driver)
        g_string_append_printf(name, "-%s", fm_name_unqualified(lead->driver->function->name));
    g_string_replace(name, "<>", "", 0);
    g_string_replace(name, "<0>", "", 0);
    g_string_replace(name, "::", ".", 0);
    g_strcanon(name->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
    return g_strndup(name->str, LONGEST_NAME);
}

static bool reads_socket(const FmCallable *entry)
{
    return entry->input >= 0 && entry->parts[entry->input].kind == FM_PART_DESCRIPTOR;
}

FmCallPlan *fm_planner_plan(FmCatalog *catalog, const FmProject *project, const FmLead *lead,
                            char **problem)
{
    FmCallable *entry = lead->entry;
    g_autoptr(FmDraft) draft = fm_draft_new(catalog);
    FmCallPlan *plan = draft->plan;
    plan->name = name_of(lead);
    plan->entry = g_strdup(entry->function->signature);
    plan->language = entry->function->language;
    plan->catches =
        entry->function->may_throw && !fm_strings_contain(project->flags, "-fno-exceptions");

    plan->expects_throws = plan->catches && fm_catalog_api(catalog)->throws;

    initialise_library(draft, entry);
    const FmObject *context = make_context(draft, entry);
    FmPartKind channel = entry->input < 0 ? FM_PART_BYTES : entry->parts[entry->input].kind;
    plan->exactness = !lead->parses ? 0 : channel == FM_PART_BYTES ? 2 : channel == FM_PART_TEXT;
    draft->only_looks = !lead->parses;
    plan->may_need_state = context && !lead->parses;
    if (context)
        fm_follow_configure(draft, context, reads_socket(entry));
    if (!(fm_callable_pumps(catalog, entry) ? pump(draft, entry, context)
                                            : feed(draft, lead, context))) {
        *problem =
            g_strdup(draft->problem ? draft->problem : "One of its arguments cannot be made.");
        return NULL;
    }
    declare_functions(draft, project);
    g_autoptr(FmHarness) written = fm_write_harness(plan);
    if (!fm_source_mentions(written->source, "fuzz_take_options"))
        plan->options = 0;
    return g_steal_pointer(&draft->plan);
}

bool fm_planner_fits(const FmCatalog *catalog, const FmCallPlan *plan)
{
    g_autoptr(GPtrArray) steps = fm_call_plan_steps(plan);
    FM_EACH(const FmStep, step, steps) {
        const FmCallable *callable = fm_catalog_find(catalog, step->signature);
        if (step->signature && (!callable || callable->refusal))
            return false;
    }
    return true;
}
