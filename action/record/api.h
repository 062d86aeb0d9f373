/* A project's public API: its declarations, what their bodies do, and how its tests call them. */
#pragma once

#include "record/harness.h"

/* What is left of a type once its pointers and references are taken off. */
typedef enum {
    FM_TYPE_OTHER,
    FM_TYPE_VOID,
    FM_TYPE_BOOL,
    FM_TYPE_CHAR, /* plain char */
    FM_TYPE_BYTE, /* signed or unsigned char */
    FM_TYPE_INTEGER,
    FM_TYPE_FLOAT,
    FM_TYPE_ENUM,
    FM_TYPE_RECORD, /* a struct, a class, or a handle that is declared as a pointer to void */
    FM_TYPE_FUNCTION,
    FM_TYPE_FILE,
    FM_TYPE_STRING, /* std::string, std::string_view, or a std::vector or std::span of bytes */
    FM_TYPE_ISTREAM,
    FM_TYPE_OSTREAM,
} FmTypeKind;

typedef struct {
    char *spelling; /* as a harness can write it */
    char *target;   /* what it points or refers to, without const; else itself, without const */
    char *name;     /* of the record, enum or standard class, whatever typedef stands for it */
    FmTypeKind kind;
    int depth;     /* pointers; an array is one, a reference is none */
    int length;    /* of an array, or 0 */
    int size;      /* in bytes, of what is left; 0 where that is incomplete */
    bool is_const; /* what is left is const */
    bool is_reference;
    bool is_handle;       /* the record is a typedef of a pointer to void */
    bool is_smart;        /* the pointer is a std::unique_ptr or std::shared_ptr */
    GPtrArray *signature; /* FmType of a function: its result, then its parameters */
} FmType;
FM_DECLARE_RECORD(FmType, fm_type)

/* What the library does with a parameter or field, itself or in the functions that it calls. */
typedef enum {
    FM_USE_READ = 1 << 0, /* through the pointer */
    FM_USE_WRITTEN = 1 << 1,
    FM_USE_ARRAY = 1 << 2,     /* points to more than one element */
    FM_USE_CHECKED = 1 << 3,   /* a pointer is tested for NULL, or a number against a bound */
    FM_USE_UNCHECKED = 1 << 4, /* followed, or used as an index, with no such test */
    FM_USE_INSPECTED = 1 << 5, /* the state behind it decides a branch */
    FM_USE_ASSERTED = 1 << 6,  /* its value, or the state behind it, is a precondition */
    FM_USE_FREED = 1 << 7,
    FM_USE_STORED = 1 << 8,
    FM_USE_ADOPTED = 1 << 9, /* stored where something else frees it */
    FM_USE_INDEX = 1 << 10,
    FM_USE_SIZE = 1 << 11,
    FM_USE_MASK = 1 << 12,
    FM_USE_STRING = 1 << 13, /* read up to a NUL */
    FM_USE_FORMAT = 1 << 14,
    FM_USE_PATH = 1 << 15,
    FM_USE_COMMAND = 1 << 16, /* names a program, a library to load, a host or a file to remove */
    FM_USE_DESCRIPTOR = 1 << 17,
    FM_USE_SOCKET = 1 << 18,
    FM_USE_MODE = 1 << 19,    /* says how to open a file */
    FM_USE_CLEARED = 1 << 20, /* overwritten as a whole */
    FM_USE_EMPTIED = 1 << 21, /* something that is reached through it is freed */
    FM_USE_CHANGED = 1 << 22, /* something that is reached through it is written */
    FM_USE_SOURCE = 1 << 23,  /* a file, or the name of one, that is read */
    FM_USE_SINK = 1 << 24,    /* one that is written */
} FmUse;

/* A parameter of a function, or a public field of a record. */
typedef struct {
    char *name; /* empty where neither declaration nor definition has one */
    FmType type;
    int uses; /* FmUse bits */
    bool has_default;
    GPtrArray
        *constants; /* public ones that it is compared or masked with, or of its examples' family */
    GPtrArray *examples; /* constants that the project's callers pass, the most usual first */
    GPtrArray *numbers;  /* that it is compared with, and their neighbours where that is a bound */
} FmParameter;
FM_DECLARE_RECORD(FmParameter, fm_parameter)

typedef enum {
    FM_CALL_FUNCTION, /* static methods too */
    FM_CALL_METHOD,
    FM_CALL_CONSTRUCTOR,
} FmCallKind;

/* Whose the pointer is that a function returns. */
typedef enum {
    FM_RESULT_UNKNOWN,
    FM_RESULT_BORROWED,
    FM_RESULT_FRESH,
} FmResult;

typedef struct {
    char *name;      /* qualified for C++, as FmFunction.name */
    char *signature; /* for people; tells overloads apart */
    char *owner;     /* the class of a method or constructor */
    FmCallKind kind;
    FmLanguage language; /* that a caller must be written in */
    char *header;        /* to include for it, absolute; NULL where no public header declares it */
    char *prototype;     /* in that case, what a caller has to declare */
    char *path;          /* of its definition, or else its declaration, in the repository */
    int line;
    char *comment;
    FmType result;
    FmResult ownership;
    char *success;         /* the test of a good integer result, such as "== 0", or NULL */
    GPtrArray *parameters; /* FmParameter */
    bool may_throw;        /* has C++ linkage */
    bool is_variadic;
    bool is_const;
    bool is_deprecated;
    bool is_linkable;
    bool is_analysed; /* its body was read, so that a missing FmUse bit means something */
    /* 1 where it starts programs or opens connections, 2 where a callee does, and so on; or 0. */
    int outside;
    bool allocates; /* itself or in a callee, as for the next four */
    bool reads_stream;
    bool writes_stream; /* sends, or writes more than messages */
    bool frees;
    bool fills_globals; /* sets a global pointer or table */
    bool sets_global;   /* itself, to one of its arguments */
    int callers;        /* calls in the project's tests, examples and programs */
    bool is_tested;     /* some of those are not in its programs */
} FmApiFunction;
FM_DECLARE_RECORD(FmApiFunction, fm_api_function)

/* A struct, class or enum that a public header defines. */
typedef struct {
    char *name;             /* as FmType.name */
    GPtrArray *fields;      /* FmParameter */
    GPtrArray *bases;       /* names of its public base classes */
    GPtrArray *enumerators; /* qualified for C++ */
    bool is_class;          /* has methods or bases, so that it is constructed and not zeroed */
    bool is_abstract;
    bool has_constructor; /* declares one, public or not */
} FmDefinition;
FM_DECLARE_RECORD(FmDefinition, fm_definition)

typedef enum {
    FM_PASSED_UNKNOWN,
    FM_PASSED_CONSTANT,
    FM_PASSED_VARIABLE, /* for a struct, its address is the same */
    FM_PASSED_ADDRESS,  /* of a pointer or a number */
    FM_PASSED_LENGTH,   /* of some bytes */
    FM_PASSED_FUNCTION, /* of the caller's own */
    FM_PASSED_JUMP,     /* such a function that does not return */
} FmPassedKind;

/* An argument, as a caller gives it. */
typedef struct {
    FmPassedKind kind;
    int variable;     /* tells the values of one usage apart, or 0 */
    char *text;       /* a constant, in public names where it has them */
    char *type;       /* of the variable that an address is of, or of a number */
    bool is_declared; /* a struct that the caller allocated */
} FmPassed;
FM_DECLARE_RECORD(FmPassed, fm_passed)

/* A call of a public function, or an assignment to a field of a public struct. */
typedef struct {
    char *signature;
    char *record; /* for an assignment */
    char *field;
    int line;
    FmPassed object;     /* of a method or a field */
    GPtrArray *passed;   /* FmPassed */
    int result;          /* its variable */
    char *test;          /* that the result must pass for the caller to go on, or NULL */
    int loop;            /* the innermost around it, or 0 */
    char *branch;        /* the branches around it, such as "2.5."; those of errors are left out */
    GArray *compared;    /* guint32: the variables that the caller compares with one of this site */
    bool is_jump_target; /* the caller calls setjmp on its result */
} FmCallSite;
FM_DECLARE_RECORD(FmCallSite, fm_call_site)

/* What one function of a test, example or program does with the library, its helpers included. */
typedef struct {
    char *path;
    bool is_test;
    bool is_traced;   /* seen as it ran, and not read */
    GPtrArray *sites; /* FmCallSite, in order */
} FmApiUsage;
FM_DECLARE_RECORD(FmApiUsage, fm_api_usage)

/* Public headers that compile together, in this order. */
typedef struct {
    GPtrArray *headers;
} FmHeaderSet;
FM_DECLARE_RECORD(FmHeaderSet, fm_header_set)

typedef struct {
    GPtrArray *functions;   /* FmApiFunction, in the order of their declarations */
    GPtrArray *types;       /* FmDefinition */
    GPtrArray *header_sets; /* FmHeaderSet */
    GPtrArray *graph;       /* FmFunction, for every function of the library */
    GPtrArray *usages;      /* FmApiUsage */
    bool throws;            /* the library has a throw expression of its own, or may have */
    bool is_partial;        /* time ran out before every file was read */
} FmApi;
FM_DECLARE_RECORD(FmApi, fm_api)
