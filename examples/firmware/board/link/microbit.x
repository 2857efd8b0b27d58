/* The stack is below the statics, so an overflow faults instead of overwriting them or the heap. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 256K
    STACK : ORIGIN = 0x20000000, LENGTH = 7K
    RAM : ORIGIN = 0x20000000 + 7K, LENGTH = 9K
}
_stack_start = ORIGIN(STACK) + LENGTH(STACK);
_stack_end = ORIGIN(STACK);
__spare_start = __sheap;
__spare_end = ORIGIN(RAM) + LENGTH(RAM);
