//! What every program links besides its subject.

#![no_std]
#![no_main]

footprint::program!({});
