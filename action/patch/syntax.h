/* Syntax trees of functions, which libclang reads in the sandbox. */
#pragma once

#include "record/project.h"
#include "sandbox/command.h"

/* Children stand in source order. Parentheses and implicit conversions have no node. */
typedef enum {
    FM_NODE_OTHER,
    FM_NODE_FILE,
    FM_NODE_FUNCTION,
    FM_NODE_PARAMETER,
    FM_NODE_VARIABLE,
    FM_NODE_BLOCK,
    FM_NODE_DECLARATION,
    FM_NODE_IF,
    FM_NODE_LOOP,
    FM_NODE_LABEL, /* also case and default; its last child is the statement */
    FM_NODE_RETURN,
    FM_NODE_GOTO,
    FM_NODE_CALL, /* the callee, then the arguments */
    FM_NODE_NAME,
    FM_NODE_MEMBER,
    FM_NODE_SUBSCRIPT,
    FM_NODE_UNARY,
    FM_NODE_BINARY, /* also assignments */
    FM_NODE_CAST,
    FM_NODE_STRING,
    FM_NODE_SIZEOF,
    FM_NODE_NEW,
    FM_NODE_DELETE,
} FmNodeKind;

typedef enum {
    FM_HOLDS_OTHER,
    FM_HOLDS_VOID,
    FM_HOLDS_BOOL,
    FM_HOLDS_SIGNED,
    FM_HOLDS_UNSIGNED,
    FM_HOLDS_POINTER,
    FM_HOLDS_ARRAY,
} FmHolds;

/* Where the thing that a name, member or call refers to is declared. */
typedef enum {
    FM_HOME_NONE,
    FM_HOME_LOCAL,
    FM_HOME_PARAMETER,
    FM_HOME_FILE, /* defined in the file that was read */
    FM_HOME_PROJECT,
    FM_HOME_SYSTEM,
} FmHome;

typedef struct FmNode {
    FmNodeKind kind;
    int start; /* bytes into the file; what a macro's body made has the range of the macro's use */
    int end;
    int line;
    int end_line;
    char *name;
    FmHolds value; /* of a function: what it returns */
    char *type;
    gint64 element_size; /* of what a pointer or array holds, or 0 */
    char *bound;         /* the text between the brackets of an array's declaration, or NULL */
    bool is_constant;
    gint64 number; /* the value of a constant */
    FmHome home;
    bool lacks_variadic_arguments; /* a call that gives "..." nothing */
    GPtrArray *integer_fields;     /* of the structure that a member belongs to */
    GPtrArray *children;
    struct FmNode *parent;
} FmNode;
FM_DECLARE_RECORD(FmNode, fm_node)

typedef struct {
    const FmUnit *unit; /* what to compile: the file itself, or one that includes it */
    const char *file;   /* as the sandbox names it; it need not exist */
    const char *text;   /* stands in for the file's content */
    int line;           /* only the function around this line; 0 for all */
} FmSyntaxRequest;

/* A unit that compiles `file` as a harness would be. */
FmUnit *fm_syntax_loose_unit(const FmProject *project, const char *file, FmLanguage language);

/* An FM_NODE_FILE whose children are functions. Its ranges lie within `text`. */
FmNode *fm_syntax_read(const FmSandbox *sandbox, const FmSyntaxRequest *request,
                       FmDeadline deadline, GError **error);

/* The child at `index`, counted from the end where negative, or NULL. `node` may be NULL. */
const FmNode *fm_node_child(const FmNode *node, int index);

/* The nodes of a kind in the tree of `node`, itself included, in source order. Borrows them. */
GPtrArray *fm_node_find(const FmNode *node, FmNodeKind kind);

/* The nearest node of a kind above `node`, or NULL. */
const FmNode *fm_node_above(const FmNode *node, FmNodeKind kind);

/* `node` without the casts around it. */
const FmNode *fm_node_uncast(const FmNode *node);

bool fm_node_is_integer(const FmNode *node);
bool fm_node_contains(const FmNode *outer, const FmNode *inner);
