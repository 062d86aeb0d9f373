#include "report/bundle.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/archive.h"
#include "base/asset.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/limits.h"
#include "crypto/age.h"
#include "crypto/encrypt.h"
#include "report/outpath.h"

#define FORMAT 1
#define MANIFEST "finding.json"
#define LARGEST_BUNDLE (32 * FM_MIB)
#define MOST_MEMBERS 32
#define GZIP_MAGIC "\x1f\x8b"

typedef struct archive Archive;
typedef struct archive_entry Entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, archive_entry_free)

static la_ssize_t collect(G_GNUC_UNUSED Archive *archive, void *bytes, const void *data,
                          size_t size)
{
    g_byte_array_append(bytes, data, size);
    return size;
}

/* With no owner and no time, so that one finding always gives the same bytes. */
static bool add_member(Archive *archive, const char *id, const char *name, const void *data,
                       gsize size)
{
    g_autoptr(Entry) entry = archive_entry_new();
    g_autofree char *path = g_strdup_printf("fuzzmend-%s/%s", id, name);
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | (g_str_equal(name, "reproduce.sh") ? 0755 : 0644));
    archive_entry_set_size(entry, size);
    archive_entry_set_mtime(entry, 1000000000, 0); /* tar warns of a time of zero */
    return archive_write_header(archive, entry) == ARCHIVE_OK &&
           (size == 0 || archive_write_data(archive, data, size) == (la_ssize_t)size);
}

static bool add_text(Archive *archive, const char *id, const char *name, const char *text)
{
    return add_member(archive, id, name, text, strlen(text));
}

/* Its members are those of FmFinding, so that it reads back as one. */
static char *render_manifest(const FmFinding *finding)
{
    static const char *const elsewhere[] = {"source", "plan", "seeds", "dictionaries", "retired"};
    g_autoptr(cJSON) manifest = cJSON_CreateObject();
    cJSON_AddNumberToObject(manifest, "bundle", FORMAT);
    fm_json_add_string(manifest, "id", finding->id);
    fm_json_add_string(manifest, "alias", finding->alias);
    fm_json_add_string(cJSON_AddObjectToObject(manifest, "crash"), "type", finding->crash.type);
    cJSON_AddItemToObject(manifest, "location",
                          fm_record_to_json(&fm_frame_type, &finding->location));
    cJSON *harness = fm_record_to_json(&fm_harness_type, &finding->harness);
    for (gsize index = 0; index < G_N_ELEMENTS(elsewhere); index++)
        cJSON_DeleteItemFromObject(harness, elsewhere[index]);
    cJSON_AddItemToObject(manifest, "harness", harness);
    return fm_json_print(manifest, false);
}

static bool add_scripts(Archive *archive, const FmFinding *finding, const char *recipe)
{
    g_autofree char *script = fm_text_fill(
        fm_asset("report/reproduce.sh"), "ID", finding->id, "HARNESS",
        fm_outpath_part_name(finding, FM_PART_HARNESS), "SECONDS",
        G_STRINGIFY(FM_LIMIT_INPUT_SECONDS), "MEGABYTES", G_STRINGIFY(FM_LIMIT_TARGET_MB), NULL);
    return add_text(archive, finding->id, "reproduce.sh", script) &&
           add_text(archive, finding->id, "build.sh", recipe) &&
           add_text(archive, finding->id, "driver.c", fm_asset("report/driver.c"));
}

static bool add_details(Archive *archive, const FmFinding *finding, const char *report)
{
    const char *patch = fm_outpath_part_name(finding, FM_PART_PATCH),
               *test = fm_outpath_part_name(finding, FM_PART_TEST);
    return add_text(archive, finding->id, fm_outpath_part_name(finding, FM_PART_REPORT), report) &&
           (!patch || add_text(archive, finding->id, patch, finding->patch->diff)) &&
           (!test || add_text(archive, finding->id, test, finding->regression_test));
}

GBytes *fm_bundle_make(const FmFinding *finding, const char *recipe, const char *report,
                       GError **error)
{
    const char *id = finding->id;
    if (!fm_outpath_part_name(finding, FM_PART_BUNDLE) || !fm_outpath_is_name(id)) {
        fm_fail(error, FM_ERROR_FAILED, "A bundle needs a finding's id, input and harness.");
        return NULL;
    }
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(Archive) archive = archive_write_new();
    g_autofree char *manifest = render_manifest(finding);
    gsize size;
    const void *input = g_bytes_get_data(finding->input, &size);
    bool written = archive_write_set_format_ustar(archive) == ARCHIVE_OK &&
                   archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
                   archive_write_set_options(archive, "gzip:!timestamp") == ARCHIVE_OK &&
                   archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
                   archive_write_open(archive, bytes, NULL, collect, NULL) == ARCHIVE_OK &&
                   add_text(archive, id, MANIFEST, manifest) &&
                   add_member(archive, id, "input", input, size) &&
                   add_text(archive, id, fm_outpath_part_name(finding, FM_PART_HARNESS),
                            finding->harness.source) &&
                   (!recipe || add_scripts(archive, finding, recipe)) &&
                   (!report || add_details(archive, finding, report)) &&
                   archive_write_close(archive) == ARCHIVE_OK;
    if (!written) {
        fm_fail(error, FM_ERROR_FAILED, "Could not make the bundle of %s: %s", id,
                archive_error_string(archive));
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}

char *fm_bundle_command(const FmFinding *finding, gsize limit)
{
    g_autoptr(GBytes) bundle = fm_bundle_make(finding, NULL, NULL, NULL);
    if (!bundle)
        return NULL;
    g_autofree char *text =
        g_base64_encode(g_bytes_get_data(bundle, NULL), g_bytes_get_size(bundle));
    g_autofree char *command =
        g_strdup_printf("echo %s > %s.bundle\nfuzzmend reproduce --bundle %s.bundle\n", text,
                        finding->id, finding->id);
    return strlen(command) <= limit ? g_steal_pointer(&command) : NULL;
}

/* The archive in `content`. Decoding skips white space, quotes and a byte-order mark. */
static GBytes *decode(GBytes *content)
{
    gsize size;
    const char *data = g_bytes_get_data(content, &size);
    if (size < strlen(GZIP_MAGIC) || memcmp(data, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0)
        return g_bytes_ref(content);
    guchar *decoded = g_malloc(size / 4 * 3 + 3);
    int state = 0;
    guint saved = 0;
    return g_bytes_new_take(decoded, g_base64_decode_step(data, size, decoded, &state, &saved));
}

static bool fill_finding(FmFinding *finding, GHashTable *members, GError **error)
{
    FmHarness *harness = &finding->harness;
    GBytes *input = g_hash_table_lookup(members, "input");
    GBytes *source = g_hash_table_lookup(
        members, harness->language == FM_LANGUAGE_C ? "harness.c" : "harness.cc");
    if (!input || !source)
        return fm_fail(error, FM_ERROR_USAGE, "it lacks its input or its harness");
    if (g_bytes_get_size(input) > FM_LIMIT_INPUT)
        return fm_fail(error, FM_ERROR_USAGE, "its input is over %zu MiB", FM_LIMIT_INPUT / FM_MIB);
    if (!fm_outpath_is_name(finding->id) ||
        (finding->alias && !fm_outpath_is_name(finding->alias)) ||
        !fm_outpath_is_name(harness->name) ||
        (harness->path && !fm_path_is_confined(harness->path)))
        return fm_fail(error, FM_ERROR_USAGE,
                       "its id, or its harness's name or path, is not valid");
    g_clear_pointer(&finding->input, g_bytes_unref);
    finding->input = g_bytes_ref(input);
    fm_text_set(&harness->source, g_bytes_get_data(source, NULL));
    /* These would name files of the reader's machine. */
    g_ptr_array_set_size(harness->seeds, 0);
    g_ptr_array_set_size(harness->dictionaries, 0);
    return true;
}

GHashTable *fm_bundle_members(GBytes *content, GError **error)
{
    g_autoptr(GBytes) packed = decode(content);
    return fm_archive_members(packed, MOST_MEMBERS, LARGEST_BUNDLE, error);
}

FmFinding *fm_bundle_parse(GBytes *content, GError **error)
{
    g_autoptr(GHashTable) members = fm_bundle_members(content, error);
    if (!members)
        return NULL;
    GBytes *text = g_hash_table_lookup(members, MANIFEST);
    g_autoptr(cJSON) manifest = text ? fm_json_parse(g_bytes_get_data(text, NULL), -1, NULL) : NULL;
    gint64 format = fm_json_integer(manifest, "bundle");
    if (format != FORMAT) {
        fm_fail(error, FM_ERROR_USAGE, "%s",
                format > FORMAT ? "a newer fuzzmend wrote it" : "it has no valid " MANIFEST);
        return NULL;
    }
    g_autoptr(FmFinding) finding = fm_record_from_json(&fm_finding_type, manifest, error);
    return finding && fill_finding(finding, members, error) ? g_steal_pointer(&finding) : NULL;
}

GBytes *fm_bundle_decrypt(GBytes *content, const char *identity, GError **error)
{
    if (fm_age_is_encrypted(content))
        return fm_age_decrypt(content, identity, error);
    if (!fm_encrypt_is_applied(content))
        return g_bytes_ref(content);
    g_autofree char *secret = fm_environment_pasted_secret("FUZZMEND_STATE_KEY");
    GBytes *plain = secret ? fm_encrypt_open(content, secret) : NULL;
    if (!plain)
        fm_fail(error, FM_ERROR_USAGE,
                "it is encrypted with the workflow's state-key, and FUZZMEND_STATE_KEY is %s",
                secret ? "another" : "not set");
    return plain;
}

FmFinding *fm_bundle_read(const char *file, const char *identity, GError **error)
{
    g_autoptr(GBytes) stored = fm_file_read(file, LARGEST_BUNDLE, error);
    g_autoptr(GBytes) content = stored ? fm_bundle_decrypt(stored, identity, error) : NULL;
    if (stored)
        g_prefix_error(error, "%s cannot be opened: ", file);
    if (!content)
        return NULL;
    g_autoptr(GError) cause = NULL;
    FmFinding *finding = fm_bundle_parse(content, &cause);
    if (!finding)
        fm_fail(error, FM_ERROR_USAGE,
                "%s cannot be read as a bundle: %s. Give a finding's " FM_BUNDLE_NAME
                ", or copy the whole command from its comment again.",
                file, cause->message);
    return finding;
}
