/* A prog while it is being learned, and a call while it is being added to it. */
#pragma once

#include "learn/catalog.h"
#include "prog/prog.h"

/* What a variable of a usage has become. */
typedef struct {
    const FmApiUsage *usage;
    int theirs;
    int ours;
} FmBinding;

typedef struct {
    FmCatalog *catalog;
    FmProg *prog;
    GPtrArray *ops;   /* the list that grows: the prog's own, a loop's or a block's */
    GArray *bindings; /* FmBinding */
    GArray *objects;  /* int: the variables that later calls may take */
    bool is_block;
    int arguments; /* the bytes of its call that the block reads so far */
    int nesting;   /* of objects that are made for others */
    char *problem; /* why the last call could not be added */
} FmDraft;

typedef struct {
    guint ops, variables, bindings, objects;
    int options, arguments;
} FmDraftMark;

typedef struct {
    FmCallable *callable;
    FmPhase phase;
    FmSighting sighting; /* the caller to follow, if any */
    int subject;         /* the variable to work on, or 0 to find or make one */
    int input;           /* in the FEED phase, the position that carries the input, or -1 */
    FmPiece piece;
    bool repeats;

    FmOp *op;    /* once it is added */
    int product; /* the object that it gave or filled, or 0 */
} FmRequest;

/* Borrows `prog`. */
FmDraft *fm_draft_new(FmCatalog *catalog, FmProg *prog);
void fm_draft_free(FmDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FmDraft, fm_draft_free)

FmDraftMark fm_draft_mark(const FmDraft *draft);
void fm_draft_rewind(FmDraft *draft, FmDraftMark mark);

/* Notes the problem, and returns false. */
bool fm_draft_fail(FmDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An op that is in no list yet. */
FmOp *fm_draft_op(FmDraft *draft, FmOpKind kind, FmPhase phase);

/* Appends one. */
FmOp *fm_draft_add(FmDraft *draft, FmOpKind kind, FmPhase phase);

/* Appends an op that gives `value`, which it takes, to a variable or to a field of it. */
FmOp *fm_draft_set(FmDraft *draft, FmPhase phase, int variable, const char *field, FmValue *value);

int fm_draft_variable(FmDraft *draft, const char *wish, const char *type);

/* A pointer to an object of `type`, which may be the type of a pointer to it, or of it. */
int fm_draft_object(FmDraft *draft, const FmType *type);

/* The next byte for a control, counted from 0; or -1 where none is left. */
int fm_draft_option(FmDraft *draft);

FmValue *fm_draft_value(FmValueKind kind, FmForm form, FmWitness witness);
FmValue *fm_draft_constant(const char *text, FmWitness witness);
FmValue *fm_draft_reference(FmValueKind kind, int variable);

void fm_draft_bind(FmDraft *draft, FmSighting sighting, int theirs, int ours);

/* Our variable for one of a usage, or 0. */
int fm_draft_bound(const FmDraft *draft, FmSighting sighting, int theirs);

/* What the request's caller passes at a position, or NULL. */
const FmPassed *fm_draft_passed(const FmRequest *request, int position);
FmWitness fm_draft_witness(FmSighting sighting);

/* Gives the request's op its function and its witness. */
void fm_draft_name_call(const FmRequest *request);

/* Whether a later site of the usage takes a variable. */
bool fm_draft_is_used_later(FmSighting sighting, int theirs);

/* How a harness writes a pointer of this type. */
char *fm_draft_pointer_type(const FmType *type);
