/* Prints the values of a prog as C, and the callbacks that they name. */
#pragma once

#include "prog/prog.h"

typedef struct {
    const FmProg *prog;
    const char *prefix;   /* of every name that it defines */
    GPtrArray *callbacks; /* their definitions, with a # in place of the name */
    GPtrArray *tables;    /* declarations that must stand before the expression */
    bool is_cxx;
} FmExpressionScope;

char *fm_expression_variable(const FmExpressionScope *scope, int variable);
char *fm_expression_value(FmExpressionScope *scope, const FmOp *op, const FmValue *value);

/* The byte that an IF, a CHOOSE or a control reads, counted from 0. */
char *fm_expression_option(const FmOp *op, int option);

/* `name` declared as a `type`, which may be a pointer to a function or an array. */
char *fm_expression_declare(const char *type, const char *name);
