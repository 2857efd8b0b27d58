/* For newlib. The link line defines FLASH_SIZE, RAM_SIZE and STACK_SIZE. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = FLASH_SIZE
    RAM : ORIGIN = 0x20000000, LENGTH = RAM_SIZE
}
ENTRY(handle_reset)

SECTIONS {
    /* First in RAM, so that an overflow faults. */
    .stack (NOLOAD) : { . += STACK_SIZE; stack_top = .; } > RAM
    .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
    .data : { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
    data_source = LOADADDR(.data);
    .bss : { bss_start = .; *(.bss .bss.* COMMON) end = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx* .init_array* .fini_array*) }
}
