// Accepts an unfragmented UDP packet from 192.168/16 with a valid header; returns its port, or 0.
const IP = 14;
const UDP = 17;
const OPEN_PORTS: [u16] = [53, 67, 123, 5683];

fn run(packet: bytes) -> int {
    if packet.len() < IP + 20 || packet.read_u16_be(12) != 0x0800 || packet[IP] >> 4 != 4 { return 0; }
    let word_count = (packet[IP] & 15) * 2;
    let udp = IP + word_count * 2;
    if packet.len() < udp + 8 || packet[IP + 9] != UDP { return 0; }
    if packet.read_u16_be(IP + 6) & 0x3FFF != 0 || packet.read_u16_be(IP + 12) != 0xC0A8 { return 0; }
    let mut sum = 0i32;
    for i in 0..word_count { sum += packet.read_u16_be(IP + i * 2) as i32; }
    if (sum & 0xFFFF) + (sum >> 16) != 0xFFFF { return 0; }
    let port = packet.read_u16_be(udp + 2);
    if OPEN_PORTS.contains(port as u16) { port } else { 0 }
}
