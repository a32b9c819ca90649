//! A block's signature: one bit for each hash of its 3-grams in any case and its exact 4-grams.
//!
//! The 3-grams serve short and caseless patterns. The 4-grams tell `PM_RESUME` from `pm_resume`.

pub(super) const BITS: usize = 1 << 14;
pub(super) const WORDS: usize = BITS / 64;

/// Says whether a block has a byte that is not ASCII, and so nothing of the grams that hash to it.
pub(super) const NOT_ASCII: u16 = 0;

pub(super) type Signature = [u64; WORDS];

fn bit(gram: u32, multiplier: u32) -> u16 {
    (gram.wrapping_mul(multiplier) >> (32 - BITS.ilog2())) as u16
}

/// Setting bit 5 folds ASCII letters. It also merges a few other bytes, which only costs precision.
#[inline]
pub(super) fn folded_bit([a, b, c]: [u8; 3]) -> u16 {
    bit(u32::from_le_bytes([a, b, c, 0]) | 0x20_2020, 0x9e37_79b1)
}

#[inline]
pub(super) fn exact_bit(gram: [u8; 4]) -> u16 {
    bit(u32::from_le_bytes(gram), 0x7f4a_7c15)
}

/// Gathers a signature a byte to a bit, since a plain store is much faster than setting a bit.
pub(super) struct SignatureBuilder {
    seen: Box<[u8; BITS]>,
    is_ascii: bool,
}

impl SignatureBuilder {
    pub(super) fn new() -> Self {
        Self { seen: Box::new([0; BITS]), is_ascii: true }
    }

    /// Adds whole lines. No match crosses a line end, so no gram that matters is lost.
    pub(super) fn add(&mut self, lines: &[u8]) {
        self.is_ascii &= lines.is_ascii();
        let seen = &mut *self.seen;
        for &[a, b, c, d] in lines.array_windows() {
            seen[usize::from(folded_bit([a, b, c]))] = 1;
            seen[usize::from(exact_bit([a, b, c, d]))] = 1;
        }
        if let Some(&last) = lines.last_chunk() {
            seen[usize::from(folded_bit(last))] = 1;
        }
    }

    /// Whether more text would let too many absent grams pass for present.
    pub(super) fn is_crowded(&self) -> bool {
        bytecount::count(&*self.seen, 1) > BITS / 3
    }

    /// The signature of all that was added since the last.
    pub(super) fn take(&mut self) -> Box<Signature> {
        self.seen[usize::from(NOT_ASCII)] = u8::from(!std::mem::replace(&mut self.is_ascii, true));
        let mut signature = Box::new([0; WORDS]);
        for (word, bytes) in signature.iter_mut().zip(self.seen.as_chunks::<64>().0) {
            // The product has the low bit of each of the eight bytes in its top byte.
            let gather =
                |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            *word = bytes.as_chunks().0.iter().rev().fold(0, |word, eight| (word << 8) | gather(eight));
        }
        self.seen.fill(0);
        signature
    }
}
