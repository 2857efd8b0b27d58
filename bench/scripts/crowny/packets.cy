// Packet parsing: a capture of n IPv4 packets, checked and filtered fifty times over.
const TCP = 6;
const UDP = 17;

fn push_u16(data: bytes, value: int) {
    data.push(value >> 8);
    data.push(value & 0xFF);
}

// Every sixteenth packet has a wrong header checksum.
fn capture(n: int) -> bytes {
    let data = bytes(0);
    let mut seed = 42;
    for id in 0..n {
        seed = seed * 16_807 % 2_147_483_647;
        let payload = seed % 16;
        let protocol = if seed % 3 == 0 { TCP } else { UDP };
        let header = [0x4500, 24 + 2 * payload, id % 65_536, 0, 0x4000 + protocol, 0, 0x0A00, seed % 251, 0x0A00, 1];
        let sum = header.sum() + if id % 16 == 0 { 1 } else { 0 };
        header[5] = 0xFFFF - sum % 0xFFFF;
        for word in header { push_u16(data, word); }
        push_u16(data, seed % 60_000);
        push_u16(data, seed % 2048);
        for word in 0..payload { push_u16(data, word); }
    }
    data
}

// The bytes in sound UDP packets to a port below 1024.
fn accepted_bytes(data: bytes) -> int {
    let mut accepted = 0;
    let mut at = 0;
    while at < data.len() {
        let words = (data[at] & 0x0F) * 2;
        let length = data.read_u16_be(at + 2);
        let mut sum = 0;
        for word in 0..words { sum += data.read_u16_be(at + 2 * word); }
        if sum % 0xFFFF == 0 && data[at + 9] == UDP && data.read_u16_be(at + 2 * words + 2) < 1024 {
            accepted += length;
        }
        at += length;
    }
    accepted
}

let data = capture(args()[0].parse_int());
let mut total = 0;
for _ in 0..50 { total += accepted_bytes(data); }
print(data.len());
print(total);
