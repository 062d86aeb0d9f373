/* What the bodies of all translation units say, joined by declaration. One thread at a time. */
#pragma once

#include "api/reader/cursor.h"

/* A parameter or a field: a place that values flow through. */
typedef struct FmSlotFacts {
    int uses; /* FmUse bits */
    bool is_field;
    bool is_copy;               /* of a text, by a function that takes one and returns one */
    bool is_dispatched;         /* a parameter of whatever a function pointer leads to */
    struct FmSlotFacts *inside; /* all that is reached through it, or NULL */
    bool is_forwarded;          /* a parameter of a function that does little but call another */
    GPtrArray *flows;           /* FmSlotFacts that its value is passed to or stored in */
    GPtrArray *constants;       /* identifiers that it is compared or masked with */
    GPtrArray *numbers;         /* as FmParameter.numbers */
    char *name;                 /* in the definition */
} FmSlotFacts;

/* How a function returns integers. */
typedef struct {
    char *named;   /* a constant that it returns whose name means success */
    bool has_main; /* its main path returns a constant, which is `main` */
    gint64 main;
    bool early_negative;
    bool early_zero;
    bool early_positive;
} FmReturns;

/* A function, or all the functions that pointers of one type may lead to. */
typedef struct {
    FmFunction *function; /* NULL until its definition is read */
    bool is_dispatch;
    char *comment;
    GPtrArray *parameters; /* FmSlotFacts */
    GPtrArray *callees;    /* FmBodyFacts */
    GPtrArray *forwards;   /* FmBodyFacts whose result it returns */
    FmReturns returns;
    FmResult ownership;
    GPtrArray *returned; /* FmSlotFacts of the locals that it returns */
    int outside;
    bool allocates;
    bool reads_stream;
    bool writes_stream;
    bool frees;
    bool fills_globals;
    bool sets_global;
    FmApiFunction *undeclared; /* how to call it where no public header says */
} FmBodyFacts;

typedef struct {
    const FmProject *project;
    GHashTable *bodies;
    GPtrArray *ordered_bodies;
    GHashTable *fields;
    GPtrArray *slots;
    bool throws; /* some body has a throw expression */
} FmFacts;

FmFacts *fm_facts_new(const FmProject *project);

/* Each of these finds the entry for a declaration, or makes it. */
FmBodyFacts *fm_facts_body(FmFacts *facts, CXCursor function);
FmBodyFacts *fm_facts_dispatch(FmFacts *facts, CXType function_type);
FmBodyFacts *fm_facts_member_dispatch(FmFacts *facts);
FmSlotFacts *fm_facts_parameter(FmFacts *facts, FmBodyFacts *body, guint position);
FmSlotFacts *fm_facts_field(FmFacts *facts, CXCursor field);

FmSlotFacts *fm_facts_local(FmFacts *facts);
FmSlotFacts *fm_facts_inside(FmFacts *facts, FmSlotFacts *slot);

/* Appends `item` to `list` unless it is there. */
void fm_facts_link(GPtrArray *list, void *item);

/* Carries uses, ownership and effects from callees up to their callers. */
void fm_facts_settle(FmFacts *facts);

/* FmApiFunction.success, given the public `constants`. */
char *fm_facts_success(const FmBodyFacts *body, GHashTable *constants);

/* Appends an FmFunction for each definition. */
void fm_facts_graph(const FmFacts *facts, GPtrArray *graph);
