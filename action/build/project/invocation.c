#include "build/project/invocation.h"

#include <string.h>

#include "base/scan.h"
#include "record/paths.h"

static const char *const tool_names[] = {"cc", "c++", "ar", NULL};
static const char *const end_names[] = {"done", "failed", "deferred", NULL};
static const char *const makes_names[] = {"nothing", "objects", "library", "program", NULL};

FM_DEFINE_RECORD(FmCall, fm_call, FM_FIELD_OF(FmCall, tool, ENUM, tool_names),
                 FM_FIELD(FmCall, directory, STRING), FM_FIELD(FmCall, arguments, STRINGS),
                 FM_FIELD_OF(FmCall, end, ENUM, end_names));

FM_DEFINE_RECORD(FmInvocation, fm_invocation, FM_FIELD_OF(FmInvocation, makes, ENUM, makes_names),
                 FM_FIELD(FmInvocation, is_probe, BOOL), FM_FIELD(FmInvocation, output, STRING),
                 FM_FIELD_OF(FmInvocation, units, RECORDS, &fm_unit_type),
                 FM_FIELD(FmInvocation, objects, STRINGS),
                 FM_FIELD(FmInvocation, libraries, STRINGS));

typedef enum {
    VALUE_IGNORED,
    VALUE_MACRO,
    VALUE_FOLDER,
    VALUE_HEADER,
    VALUE_LIBRARY,
    VALUE_LIBRARY_FOLDER,
    VALUE_OUTPUT,
    VALUE_LANGUAGE,
} ValueKind;

typedef struct {
    const char *name;
    ValueKind kind;
} Option;

/* The options that take a value, joined to them or as the next word. */
static const Option options[] = {
    {"-D", VALUE_MACRO},
    {"-U", VALUE_MACRO},
    {"-I", VALUE_FOLDER},
    {"-isystem", VALUE_FOLDER},
    {"-iquote", VALUE_FOLDER},
    {"-idirafter", VALUE_FOLDER},
    {"-include-pch", VALUE_IGNORED},
    {"-include", VALUE_HEADER},
    {"-imacros", VALUE_HEADER},
    {"-l", VALUE_LIBRARY},
    {"-L", VALUE_LIBRARY_FOLDER},
    {"-o", VALUE_OUTPUT},
    {"-x", VALUE_LANGUAGE},
    {"-MF", VALUE_IGNORED},
    {"-MT", VALUE_IGNORED},
    {"-MQ", VALUE_IGNORED},
    {"-Xlinker", VALUE_IGNORED},
    {"-Xassembler", VALUE_IGNORED},
    {"-mllvm", VALUE_IGNORED},
    {"--param", VALUE_IGNORED},
    {"-isysroot", VALUE_IGNORED},
    {"-target", VALUE_IGNORED},
};

/* A trace is the project's word, so only flags that cannot load or write a file are taken. */
static const char meaningful_flags[] =
    "^-(std=[\\w+:]+|fno-sanitize=[a-z,-]+|ansi|pthread|m(?!32$|tune|arch=native)[\\w.=+-]+|f(no-)?"
    "(wrapv|strict-"
    "aliasing|"
    "strict-overflow|(un)?signed-char|short-(enums|wchar)|exceptions|rtti|gnu89-inline|"
    "ms-extensions|declspec|char8_t|permissive|operator-names|sized-deallocation|"
    "delete-null-pointer-checks|(template|constexpr|bracket)-(depth|steps)=\\d+))$";

static const char probes[] = "/(conftest[^/]*|CMake(Tmp|Scratch)/.*|CMakeFiles/[\\d.]+/.*|"
                             "CMake\\w+CompilerABI\\.\\w+|meson-private/.*)$";

typedef struct {
    const FmCall *call;
    FmInvocation *invocation;
    GPtrArray *flags;
    const char *language; /* as -x last set it */
} Reader;

static char *absolute(const Reader *reader, const char *path)
{
    return g_canonicalize_filename(path, reader->call->directory);
}

static void take_value(Reader *reader, const Option *option, const char *value)
{
    g_autofree char *path = absolute(reader, value);
    switch (option->kind) {
    case VALUE_MACRO:
        if (!fm_scan_has("^(NDEBUG|_FORTIFY_SOURCE)\\b", value))
            g_ptr_array_add(reader->flags, g_strconcat(option->name, value, NULL));
        break;
    case VALUE_FOLDER:
        g_ptr_array_add(reader->flags, g_strconcat(option->name, path, NULL));
        break;
    case VALUE_HEADER: /* may lie on the search path, so it stays as it was written */
        g_ptr_array_add(reader->flags, g_strconcat(option->name, value, NULL));
        break;
    case VALUE_LIBRARY:
    case VALUE_LIBRARY_FOLDER:
        g_ptr_array_add(
            reader->invocation->libraries,
            g_strconcat(option->name, option->kind == VALUE_LIBRARY ? value : path, NULL));
        break;
    case VALUE_OUTPUT:
        fm_text_set(&reader->invocation->output, path);
        break;
    case VALUE_LANGUAGE:
        reader->language = value;
        break;
    case VALUE_IGNORED:
        break;
    }
}

static void take_input(Reader *reader, const char *word)
{
    FmInvocation *invocation = reader->invocation;
    char *file = absolute(reader, word);
    invocation->is_probe |= fm_scan_has(probes, file);
    if (fm_path_is_source(word) || fm_path_is_assembly(word)) {
        FmUnit *unit = fm_unit_new();
        unit->file = file;
        unit->directory = g_strdup(reader->call->directory);
        int chosen = fm_record_parse_enum(fm_language_names, reader->language);
        unit->language = chosen >= 0 ? (FmLanguage)chosen
                         : reader->call->tool == FM_TOOL_CXX && !fm_path_is_assembly(word)
                             ? FM_LANGUAGE_CXX
                             : fm_path_language(word);
        g_ptr_array_add(invocation->units, unit);
    } else if (fm_scan_has("\\.(a|so(\\.\\d+)*)$", word)) {
        g_ptr_array_add(invocation->libraries, file);
    } else {
        g_ptr_array_add(invocation->objects, file);
    }
}

static const Option *find_option(const char *word)
{
    for (size_t row = 0; row < G_N_ELEMENTS(options); row++)
        if (g_str_has_prefix(word, options[row].name))
            return &options[row];
    return NULL;
}

static FmMakes what_it_makes(const GPtrArray *words)
{
    FmMakes makes = FM_MAKES_PROGRAM;
    FM_EACH(const char, word, words) {
        if (g_strv_contains((const char *const[]){"-E", "-S", "-M", "-MM", "-fsyntax-only", NULL},
                            word))
            return FM_MAKES_NOTHING;
        if (g_str_equal(word, "-c"))
            makes = FM_MAKES_OBJECTS;
        else if (makes == FM_MAKES_PROGRAM &&
                 g_strv_contains((const char *const[]){"-shared", "--shared", "-r", NULL}, word))
            makes = FM_MAKES_LIBRARY;
    }
    return makes;
}

static void take_wraps(FmInvocation *invocation, const char *word)
{
    g_autoptr(GPtrArray) names = fm_scan_all(",--?wrap[=,](\\w+)", word);
    FM_EACH(const char, name, names)
        g_ptr_array_add(invocation->libraries, g_strconcat(FM_WRAP_FLAG, name, NULL));
}

static void read_compiler(const FmCall *call, FmInvocation *invocation)
{
    g_autoptr(GPtrArray) flags = fm_strings_new();
    Reader reader = {call, invocation, flags, "none"};
    /* What -Xclang hands on is read like any other word: precompiled headers come that way. */
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    FM_EACH(char, word, call->arguments)
        if (!g_str_equal(word, "-Xclang"))
            g_ptr_array_add(words, word);
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        const Option *option = find_option(word);
        if (option && word[strlen(option->name)])
            take_value(&reader, option, word + strlen(option->name));
        else if (option && i + 1 < words->len)
            take_value(&reader, option, words->pdata[++i]);
        else if (word[0] != '-')
            take_input(&reader, word);
        else if (g_str_has_prefix(word, "-Wl,"))
            take_wraps(invocation, word);
        else if (fm_scan_has(meaningful_flags, word))
            g_ptr_array_add(flags, g_strdup(word));
    }
    FM_EACH(FmUnit, unit, invocation->units)
        FM_EACH(const char, flag, flags)
            if (!g_str_has_prefix(flag, "-std=") ||
                (strstr(flag, "++") != NULL) == (unit->language == FM_LANGUAGE_CXX))
                g_ptr_array_add(unit->flags, g_strdup(flag));
    invocation->makes = what_it_makes(words);
}

static void read_archiver(const FmCall *call, FmInvocation *invocation)
{
    bool adds = false;
    FM_EACH(const char, word, call->arguments) {
        if (invocation->output)
            g_ptr_array_add(invocation->objects, g_canonicalize_filename(word, call->directory));
        else if (fm_scan_has("^-?[a-zA-Z]+$", word))
            adds |= strpbrk(word, "rq") != NULL;
        else if (word[0] != '-')
            invocation->output = g_canonicalize_filename(word, call->directory);
    }
    invocation->makes = adds && invocation->output ? FM_MAKES_LIBRARY : FM_MAKES_NOTHING;
}

FmInvocation *fm_invocation_read(const FmCall *call)
{
    FmInvocation *invocation = fm_invocation_new();
    if (!call->directory || !g_path_is_absolute(call->directory))
        return invocation;
    if (call->tool == FM_TOOL_AR)
        read_archiver(call, invocation);
    else
        read_compiler(call, invocation);
    invocation->is_probe |= invocation->output && fm_scan_has(probes, invocation->output);
    if (invocation->is_probe || invocation->units->len + invocation->objects->len == 0)
        invocation->makes = FM_MAKES_NOTHING;
    return invocation;
}

static const char *value_of(const char *flag, ValueKind kind)
{
    const Option *option = find_option(flag);
    return option && option->kind == kind ? flag + strlen(option->name) : NULL;
}

const char *fm_invocation_include_folder(const char *flag)
{
    return value_of(flag, VALUE_FOLDER);
}

const char *fm_invocation_included_header(const char *flag)
{
    return value_of(flag, VALUE_HEADER);
}
