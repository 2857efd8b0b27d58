//! The type that a macro is applied to, and the implementations that all three share.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, Fields, Generics, LitStr, parse_quote};

pub struct Item {
    pub input: DeriveInput,
    /// The name in the script.
    pub name: String,
    pub is_marked_recursive: bool,
}

impl Item {
    pub fn parse(input: DeriveInput) -> syn::Result<Self> {
        let (mut name, mut is_marked_recursive) = (input.ident.unraw().to_string(), false);
        for attribute in input.attrs.iter().filter(|it| it.path().is_ident("crowny")) {
            attribute.parse_nested_meta(|meta| {
                if meta.path.is_ident("name") {
                    name = meta.value()?.parse::<LitStr>()?.parse::<syn::Ident>()?.to_string();
                } else if meta.path.is_ident("recursive") {
                    is_marked_recursive = true;
                } else {
                    return Err(meta.error("expected `name = \"..\"` or `recursive`"));
                }
                Ok(())
            })?;
        }
        Ok(Self { input, name, is_marked_recursive })
    }

    pub fn build_error(&self, message: &str) -> syn::Error {
        syn::Error::new_spanned(&self.input.ident, message)
    }

    /// The type, with its generic parameters as arguments.
    pub fn get_type(&self) -> TokenStream {
        let (ident, (_, arguments, _)) = (&self.input.ident, self.input.generics.split_for_impl());
        quote!(#ident #arguments)
    }

    /// The generics, with `bound` on every type parameter.
    pub fn bound_generics(&self, bound: TokenStream) -> Generics {
        let mut generics = self.input.generics.clone();
        generics
            .type_params_mut()
            .for_each(|parameter| parameter.bounds.push(parse_quote!(#bound)));
        generics
    }

    /// Implements `Compound` and `ScriptType`.
    pub fn implement_type(
        &self,
        kind: TokenStream,
        layout: TokenStream,
        members: TokenStream,
    ) -> TokenStream {
        let (ty, name) = (self.get_type(), &self.name);
        let generics = self.bound_generics(quote!(__vm::ScriptType));
        let (parameters, _, where_clause) = generics.split_for_impl();
        quote! {
            impl #parameters __support::Compound for #ty #where_clause {}

            unsafe impl #parameters __vm::ScriptType for #ty #where_clause {
                const LAYOUT: __support::Layout = #layout;
                const SHAPE: &'static __support::Shape = &__support::Shape::new(
                    __vm::TypeKind::#kind,
                    #name,
                    <Self as __vm::ScriptType>::LAYOUT,
                    #members,
                );
            }
        }
    }
}

/// A `&[Member]` for `fields`.
pub fn describe_fields(fields: &Fields) -> TokenStream {
    let members = fields.iter().map(|syn::Field { ident, ty, .. }| {
        let name = ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default();
        quote!(__support::Member::new::<#ty>(#name))
    });
    quote!(const { &[#(#members),*] })
}

/// The method `name` of `Encode` or `EncodeRef`, whose writer is `__to`.
pub fn define_encoder(name: TokenStream, receiver: TokenStream, body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        unsafe fn #name(
            #receiver,
            __to: &mut __support::Writer<'_, '_>,
        ) -> ::core::result::Result<(), __vm::TrapKind> {
            unsafe { #body }
        }
    }
}

/// The method of `Decode`, whose reader is `__from`.
pub fn define_decoder(body: TokenStream) -> TokenStream {
    quote! {
        #[inline]
        unsafe fn decode(
            __from: &mut __support::Reader<'_, '_>,
        ) -> ::core::result::Result<Self, __vm::TrapKind> {
            unsafe { #body }
        }
    }
}
