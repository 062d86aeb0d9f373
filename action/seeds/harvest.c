/* Gathers seeds in groups, and deals them out in turns, so that any first few are varied. */
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/scan.h"
#include "record/paths.h"
#include "seeds/literals.h"
#include "seeds/seeds.h"
#include "seeds/sources.h"
#include "seeds/zip.h"

#define SAMPLE_LIMIT (128 * FM_KIB)
#define SAMPLE_START (16 * FM_KIB) /* what is kept of a larger sample: its headers still parse */
#define SHORT_LITERAL 8

typedef enum {
    TIER_CORPUS,
    TIER_DATA,  /* samples, and literals that look like data */
    TIER_WORDS, /* short literals and messages */
    TIER_COUNT,
} TierName;

static const struct {
    guint seeds;
    gsize bytes;
} limits[TIER_COUNT] = {
    [TIER_CORPUS] = {10000, 64 * FM_MIB},
    [TIER_DATA] = {4000, 16 * FM_MIB},
    [TIER_WORDS] = {1000, FM_MIB},
};

/* How much more than is kept may be read to choose from. */
#define SURPLUS 4

typedef struct {
    GPtrArray *groups; /* GPtrArray of GBytes */
    GHashTable *by_name;
    gsize bytes;
} Tier;

typedef struct {
    const char *root;
    FmDeadline deadline;
    Tier tiers[TIER_COUNT];
    GHashTable *seen;
    FmConstants *constants;
} Harvest;

static bool has_room(const Harvest *harvest, TierName tier)
{
    return harvest->tiers[tier].bytes < SURPLUS * limits[tier].bytes &&
           !fm_deadline_passed(harvest->deadline);
}

static void offer(Harvest *harvest, TierName name, const char *group_name, GBytes *seed)
{
    if (g_bytes_get_size(seed) == 0 || !g_hash_table_add(harvest->seen, g_bytes_ref(seed)))
        return;
    Tier *tier = &harvest->tiers[name];
    GPtrArray *group = g_hash_table_lookup(tier->by_name, group_name);
    if (!group) {
        group = fm_inputs_new();
        g_ptr_array_add(tier->groups, group);
        g_hash_table_insert(tier->by_name, g_strdup(group_name), group);
    }
    g_ptr_array_add(group, g_bytes_ref(seed));
    tier->bytes += g_bytes_get_size(seed);
}

/* Files of one ending are alike. So are those of one name, in a suite with a folder per case. */
static const char *group_of_file(const char *path)
{
    const char *name = strrchr(path, '/');
    name = name ? name : path;
    const char *ending = strrchr(name, '.');
    if (ending)
        return ending;
    return strpbrk(name, "0123456789") ? "" : name;
}

static bool is_program(GBytes *content)
{
    const char *data = g_bytes_get_data(content, NULL);
    return g_str_has_prefix(data, "\177ELF") || g_str_has_prefix(data, "#!");
}

/* What a test script gives a program between "<<WORD" and a line that starts with that word. */
static void gather_documents(Harvest *harvest, const char *path)
{
    g_autofree char *script =
        has_room(harvest, TIER_DATA)
            ? fm_file_read_text_beneath(harvest->root, path, FM_LIMIT_INPUT, NULL)
            : NULL;
    g_auto(GStrv) lines = fm_text_lines(script ?: "");
    for (char **line = lines; *line; line++) {
        g_autofree char *word =
            strstr(*line, "<<") ? fm_scan_first("(?<!<)<<-?\\s*[\\\\'\"]?([A-Za-z_]\\w*)", *line)
                                : NULL;
        char **end = line + 1;
        while (word && *end && !g_str_has_prefix(*end + strspn(*end, "\t"), word))
            end++;
        if (!word || !*end)
            continue;
        GString *text = g_string_new(NULL);
        while (++line < end)
            g_string_append_printf(text, "%s\n", *line);
        g_autoptr(GBytes) document = g_string_free_to_bytes(text);
        offer(harvest, TIER_DATA, "documents", document);
    }
}

static void gather_file(Harvest *harvest, TierName tier, const char *path)
{
    if (!has_room(harvest, tier))
        return;
    g_autoptr(GBytes) content = fm_file_read_beneath(harvest->root, path, FM_LIMIT_INPUT, NULL);
    if (!content || (tier == TIER_DATA && is_program(content)))
        return;
    if (tier == TIER_DATA && g_bytes_get_size(content) > SAMPLE_LIMIT) {
        g_autoptr(GBytes) start = g_bytes_new(g_bytes_get_data(content, NULL), SAMPLE_START);
        offer(harvest, tier, group_of_file(path), start);
    } else {
        offer(harvest, tier, group_of_file(path), content);
    }
}

static void gather_zip(Harvest *harvest, const char *path)
{
    if (!has_room(harvest, TIER_CORPUS))
        return;
    gsize limit = limits[TIER_CORPUS].bytes;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) seeds = fm_inputs_new();
    g_autoptr(GBytes) zip = fm_file_read_beneath(harvest->root, path, limit, &error);
    if (!zip || !fm_zip_read_seeds(seeds, zip, path, limit, &error))
        fm_log_warn("Took only %u seeds from a zip: %s", seeds->len, error->message);
    FM_EACH(GBytes, seed, seeds) {
        offer(harvest, TIER_CORPUS, path, seed);
    }
}

static void gather_literals(Harvest *harvest, const char *path)
{
    if (!has_room(harvest, TIER_DATA))
        return;
    g_autoptr(GBytes) source = fm_file_read_beneath(harvest->root, path, FM_LIMIT_INPUT, NULL);
    if (!source)
        return;
    g_autoptr(GPtrArray) literals = fm_literals_read(
        harvest->constants, g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    FM_EACH(GBytes, literal, literals) {
        bool words = g_bytes_get_size(literal) < SHORT_LITERAL || fm_literal_is_message(literal);
        offer(harvest, words ? TIER_WORDS : TIER_DATA, "literals", literal);
    }
}

static void gather(Harvest *harvest, const FmProject *project)
{
    g_autoptr(GPtrArray) paths = fm_folder_list(project->root, true);
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    FM_EACH(char, path, paths) {
        FmSourcesKind kind = fm_sources_kind(path);
        if (fm_path_folder_role(path) == FM_ROLE_TEST && fm_scan_has("\\.(at|sh|test|bats)$", path))
            gather_documents(harvest, path);
        if (kind == FM_SOURCES_CORPUS)
            gather_file(harvest, TIER_CORPUS, path);
        else if (kind == FM_SOURCES_CORPUS_ZIP)
            gather_zip(harvest, path);
        else if (kind == FM_SOURCES_SAMPLE && !g_str_has_suffix(path, ".at"))
            gather_file(harvest, TIER_DATA, path);
        else if (kind == FM_SOURCES_TEST_SOURCE) /* headers first, for their macros */
            g_ptr_array_insert(tests, fm_path_is_header(path) ? 0 : -1, path);
    }
    FM_EACH(const FmUnit, unit, project->units) {
        if (unit->path && (unit->role == FM_ROLE_TEST || unit->role == FM_ROLE_EXAMPLE) &&
            fm_sources_kind(unit->path) != FM_SOURCES_TEST_SOURCE)
            g_ptr_array_add(tests, unit->path);
    }
    FM_EACH(const char, path, tests) {
        gather_literals(harvest, path);
    }
}

typedef struct {
    GBytes *seed;
    double turn;
} Card;

static int compare_cards(const void *left, const void *right)
{
    double difference = ((const Card *)left)->turn - ((const Card *)right)->turn;
    return (difference > 0) - (difference < 0);
}

/*
 * The golden ratio spreads a group's first turns over all of it, since neighbours are alike. Large
 * seeds wait longer, because every later mutation of them is slow.
 */
static GArray *order_cards(const Tier *tier)
{
    GArray *cards = g_array_new(FALSE, FALSE, sizeof(Card));
    FM_EACH(const GPtrArray, group, tier->groups) {
        for (guint i = 0; i < group->len; i++) {
            double place = (guint32)((i + 1) * 2654435769U) / (double)G_MAXUINT32;
            double bulk = g_bytes_get_size(group->pdata[i]) / (double)(4 * FM_KIB);
            Card card = {group->pdata[i], (place + 0.01) * (1 + bulk)};
            g_array_append_val(cards, card);
        }
    }
    g_array_sort(cards, compare_cards);
    return cards;
}

static void deal(const Harvest *harvest, TierName name, GPtrArray *seeds)
{
    g_autoptr(GArray) cards = order_cards(&harvest->tiers[name]);
    gsize bytes = 0;
    for (guint i = 0; i < MIN(cards->len, limits[name].seeds) && bytes < limits[name].bytes; i++) {
        GBytes *seed = g_array_index(cards, Card, i).seed;
        bytes += g_bytes_get_size(seed);
        g_ptr_array_add(seeds, g_bytes_ref(seed));
    }
}

GPtrArray *fm_seeds_harvest(const FmProject *project, FmDeadline deadline)
{
    g_autoptr(FmConstants) constants = fm_constants_new();
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Harvest harvest = {
        .root = project->root, .deadline = deadline, .seen = seen, .constants = constants};
    for (TierName name = 0; name < TIER_COUNT; name++) {
        Tier *tier = &harvest.tiers[name];
        tier->groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
        tier->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    gather(&harvest, project);

    GPtrArray *seeds = fm_inputs_new();
    for (TierName name = 0; name < TIER_COUNT; name++) {
        deal(&harvest, name, seeds);
        g_ptr_array_unref(harvest.tiers[name].groups);
        g_hash_table_unref(harvest.tiers[name].by_name);
    }
    return seeds;
}
