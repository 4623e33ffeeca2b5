//! Writes a batch of IDs into a reply.

use snowmint::{__private::Form, Format, Id, PublicCodec, PublicId};

/// Room for the longest ID with what stands around it.
const CELL: usize = 32;

const LAST_DIGITS: [[u8; 2]; 100] = {
    let mut digits = [[0; 2]; 100];
    let mut value = 0;
    while value < 100 {
        digits[value as usize] = [b'0' + value / 10, b'0' + value % 10];
        value += 1;
    }
    digits
};

/// Enough bytes for `count` IDs, with up to three around each and a few more around them all.
pub(crate) fn room_for(count: usize, form: Form) -> usize {
    // In gRPC a public ID comes with its number.
    count * if form == Form::Public { PublicId::MAX_LEN + 11 } else { 22 } + CELL
}

/// [`append`] for public IDs.
pub(crate) fn append_public(
    out: &mut Vec<u8>,
    ids: &[Id],
    codec: &PublicCodec,
    before: &[u8],
    after: &[u8],
) {
    for &id in ids {
        out.extend_from_slice(before);
        out.extend_from_slice(codec.encode(id).as_bytes());
        out.extend_from_slice(after);
    }
}

/// Appends each ID between `before` and `after`.
pub(crate) fn append(out: &mut Vec<u8>, ids: &[Id], format: Format, before: &[u8], after: &[u8]) {
    let mut rest = ids;
    while let [first, others @ ..] = rest {
        let start = out.len();
        out.extend_from_slice(before);
        out.extend_from_slice(format.encode(*first).as_bytes());
        out.extend_from_slice(after);
        rest = others;

        // IDs come in runs, in which only the last two decimal digits differ.
        let hundred = first.as_u64() / 100 * 100;
        if format != Format::Decimal || hundred == 0 {
            continue;
        }
        let is_alike = |id: &&Id| id.as_u64().wrapping_sub(hundred) < 100;
        let (alike, others) = rest.split_at(rest.iter().take_while(is_alike).count());
        if !alike.is_empty() {
            let endings = alike.iter().map(|id| LAST_DIGITS[(id.as_u64() - hundred) as usize]);
            repeat_with_endings(out, start, after.len(), endings);
            rest = others;
        }
    }
}

/// Repeats `out[start..]` for each ending, which replaces the two bytes before the last `kept`.
fn repeat_with_endings(
    out: &mut Vec<u8>,
    start: usize,
    kept: usize,
    endings: impl ExactSizeIterator<Item = [u8; 2]>,
) {
    let mut end = out.len();
    let width = end - start;
    let ending_at = width - kept - 2;
    // Copying a whole cell is faster than copying `width` bytes, since its size is known when
    // compiling. The next ID overwrites the excess.
    let mut template = [0; CELL];
    template[..width].copy_from_slice(&out[start..]);
    out.resize(end + (endings.len() - 1) * width + CELL, 0);
    for ending in endings {
        let cell = &mut out[end..end + CELL];
        cell.copy_from_slice(&template);
        cell[ending_at..ending_at + 2].copy_from_slice(&ending);
        end += width;
    }
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_batch_reads_as_its_ids_written_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            // Around each power of ten the width changes.
            let near = [10_u64.pow(random.u32(0..19)), Id::MAX.as_u64()][random.usize(0..2)];
            let mut value = near.saturating_sub(random.u64(0..300));
            let stride = [1, 1, 7, 65_536][random.usize(0..4)];
            let step = |_| {
                let is_rebound = random.u8(..) == 0;
                value = if is_rebound { value / 2 } else { value + stride };
                Id::new(value)
            };
            let ids: Vec<Id> = (0..300).map_while(step).collect();
            let format = Format::ALL[random.usize(0..8).saturating_sub(3)];

            let mut text = b"[".to_vec();
            append(&mut text, &ids, format, b"\"", b"\",");
            let plain: String =
                ids.iter().map(|&id| format!("\"{}\",", format.encode(id))).collect();
            assert_eq!(String::from_utf8(text).unwrap(), format!("[{plain}"));
        }
    }
}
