/* A plan while it is made: where the next step goes, and which objects and names exist there. */
#pragma once

#include "harness/catalog.h"
#include "harness/plan.h"

/* A variable of the harness that holds one of the library's objects. */
typedef struct {
    char *name;
    const FmType *type;
    bool is_pointer;
    bool is_const;
    const FmCallable *maker; /* NULL for one that was only zeroed */
} FmObject;

typedef struct {
    FmCatalog *catalog;
    FmCallPlan *plan;
    GPtrArray *into;    /* the list of FmStep that grows next */
    GPtrArray *objects; /* FmObject, the innermost last */
    GPtrArray *names;
    GPtrArray *used;        /* FmCallable, for their declarations */
    bool is_in_alternative; /* a choice within a choice would be hard to read */
    bool only_looks;        /* the entry is no parser, so its object may not be ready for work */
    int nesting;            /* of objects that are made for the making of others */
    char *problem;          /* why the last call could not be planned */
} FmDraft;

/* A place in a draft to come back to. */
typedef struct {
    GPtrArray *into;
    guint steps;
    guint objects;
    guint names;
    guint used;
    int options;
} FmMark;

FmDraft *fm_draft_new(FmCatalog *catalog);
void fm_draft_free(FmDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmDraft, fm_draft_free)

FmMark fm_draft_mark(const FmDraft *draft);

/* Keeps the steps since `mark`, and goes on after them, where their objects are gone. */
void fm_draft_leave(FmDraft *draft, FmMark mark);

/* Forgets all since `mark`. */
void fm_draft_rewind(FmDraft *draft, FmMark mark);

/* Appends a step, and goes on inside it. */
void fm_draft_enter(FmDraft *draft, FmStep *step);

/* Records the problem and returns false. */
bool fm_draft_fail(FmDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new identifier like `wish`. */
const char *fm_draft_name(FmDraft *draft, const char *wish);

/* A new option byte. Returns its index as a harness writes it, from 0. */
int fm_draft_option(FmDraft *draft);

/* Brings a new variable into scope, named after its type. */
FmObject *fm_draft_add_object(FmDraft *draft, const FmType *type, bool is_pointer,
                              const FmCallable *maker);

/* The innermost object of a type, or NULL. */
const FmObject *fm_draft_find_object(const FmDraft *draft, const char *type);

/* The expression that passes `object` for a parameter of type `wanted`. */
char *fm_object_as(const FmObject *object, const FmType *wanted);

/* "TYPE name", for any type that a harness can spell. */
char *fm_declare(const char *type, const char *name);

/* The statement that declares a variable full of zeros. */
char *fm_draft_declare_zeroed(const FmDraft *draft, const char *type, const char *name);

/* Appends formatted text to a list of strings. */
void fm_code_add(GPtrArray *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);
