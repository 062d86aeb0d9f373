/* Gives any text to the reader of stored records, and to the readers of the providers' replies. */
#include <stdint.h>

#include "llm/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(cJSON) json = fm_json_parse((const char *)data, (gssize)size, NULL);
    if (!json)
        return 0;
    g_autoptr(FmReport) report = fm_record_from_json(&fm_report_type, json, NULL);
    g_free(fm_record_print(&fm_report_type, report));

    const FmWire *wires[] = {&fm_wire_messages, &fm_wire_chat, &fm_wire_responses, &fm_wire_ollama};
    for (gsize i = 0; i < G_N_ELEMENTS(wires); i++) {
        g_autoptr(cJSON) messages = cJSON_CreateArray();
        g_autoptr(FmReply) reply = fm_reply_new();
        wires[i]->read_reply(json, reply, &(FmUsage){0}, messages);
    }
    return 0;
}
