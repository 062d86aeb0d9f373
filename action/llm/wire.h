/* What differs between the providers' formats. */
#pragma once

#include "llm/llm.h"

typedef struct {
    const char *model;
    const char *system;
    cJSON *tools;    /* as fm_chat_new got them */
    cJSON *messages; /* only ever appended to, since replies are signed */
    int output_tokens;
    int context;
} FmWireRequest;

typedef enum {
    FM_STOP_FINISHED,
    FM_STOP_REFUSED,
    FM_STOP_CUT_OFF,
    FM_STOP_MALFORMED,
} FmStop;

typedef struct {
    const char *path;
    /* Adds to a body that has the model. Refers to `messages`, and does not copy them. */
    void (*write_request)(cJSON *body, const FmWireRequest *request);
    /* Fills in `reply` and `usage`, and appends the model's turn to `messages`. */
    FmStop (*read_reply)(const cJSON *body, FmReply *reply, FmUsage *usage, cJSON *messages);
    void (*write_results)(cJSON *messages, const GPtrArray *calls);
} FmWire;

extern const FmWire fm_wire_messages, fm_wire_chat, fm_wire_compatible_chat, fm_wire_responses,
    fm_wire_ollama;

/* Appends an object to `array`, with the string members given as name, value up to a NULL name. */
cJSON *fm_wire_append(cJSON *array, ...) G_GNUC_NULL_TERMINATED;

/* Adds the name, the description and, as `schema_key`, the schema of `tool` to `to`. */
void fm_wire_describe_tool(cJSON *to, const cJSON *tool, const char *schema_key);

/* `arguments` is an object, or a string that should hold one. */
void fm_wire_add_call(FmReply *reply, const char *id, const char *name, const cJSON *arguments);
void fm_wire_add_text(FmReply *reply, const char *text);

/* A call's result, for formats that cannot mark it as failed. */
char *fm_wire_result_text(const FmToolCall *call);

/* Whether `object` has the string member `name` with this value. */
bool fm_wire_is(const cJSON *object, const char *name, const char *value);
