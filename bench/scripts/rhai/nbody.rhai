// Only `this` is passed by reference, and `let` would copy a body.
fn advance(dt) {
    let count = this.len();
    for i in 0..count {
        for j in i + 1..count {
            let dx = this[i].x - this[j].x;
            let dy = this[i].y - this[j].y;
            let dz = this[i].z - this[j].z;
            let squared = dx * dx + dy * dy + dz * dz;
            let pull = dt / (squared * squared.sqrt());
            let on_a = this[j].mass * pull;
            let on_b = this[i].mass * pull;
            this[i].vx -= dx * on_a;
            this[i].vy -= dy * on_a;
            this[i].vz -= dz * on_a;
            this[j].vx += dx * on_b;
            this[j].vy += dy * on_b;
            this[j].vz += dz * on_b;
        }
        this[i].x += dt * this[i].vx;
        this[i].y += dt * this[i].vy;
        this[i].z += dt * this[i].vz;
    }
}

fn binding_energy(bodies) {
    let energy = 0.0;
    for (a, i) in bodies {
        energy -= 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
        for b in bodies.extract(i + 1) {
            let dx = a.x - b.x;
            let dy = a.y - b.y;
            let dz = a.z - b.z;
            energy += a.mass * b.mass / (dx * dx + dy * dy + dz * dz).sqrt();
        }
    }
    (energy * 1.0e12).to_int()
}

let bodies = [#{ x: 0.0, y: 0.0, z: 0.0, vx: 0.0, vy: 0.0, vz: 0.0, mass: 40.0 }];
for i in 1..5 {
    let radius = 6.0 * i;
    let speed = (40.0 / radius).sqrt();
    bodies.push(#{ x: radius, y: 0.0, z: 0.1, vx: 0.0, vy: speed, vz: 0.01, mass: 0.1 / radius });
}
print(binding_energy(bodies));
for step in 0..N { bodies.advance(0.01); }
print(binding_energy(bodies));
