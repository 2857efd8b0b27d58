// A ray tracer: n rows of 200 pixels, of spheres with shadows and reflections.
struct Vector { x: float, y: float, z: float }

impl Vector {
    fn add_scaled(&self, other: Vector, factor: float) -> Vector {
        Vector { x: self.x + other.x * factor, y: self.y + other.y * factor, z: self.z + other.z * factor }
    }

    fn dot(&self, other: Vector) -> float { self.x * other.x + self.y * other.y + self.z * other.z }

    fn normalise(&self) -> Vector {
        let length = self.dot(self).sqrt();
        Vector { x: self.x / length, y: self.y / length, z: self.z / length }
    }
}

struct Sphere { centre: Vector, radius: float, shade: float }

let spheres = [Sphere { centre: Vector { x: 0.0, y: -1001.0, z: 5.0 }, radius: 1000.0, shade: 0.4 }];
for index in 0..8 {
    let centre = Vector { x: (index % 4) as float * 1.5 - 2.25, y: (index / 4) as float * 1.4 - 0.4, z: 5.0 + (index % 3) as float };
    spheres.push(Sphere { centre, radius: 0.6, shade: 0.3 + index as float * 0.08 });
}
let light = Vector { x: -1.0, y: 2.0, z: -1.5 }.normalise();

fn find_hit(origin: Vector, direction: Vector) -> (Sphere?, float) {
    let mut nearest: Sphere? = None;
    let mut min_distance = 1e9;
    for sphere in spheres {
        let offset = origin.add_scaled(sphere.centre, -1.0);
        let along = offset.dot(direction);
        let discriminant = along * along - offset.dot(offset) + sphere.radius * sphere.radius;
        if discriminant > 0.0 {
            let distance = -along - discriminant.sqrt();
            if distance > 1e-6 && distance < min_distance { (nearest, min_distance) = (Some(sphere), distance); }
        }
    }
    (nearest, min_distance)
}

fn trace_ray(origin: Vector, direction: Vector, depth: int) -> float {
    let (Some(sphere), distance) = find_hit(origin, direction) else { return 0.2 };
    let point = origin.add_scaled(direction, distance);
    let normal = point.add_scaled(sphere.centre, -1.0).normalise();
    let mut brightness = 0.1;
    if find_hit(point, light).0.is_none() { brightness += sphere.shade * normal.dot(light).max(0.0); }
    if depth == 0 { return brightness; }
    brightness + 0.4 * trace_ray(point, direction.add_scaled(normal, -2.0 * direction.dot(normal)), depth - 1)
}

let row_count = args()[0].parse_int();
let eye = Vector { x: 0.0, y: 0.0, z: 0.0 };
let mut checksum = 0;
for row in 0..row_count {
    for column in 0..200 {
        let direction = Vector { x: column as float / 200.0 - 0.5, y: 0.5 - row as float / row_count as float, z: 1.0 };
        checksum += (trace_ray(eye, direction.normalise(), 3) * 255.0) as int;
    }
}
print(checksum);
