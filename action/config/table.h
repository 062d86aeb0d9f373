/* The table of options, and how text becomes an option's value. */
#pragma once

#include "config/options.h"

typedef enum {
    FM_OPTION_SWITCH,   /* bool */
    FM_OPTION_NUMBER,   /* int, from `least` to `most` */
    FM_OPTION_REAL,     /* double, likewise */
    FM_OPTION_DURATION, /* double, in seconds */
    FM_OPTION_TEXT,     /* char * */
    FM_OPTION_PATH,     /* char *, made absolute */
    FM_OPTION_CHOICE,   /* char *, one of `choices` */
    FM_OPTION_TEXTS,    /* a list that grows with each flag */
    FM_OPTION_PATHS,    /* the same, made absolute */
    FM_OPTION_CHOICES,  /* a list of `choices`, with commas between */
} FmOptionKind;

typedef struct {
    const char *name;
    FmOptionKind kind;
    size_t offset;
    unsigned scope;       /* FmOptionScope */
    const char *argument; /* as help shows it */
    const char *initial;
    const char *help;
    const char *const *choices;
    const char *key; /* in .fuzzmend.yml, where it is not `name` */
    bool gate;       /* can hide a finding, so that with --base the base's file decides */
    int least;
    int most;
} FmOption;

/* Ends with a NULL name. */
extern const FmOption fm_option_table[];

/* Sets the option, or adds to its list. Paths are taken from `folder`, or NULL for the current. */
bool fm_option_set(FmOptions *options, const FmOption *option, const char *text, const char *folder,
                   GError **error);

/* Empties its list, or frees its text. */
void fm_option_clear(FmOptions *options, const FmOption *option);
bool fm_option_is_list(const FmOption *option);

/* "--name ARGUMENT", and its help with the choices and the default. */
char *fm_option_synopsis(const FmOption *option);
char *fm_option_help(const FmOption *option);
