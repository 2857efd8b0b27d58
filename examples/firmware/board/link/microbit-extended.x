MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 1M
    RAM : ORIGIN = 0x20000000, LENGTH = 256K
}
__spare_start = __sheap;
__spare_end = _stack_start - 64K;
