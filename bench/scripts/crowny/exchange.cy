// A limit order book: matches or cancels n orders, with a queue at each price.
const LEVEL_COUNT = 200;

struct Order { id: int, quantity: int, next: Order? }
struct Level { first: Order?, last: Order? }

// Levels are numbered from the best price for the other side, so both sides share their code.
struct Side { levels: [Level], best: int }

let open_orders: {int: Order} = {};
let (mut trade_count, mut volume) = (0, 0);

impl Side {
    fn new() -> Self { Side { levels: [Level { first: None, last: None }; LEVEL_COUNT], best: LEVEL_COUNT } }

    fn add_order(&mut self, number: int, order: Order) {
        let level = self.levels[number];
        if level.first.is_none() { level.first = order; } else { level.last.next = order; }
        level.last = order;
        self.best = self.best.min(number);
        open_orders[order.id] = order;
    }

    // Returns the quantity that is left.
    fn fill_order(&mut self, limit: int, mut quantity: int) -> int {
        while quantity > 0 && self.best <= limit {
            let level = self.levels[self.best];
            let Some(order) = level.first else {
                self.best += 1;
                continue;
            };
            let traded = quantity.min(order.quantity);
            if traded > 0 {
                (trade_count, volume) = (trade_count + 1, volume + traded);
                quantity -= traded;
                order.quantity -= traded;
                if order.quantity == 0 { open_orders.remove(order.id); }
            }
            if order.quantity == 0 { level.first = order.next; }
        }
        quantity
    }
}

let sides = [Side::new(), Side::new()];
let (mut seed, mut cancel_count) = (42, 0);
for id in 0..args()[0].parse_int() {
    seed = seed * 16_807 % 2_147_483_647;
    let (side, number) = (seed % 2, 90 + seed % 23);
    if seed % 5 == 0 {
        if open_orders.contains(id - seed % 101) {
            open_orders.remove(id - seed % 101).quantity = 0;
            cancel_count += 1;
        }
    } else {
        let quantity = sides[1 - side].fill_order(LEVEL_COUNT - number, 1 + seed % 97);
        if quantity > 0 { sides[side].add_order(number, Order { id, quantity, next: None }); }
    }
}
print(f"{trade_count} trades, volume {volume}, {cancel_count} cancelled");
