/* QEMU puts the device tree below. */
MEMORY { RAM : ORIGIN = 0x40200000, LENGTH = 62M }
