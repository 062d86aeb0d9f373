/* Gathers the variables of the project and its harness in whole pages, for loop.h to restore. */
SECTIONS {
    .fuzzmend.data ALIGN(4096) : {
        fuzzmend_data_start = .;
        */objects/*.o(.data .data.[!r]* .data.rel .data.rel.local)
        . = ALIGN(4096);
        fuzzmend_data_end = .;
    }
} INSERT AFTER .data;
SECTIONS {
    .fuzzmend.bss ALIGN(4096) (NOLOAD) : {
        fuzzmend_bss_start = .;
        */objects/*.o(.bss .bss.* COMMON)
        . = ALIGN(4096);
        fuzzmend_bss_end = .;
    }
} INSERT AFTER .bss;
