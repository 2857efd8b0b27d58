//! miniz_oxide compresses a document, and decompresses it.

guests::export_run!({
    let document = guests::generate_document(128);
    move || {
        let compressed = miniz_oxide::deflate::compress_to_vec(document.as_bytes(), 6);
        let restored = miniz_oxide::inflate::decompress_to_vec(&compressed).expect("it is intact");
        assert!(restored == document.as_bytes());
        compressed.len() as u32
    }
});
