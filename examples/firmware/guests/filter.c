// The C guest. It decides the fate of each IPv4 packet that the host copies into its memory.
#include <stdbool.h>
#include <stdint.h>

#define IMPORT(name) __attribute__((import_module("env"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("is_listening") bool is_listening(int32_t port);
IMPORT("log") void write_log(const char *text, uint32_t size);

enum { TCP = 6, UDP = 17, SYN = 0x02, MAX_SYN_COUNT = 20 };

static uint8_t packet[64];
// Connection attempts, by the last byte of the source address.
static uint8_t syn_counts[256];

EXPORT("get_packet_buffer") uint8_t *get_packet_buffer(void) { return packet; }

// Traps, which drops the packet, if `offset` is not below its `size`.
static uint8_t read_byte(uint32_t offset, uint32_t size) {
    if (offset >= size) __builtin_trap();
    return packet[offset];
}

static uint32_t read_word(uint32_t offset, uint32_t size) {
    return read_byte(offset, size) << 8 | read_byte(offset + 1, size);
}

EXPORT("accept") bool accept(uint32_t size) {
    uint32_t header_size = (read_byte(0, size) & 0x0F) * 4, sum = 0;
    for (uint32_t offset = 0; offset < header_size; offset += 2) sum += read_word(offset, size);
    if (packet[0] >> 4 != 4 || sum % 0xFFFF != 0) return false;
    uint8_t protocol = read_byte(9, size);
    if (protocol != TCP && protocol != UDP) return false;
    if (protocol == TCP && read_byte(header_size + 13, size) == SYN) {
        uint8_t *count = &syn_counts[read_byte(15, size)];
        if (*count < UINT8_MAX) ++*count;
        static const char text[] = "a source is flooding";
        if (*count == MAX_SYN_COUNT + 1) write_log(text, sizeof text - 1);
        if (*count > MAX_SYN_COUNT) return false;
    }
    return is_listening(read_word(header_size + 2, size));
}
