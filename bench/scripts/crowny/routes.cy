// Route planning on a 100 by 100 map: finds the connected regions, then n cheapest routes by A*.
const SIZE = 100;

type Point = (int, int);

enum Terrain { Road, Grass, Swamp, Wall }

impl Terrain {
    fn get_cost(self) -> int? {
        match self {
            Terrain::Road => Some(1),
            Terrain::Grass => Some(2),
            Terrain::Swamp => Some(5),
            Terrain::Wall => None,
        }
    }
}

let mut seed = 42;

fn draw_random(bound: int) -> int {
    seed = seed * 16_807 % 2_147_483_647;
    seed % bound
}

fn draw_terrain() -> Terrain {
    match draw_random(10) {
        0..=2 => Terrain::Road,
        3..=5 => Terrain::Grass,
        6 => Terrain::Swamp,
        _ => Terrain::Wall,
    }
}

let directions = [(1, 0), (0, 1), (-1, 0), (0, -1)];
let terrain = [[draw_terrain(); SIZE]; SIZE];

fn get_step_cost((x, y): Point) -> int? {
    if x < 0 || y < 0 || x >= SIZE || y >= SIZE { return None; }
    terrain[y][x].get_cost()
}

// Numbers the regions from 1. A wall is in region 0.
fn label_regions() -> ([[int]], int) {
    let labels = [[0; SIZE]; SIZE];
    let mut region_count = 0;
    for y in 0..SIZE {
        for x in 0..SIZE {
            if labels[y][x] != 0 || terrain[y][x] == Terrain::Wall { continue; }
            region_count += 1;
            labels[y][x] = region_count;
            let pending = [(x, y)];
            while !pending.is_empty() {
                let (x, y) = pending.pop();
                for (dx, dy) in directions {
                    if get_step_cost((x + dx, y + dy)).is_some() && labels[y + dy][x + dx] == 0 {
                        labels[y + dy][x + dx] = region_count;
                        pending.push((x + dx, y + dy));
                    }
                }
            }
        }
    }
    (labels, region_count)
}

// A priority queue for small keys that never fall below the last one that was removed.
struct BucketQueue<T> { buckets: [[T]], lowest_key: int }

impl<T> BucketQueue<T> {
    fn push(&mut self, key: int, item: T) {
        while self.buckets.len() <= key { self.buckets.push([]); }
        self.buckets[key].push(item);
    }

    fn pop(&mut self) -> Option<T> {
        while self.buckets.get(self.lowest_key)?.is_empty() { self.lowest_key += 1; }
        Some(self.buckets[self.lowest_key].pop())
    }
}

struct Route { cost: int, visit_count: int }

fn find_route(start: Point, goal: Point) -> Route? {
    let estimate_cost = |(x, y): Point| (x - goal.0).abs() + (y - goal.1).abs();
    let costs = {start.1 * SIZE + start.0: 0};
    let queue: BucketQueue<(Point, int)> = BucketQueue { buckets: [], lowest_key: 0 };
    queue.push(estimate_cost(start), (start, 0));
    let mut visit_count = 0;
    loop {
        let ((x, y), cost) = queue.pop()?;
        if cost > costs[y * SIZE + x] { continue; }
        if (x, y) == goal { return Some(Route { cost, visit_count }); }
        visit_count += 1;
        for (dx, dy) in directions {
            let next = (x + dx, y + dy);
            let Some(step_cost) = get_step_cost(next) else { continue };
            let key = next.1 * SIZE + next.0;
            if cost + step_cost < costs.get(key, int::MAX) {
                costs[key] = cost + step_cost;
                queue.push(cost + step_cost + estimate_cost(next), (next, cost + step_cost));
            }
        }
    }
}

let (labels, region_count) = label_regions();
let (mut route_count, mut total_cost, mut visit_count) = (0, 0, 0);
for _ in 0..args()[0].parse_int() {
    let start = (draw_random(SIZE), draw_random(SIZE));
    let goal = (draw_random(SIZE), draw_random(SIZE));
    let region = labels[start.1][start.0];
    if region == 0 || region != labels[goal.1][goal.0] { continue; }
    let route = find_route(start, goal).expect("a region is connected");
    route_count += 1;
    total_cost += route.cost;
    visit_count += route.visit_count;
}
print(f"{region_count} regions, {route_count} routes, cost {total_cost}, {visit_count} visits");
