// A server's pattern in C++: threads replace random objects in tables, and pass the tables on to
// their successors. Every `delete` is sized. Usage: server STEP_COUNT
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>
#include <vector>

enum { TABLE_COUNT = 2, OBJECT_COUNT = 5000, GENERATION_COUNT = 20 };

struct Table {
    struct Object {
        char *bytes;
        size_t size;
    };
    std::vector<Object> objects{OBJECT_COUNT};
    unsigned long state = 1, checksum = 0;

    void replace_objects(long step_count) {
        for (long step = 0; step < step_count; step++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            Object &object = objects[(state >> 40) * OBJECT_COUNT >> 24];
            operator delete[](object.bytes, object.size);
            object.size = 8 + ((state >> 16 & 0xFFFF) * 992 >> 16);
            object.bytes = new char[object.size];
            *static_cast<volatile char *>(object.bytes) = 1;
            checksum += object.size;
        }
    }
};

int main(int argument_count, char **arguments) {
    if (argument_count != 2) return 2;
    long step_count = std::atol(arguments[1]) / TABLE_COUNT / GENERATION_COUNT;
    struct alignas(128) : Table {} tables[TABLE_COUNT];
    std::vector<std::thread> supervisors;
    for (Table &table : tables)
        supervisors.emplace_back([&table, step_count] {
            for (int generation = 0; generation < GENERATION_COUNT; generation++)
                std::thread(&Table::replace_objects, &table, step_count).join();
        });
    for (std::thread &supervisor : supervisors) supervisor.join();
    std::printf("%lu\n", tables[0].checksum + tables[1].checksum);
}
