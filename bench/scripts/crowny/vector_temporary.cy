// Vector arithmetic that makes two structs in each of n steps.
struct Vector { x: float, y: float }

fn add_vectors(a: Vector, b: Vector) -> Vector { Vector { x: a.x + b.x, y: a.y + b.y } }
fn scale_vector(a: Vector, factor: float) -> Vector { Vector { x: a.x * factor, y: a.y * factor } }

let mut position = Vector { x: 0.0, y: 0.0 };
let velocity = Vector { x: 1.0, y: 2.0 };
for _ in 0..args()[0].parse_int() { position = add_vectors(position, scale_vector(velocity, 0.5)); }
print(f"{position.y:.1}");
