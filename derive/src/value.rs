//! `#[derive(Value)]`, in the representations that the compiler gives structs and enums.

use crate::item::{Item, define_decoder, define_encoder, describe_fields};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Data, DataEnum, Fields, GenericArgument, GenericParam, Ident, PathArguments, Type, parse_quote,
};

/// What differs between the representations.
struct Codec {
    kind: TokenStream,
    layout: TokenStream,
    members: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
    is_scalar: bool,
}

/// The code for the fields of a struct or of one variant.
struct Record {
    layout: TokenStream,
    pattern: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

impl Record {
    fn new(path: TokenStream, fields: &Fields) -> Self {
        let (members, types) = (Vec::from_iter(fields.members()), fields.iter().map(|it| &it.ty));
        let bindings =
            Vec::from_iter((0..fields.len()).map(|index| format_ident!("__field{index}")));
        Self {
            layout: quote!(__support::Layout::flatten(&[#(<#types as __vm::ScriptType>::LAYOUT),*])),
            pattern: quote!(#path { #(#members: ref #bindings),* }),
            write: quote!({ #(__to.write_member(#bindings)?;)* ::core::result::Result::Ok(()) }),
            read: quote!(::core::result::Result::Ok(#path { #(#members: __from.read_field()?),* })),
        }
    }
}

pub fn implement_value(item: &Item) -> syn::Result<TokenStream> {
    let Codec { kind, layout, members, encode, decode, is_scalar } = match &item.input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => {
            build_struct(&data.fields)
        }
        Data::Enum(data) if !data.variants.is_empty() => build_enum(item, data),
        _ => {
            return Err(
                item.build_error("expected a struct with named fields, or an enum with variants")
            );
        }
    };
    let (ty, ident) = (item.get_type(), &item.input.ident);
    let description = item.implement_type(kind, layout, members);

    let generics = item.bound_generics(quote!(__support::EncodeRef));
    let (encode_parameters, _, where_clause) = generics.split_for_impl();
    let encode_ref = define_encoder(quote!(encode_ref), quote!(&self), encode);
    let encode = define_encoder(quote!(encode), quote!(self), quote!(__to.write_member(&self)));
    let map_key = is_scalar
        .then(|| quote!(unsafe impl #encode_parameters __support::MapKey for #ty #where_clause {}));

    // A lifetime parameter, as of a `&str` field, is that of the borrow of the VM.
    let mut generics = item.bound_generics(quote!(__support::Decode<'__v>));
    let lifetimes = Vec::from_iter(generics.lifetimes().map(|it| it.lifetime.clone()));
    let lifetime = match &lifetimes[..] {
        [] => {
            generics.params.insert(0, parse_quote!('__v));
            parse_quote!('__v)
        }
        [lifetime] => {
            generics = item.bound_generics(quote!(__support::Decode<#lifetime>));
            lifetime.clone()
        }
        _ => return Err(item.build_error("a value has at most one lifetime parameter")),
    };
    let (decode_parameters, ..) = generics.split_for_impl();
    let decode = define_decoder(decode);

    let generics = item.bound_generics(quote!(for<'__any> __support::Decode<'__any>));
    let (reborrow_parameters, ..) = generics.split_for_impl();
    let borrowed_arguments = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(_) => quote!('__v),
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
    });
    Ok(quote! {
        #description
        #map_key
        unsafe impl #encode_parameters __support::EncodeRef for #ty #where_clause { #encode_ref }
        unsafe impl #encode_parameters __support::Encode for #ty #where_clause { #encode }
        unsafe impl #decode_parameters __support::Decode<#lifetime> for #ty #where_clause { #decode }
        impl #reborrow_parameters __support::Reborrow for #ty #where_clause {
            type Borrowed<'__v> = #ident<#(#borrowed_arguments),*>;
        }
    })
}

fn build_struct(fields: &Fields) -> Codec {
    let Record { layout, pattern, write, read } = Record::new(quote!(Self), fields);
    Codec {
        kind: quote!(Struct),
        layout: quote!(__support::Layout::OBJECT),
        members: describe_fields(fields),
        encode: quote!(let #pattern = *self; __to.write_struct(const { #layout }, |__to| #write)),
        decode: quote!(__from.read_struct(const { #layout }, |__from| #read)),
        is_scalar: false,
    }
}

fn build_enum(item: &Item, data: &DataEnum) -> Codec {
    let records = Vec::from_iter(
        data.variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| Record::new(quote!(Self::#ident), fields)),
    );
    let members = data.variants.iter().zip(&records).map(|(variant, Record { layout, .. })| {
        let (name, fields) = (variant.ident.unraw().to_string(), describe_fields(&variant.fields));
        match variant.fields.is_empty() {
            true => quote!(__support::Member::new::<()>(#name)),
            false => quote!(__support::Member::from_fn(#name, || const {
                &__support::Shape::new(__vm::TypeKind::Tuple, "", #layout, #fields)
            })),
        }
    });
    let members = quote!(const { &[#(#members),*] });
    let is_scalar = data.variants.iter().all(|variant| variant.fields.is_empty());
    let mut fields = data.variants.iter().flat_map(|variant| &variant.fields);
    let is_recursive =
        item.is_marked_recursive || fields.any(|field| contains_type(&field.ty, &item.input.ident));
    let (layout, encode, decode) = if is_recursive {
        let null_tag = data.variants.iter().position(|variant| variant.fields.is_empty());
        build_boxed_enum(&records, null_tag)
    } else {
        build_unboxed_enum(&records, is_scalar)
    };
    Codec {
        kind: quote!(Enum),
        layout,
        members,
        encode,
        decode,
        is_scalar: is_scalar && !is_recursive,
    }
}

/// The layout, the encoder and the decoder of an enum whose tag and fields are slots.
fn build_unboxed_enum(
    records: &[Record],
    is_scalar: bool,
) -> (TokenStream, TokenStream, TokenStream) {
    let layouts = records.iter().map(|record| &record.layout);
    let layout = match records.len() {
        _ if !is_scalar => quote!(__support::Layout::overlap(&[#(#layouts),*])),
        ..=256 => quote!(__support::Layout::scalar(1)),
        _ => quote!(__support::Layout::scalar(4)),
    };
    let own_layout = quote!(<Self as __vm::ScriptType>::LAYOUT);
    let writes = (0_u32..).zip(records).map(|(tag, Record { pattern, write, .. })| {
        quote!(#pattern => __to.write_variant(#own_layout, #tag, |__to| #write))
    });
    let reads = (0_u32..).zip(records).map(|(tag, Record { read, .. })| quote!(#tag => #read));
    let decode = quote!(__from.read_variant(#own_layout, |__from, __tag| match __tag {
        #(#reads,)*
        _ => ::core::result::Result::Err(__vm::TrapKind::WrongKind),
    }));
    (layout, quote!(match *self { #(#writes,)* }), decode)
}

/// The same for an enum that is a struct object, or `none` for the variant `null_tag`.
fn build_boxed_enum(
    records: &[Record],
    null_tag: Option<usize>,
) -> (TokenStream, TokenStream, TokenStream) {
    let (mut writes, mut reads, mut read_null) = (Vec::new(), Vec::new(), None);
    for (tag, Record { layout, pattern, write, read }) in (0_u32..).zip(records) {
        if null_tag == Some(tag as usize) {
            writes.push(quote!(#pattern => __to.write_none()));
            read_null = Some(quote!(if __from.skip_none() { return #read; }));
            continue;
        }
        let fields = quote!(const { __support::Layout::overlap(&[#layout]) });
        writes.push(quote!(#pattern => __to.write_struct(#fields, |__to| {
            __to.write_member(&#tag)?;
            #write
        })));
        reads.push(quote!(#tag => __from.read_struct(#fields, |__from| {
            __from.read_scalar();
            #read
        })));
    }
    let decode = quote!(#read_null match __from.peek_tag()? {
        #(#reads,)*
        _ => ::core::result::Result::Err(__vm::TrapKind::WrongKind),
    });
    (quote!(__support::Layout::NULLABLE), quote!(match *self { #(#writes,)* }), decode)
}

/// Whether a script's value of type `ty` holds the enum `name` other than in a struct or another enum.
fn contains_type(ty: &Type, name: &Ident) -> bool {
    match ty {
        Type::Tuple(tuple) => tuple.elems.iter().any(|element| contains_type(element, name)),
        Type::Array(syn::TypeArray { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. })
        | Type::Reference(syn::TypeReference { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. }) => contains_type(elem, name),
        Type::Path(ty) => ty.path.segments.last().is_some_and(|last| match &last.arguments {
            _ if last.ident == *name || last.ident == "Self" => true,
            PathArguments::AngleBracketed(list)
                if ["Box", "Option", "Result", "Vec", "BTreeMap", "HashMap"]
                    .iter()
                    .any(|it| last.ident == it) =>
            {
                list.args
                    .iter()
                    .any(|it| matches!(it, GenericArgument::Type(ty) if contains_type(ty, name)))
            }
            _ => false,
        }),
        _ => false,
    }
}
