//! sha2 hashes a document sixteen times, each with the previous digest.

use sha2::{Digest, Sha256};

guests::export_run!({
    let (document, mut digest) = (guests::generate_document(16), [0; 32]);
    move || {
        for _ in 0..16 {
            digest = Sha256::new().chain_update(digest).chain_update(&document).finalize().into();
        }
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
    }
});
