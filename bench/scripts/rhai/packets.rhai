// Only `this` is passed by reference.
fn push_u16(value) {
    this.push(value >> 8);
    this.push(value & 0xFF);
}

fn capture(n) {
    let data = blob();
    let seed = 42;
    for id in 0..n {
        seed = seed * 16_807 % 2_147_483_647;
        let payload = seed % 16;
        let protocol = if seed % 3 == 0 { 6 } else { 17 };
        let header = [0x4500, 24 + 2 * payload, id % 65_536, 0, 0x4000 + protocol, 0, 0x0A00, seed % 251, 0x0A00, 1];
        let sum = if id % 16 == 0 { 1 } else { 0 };
        for word in header { sum += word; }
        header[5] = 0xFFFF - sum % 0xFFFF;
        for word in header { data.push_u16(word); }
        data.push_u16(seed % 60_000);
        data.push_u16(seed % 2048);
        for word in 0..payload { data.push_u16(word); }
    }
    data
}

fn accepted_bytes() {
    let accepted = 0;
    let at = 0;
    while at < this.len() {
        let end = at + (this[at] & 0x0F) * 4;
        let length = this[at + 2] * 256 + this[at + 3];
        let sum = 0;
        for word in range(at, end, 2) { sum += this[word] * 256 + this[word + 1]; }
        if sum % 0xFFFF == 0 && this[at + 9] == 17 && this[end + 2] * 256 + this[end + 3] < 1024 {
            accepted += length;
        }
        at += length;
    }
    accepted
}

let data = capture(N);
let total = 0;
for round in 0..50 { total += data.accepted_bytes(); }
print(data.len());
print(total);
