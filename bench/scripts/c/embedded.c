#include "checked.h"

__attribute__((import_module("host"), import_name("host_add"))) i64 host_add(i64 a, i64 b);

__attribute__((export_name("script_add"))) i64 script_add(i64 a, i64 b) { return add(a, b); }

void run(i64 n) {
    i64 sum = 0;
    for (i64 i = 0; i < n; i++) sum = host_add(sum, i);
    print(sum);
}
