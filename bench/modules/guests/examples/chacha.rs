//! chacha20poly1305 encrypts a document in place eight times, each with the previous tag as nonce.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};

guests::export_run!({
    let (mut buffer, mut nonce) = (guests::generate_document(32).into_bytes(), Nonce::default());
    let cipher = ChaCha20Poly1305::new(&[7; 32].into());
    move || {
        for _ in 0..8 {
            let tag = cipher.encrypt_inout_detached(&nonce, &[], buffer.as_mut_slice().into());
            nonce.copy_from_slice(&tag.expect("the buffer is short")[..12]);
        }
        u32::from_le_bytes([nonce[0], nonce[1], nonce[2], nonce[3]])
    }
});
