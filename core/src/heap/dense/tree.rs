//! An intrusive AVL tree. Every operation is logarithmic in the worst case, and allocates nothing.

use core::cell::Cell;

type Link<T> = Cell<Option<&'static T>>;

/// An item's membership of one tree.
pub struct Node<T: 'static> {
    /// The subtrees of the lesser and of the greater keys.
    children: [Link<T>; 2],
    height: Cell<u8>,
}

impl<T> Node<T> {
    pub const fn new() -> Self {
        Self { children: [const { Cell::new(None) }; 2], height: Cell::new(0) }
    }
}

/// One order of items. Keys are unique, and do not change while the item is in the tree.
pub trait Index {
    type Item: 'static;
    type Key: Ord;

    fn get_node(item: &Self::Item) -> &Node<Self::Item>;
    fn get_key(item: &Self::Item) -> Self::Key;
}

/// The tree keeps no reference to an item that has been removed.
pub struct Tree<I: Index>(Link<I::Item>);

impl<I: Index> Tree<I> {
    pub const fn new() -> Self {
        Self(Cell::new(None))
    }

    /// The item with the greatest key that is at most `key`.
    #[inline]
    pub fn find_floor(&self, key: &I::Key) -> Option<&'static I::Item> {
        self.find_nearest(1, |other| other <= *key)
    }

    /// The item with the least key that is at least `key`.
    #[inline]
    pub fn find_ceiling(&self, key: &I::Key) -> Option<&'static I::Item> {
        self.find_nearest(0, |other| other >= *key)
    }

    /// The item that is furthest towards `side` among those that are `is_eligible`.
    #[inline(always)]
    fn find_nearest(
        &self,
        side: usize,
        is_eligible: impl Fn(I::Key) -> bool,
    ) -> Option<&'static I::Item> {
        let (mut link, mut nearest) = (&self.0, None);
        while let Some(item) = link.get() {
            let is_eligible = is_eligible(I::get_key(item));
            nearest = if is_eligible { Some(item) } else { nearest };
            link = Self::get_child(item, side ^ usize::from(!is_eligible));
        }
        nearest
    }

    pub fn insert(&mut self, item: &'static I::Item) {
        Self::insert_below(&self.0, item, &I::get_key(item));
    }

    /// Does nothing if `item` is not in the tree.
    pub fn remove(&mut self, item: &'static I::Item) {
        Self::remove_below(&self.0, item, &I::get_key(item));
    }

    /// Returns whether the height at `link` has changed.
    fn insert_below(link: &Link<I::Item>, item: &'static I::Item, key: &I::Key) -> bool {
        let Some(root) = link.get() else {
            let node = I::get_node(item);
            node.children.iter().for_each(|child| child.set(None));
            node.height.set(1);
            link.set(Some(item));
            return true;
        };
        let child = Self::get_child(root, usize::from(*key > I::get_key(root)));
        Self::insert_below(child, item, key) && Self::rebalance(link, root)
    }

    /// Returns whether the height at `link` has changed.
    fn remove_below(link: &Link<I::Item>, item: &'static I::Item, key: &I::Key) -> bool {
        let Some(root) = link.get() else { return false };
        if !core::ptr::eq(root, item) {
            let child = Self::get_child(root, usize::from(*key > I::get_key(root)));
            return Self::remove_below(child, item, key) && Self::rebalance(link, root);
        }
        let Node { children: [lesser, greater], height } = I::get_node(root);
        let Some(successor) = Self::remove_first(greater) else {
            link.set(lesser.get());
            return true;
        };
        Self::get_child(successor, 0).set(lesser.get());
        Self::get_child(successor, 1).set(greater.get());
        I::get_node(successor).height.set(height.get());
        link.set(Some(successor));
        Self::rebalance(link, successor)
    }

    fn remove_first(link: &Link<I::Item>) -> Option<&'static I::Item> {
        let root = link.get()?;
        let first = Self::remove_first(Self::get_child(root, 0));
        match first {
            Some(_) => _ = Self::rebalance(link, root),
            None => link.set(Self::get_child(root, 1).get()),
        }
        first.or(Some(root))
    }

    /// Restores the balance at `link`, which holds `root`, whose subtrees differ in height by at
    /// most 2. Returns whether the height differs from the one that `root` recorded.
    #[inline(always)]
    fn rebalance(link: &Link<I::Item>, root: &I::Item) -> bool {
        let old_height = I::get_node(root).height.get();
        let heights = Self::update_height(root);
        let side = usize::from(heights[1] > heights[0]);
        if heights[0].abs_diff(heights[1]) > 1
            && let Some(child) = Self::get_child(root, side).get()
        {
            let heights = Self::update_height(child);
            if heights[side ^ 1] > heights[side] {
                Self::rotate(Self::get_child(root, side), side ^ 1);
            }
            Self::rotate(link, side);
        }
        Self::get_height(link) != old_height
    }

    /// Makes the child on `side` the root of the subtree at `link`.
    fn rotate(link: &Link<I::Item>, side: usize) {
        if let Some(root) = link.get()
            && let Some(child) = Self::get_child(root, side).get()
        {
            Self::get_child(root, side).set(Self::get_child(child, side ^ 1).replace(Some(root)));
            link.set(Some(child));
            Self::update_height(root);
            Self::update_height(child);
        }
    }

    /// Returns the heights of the subtrees of `item`.
    #[inline(always)]
    fn update_height(item: &I::Item) -> [u8; 2] {
        let node = I::get_node(item);
        let heights = node.children.each_ref().map(Self::get_height);
        node.height.set(heights[0].max(heights[1]) + 1);
        heights
    }

    #[inline(always)]
    fn get_height(link: &Link<I::Item>) -> u8 {
        link.get().map_or(0, |item| I::get_node(item).height.get())
    }

    #[inline(always)]
    fn get_child(item: &I::Item, side: usize) -> &Link<I::Item> {
        &I::get_node(item).children[side]
    }
}

#[cfg(all(test, not(miri)))]
mod tests {
    extern crate std;

    use std::boxed::Box;
    use std::collections::BTreeMap;

    use super::*;

    struct Item(u32, Node<Item>);

    impl Index for Item {
        type Item = Self;
        type Key = u32;

        fn get_node(item: &Self) -> &Node<Self> {
            &item.1
        }

        fn get_key(item: &Self) -> u32 {
            item.0
        }
    }

    fn measure_balanced_height(link: &Link<Item>) -> u8 {
        let Some(item) = link.get() else { return 0 };
        let [lesser, greater] = item.1.children.each_ref().map(measure_balanced_height);
        assert!(lesser.abs_diff(greater) <= 1, "key {} is unbalanced", item.0);
        lesser.max(greater) + 1
    }

    #[test]
    fn matches_a_btree_map_and_stays_balanced() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut tree, mut expected) = (Tree::<Item>::new(), BTreeMap::new());
        for step in 0..5000 {
            let key = if step < 200 { step } else { rng.u32(..400) };
            match expected.remove(&key) {
                Some(item) => tree.remove(item),
                None => {
                    let item = &*Box::leak(Box::new(Item(key, Node::new())));
                    expected.insert(key, item);
                    tree.insert(item);
                }
            }
            measure_balanced_height(&tree.0);
            let key = rng.u32(..400);
            let floor = expected.range(..=key).next_back().map(|(&key, _)| key);
            assert_eq!(tree.find_floor(&key).map(Item::get_key), floor);
            let ceiling = expected.range(key..).next().map(|(&key, _)| key);
            assert_eq!(tree.find_ceiling(&key).map(Item::get_key), ceiling);
        }
    }
}
