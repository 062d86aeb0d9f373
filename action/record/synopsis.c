#include "record/synopsis.h"

FM_DEFINE_RECORD(FmCommandLine, fm_command_line, FM_FIELD(FmCommandLine, words, STRINGS),
                 FM_FIELD(FmCommandLine, options_at, INT));

FM_DEFINE_RECORD(FmProgramOption, fm_program_option, FM_FIELD(FmProgramOption, flag, STRING),
                 FM_FIELD(FmProgramOption, values, STRINGS));

FM_DEFINE_RECORD(FmSynopsis, fm_synopsis,
                 FM_FIELD_OF(FmSynopsis, lines, RECORDS, &fm_command_line_type),
                 FM_FIELD_OF(FmSynopsis, options, RECORDS, &fm_program_option_type),
                 FM_FIELD(FmSynopsis, input_name, STRING));
