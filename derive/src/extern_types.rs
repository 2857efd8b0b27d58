//! `#[derive(HostType)]` and `#[derive(Context)]`, whose values a script reaches by reference.

use crate::item::{Item, define_decoder, define_encoder, describe_fields};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, Fields};

pub fn implement_host_type(item: &Item) -> syn::Result<TokenStream> {
    let ty = item.get_type();
    let common = implement_common(item, quote!(Host), quote!(&[]), |_| quote!(read_host_value()))?;
    let encode = define_encoder(quote!(encode), quote!(self), quote!(__to.write_host_value(self)));
    Ok(quote! {
        #common
        impl __vm::HostType for #ty {}
        unsafe impl __support::Encode for #ty { #encode }
    })
}

pub fn implement_context(item: &Item) -> syn::Result<TokenStream> {
    let Data::Struct(DataStruct { fields: fields @ Fields::Named(_), .. }) = &item.input.data
    else {
        return Err(item.build_error("a context is a struct with named fields"));
    };
    let ty = item.get_type();
    let read = |is_mutable| quote!(read_context(#is_mutable));
    let common = implement_common(item, quote!(Context), describe_fields(fields), read)?;
    let encode_ref =
        define_encoder(quote!(encode_ref), quote!(&self), quote!(__to.write_context(self)));
    let encode = define_encoder(quote!(encode), quote!(self), quote!(__to.write_context_mut(self)));
    let (names, types) = (fields.iter().map(|it| &it.ident), fields.iter().map(|it| &it.ty));
    Ok(quote! {
        #common

        // The script computes the same offsets, whatever `repr` the struct has.
        const _: () = {
            let offset = 0;
            #(
                ::core::assert!(
                    ::core::mem::offset_of!(#ty, #names) == offset,
                    "a context is `#[repr(C)]`, and has a field for any padding",
                );
                let offset = __support::place_field::<#types>(offset);
            )*
            ::core::assert!(
                ::core::mem::size_of::<#ty>() == offset,
                "a context cannot end in padding: add a field for it",
            );
        };
        unsafe impl __vm::Context for #ty {}
        unsafe impl __support::EncodeRef for #ty {
            const COPY_ALLOCATES: bool = false;
            #encode_ref
        }
        unsafe impl __support::Encode for &mut #ty {
            const ALLOCATES: bool = false;
            #encode
        }
    })
}

/// Describes the type, and lets host functions borrow it through the reader's method `read`.
fn implement_common(
    item: &Item,
    kind: TokenStream,
    members: TokenStream,
    read: impl Fn(bool) -> TokenStream,
) -> syn::Result<TokenStream> {
    if !item.input.generics.params.is_empty() {
        return Err(item.build_error("an extern type cannot have generic parameters"));
    }
    let ty = item.get_type();
    let borrows = [(quote!(), quote!(Shared)), (quote!(mut), quote!(Exclusive))];
    let borrows = borrows.into_iter().map(|(mutability, borrow)| {
        let read = read(!mutability.is_empty());
        let decode =
            define_decoder(quote!(__from.#read.map(|value: *mut #ty| &#mutability *value)));
        quote! {
            unsafe impl<'v> __support::Decode<'v> for &'v #mutability #ty {
                const BORROW: __support::Borrow = __support::Borrow::#borrow;
                #decode
            }
            impl __support::Reborrow for &#mutability #ty {
                type Borrowed<'v> = &'v #mutability #ty;
            }
        }
    });
    let description = item.implement_type(kind, quote!(__support::Layout::OBJECT), members);
    Ok(quote!(#description #(#borrows)*))
}
