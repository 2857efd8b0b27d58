//! lz4_flex compresses a document, and decompresses it.

guests::export_run!({
    let document = guests::generate_document(512);
    move || {
        let compressed = lz4_flex::block::compress_prepend_size(document.as_bytes());
        let restored =
            lz4_flex::block::decompress_size_prepended(&compressed).expect("it is intact");
        assert!(restored == document.as_bytes());
        compressed.len() as u32
    }
});
