__flash = 0x00000000;
__flash_size = 256K;
__ram = 0x20000000;
__ram_size = 64K;
__stack_size = 4K;
INCLUDE picolibc.ld
