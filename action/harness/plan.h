/* A harness as a tree of calls, which can be changed and written again. Kept in FmHarness.plan. */
#pragma once

#include "record/harness.h"

/* What follows this marker at the end of an input is one byte for each option of its harness. */
#define FM_OPTIONS_MARKER "\xffOPT"

/* What follows this one, before the options, is the second text of calls that need one. */
#define FM_SUBJECT_MARKER "\xffTXT"

/* Two option bytes, counted from 1, mean the same in every harness. */
enum {
    FM_OPTION_PROCEED = 1, /* what callbacks answer */
    FM_OPTION_CUT = 2,     /* where the input is cut in two */
};

/* The way in which an argument might break a rule of the API that we could not see. */
typedef enum {
    FM_DOUBT_NONE,
    FM_DOUBT_NULL,   /* NULL, or a struct of zeros, where the real thing could be due */
    FM_DOUBT_NUMBER, /* an amount from an option */
    FM_DOUBT_INDEX,
    FM_DOUBT_CHOICE, /* from an option, among values that are not declared to fit */
    FM_DOUBT_ROOM,   /* output memory whose size is a guess */
} FmDoubt;

typedef struct {
    char *text;
    char *usual; /* for a choice, what it is without options */
    char *parameter;
    FmDoubt doubt;
    int option; /* the option byte that it reads, counted from 1; 0 for none */
} FmArgument;
FM_DECLARE_RECORD(FmArgument, fm_argument)

typedef enum {
    FM_STAGE_CREATE,
    FM_STAGE_CONFIGURE,
    FM_STAGE_FEED,
    FM_STAGE_DRIVE,
    FM_STAGE_FOLLOW,
} FmStage;

/*
 * Written as: if (condition) for (rounds) { setup; result = callee(arguments);
 * if (bypass || (the call's test && guard)) { children; releases } cleanup }. Any part may be
 * absent.
 */
typedef struct {
    FmStage stage;
    char *function;
    char *signature;
    char *condition;
    int rounds; /* it is repeated while it succeeds, so often at most */
    GPtrArray *setup;
    char *result;            /* the declaration of the variable that takes the result */
    char *callee;            /* with its object, for a method; for a constructor, the declaration */
    GPtrArray *arguments;    /* FmArgument */
    GPtrArray *alternatives; /* FmStep: calls that option `choice` may pick in its place */
    int choice;
    int toggle; /* the option, counted from 1, that `condition` reads; 0 for none */
    char *bypass;
    char *test; /* such as "== 0"; empty for a result that is itself the test */
    char *guard;
    GPtrArray *children; /* FmStep */
    GPtrArray *releases;
    GPtrArray *cleanup;
    bool may_leak; /* it gives something that we know no way to free */
    bool presumes; /* it may be meant for only some of the values of its object's type */
    bool edits;
} FmStep;
FM_DECLARE_RECORD(FmStep, fm_step)

/* A function or table that a harness defines for the library to call. */
typedef struct {
    char *name;
    char *text;
} FmSnippet;
FM_DECLARE_RECORD(FmSnippet, fm_snippet)

typedef struct {
    char *name;
    char *entry; /* the signature of the function that takes the input */
    FmLanguage language;
    bool catches;        /* the library is C++, whose own library may throw */
    bool expects_throws; /* it reports errors that way */
    int exactness;       /* 2 where a parser gets our bytes with a length, 1 as a string, else 0 */
    bool may_need_state; /* its entry is no parser, and works on an object that we only create */
    GPtrArray *preamble; /* its #include lines and prototypes */
    GPtrArray *snippets; /* FmSnippet, each after those that it mentions */
    GPtrArray *steps;    /* FmStep */
    int options;         /* how many option bytes it reads */
    int min_size;
    int max_size; /* 0 for any */
    int repairs;
} FmCallPlan;
FM_DECLARE_RECORD(FmCallPlan, fm_call_plan)

/* The plan of a generated harness, or NULL. */
FmCallPlan *fm_call_plan_of(const FmHarness *harness);

/* Borrows every FmStep, alternatives included, in the order of the source. */
GPtrArray *fm_call_plan_steps(const FmCallPlan *plan);

/* Whether `step` is `outer` or stands inside it. */
bool fm_step_contains(const FmStep *outer, const FmStep *step);

/* Removes and frees a step with all that is inside it. */
void fm_call_plan_remove(FmCallPlan *plan, const FmStep *step);

size_t fm_input_size_before_options(GBytes *input);

/* `input` without its options, and with `options` after it unless that is empty. */
GBytes *fm_input_with_options(GBytes *input, const GByteArray *options);

/* The first `count` option bytes of an input. */
GByteArray *fm_input_options(GBytes *input, int count);
