//! serde_json parses a document to a tree, and writes it again.

guests::export_run!({
    let document = guests::generate_document(64);
    move || {
        let tree: serde_json::Value = serde_json::from_str(&document).expect("it is JSON");
        tree.to_string().len() as u32
    }
});
