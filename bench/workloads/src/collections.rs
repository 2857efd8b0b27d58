//! `Box`, `Vec` and `String` on the global allocator.

use std::hint::black_box;

use crate::random::Random;

const DEPTH: u32 = 16;
const NODES: usize = (2 << DEPTH) - 1;

struct Node {
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

impl Node {
    #[inline]
    fn tree(depth: u32) -> Box<Self> {
        if depth == 0 {
            return Box::new(Self { left: None, right: None });
        }
        Box::new(Self { left: Some(Self::tree(depth - 1)), right: Some(Self::tree(depth - 1)) })
    }

    fn count(&self) -> u64 {
        1 + self.left.iter().chain(&self.right).map(|child| child.count()).sum::<u64>()
    }
}

/// Builds and drops binary trees.
#[inline]
pub fn trees(rounds: usize) -> u64 {
    drop(black_box(Node::tree(DEPTH)));
    probe::time(rounds * NODES, || (0..rounds).for_each(|_| drop(black_box(Node::tree(DEPTH)))));
    Node::tree(DEPTH).count()
}

/// Grows vectors from nothing to between 2 and 256 numbers, one push at a time.
#[inline]
pub fn grow_vecs(count: usize) -> u64 {
    regrow(count, grow_vec).iter().flatten().sum()
}

// Out of line, so that every allocator is timed on the same push loop. Inlined, that loop's
// registers and alignment vary with the code around it, and outweigh the allocator.
#[inline(never)]
fn grow_vec(vec: &mut Vec<u64>, random: &mut Random) {
    for item in 0..random.across(2, 7) {
        vec.push(item as u64);
    }
}

/// Grows strings from nothing to between 1 and 64 words.
#[inline]
pub fn grow_strings(count: usize) -> u64 {
    regrow(count, grow_string).iter().flat_map(|string| string.bytes()).map(u64::from).sum()
}

#[inline(never)]
fn grow_string(string: &mut String, random: &mut Random) {
    const WORDS: [&str; 4] = ["a ", "heap ", "segment ", "interpretation "];
    for _ in 0..random.across(1, 6) {
        string.push_str(WORDS[random.below(WORDS.len())]);
    }
}

/// Keeps 1024 collections, and `count` times drops a random one and grows it afresh.
fn regrow<T: Default + Clone>(count: usize, grow: impl Fn(&mut T, &mut Random)) -> Vec<T> {
    let mut random = Random(1);
    let mut live = vec![T::default(); 1024];
    probe::time(count, || {
        for _ in 0..count {
            let slot = random.below(live.len());
            live[slot] = T::default();
            grow(&mut live[slot], &mut random);
        }
    });
    live
}
