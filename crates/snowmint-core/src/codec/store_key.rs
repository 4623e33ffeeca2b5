//! The one secret of a store, and the keys that are derived from it.

use hkdf::Hkdf;
use sha2::Sha256;

/// 128 random bits. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StoreKey(pub [u8; 16]);

impl StoreKey {
    /// The key of one namespace's public IDs. It tells nothing of any other's.
    pub fn for_namespace(&self, name: &str) -> [u8; 16] {
        self.derive(&[b"snowmint public id ", name.as_bytes()])
    }

    /// Tells this key from any other, and gives nothing of it away.
    pub fn fingerprint(&self) -> String {
        format!("{:016x}", u64::from_be_bytes(self.derive(&[b"snowmint fingerprint"])))
    }

    fn derive<const LEN: usize>(&self, purpose: &[&[u8]]) -> [u8; LEN] {
        let mut derived = [0; LEN];
        Hkdf::<Sha256>::new(None, &self.0)
            .expand_multi_info(purpose, &mut derived)
            .expect("HKDF refuses only more than 8,160 bytes");
        derived
    }
}
