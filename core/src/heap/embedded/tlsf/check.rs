//! Validates a region's free extents, without trusting any word that a block could overwrite.

use super::extent::{Extent, WORD_SIZE, get_word};
use super::header::{Header, Link, NEXT, PREVIOUS};
use super::size_index::{RESERVED_WORD_COUNT, get_list_index};
use crate::heap::embedded::backing::GRANULE;
use crate::heap::error::{Corruption, ensure};

pub const INTACT_EXTENT: &str = "a free extent's tags and links are intact";

/// Whether both links of a node at `address` are among the region's blocks.
fn is_node_address(header: Header, address: usize) -> bool {
    let bounds = header.get_bounds();
    address.is_multiple_of(WORD_SIZE) && (bounds.start..=bounds.end - GRANULE).contains(&address)
}

/// Whether `extent` is consistent with its tags, the bitmap and its neighbours in its list.
pub fn is_intact(header: Header, extent: Extent) -> bool {
    let (Extent { start, end, node }, bounds) = (extent, header.get_bounds());
    let is_in_bounds = bounds.start <= start && start <= node && node < end && end <= bounds.end;
    if !is_in_bounds || !(start | end).is_multiple_of(GRANULE) {
        return false;
    }
    let (boundaries, link) = (header.get_boundaries(), header.to_link(node));
    let head = header.get_head(get_list_index(extent.size()));
    // SAFETY: the extent is in bounds, and each link is checked before it is followed.
    unsafe {
        let (next, previous) = (*get_word(node, NEXT), *get_word(node, PREVIOUS));
        let (next_node, previous_node) = (header.to_address(next), header.to_address(previous));
        boundaries.contains(start)
            && boundaries.contains(end)
            && Extent::from_start(start).end == end
            && Extent::from_end(end).start == start
            && (previous_node == head || is_node_address(header, previous_node))
            && *get_word(previous_node, NEXT) == link
            && (next == 0
                || is_node_address(header, next_node) && *get_word(next_node, PREVIOUS) == link)
    }
}

/// Checks every list, and that the bitmap marks the listed extents and nothing else.
pub fn check_region(header: Header) -> Result<(), Corruption> {
    // SAFETY: the fields are the header's own.
    let corrupt_link = unsafe { (*header.get_fields()).corrupt_link };
    ensure(corrupt_link == 0, INTACT_EXTENT, header.to_address(corrupt_link))?;

    let (bounds, mut extent_count) = (header.get_bounds(), 0);
    for index in RESERVED_WORD_COUNT + 1..=get_list_index(bounds.len()) {
        let head = header.get_head(index);
        // SAFETY: the region has this list.
        let mut link: Link = unsafe { *get_word(head, NEXT) };
        let is_marked = header.find_list(index) == Some(index);
        ensure(is_marked == (link != 0), "a list's bit says whether it has an extent", head)?;
        while link != 0 {
            let node = header.to_address(link);
            ensure(is_node_address(header, node), INTACT_EXTENT, node)?;
            // SAFETY: the node is in bounds.
            let extent = unsafe { Extent::from_node(node) };
            ensure(is_intact(header, extent), INTACT_EXTENT, node)?;
            let is_listed_by_size = get_list_index(extent.size()) == index;
            ensure(is_listed_by_size, "a free extent is in the list of its size", node)?;
            // SAFETY: as above.
            link = unsafe { *get_word(node, NEXT) };
            extent_count += 1;
        }
    }
    let bit_count = header.count_boundaries();
    ensure(bit_count == 2 * extent_count, "the bitmap marks only free extents", bounds.start)
}
