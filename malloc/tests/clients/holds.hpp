#pragma once
#include <cstdio>
#include <cstdlib>

#define HOLDS(condition) \
    ((condition) ? void() : (std::fprintf(stderr, "line %d: expected %s\n", __LINE__, #condition), std::_Exit(1)))
