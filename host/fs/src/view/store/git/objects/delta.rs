//! Git's deltas: two sizes, and then instructions that copy from a base or insert new bytes.

/// The most that the two sizes take.
pub(super) const HEADER_BYTES: usize = 20;
/// What a copy of no stated length copies.
const DEFAULT_COPY: usize = 0x10000;

pub(super) struct Delta<'a> {
    base_size: u64,
    pub(super) result_size: u64,
    instructions: &'a [u8],
}

impl<'a> Delta<'a> {
    pub(super) fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        Some(Self {
            base_size: take_size(&mut bytes)?,
            result_size: take_size(&mut bytes)?,
            instructions: bytes,
        })
    }

    /// None unless the delta is for a base of this size, and gives just the size that it states.
    pub(super) fn apply(&self, base: &[u8]) -> Option<Vec<u8>> {
        let size = usize::try_from(self.result_size).ok().filter(|_| self.base_size == base.len() as u64)?;
        let (mut result, mut rest) = (Vec::with_capacity(size), self.instructions);
        while let Some(&instruction) = rest.split_off_first() {
            let piece = match instruction {
                0 => return None,
                1..0x80 => rest.split_off(..usize::from(instruction))?,
                _ => {
                    let offset = take_sparse(&mut rest, instruction & 0xf)?;
                    let length = take_sparse(&mut rest, instruction >> 4 & 0x7)?;
                    base.get(offset..)?.get(..if length == 0 { DEFAULT_COPY } else { length })?
                }
            };
            if piece.len() > size - result.len() {
                return None;
            }
            result.extend_from_slice(piece);
        }
        (result.len() == size).then_some(result)
    }
}

/// Seven bits a byte, from the lowest, for as long as a byte's high bit is set.
fn take_size(bytes: &mut &[u8]) -> Option<u64> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let byte = *bytes.split_off_first()?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

/// A little-endian number, of which only the bytes that have a bit in `present` are stored.
fn take_sparse(bytes: &mut &[u8], present: u8) -> Option<usize> {
    let mut places = (0..4).filter(|place| present >> place & 1 == 1);
    places.try_fold(0, |number, place| Some(number | usize::from(*bytes.split_off_first()?) << (8 * place)))
}
