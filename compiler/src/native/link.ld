/* One section of code and constants. Its address only has to keep the linker from using offset 0. */
SECTIONS {
    . = 0x100000;
    .text : { KEEP(*(.text.entry*)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }
    /DISCARD/ : { *(.ARM.exidx*) *(.eh_frame*) *(.note*) *(.comment) }
}
