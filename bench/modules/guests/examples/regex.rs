//! regex-lite finds the addresses in a document.

guests::export_run!({
    let document = guests::generate_document(16);
    let pattern = regex_lite::Regex::new(r"[\w.]+@\w+\.\w+|(?:\d{1,3}\.){3}\d{1,3}");
    let pattern = pattern.expect("it is valid");
    move || pattern.find_iter(&document).map(|found| found.end() as u32).sum::<u32>()
});
