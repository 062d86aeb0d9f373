#include "http/http.h"

#include <curl/curl.h>
#include <string.h>

#include "base/address.h"
#include "base/limits.h"

#define HEADERS_LIMIT (256 * FM_KIB)
#define CONNECT_SECONDS 20L
#define LONGEST_SECONDS (24 * 3600.0)

typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

typedef struct {
    FmHttpReply *reply;
    gsize body_limit;
    gsize header_bytes;
    bool too_large;
} Transfer;

static size_t receive_body(char *data, size_t size, size_t count, void *user)
{
    Transfer *transfer = user;
    gsize bytes = size * count;
    transfer->too_large = bytes > transfer->body_limit - transfer->reply->body->len;
    if (transfer->too_large)
        return 0;
    g_string_append_len(transfer->reply->body, data, (gssize)bytes);
    return bytes;
}

static size_t receive_header(char *data, size_t size, size_t count, void *user)
{
    Transfer *transfer = user;
    gsize bytes = size * count;
    transfer->header_bytes += bytes;
    transfer->too_large = transfer->header_bytes > HEADERS_LIMIT;
    if (transfer->too_large)
        return 0;

    GHashTable *headers = transfer->reply->headers;
    g_autofree char *line = g_strndup(data, bytes);
    char *colon = strchr(line, ':');
    if (g_str_has_prefix(line, "HTTP/")) {
        /* What came before belonged to a proxy's or an interim reply. */
        g_hash_table_remove_all(headers);
    } else if (colon) {
        char *name = g_ascii_strdown(line, colon - line);
        const char *value = g_strstrip(colon + 1);
        const char *earlier = g_hash_table_lookup(headers, name);
        g_hash_table_replace(headers, name,
                             earlier ? g_strjoin(", ", earlier, value, NULL) : g_strdup(value));
    }
    return bytes;
}

static int abort_on_stop(G_GNUC_UNUSED void *user, G_GNUC_UNUSED curl_off_t download_total,
                         G_GNUC_UNUSED curl_off_t downloaded, G_GNUC_UNUSED curl_off_t upload_total,
                         G_GNUC_UNUSED curl_off_t uploaded)
{
    return fm_stop_requested();
}

static bool add_headers(HeaderList **list, const FmHttpRequest *request, GError **error)
{
    if (request->body)
        *list = curl_slist_append(*list, "Content-Type: application/json");
    /* Some servers never answer the "Expect: 100-continue" that libcurl sends with a long body. */
    *list = curl_slist_append(*list, "Expect:");
    for (const FmHttpHeader *header = request->headers; header && header->name; header++) {
        if (!header->value)
            continue;
        g_autofree char *line = g_strconcat(header->name, ": ", header->value, NULL);
        for (const char *at = line; *at; at++) {
            if (g_ascii_iscntrl(*at))
                return fm_fail(error, FM_ERROR_USAGE,
                               "the value of the %s header holds a line break or another control "
                               "character. If it is a key or token, save it again without",
                               header->name);
        }
        *list = curl_slist_append(*list, line);
    }
    return true;
}

static CURL *handle_new(const FmHttpRequest *request, Transfer *transfer, double seconds)
{
    static gsize started;
    if (g_once_init_enter(&started)) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        g_once_init_leave(&started, 1);
    }
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fuzzmend/" FM_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    /* Zero would mean no limit. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(MIN(seconds, LONGEST_SECONDS) * 1000) + 1);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_on_stop);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    return curl;
}

FmHttpReply *fm_http_send(const FmHttpRequest *request, FmDeadline deadline, GError **error)
{
    g_autofree char *host = fm_address_host(request->url);
    const char *scheme = g_uri_peek_scheme(request->url);
    if (!host || (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)) {
        fm_fail(error, FM_ERROR_USAGE, "a server's address must be http://HOST or https://HOST");
        return NULL;
    }
    g_autoptr(HeaderList) headers = NULL;
    if (!add_headers(&headers, request, error))
        return NULL;
    if (fm_deadline_passed(deadline)) {
        fm_fail(error, FM_ERROR_TIMEOUT, "no time was left to ask %s", host);
        return NULL;
    }

    g_autoptr(FmHttpReply) reply = g_new0(FmHttpReply, 1);
    reply->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    reply->body = g_string_new(NULL);
    Transfer transfer = {.reply = reply, .body_limit = request->reply_limit};
    g_autoptr(CURL) curl = handle_new(request, &transfer, fm_deadline_left(deadline));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    if (fm_address_is_loopback(request->url))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");

    CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_OK) {
        long status = 0;
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
        reply->status = (int)status;
        return g_steal_pointer(&reply);
    }
    if (transfer.too_large)
        fm_fail(error, FM_ERROR_USAGE, "the reply of %s is past the limit of %zu KiB", host,
                (transfer.header_bytes > HEADERS_LIMIT ? HEADERS_LIMIT : transfer.body_limit) /
                    FM_KIB);
    else if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK)
        fm_fail(error, FM_ERROR_TIMEOUT, "%s did not answer in time", host);
    else
        fm_fail(error, code == CURLE_URL_MALFORMAT ? FM_ERROR_USAGE : FM_ERROR_FAILED,
                "could not reach %s: %s", host, curl_easy_strerror(code));
    return NULL;
}

void fm_http_reply_free(FmHttpReply *reply)
{
    if (!reply)
        return;
    g_hash_table_unref(reply->headers);
    g_string_free(reply->body, TRUE);
    g_free(reply);
}

const char *fm_http_header(const FmHttpReply *reply, const char *name)
{
    return g_hash_table_lookup(reply->headers, name);
}

void *fm_http_retry(FmHttpTry *try, void *data, FmDeadline deadline, GError **error)
{
    enum {
        MOST_TRIES = 4
    };
    for (int number = 1;; number++) {
        g_autoptr(GError) fault = NULL;
        double wait = -1;
        void *result = try(data, number, &wait, &fault);
        if (result)
            return result;
        if (number == MOST_TRIES || wait < 0 || wait >= fm_deadline_left(deadline) ||
            !fm_deadline_sleep(deadline, wait)) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return NULL;
        }
    }
}

double fm_http_retry_after(const FmHttpReply *reply)
{
    const char *value = fm_http_header(reply, "retry-after");
    if (!value)
        return -1;
    if (g_regex_match_simple("^[0-9]{1,9}(\\.[0-9]+)?$", value, G_REGEX_RAW, 0))
        return g_ascii_strtod(value, NULL);
    time_t when = curl_getdate(value, NULL);
    return when < 0 ? -1 : MAX(0, difftime(when, time(NULL)));
}

char *fm_http_next_page(const FmHttpReply *reply)
{
    const char *links = fm_http_header(reply, "link");
    g_autoptr(GRegex) next = g_regex_new("<([^<>]*+)>[^<]*?;\\s*rel=\"?next\\b",
                                         G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return links && g_regex_match(next, links, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
