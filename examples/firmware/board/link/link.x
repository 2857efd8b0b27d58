/* An image that QEMU loads whole into RAM. Code, constants and data never share a page. */
INCLUDE memory.x
ENTRY(_start)

/* For each of up to four CPUs. */
__stack_size = 256K;

SECTIONS {
    .text : { __text_start = .; KEEP(*(.text.boot)) *(.text .text.*) } > RAM
    .rodata : ALIGN(4K) { __rodata_start = .; *(.rodata .rodata.* .srodata .srodata.* .got) } > RAM
    .note : { KEEP(*(.note.pvh)) } > RAM
    .data : ALIGN(4K) { __data_start = .; *(.data .data.* .sdata .sdata.*) } > RAM
    /* The loader clears this. */
    .bss : { *(.bss .bss.* .sbss .sbss.*) } > RAM
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}

__stack_top = ALIGN(ADDR(.bss) + SIZEOF(.bss), 4K) + 4 * __stack_size;
__spare_start = __stack_top;
__spare_end = ORIGIN(RAM) + LENGTH(RAM);
