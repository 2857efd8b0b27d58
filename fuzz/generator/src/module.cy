// The module that every generated script declares.
pub enum Color { Red = -1, Green, Blue = 300, Cyan, Black }

pub struct Pair<T> { first: T, second: T }

impl<T> Pair<T> {
    pub fn new(first: T, second: T) -> Self { Pair { first, second } }

    pub fn exchange(&mut self, item: T) -> T {
        let old = self.first;
        (self.first, self.second) = (self.second, item);
        old
    }
}

pub enum Either<L, R> { Left(L), Right(R) }

let mut call_count = 40;

pub fn count_call(step: int) -> int {
    call_count += step & 3;
    call_count
}

pub fn choose<T>(takes_first: bool, (first, second): (T, T)) -> T {
    if takes_first { first } else { second }
}

pub fn apply_twice<T>(value: T, step: fn(T) -> T) -> T { step(step(value)) }
