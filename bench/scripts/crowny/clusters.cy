// Groups 3,000 points of six dimensions into twelve clusters by k-means, from n starting positions.
const DIMENSIONS = 6;
const CLUSTER_COUNT = 12;

let mut seed = 42;

fn draw_random(bound: int) -> int {
    seed = seed * 16_807 % 2_147_483_647;
    seed % bound
}

fn find_nearest(point: [float], centres: [[float]]) -> (int, float) {
    let (mut nearest, mut min_distance) = (0, float::INFINITY);
    for (index, centre) in centres.enumerate() {
        let mut distance = 0.0;
        for axis in 0..point.len() {
            let difference = point[axis] - centre[axis];
            distance += difference * difference;
        }
        if distance < min_distance { (nearest, min_distance) = (index, distance); }
    }
    (nearest, min_distance)
}

// Moves each centre to the mean of its points, and returns the sum of the squared distances.
fn move_centres(points: [[float]], centres: [[float]]) -> float {
    let sums = [[0.0; DIMENSIONS]; CLUSTER_COUNT];
    let counts = [0; CLUSTER_COUNT];
    let mut error = 0.0;
    for point in points {
        let (nearest, distance) = find_nearest(point, centres);
        error += distance;
        counts[nearest] += 1;
        for axis in 0..DIMENSIONS { sums[nearest][axis] += point[axis]; }
    }
    for (index, count) in counts.enumerate() {
        if count > 0 { centres[index] = sums[index].map(|sum| sum / count as float); }
    }
    error
}

let points = [[draw_random(1000) as float / 10.0; DIMENSIONS]; 3000];
let mut min_error = float::INFINITY;
for _ in 0..args()[0].parse_int() {
    let centres = [points[draw_random(3000)]; CLUSTER_COUNT];
    for _ in 0..10 { min_error = min_error.min(move_centres(points, centres)); }
}
print(f"{min_error:.2}");
