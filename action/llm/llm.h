/* Talks to a language model that can call tools, within a budget of tokens. */
#pragma once

#include "base/deadline.h"
#include "record/report.h"

typedef struct FmLlm FmLlm;
typedef struct FmChat FmChat;

typedef struct {
    const char *provider;
    const char *model;    /* NULL for the provider's default */
    const char *endpoint; /* likewise */
    gint64 budget;        /* tokens, in and out */
    int context;          /* tokens, for a server that must be told */
} FmLlmOptions;

/* Wrong options are FM_ERROR_USAGE. A missing key is FM_ERROR_FAILED. */
FmLlm *fm_llm_new(const FmLlmOptions *options, GError **error);
void fm_llm_free(FmLlm *llm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmLlm, fm_llm_free)

/* A copy of what was spent. Any thread may call this and the next. */
FmUsage *fm_llm_usage(FmLlm *llm);

/* The share of the budget that is left; 0 once the provider has failed for good. */
double fm_llm_share_left(FmLlm *llm);

typedef struct {
    char *id; /* may be NULL */
    char *name;
    cJSON *arguments; /* NULL where they were not JSON */
    char *result;     /* set by the caller, with `failed`, before fm_chat_answer */
    bool failed;
} FmToolCall;

typedef struct {
    GString *text;
    GPtrArray *calls; /* FmToolCall; empty when the model has finished */
} FmReply;
FmReply *fm_reply_new(void);
void fm_reply_free(FmReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmReply, fm_reply_free)

/* Starts a conversation. Takes over `tools`, an array of {name, description, inputSchema}. */
FmChat *fm_chat_new(FmLlm *llm, const char *system, cJSON *tools, const char *task);
void fm_chat_free(FmChat *chat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmChat, fm_chat_free)

/* Gets the next reply. After an error, such as a refusal or a cut-off reply, the chat is over. */
FmReply *fm_chat_send(FmChat *chat, FmDeadline deadline, GError **error);

/* Adds the results of all of a reply's calls. */
void fm_chat_answer(FmChat *chat, const FmReply *reply);
