// Each chain of adapters gives what it gives in Rust.
let items = [5, 6, 7, 8, 9, 10];
let mut text = "";
fn flush() { print(f"[{text.trim()}]"); text = ""; }
for x in items.rev() { text += f"{x:?} "; }
flush();    // prints [10 9 8 7 6 5]
for x in items.enumerate() { text += f"{x:?} "; }
flush();    // prints [(0, 5) (1, 6) (2, 7) (3, 8) (4, 9) (5, 10)]
for x in items.step_by(4) { text += f"{x:?} "; }
flush();    // prints [5 9]
for x in items.enumerate().rev() { text += f"{x:?} "; }
flush();    // prints [(5, 10) (4, 9) (3, 8) (2, 7) (1, 6) (0, 5)]
for x in items.rev().enumerate() { text += f"{x:?} "; }
flush();    // prints [(0, 10) (1, 9) (2, 8) (3, 7) (4, 6) (5, 5)]
for x in items.step_by(2).rev() { text += f"{x:?} "; }
flush();    // prints [9 7 5]
for x in items.rev().step_by(2) { text += f"{x:?} "; }
flush();    // prints [10 8 6]
for x in items.enumerate().step_by(2).rev().enumerate().step_by(2) { text += f"{x:?} "; }
flush();    // prints [(0, (4, 9)) (2, (0, 5))]
for x in (0..10).step_by(3) { text += f"{x:?} "; }
flush();    // prints [0 3 6 9]
for x in (0..10).step_by(4).rev() { text += f"{x:?} "; }
flush();    // prints [8 4 0]
for x in (0..10).rev().step_by(4) { text += f"{x:?} "; }
flush();    // prints [9 5 1]
for x in (0..10).step_by(2).step_by(2).enumerate() { text += f"{x:?} "; }
flush();    // prints [(0, 0) (1, 4) (2, 8)]
for x in (0..10).rev().rev().step_by(5) { text += f"{x:?} "; }
flush();    // prints [0 5]
for x in (i8::MIN..=i8::MAX).step_by(85) { text += f"{x:?} "; }
flush();    // prints [-128 -43 42 127]
for x in (i8::MIN..=i8::MAX).step_by(100).rev() { text += f"{x:?} "; }
flush();    // prints [72 -28 -128]
for x in (i8::MIN..=i8::MAX).step_by(1000) { text += f"{x:?} "; }
flush();    // prints [-128]
for x in (3..3).enumerate().rev() { text += f"{x:?} "; }
flush();    // prints []
for x in bytes(0).rev() { text += f"{x:?} "; }
flush();    // prints []
for x in (250u8..=255).enumerate().rev().step_by(5) { text += f"{x:?} "; }
flush();    // prints [(5, 255) (0, 250)]
for x in (0..=u64::MAX).step_by(int::MAX).rev() { text += f"{x:x} "; }
flush();    // prints [fffffffffffffffe 7fffffffffffffff 0]
// ---
let counts = {"a": 1, "b": 2, "c": 3};
'rows: for (row, (name, count)) in counts.enumerate() {
    for (mut column, letter) in "xyz".chars().enumerate() {
        if row == 0 { continue 'rows; }
        if column < count { continue; }
        column *= 10;
        print(f"{row}{name} {column}{letter}");     // prints 1b 20z
    }
}
// ---
// A method of a struct is not an adapter.
struct Deck { cards: [int] }
impl Deck { fn rev(self) -> [int] { [self.cards[1], self.cards[0]] } }
let deck = Deck { cards: [7, 8] };
for (index, card) in deck.rev().enumerate() { print(index + card); }    // prints 8 // prints 8
// ---
let step = [0][0];
for _ in (0..0).step_by(step) {}                    // traps: value out of range in the top level
// ---
for letter in 'a'..'c' { print(letter); }           // prints a // prints b
for (index, letter) in ('a'..='e').enumerate().step_by(4) { print(f"{index}{letter}"); }    // prints 0a // prints 4e
for code in ('\u{d7ff}'..='\u{e000}').rev() { print(f"{code as u32:x}"); }  // prints e000 // prints d7ff
