// Functions that every script can call.

pub fn assert_eq<T>(left: T, right: T) {
    assert(left == right, f"left: {left:?}, right: {right:?}");
}
