#include <stddef.h>
#include <stdint.h>

enum { IP = 14, UDP = 17 };
static const uint16_t open_ports[] = {53, 67, 123, 5683};

static int32_t read_u16_be(const uint8_t *bytes) { return bytes[0] << 8 | bytes[1]; }

int32_t run(const uint8_t *packet, size_t length) {
    if (length < IP + 20 || read_u16_be(packet + 12) != 0x0800 || packet[IP] >> 4 != 4) return 0;
    size_t word_count = (packet[IP] & 15) * 2, udp = IP + word_count * 2;
    if (length < udp + 8 || packet[IP + 9] != UDP) return 0;
    if (read_u16_be(packet + IP + 6) & 0x3FFF || read_u16_be(packet + IP + 12) != 0xC0A8) return 0;
    int32_t sum = 0;
    for (size_t i = 0; i < word_count; i++) sum += read_u16_be(packet + IP + i * 2);
    if ((sum & 0xFFFF) + (sum >> 16) != 0xFFFF) return 0;
    int32_t port = read_u16_be(packet + udp + 2);
    for (size_t i = 0; i < sizeof open_ports / sizeof *open_ports; i++) {
        if (open_ports[i] == port) return port;
    }
    return 0;
}
