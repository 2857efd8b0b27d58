// A star and four planets under gravity for n steps: the binding energy before and after.
struct Body { x: float, y: float, z: float, vx: float, vy: float, vz: float, mass: float }

impl Body {
    fn compute_offset(&self, other: Body) -> (float, float, float) {
        (self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

fn advance(bodies: [Body], dt: float) {
    let count = bodies.len();
    for (i, a) in bodies.enumerate() {
        for j in i + 1..count {
            let b = bodies[j];
            let (dx, dy, dz) = a.compute_offset(b);
            let squared = dx * dx + dy * dy + dz * dz;
            let pull = dt / (squared * squared.sqrt());
            let on_a = b.mass * pull;
            let on_b = a.mass * pull;
            a.vx -= dx * on_a;
            a.vy -= dy * on_a;
            a.vz -= dz * on_a;
            b.vx += dx * on_b;
            b.vy += dy * on_b;
            b.vz += dz * on_b;
        }
        a.x += dt * a.vx;
        a.y += dt * a.vy;
        a.z += dt * a.vz;
    }
}

fn binding_energy(bodies: [Body]) -> int {
    let mut energy = 0.0;
    for (i, a) in bodies.enumerate() {
        energy -= 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
        for j in i + 1..bodies.len() {
            let b = bodies[j];
            let (dx, dy, dz) = a.compute_offset(b);
            energy += a.mass * b.mass / (dx * dx + dy * dy + dz * dz).sqrt();
        }
    }
    (energy * 1.0e12) as int
}

fn simulate(steps: int) {
    let bodies = [Body { x: 0.0, y: 0.0, z: 0.0, vx: 0.0, vy: 0.0, vz: 0.0, mass: 40.0 }];
    for i in 1..5 {
        let radius = 6.0 * i as float;
        let speed = (40.0 / radius).sqrt();
        bodies.push(Body { x: radius, y: 0.0, z: 0.1, vx: 0.0, vy: speed, vz: 0.01, mass: 0.1 / radius });
    }
    print(binding_energy(bodies));
    for _ in 0..steps { advance(bodies, 0.01); }
    print(binding_energy(bodies));
}

simulate(args()[0].parse_int());
