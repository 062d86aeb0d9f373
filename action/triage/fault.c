#include "triage/fault.h"

#include <signal.h>

#include "base/scan.h"

#define SAMPLE "fuzzmend-replay: sample"
#define UNDEFINED ": runtime error: "
#define ASKED "requested allocation size "
#define IN_STACK " is located in stack of "
#define ROUND_TRIP "The round trip gave other bytes, from "
#define THROWN "terminate called after throwing an instance of '"

enum {
    MOST_FAULTS = 64,
    MESSAGE_BYTES = 400,
};

/* Where a sanitizer's name for a fault is not ours. */
static const struct {
    const char *theirs;
    const char *ours;
    int signal;
} renamed[] = {
    {"SEGV", "segv", SIGSEGV},
    {"BUS", "bus-error", SIGBUS},
    {"FPE", "division-by-zero", SIGFPE},
    {"ILL", "illegal-instruction", SIGILL},
    {"TRAP", "illegal-instruction", SIGTRAP},
    {"ABRT", "abort", SIGABRT},
    {"allocation-size-too-big", "out-of-memory"},
    {"calloc-overflow", "out-of-memory"},
    {"reallocarray-overflow", "out-of-memory"},
    {"dynamic-stack-buffer-overflow", "stack-buffer-overflow"},
};

typedef struct {
    GPtrArray *faults;
    GPtrArray *samples;
    FmFault *fatal;   /* among `faults` */
    FmFault *current; /* NULL between reports */
    GPtrArray *stack; /* the one that the next frames belong to, or NULL */
    bool null_page;
    bool has_leak;
    gint64 frame_offset; /* of a bad address in a frame of the stack */
    gint64 overlap;      /* the length of two ranges that overlap, or 0 */
    int addresses;       /* how many the report has described */
    bool describing;
} Parser;

static void fault_free(void *data)
{
    FmFault *fault = data;
    fm_crash_free(fault->crash);
    g_ptr_array_unref(fault->stack);
    g_ptr_array_unref(fault->allocation);
    g_ptr_array_unref(fault->release);
    g_ptr_array_unref(fault->samples);
    g_ptr_array_unref(fault->lines);
    g_free(fault);
}

static GPtrArray *stacks_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static void set_message(FmCrash *crash, const char *text, const char *end)
{
    g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
    char *cut = end ? strstr(line, end) : NULL;
    if (cut)
        *cut = '\0';
    g_free(crash->message);
    crash->message = fm_text_clip(g_strstrip(line), MESSAGE_BYTES);
}

static FmFault *begin_fault(Parser *parser, const char *type, const char *message)
{
    FmFault *fault = g_new(FmFault, 1);
    *fault = (FmFault){fm_crash_new(),   fm_strings_new(), fm_strings_new(),
                       fm_strings_new(), stacks_new(),     fm_strings_new()};
    fault->crash->type = g_strdup(type);
    set_message(fault->crash, message, NULL);
    g_ptr_array_add(parser->faults, fault);
    parser->current = fault;
    parser->stack = fault->stack;
    return fault;
}

static const char *after(const char *text, const char *word)
{
    const char *found = strstr(text, word);
    return found ? found + strlen(word) : NULL;
}

static void set_type(FmCrash *crash, const char *text)
{
    static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z "-";
    g_autofree char *name = g_strndup(text, MIN(strspn(text, letters), 48));
    fm_text_set(&crash->type, *name ? name : "crash");
    for (gsize i = 0; i < G_N_ELEMENTS(renamed); i++) {
        if (strcmp(name, renamed[i].theirs) == 0)
            fm_text_set(&crash->type, renamed[i].ours);
    }
}

char *fm_fault_line_address(const char *line)
{
    line += strspn(line, " ");
    if (line[0] != '#' || !g_ascii_isdigit(line[1]))
        return NULL;
    const char *open = strchr(line, '('), *offset = g_strrstr(line, "+0x");
    const char *close = offset ? strchr(offset, ')') : NULL;
    return open && close && open < offset ? g_strndup(open + 1, close - open - 1) : g_strdup("");
}

static gint64 number_at(const char *text)
{
    return CLAMP(g_ascii_strtoll(text, NULL, 10), 0, G_MAXINT64 / 4);
}

static void set_variable(FmCrash *crash, const char *quoted)
{
    g_autofree char *name = g_strndup(quoted, strcspn(quoted, "'"));
    g_free(crash->variable);
    crash->variable = fm_text_clip(name, MESSAGE_BYTES);
}

/* How far the access lies outside its buffer. */
static gint64 miss_of(const FmCrash *crash)
{
    return crash->region_offset < 0 ? -crash->region_offset
                                    : MAX(crash->region_offset - crash->region_size, 0);
}

/* "0x… is located 3 bytes after 16-byte region […)", or the same of a global variable. */
static void read_region(FmCrash *crash, const char *rest)
{
    gint64 distance = number_at(rest);
    const char *size = strstr(rest, "-byte region");
    if (size) {
        while (size > rest && g_ascii_isdigit(size[-1]))
            size--;
    } else if ((size = after(rest, " of size ")) && strstr(rest, "variable '")) {
        if (crash->variable && distance >= miss_of(crash))
            return; /* the neighbour on the other side, which is further off */
        set_variable(crash, after(rest, "variable '"));
    } else {
        return;
    }
    crash->region_size = number_at(size);
    if (strstr(rest, " bytes inside of "))
        crash->region_offset = distance;
    else if (strstr(rest, " bytes before ") || strstr(rest, " bytes to the left of "))
        crash->region_offset = -distance;
    else
        crash->region_offset = crash->region_size + distance;
}

/* "[32, 36) 'name' (line 12)". The sanitizer's own mark may be on the next after a long access. */
static void read_local(FmCrash *crash, const char *line, gint64 offset)
{
    const char *start = after(line, "["), *end = after(line, ", "), *name = after(line, ") '");
    if (!start || !end || !name)
        return;
    FmCrash local = {.region_size = number_at(end) - number_at(start),
                     .region_offset = offset - number_at(start)};
    if (crash->variable && miss_of(&local) >= miss_of(crash))
        return;
    crash->region_size = local.region_size;
    crash->region_offset = local.region_offset;
    g_autofree char *plain = g_strndup(name, strcspn(name, ".")); /* inlining appends ".i" */
    set_variable(crash, plain);
}

/* Whether one of two overlapping ranges, the last described, also leaves its buffer. */
static bool overruns(const Parser *parser)
{
    const FmCrash *crash = parser->fatal ? parser->fatal->crash : NULL;
    return parser->overlap > 0 && crash && crash->region_size > 0 && crash->region_offset >= 0 &&
           crash->region_offset + parser->overlap > crash->region_size;
}

/*
 * A copy that runs so far past its buffer that it reaches its own source is reported as an overlap.
 * Keeps the facts of the range that overruns, and returns whether `line` is about the other.
 */
static bool read_overlap(Parser *parser, const char *line)
{
    FmFault *fault = parser->current;
    const char *range = after(line, "-param-overlap: memory ranges [");
    if (range) {
        char *rest;
        guint64 start = g_ascii_strtoull(range, &rest, 16);
        guint64 end = *rest ? g_ascii_strtoull(rest + 1, NULL, 16) : start;
        parser->overlap = (gint64)MIN(end - start, G_MAXINT64 / 4);
    }
    bool was_describing = parser->describing;
    parser->describing = strstr(line, " is located ") != NULL;
    if (parser->overlap == 0 || fault != parser->fatal)
        return false;
    if (parser->describing && !was_describing && ++parser->addresses == 2 && !overruns(parser)) {
        fault->crash->access = FM_ACCESS_READ;
        fault->crash->region_size = 0;
        g_clear_pointer(&fault->crash->variable, g_free);
        g_ptr_array_set_size(fault->allocation, 0);
    }
    return parser->addresses > 1 && fault->crash->access != FM_ACCESS_READ;
}

static void read_fact(Parser *parser, const char *line)
{
    FmFault *fault = parser->current;
    FmCrash *crash = fault->crash;
    const char *rest;
    if (g_str_has_prefix(line, "READ of size ") || g_str_has_prefix(line, "WRITE of size ")) {
        crash->access = line[0] == 'R' ? FM_ACCESS_READ : FM_ACCESS_WRITE;
        crash->access_size = number_at(after(line, " of size "));
    } else if ((rest = after(line, "The signal is caused by a "))) {
        crash->access = *rest == 'R'   ? FM_ACCESS_READ
                        : *rest == 'W' ? FM_ACCESS_WRITE
                                       : FM_ACCESS_UNKNOWN;
    } else if (strstr(line, " points to the zero page")) {
        parser->null_page = true;
    } else if (strstr(line, IN_STACK) && (rest = after(line, " at offset "))) {
        parser->frame_offset = number_at(rest);
    } else if (g_str_has_prefix(line, "    [")) {
        read_local(crash, line, parser->frame_offset);
    } else if ((rest = after(line, " is located "))) {
        read_region(crash, rest);
    } else if ((rest = after(line, "value was created by an allocation of '"))) {
        set_variable(crash, rest);
    } else if (g_str_has_prefix(line, "freed by thread ")) {
        parser->stack = fault->release->len ? NULL : fault->release;
    } else if (strstr(line, "allocated by thread ") ||
               strstr(line, "value was created by a heap allocation")) {
        parser->stack = fault->allocation->len ? NULL : fault->allocation;
    }
}

/* Starts a report or a sample where `line` is the first of one. */
static void read_heading(Parser *parser, const char *line)
{
    const char *rest = after(line, "ERROR: ") ?: after(line, "WARNING: Memory");
    const char *what = rest ? after(rest, "Sanitizer: ") : NULL;
    bool direct = g_str_has_prefix(line, "Direct leak of ");
    if (what && !g_str_has_prefix(rest, "Leak") && !parser->fatal) {
        parser->fatal = begin_fault(parser, NULL, what);
        set_message(parser->fatal->crash, what, strstr(what, " at pc ") ? " at pc " : " (pc ");
        set_type(parser->fatal->crash, what);
    } else if (parser->faults->len >= MOST_FAULTS) {
        return;
    } else if ((rest = after(line, UNDEFINED))) {
        begin_fault(parser, "undefined-behavior", rest)->crash->recovered = true;
    } else if (direct || (g_str_has_prefix(line, "Indirect leak of ") && !parser->has_leak)) {
        /* Where all leaks are indirect, the leaked blocks point to each other. */
        FmCrash *crash = begin_fault(parser, "memory-leak", line)->crash;
        set_message(crash, line, " allocated from");
        crash->region_size = number_at(after(line, " leak of "));
        crash->recovered = parser->has_leak = true;
    } else if (g_str_has_prefix(line, "Indirect leak of ")) {
        parser->current = NULL;
        parser->stack = NULL;
    }
}

static void read_line(Parser *parser, const char *line)
{
    char *address = fm_fault_line_address(line);
    if (address) {
        if (parser->stack)
            g_ptr_array_add(parser->stack, address);
        else
            g_free(address);
    } else if (g_str_has_suffix(line, SAMPLE)) {
        parser->current = NULL;
        parser->stack = fm_strings_new();
        g_ptr_array_add(parser->samples, parser->stack);
    } else if (g_str_has_prefix(line, "SUMMARY: ")) {
        const char *name = after(line, "Sanitizer: ");
        if (parser->current && name && g_ascii_isalpha(*name))
            set_type(parser->current->crash, name);
        parser->current = NULL;
        parser->stack = NULL;
    } else {
        if (parser->stack && parser->stack->len > 0)
            parser->stack = NULL;
        read_heading(parser, line);
        if (parser->current && !read_overlap(parser, line))
            read_fact(parser, line);
    }
    if (parser->current)
        g_ptr_array_add(parser->current->lines, g_strdup(line));
}

/* Our harness has compared two results, and says which place of the project to show. */
static bool explain_difference(FmCrash *crash, const char *words)
{
    g_autofree char *line = words ? g_strndup(words, strcspn(words, "\n")) : NULL;
    g_auto(GStrv) parts = g_strsplit(line ?: "", "\t", 5);
    if (g_strv_length(parts) < 5 || !fm_scan_has("\\A(split-input|changed-result)\\z", parts[0]))
        return false;
    fm_text_set(&crash->type, parts[0]);
    set_message(crash, parts[4], NULL);
    g_ptr_array_add(crash->stack,
                    fm_frame_copy(&(FmFrame){parts[1], parts[2], (int)strtol(parts[3], NULL, 10),
                                             .owner = FM_OWNER_PROJECT}));
    return true;
}

/* What a C or C++ library, or our harness, prints on its way to abort(). */
static void explain_abort(FmFault *fault, const char *words)
{
    FmCrash *crash = fault->crash;
    const char *inverse = after(words, ROUND_TRIP);
    const char *thrown = g_strrstr(words, THROWN), *assertion = g_strrstr(words, "Assertion ");
    if (explain_difference(crash, after(words, FM_FAULT_DIFFERS)))
        return;
    if (inverse) {
        /* Our harness has stopped, and names the function that has just returned. */
        fm_text_set(&crash->type, "round-trip");
        set_message(crash, "the round trip gave other bytes", NULL);
        g_autofree char *address = g_strndup(inverse, strcspn(inverse, "\n"));
        if (strstr(address, "+0x"))
            g_ptr_array_insert(fault->stack, 0, g_steal_pointer(&address));
    } else if (thrown) {
        thrown += strlen(THROWN);
        const char *what = after(thrown, "what():");
        what = what ? what + strspn(what, " ") : "";
        g_autofree char *message = g_strdup_printf("uncaught %.*s%s%s", (int)strcspn(thrown, "'\n"),
                                                   thrown, *what ? ": " : "", what);
        fm_text_set(&crash->type, "uncaught-exception");
        set_message(crash, message, NULL);
    } else if (assertion && strstr(assertion, " failed")) {
        fm_text_set(&crash->type, "assertion-failure");
        set_message(crash, assertion, NULL);
    } else {
        set_message(crash, "abort() was called", NULL);
    }
}

static const char *overflow_type(const FmFault *fault, const FmReplay *replay)
{
    if (fault->allocation->len > 0)
        return "heap-buffer-overflow";
    return strstr(replay->reports, IN_STACK) ? "stack-buffer-overflow" : "global-buffer-overflow";
}

static void refine_fatal(const Parser *parser, const FmReplay *replay)
{
    FmFault *fault = parser->fatal;
    FmCrash *crash = fault->crash;
    if (strcmp(crash->type, "segv") == 0 && parser->null_page) {
        bool called = fault->stack->len == 0 || *(const char *)fault->stack->pdata[0] == '\0';
        fm_text_set(&crash->type, called ? "null-call" : "null-dereference");
    } else if (strcmp(crash->type, "out-of-memory") == 0 && crash->message &&
               g_str_has_prefix(crash->message, ASKED)) {
        g_autofree char *message =
            g_strdup_printf("it asks for %" G_GUINT64_FORMAT " bytes at once",
                            g_ascii_strtoull(crash->message + strlen(ASKED), NULL, 16));
        set_message(crash, message, NULL);
    } else if (g_str_has_suffix(crash->type, "-mismatch")) {
        set_message(crash, crash->message, " on 0x");
    } else if (strcmp(crash->type, "abort") == 0) {
        g_autofree char *words = g_strndup(replay->log, replay->reports - replay->log);
        explain_abort(fault, words);
    } else if (overruns(parser)) {
        crash->access = crash->access == FM_ACCESS_READ ? FM_ACCESS_READ : FM_ACCESS_WRITE;
        crash->access_size = parser->overlap;
        fm_text_set(&crash->type, overflow_type(fault, replay));
    } else if (parser->overlap > 0) {
        crash->access = FM_ACCESS_UNKNOWN;
    } else if (strcmp(crash->type, "unknown-crash") == 0 && crash->region_size > 0) {
        /* An access that starts inside a buffer and ends outside it. */
        fm_text_set(&crash->type, overflow_type(fault, replay));
    }
}

/* For an end that no sanitizer reported: a limit, or a signal that it did not get to see. */
static void add_silent_end(Parser *parser, const FmReplay *replay)
{
    if (replay->end == FM_REPLAY_TIMEOUT || replay->end == FM_REPLAY_OUT_OF_MEMORY) {
        bool slow = replay->end == FM_REPLAY_TIMEOUT;
        FmFault *fault = begin_fault(parser, slow ? "timeout" : "out-of-memory",
                                     slow ? "the input did not end within the time limit"
                                          : "the input took more memory than the limit");
        g_ptr_array_extend_and_steal(fault->samples, g_steal_pointer(&parser->samples));
        parser->fatal = fault;
    } else if (replay->signal != 0) {
        g_autofree char *message = g_strdup_printf("killed by signal %d (%s)", replay->signal,
                                                   g_strsignal(replay->signal));
        parser->fatal = begin_fault(parser, "crash", message);
        for (gsize i = 0; i < G_N_ELEMENTS(renamed); i++) {
            if (renamed[i].signal == replay->signal)
                fm_text_set(&parser->fatal->crash->type, renamed[i].ours);
        }
    }
}

GPtrArray *fm_faults_parse(const FmReplay *replay)
{
    Parser parser = {g_ptr_array_new_with_free_func(fault_free), stacks_new()};
    g_autofree char *text = g_strdup(replay->reports ? replay->reports : "");
    for (char *rest = text; rest;)
        read_line(&parser, strsep(&rest, "\n"));
    if (!parser.fatal)
        add_silent_end(&parser, replay);
    guint index;
    if (parser.fatal && g_ptr_array_find(parser.faults, parser.fatal, &index)) {
        refine_fatal(&parser, replay);
        g_ptr_array_insert(parser.faults, 0, g_ptr_array_steal_index(parser.faults, index));
    }
    g_clear_pointer(&parser.samples, g_ptr_array_unref);
    return parser.faults;
}
