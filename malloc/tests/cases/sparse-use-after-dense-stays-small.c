/* After 40 MiB of dense use, the program allocates sparse buffers, alone and between dense blocks.
   Huge pages may waste a quarter of the dense size. */
#include "workload.h"

int main(void) {
    new_chain(40 * MIB, 500);
    long before = rss_mib();
    for (int i = 0; i < 4000; i++) {
        *(volatile char *)malloc(100 * KIB) = 1;
        filled(2 * KIB, 1);
    }
    check_growth(before, 24 + 16);

    new_chain(40 * MIB, 3 * MIB);
    before = rss_mib();
    for (int i = 0; i < 100; i++) *(volatile char *)malloc(10 * MIB) = 1;
    check_growth(before, 16);
}
