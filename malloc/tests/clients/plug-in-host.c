/* A C program, with no C++ runtime of its own, that runs the `main` of a shared library. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2 || dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD)) return 2;
    void *plug_in = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!plug_in) return fprintf(stderr, "%s\n", dlerror()), 2;
    return ((int (*)(void))dlsym(plug_in, "main"))();
}
