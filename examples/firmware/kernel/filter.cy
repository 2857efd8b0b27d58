// Decides the fate of each IPv4 packet. It is lent the kernel's own buffer, and cannot change it.
extern fn is_listening(port: int) -> bool;

const TCP = 6;
const UDP = 17;
const SYN = 0x02;
const MOST_SYNS = 20;

// Connection attempts, by source address.
let attempts: {int: int} = {};
let mut damaged = 0;

fn is_intact(packet: bytes, header: int) -> bool {
    let mut sum = 0;
    for word in 0..header / 2 { sum += packet.read_u16_be(2 * word); }
    sum % 0xFFFF == 0
}

// A packet that is too short needs no check here: reading past its end traps, and drops it.
fn accept(packet: bytes) -> bool {
    let header = (packet[0] & 0x0F) * 4;
    if packet[0] >> 4 != 4 || !is_intact(packet, header) {
        damaged += 1;
        return false;
    }
    let protocol = packet[9];
    if protocol != TCP && protocol != UDP { return false; }
    if protocol == TCP && packet[header + 13] == SYN {
        let source = packet.read_u32_be(12);
        attempts[source] = attempts.get(source, 0) + 1;
        if attempts[source] > MOST_SYNS { return false; }
    }
    is_listening(packet.read_u16_be(header + 2))
}

// Housekeeping, which takes as long as the table is big.
fn report() -> int {
    let sources = attempts.keys();
    sources.sort();
    for source in sources {
        let count = attempts.remove(source);
        if count > MOST_SYNS {
            print(f"{source >> 24}.{source >> 16 & 255}.{source >> 8 & 255}.{source & 255} sent {count} SYNs");
        }
    }
    print(f"{sources.len()} sources, {damaged} damaged packets");
    sources.len()
}
