/* Prints the file name of the library whose malloc this program gets. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    Dl_info info;
    if (!dladdr(dlsym(RTLD_DEFAULT, "malloc"), &info)) return 1;
    puts(basename(info.dli_fname));
}
