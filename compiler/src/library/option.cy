// Methods of `Option<T>`.

pub fn is_some<T>(option: Option<T>) -> bool {
    match option { Some(_) => true, None => false }
}

pub fn is_none<T>(option: Option<T>) -> bool {
    !option.is_some()
}

pub fn unwrap<T>(option: Option<T>) -> T {
    match option { Some(value) => value, None => trap_none() }
}

pub fn expect<T>(option: Option<T>, message: str) -> T {
    match option { Some(value) => value, None => panic(message) }
}

pub fn unwrap_or<T>(option: Option<T>, default: T) -> T {
    match option { Some(value) => value, None => default }
}

pub fn unwrap_or_else<T>(option: Option<T>, compute_default: fn() -> T) -> T {
    match option { Some(value) => value, None => compute_default() }
}

pub fn ok_or<T, E>(option: Option<T>, error: E) -> Result<T, E> {
    match option { Some(value) => Ok(value), None => Err(error) }
}

pub fn map<T, U>(option: Option<T>, transform: fn(T) -> U) -> Option<U> {
    match option { Some(value) => Some(transform(value)), None => None }
}

pub fn and_then<T, U>(option: Option<T>, transform: fn(T) -> Option<U>) -> Option<U> {
    match option { Some(value) => transform(value), None => None }
}
