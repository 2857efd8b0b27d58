// Methods of `Result<T, E>`.

pub fn is_ok<T, E>(result: Result<T, E>) -> bool {
    match result { Ok(_) => true, Err(_) => false }
}

pub fn is_err<T, E>(result: Result<T, E>) -> bool {
    !result.is_ok()
}

pub fn ok<T, E>(result: Result<T, E>) -> Option<T> {
    match result { Ok(value) => Some(value), Err(_) => None }
}

pub fn unwrap<T, E>(result: Result<T, E>) -> T {
    result.expect("called `Result::unwrap()` on an `Err` value")
}

pub fn expect<T, E>(result: Result<T, E>, message: str) -> T {
    match result { Ok(value) => value, Err(error) => panic(f"{message}: {error:?}") }
}

pub fn unwrap_or<T, E>(result: Result<T, E>, default: T) -> T {
    match result { Ok(value) => value, Err(_) => default }
}

pub fn unwrap_or_else<T, E>(result: Result<T, E>, recover: fn(E) -> T) -> T {
    match result { Ok(value) => value, Err(error) => recover(error) }
}

pub fn map<T, E, U>(result: Result<T, E>, transform: fn(T) -> U) -> Result<U, E> {
    match result { Ok(value) => Ok(transform(value)), Err(error) => Err(error) }
}

pub fn map_err<T, E, F>(result: Result<T, E>, transform: fn(E) -> F) -> Result<T, F> {
    match result { Ok(value) => Ok(value), Err(error) => Err(transform(error)) }
}

pub fn and_then<T, E, U>(result: Result<T, E>, transform: fn(T) -> Result<U, E>) -> Result<U, E> {
    match result { Ok(value) => transform(value), Err(error) => Err(error) }
}
