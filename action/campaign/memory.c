#include "campaign/memory.h"

#include "base/file.h"

FM_DEFINE_RECORD(FmMemory, fm_memory, FM_FIELD(FmMemory, rounds, INT),
                 FM_FIELD(FmMemory, flat_rounds, INT), FM_FIELD(FmMemory, percent, DOUBLE),
                 FM_FIELD(FmMemory, code, STRING), FM_FIELD(FmMemory, source, STRING),
                 FM_FIELD(FmMemory, seeds, NUMBERS), FM_FIELD(FmMemory, tokens, STRING));

static char *note_key(const char *harness)
{
    return g_strconcat("campaign/", harness, NULL);
}

FmMemory *fm_memory_load(FmStore *store, const FmProject *project, const FmHarness *harness)
{
    g_autofree char *key = note_key(harness->name);
    g_autofree char *note = fm_store_note(store, key);
    FmMemory *memory = note ? fm_record_parse(&fm_memory_type, note, NULL) : NULL;
    if (!memory)
        memory = fm_memory_new();
    memory->rounds = CLAMP(memory->rounds, 0, G_MAXINT / 2);
    memory->flat_rounds = CLAMP(memory->flat_rounds, 0, memory->rounds);

    g_autofree char *source =
        g_compute_checksum_for_string(G_CHECKSUM_SHA1, harness->source ? harness->source : "", -1);
    g_autofree char *code = g_strconcat(source, project->digest, NULL);
    if (g_strcmp0(memory->code, code) != 0)
        memory->flat_rounds = 0;
    if (g_strcmp0(memory->source, source) != 0)
        g_array_set_size(memory->seeds, 0);
    fm_text_set(&memory->code, code);
    fm_text_set(&memory->source, source);
    return memory;
}

void fm_memory_save(FmStore *store, const char *harness, const FmMemory *memory)
{
    g_autofree char *key = note_key(harness);
    g_autofree char *note = fm_record_print(&fm_memory_type, memory);
    fm_store_set_note(store, key, note);
}

/* Not g_bytes_hash, under which short texts that differ by a letter or two often collide. */
static guint32 short_hash(GBytes *seed)
{
    g_autofree char *name = fm_file_content_name(seed);
    return g_str_hash(name);
}

GPtrArray *fm_memory_new_seeds(FmMemory *memory, const GPtrArray *seeds)
{
    g_autoptr(GHashTable) offered = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < memory->seeds->len; i++)
        g_hash_table_add(offered, GUINT_TO_POINTER(g_array_index(memory->seeds, guint32, i)));
    g_array_set_size(memory->seeds, 0);
    GPtrArray *fresh = fm_inputs_new();
    FM_EACH(GBytes, seed, seeds) {
        guint32 hash = short_hash(seed);
        if (g_hash_table_contains(offered, GUINT_TO_POINTER(hash)))
            g_array_append_val(memory->seeds, hash);
        else
            g_ptr_array_add(fresh, g_bytes_ref(seed));
    }
    return fresh;
}

void fm_memory_add_seeds(FmMemory *memory, const GPtrArray *seeds)
{
    FM_EACH(GBytes, seed, seeds) {
        guint32 hash = short_hash(seed);
        g_array_append_val(memory->seeds, hash);
    }
}
