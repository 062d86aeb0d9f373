#include "record/api.h"

static const char *const type_kind_names[] = {"other",   "void",   "bool",    "char",    "byte",
                                              "integer", "float",  "enum",    "record",  "function",
                                              "file",    "string", "istream", "ostream", NULL};
static const char *const call_kind_names[] = {"function", "method", "constructor", NULL};
static const char *const result_names[] = {"unknown", "borrowed", "fresh", NULL};

FM_DEFINE_RECORD(FmType, fm_type, FM_FIELD(FmType, spelling, STRING),
                 FM_FIELD(FmType, target, STRING), FM_FIELD(FmType, name, STRING),
                 FM_FIELD_OF(FmType, kind, ENUM, type_kind_names), FM_FIELD(FmType, depth, INT),
                 FM_FIELD(FmType, length, INT), FM_FIELD(FmType, size, INT),
                 FM_FIELD(FmType, is_const, BOOL), FM_FIELD(FmType, is_reference, BOOL),
                 FM_FIELD(FmType, is_handle, BOOL), FM_FIELD(FmType, is_smart, BOOL),
                 FM_FIELD_OF(FmType, signature, RECORDS, &fm_type_type));

FM_DEFINE_RECORD(FmParameter, fm_parameter, FM_FIELD(FmParameter, name, STRING),
                 FM_FIELD_OF(FmParameter, type, STRUCT, &fm_type_type),
                 FM_FIELD(FmParameter, uses, INT), FM_FIELD(FmParameter, has_default, BOOL),
                 FM_FIELD(FmParameter, constants, STRINGS),
                 FM_FIELD(FmParameter, examples, STRINGS), FM_FIELD(FmParameter, numbers, STRINGS));

FM_DEFINE_RECORD(
    FmApiFunction, fm_api_function, FM_FIELD(FmApiFunction, name, STRING),
    FM_FIELD(FmApiFunction, signature, STRING), FM_FIELD(FmApiFunction, owner, STRING),
    FM_FIELD_OF(FmApiFunction, kind, ENUM, call_kind_names),
    FM_FIELD_OF(FmApiFunction, language, ENUM, fm_language_names),
    FM_FIELD(FmApiFunction, header, STRING), FM_FIELD(FmApiFunction, prototype, STRING),
    FM_FIELD(FmApiFunction, path, STRING), FM_FIELD(FmApiFunction, line, INT),
    FM_FIELD(FmApiFunction, comment, STRING),
    FM_FIELD_OF(FmApiFunction, result, STRUCT, &fm_type_type),
    FM_FIELD_OF(FmApiFunction, ownership, ENUM, result_names),
    FM_FIELD(FmApiFunction, success, STRING),
    FM_FIELD_OF(FmApiFunction, parameters, RECORDS, &fm_parameter_type),
    FM_FIELD(FmApiFunction, may_throw, BOOL), FM_FIELD(FmApiFunction, is_variadic, BOOL),
    FM_FIELD(FmApiFunction, is_const, BOOL), FM_FIELD(FmApiFunction, is_deprecated, BOOL),
    FM_FIELD(FmApiFunction, is_linkable, BOOL), FM_FIELD(FmApiFunction, is_analysed, BOOL),
    FM_FIELD(FmApiFunction, outside, INT), FM_FIELD(FmApiFunction, allocates, BOOL),
    FM_FIELD(FmApiFunction, reads_stream, BOOL), FM_FIELD(FmApiFunction, writes_stream, BOOL),
    FM_FIELD(FmApiFunction, frees, BOOL), FM_FIELD(FmApiFunction, fills_globals, BOOL),
    FM_FIELD(FmApiFunction, sets_global, BOOL), FM_FIELD(FmApiFunction, callers, INT),
    FM_FIELD(FmApiFunction, is_tested, BOOL));

FM_DEFINE_RECORD(FmDefinition, fm_definition, FM_FIELD(FmDefinition, name, STRING),
                 FM_FIELD_OF(FmDefinition, fields, RECORDS, &fm_parameter_type),
                 FM_FIELD(FmDefinition, bases, STRINGS),
                 FM_FIELD(FmDefinition, enumerators, STRINGS),
                 FM_FIELD(FmDefinition, is_class, BOOL), FM_FIELD(FmDefinition, is_abstract, BOOL),
                 FM_FIELD(FmDefinition, has_constructor, BOOL));

static const char *const passed_names[] = {"unknown", "constant", "variable", "address",
                                           "length",  "function", "jump",     NULL};

FM_DEFINE_RECORD(FmPassed, fm_passed, FM_FIELD_OF(FmPassed, kind, ENUM, passed_names),
                 FM_FIELD(FmPassed, variable, INT), FM_FIELD(FmPassed, text, STRING),
                 FM_FIELD(FmPassed, type, STRING), FM_FIELD(FmPassed, is_declared, BOOL));

FM_DEFINE_RECORD(FmCallSite, fm_call_site, FM_FIELD(FmCallSite, signature, STRING),
                 FM_FIELD(FmCallSite, record, STRING), FM_FIELD(FmCallSite, field, STRING),
                 FM_FIELD(FmCallSite, line, INT),
                 FM_FIELD_OF(FmCallSite, object, STRUCT, &fm_passed_type),
                 FM_FIELD_OF(FmCallSite, passed, RECORDS, &fm_passed_type),
                 FM_FIELD(FmCallSite, result, INT), FM_FIELD(FmCallSite, test, STRING),
                 FM_FIELD(FmCallSite, loop, INT), FM_FIELD(FmCallSite, branch, STRING),
                 FM_FIELD(FmCallSite, compared, NUMBERS),
                 FM_FIELD(FmCallSite, is_jump_target, BOOL));

FM_DEFINE_RECORD(FmApiUsage, fm_api_usage, FM_FIELD(FmApiUsage, path, STRING),
                 FM_FIELD(FmApiUsage, is_test, BOOL), FM_FIELD(FmApiUsage, is_traced, BOOL),
                 FM_FIELD_OF(FmApiUsage, sites, RECORDS, &fm_call_site_type));

FM_DEFINE_RECORD(FmHeaderSet, fm_header_set, FM_FIELD(FmHeaderSet, headers, STRINGS));

FM_DEFINE_RECORD(FmApi, fm_api, FM_FIELD_OF(FmApi, functions, RECORDS, &fm_api_function_type),
                 FM_FIELD_OF(FmApi, types, RECORDS, &fm_definition_type),
                 FM_FIELD_OF(FmApi, header_sets, RECORDS, &fm_header_set_type),
                 FM_FIELD_OF(FmApi, graph, RECORDS, &fm_function_type),
                 FM_FIELD_OF(FmApi, usages, RECORDS, &fm_api_usage_type),
                 FM_FIELD(FmApi, throws, BOOL), FM_FIELD(FmApi, is_partial, BOOL));
