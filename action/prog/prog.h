/*
 * A harness as typed data. It is printed as C last, and nothing edits that text.
 *
 * Its `ops` make objects, feed them the input and go on as the library's callers do. At each POINT,
 * the input's trailer may run `blocks`, of which there is one for each further public function.
 * Every object is a pointer variable that is live while it is not NULL.
 */
#pragma once

#include "record/harness.h"

/* Why we believe that a call or a value is fit, the weakest first. */
typedef enum {
    FM_WITNESS_GUESS,
    FM_WITNESS_BODY, /* its type, or what the function does with it */
    FM_WITNESS_CALLER,
    FM_WITNESS_TRACE,
} FmWitness;

typedef enum {
    FM_VALUE_CONST,
    FM_VALUE_INPUT,
    FM_VALUE_LENGTH_OF, /* the input, or the string in `variable` */
    FM_VALUE_CONTROL,
    FM_VALUE_REF,
    FM_VALUE_ADDRESS,
    FM_VALUE_BUFFER,
    FM_VALUE_CALLBACK,
} FmValueKind;

typedef enum {
    FM_FORM_PLAIN,
    /* CONST */
    FM_FORM_NULL,
    /* INPUT */
    FM_FORM_BYTES,
    FM_FORM_TERMINATED, /* with a length, and a NUL after it too */
    FM_FORM_TEXT,
    FM_FORM_FRAME, /* cut or padded to `count` elements */
    FM_FORM_END,
    FM_FORM_PATH,
    FM_FORM_FILE,
    FM_FORM_GIVEN_FILE, /* which the library closes */
    FM_FORM_DESCRIPTOR,
    FM_FORM_SOCKET,
    FM_FORM_ISTREAM,
    FM_FORM_CONTAINER,
    FM_FORM_VIEW,
    /* CONTROL: one of `choices`, some of them or'ed, or one of them or a guessed number */
    FM_FORM_CHOICE,
    FM_FORM_FLAGS,
    FM_FORM_NUMBER,
    /* REF */
    FM_FORM_POINTEE,
    /* BUFFER; a plain one has `count` elements, or as many as `variable` says */
    FM_FORM_SPACE, /* for output whose size the caller cannot state */
    FM_FORM_ROWS,  /* pointers to such space */
    FM_FORM_SINK,
    FM_FORM_OBJECT, /* a new C++ object of `element` */
    /* CALLBACK; a plain one ignores its event and returns `text` */
    FM_FORM_READER,
    FM_FORM_WRITER,
    FM_FORM_DEVICE_READER,
    FM_FORM_DEVICE_WRITER,
    FM_FORM_JUMP, /* does not return */
} FmForm;

typedef enum {
    FM_PIECE_WHOLE,
    FM_PIECE_HEAD, /* where an option cuts the input in two */
    FM_PIECE_TAIL,
    FM_PIECE_SECOND, /* the trailer's own text */
} FmPiece;

typedef struct {
    FmValueKind kind;
    FmForm form;
    FmWitness witness;
    FmPiece piece;
    char *type;    /* to convert it to, or NULL */
    char *element; /* what it points to or counts; NULL for bytes */
    char *text;    /* a constant's source; a control's usual value */
    int variable;  /* counted from 1 */
    int count;     /* for a callback, the position of its buffer, counted from 1 */
    int option;    /* the byte that a control reads: of its block's call, or else of the options */
    /* A callback gets two numbers for one: a size and a count, or a block and an offset. */
    bool is_paired;
    bool gives_count;   /* a reader does so through the parameter after its size */
    bool is_unusual;    /* a constant that a control gave, and not by default */
    GPtrArray *choices; /* of a control; for a callback, its result's and parameters' types */
} FmValue;
FM_DECLARE_RECORD(FmValue, fm_value)

typedef enum {
    FM_OP_CALL,
    FM_OP_SET,    /* `result`, or the field `callee` of `object`, gets the one argument */
    FM_OP_CHECK,  /* reads the first argument to its NUL, or for as long as the second says; where
                     `callee` gave it, it must equal the input */
    FM_OP_GUARD,  /* setjmp on what `callee` returns, or on the harness's own buffer */
    FM_OP_IF,     /* `body`, where `option` is set or there is none */
    FM_OP_LOOP,   /* `body`, until a call fails or for `turns` */
    FM_OP_CHOOSE, /* the one of `body` that `option` picks */
    FM_OP_POINT,
    FM_OP_REWIND, /* sets each variable that has a home to that */
} FmOpKind;

typedef enum {
    FM_PHASE_SET_UP,
    FM_PHASE_FEED,
    FM_PHASE_FOLLOW,
    FM_PHASE_BLOCK,
} FmPhase;

/* How a call's result gets into its variable. */
typedef enum {
    FM_TAKE_PLAIN,
    FM_TAKE_NEW, /* `callee` is a class */
    FM_TAKE_ADDRESS,
    FM_TAKE_STRUCT,
    FM_TAKE_CLASS,
    FM_TAKE_SMART,
} FmTake;

typedef struct FmOp {
    FmOpKind kind;
    FmPhase phase;
    FmWitness witness;
    int id;      /* stays the same through repairs */
    char *place; /* of the caller that is its witness: "tests/parse.c:41" */
    char *callee;
    char *function; /* as in a stack; NULL where the callee is not the library's */
    char *signature;
    int object;           /* the variable that a method is called on */
    GPtrArray *arguments; /* FmValue */
    int result;
    FmTake take;
    char *test; /* what a good result passes, such as "== 0" */
    int made;   /* the variable that is live only if it succeeds */
    /* Frees `made` when the loop's turn, or else the input, ends. */
    struct FmOp *destructor;
    bool is_optional; /* otherwise its failure ends the loop, the block or the input */
    bool may_leak;
    bool frees; /* a REWIND after a call that may have freed what is borrowed */
    int option; /* counted from 1 */
    int turns;
    bool is_once; /* an IF that holds for the first input of a process */
    /* Of a block, which is an IF. One with no body has been taken out, and `place` says why. */
    bool is_early;   /* may run before the last point */
    bool is_usual;   /* runs for an input that names no calls */
    GPtrArray *body; /* FmOp */
} FmOp;
FM_DECLARE_RECORD(FmOp, fm_op)

typedef struct {
    char *name;
    char *type;   /* as declared */
    char *record; /* for an object, FmType.name */
    bool is_const;
    bool is_borrowed; /* another object owns it */
    int home;         /* blocks work on this one, which starts as that one; or 0 */
} FmVariable;
FM_DECLARE_RECORD(FmVariable, fm_variable)

typedef struct {
    char *name;
    char *entry; /* the signature of the function that takes the input */
    char *key;   /* of the way in which it was learned */
    FmLanguage language;
    bool catches;
    bool is_online; /* the library opens connections or takes sockets, and may wait for a peer */
    bool may_need_state;  /* its entry works on an object that no caller showed us how to prepare */
    bool has_blocks;      /* they have been looked for */
    GPtrArray *preamble;  /* its #include lines and prototypes */
    GPtrArray *hooks;     /* definitions of the functions that the library leaves to its user */
    GPtrArray *variables; /* FmVariable */
    GPtrArray *ops;       /* FmOp */
    GPtrArray *blocks;    /* FmOp */
    int options;          /* how many option bytes it reads */
    int last_id;
    int min_size;
    int max_size; /* 0 for any */
    int repairs;
} FmProg;
FM_DECLARE_RECORD(FmProg, fm_prog)

/* The valid prog of a generated harness, or NULL. */
FmProg *fm_prog_of(const FmHarness *harness);

/* Says what is wrong with a prog, which may have come from a cache. */
bool fm_prog_validate(const FmProg *prog, GError **error);

/* Borrows every FmOp of `ops` and inside them, in order, but for destructors. */
GPtrArray *fm_prog_flatten(const GPtrArray *ops);

/* Likewise, for its ops and then its blocks. */
GPtrArray *fm_prog_all(const FmProg *prog);

FmOp *fm_prog_find(const FmProg *prog, int id);
FmVariable *fm_prog_variable(const FmProg *prog, int variable);

/* The block that holds an op, or NULL. */
FmOp *fm_prog_block_of(const FmProg *prog, int id);

/* Whether an op reads a variable. */
bool fm_prog_reads(const FmOp *op, int variable);

int fm_prog_count_points(const FmProg *prog);
