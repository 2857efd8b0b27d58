//! The derive macros that `hakmem_core::vm` exports with its `derive` feature.
//!
//! Each takes `#[crowny(name = "Other")]` for a type that the script declares under another name.

mod extern_types;
mod item;
mod value;

use item::Item;
use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Lets a struct or an enum be copied to and from the script's type of the same name.
///
/// The fields and the variants must have the same names, order and types. An enum that contains
/// itself only through another enum needs `#[crowny(recursive)]`.
#[proc_macro_derive(Value, attributes(crowny))]
pub fn derive_value(input: TokenStream) -> TokenStream {
    expand(input, value::implement_value)
}

/// Makes a type the script's `extern type` of the same name.
#[proc_macro_derive(HostType, attributes(crowny))]
pub fn derive_host_type(input: TokenStream) -> TokenStream {
    expand(input, extern_types::implement_host_type)
}

/// Makes a `#[repr(C)]` struct of numbers, with no padding, the script's `extern struct` of the
/// same name.
#[proc_macro_derive(Context, attributes(crowny))]
pub fn derive_context(input: TokenStream) -> TokenStream {
    expand(input, extern_types::implement_context)
}

fn expand(
    input: TokenStream,
    implement: fn(&Item) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    match Item::parse(input).and_then(|item| implement(&item)) {
        // The aliases are scoped to the block, and unlikely to hide a type that a field names.
        Ok(implementations) => quote::quote! {
            const _: () = {
                use ::hakmem_core::vm::{self as __vm, derive_support as __support};
                #implementations
            };
        },
        Err(error) => error.into_compile_error(),
    }
    .into()
}
