//! Splits what a Redis client sends into commands, and those into words.

use smallvec::SmallVec;

use crate::{
    limits::{MAX_COMMAND_BYTES, MAX_WORDS},
    refusal::{Answer, Reason, Refusal},
};

/// One command, and how many bytes it took.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Frame<'a> {
    pub words: SmallVec<[&'a [u8]; 3]>,
    pub len: usize,
}

enum Stop {
    Incomplete,
    TooLarge,
    Malformed(&'static str),
}

/// The first command of `input`, or `None` until all of it is there.
///
/// After an error the stream cannot be followed any further.
pub(super) fn frame(input: &[u8]) -> Answer<Option<Frame<'_>>> {
    let allowed = &input[..input.len().min(MAX_COMMAND_BYTES)];
    match if allowed.starts_with(b"*") { array(allowed) } else { inline(allowed) } {
        Ok(frame) => Ok(Some(frame)),
        Err(Stop::Incomplete) if allowed.len() < MAX_COMMAND_BYTES => Ok(None),
        Err(Stop::Incomplete | Stop::TooLarge) => Err(Reason::TooLarge.refusal(format!(
            "a command may have at most {MAX_WORDS} words and {MAX_COMMAND_BYTES} bytes"
        ))),
        Err(Stop::Malformed(expected)) => {
            Err(Refusal::invalid(format!("protocol error: expected {expected}")))
        }
    }
}

/// The form that client libraries send: `*2 $4 INCR $6 orders`, each part ended by CRLF.
fn array(input: &[u8]) -> Result<Frame<'_>, Stop> {
    let (count, mut rest) = length(&input[1..], MAX_WORDS)?;
    let mut words = SmallVec::new();
    for _ in 0..count {
        let (len, tail) = length(skip(rest, b"$", "`$` before each word")?, MAX_COMMAND_BYTES)?;
        let (word, tail) = tail.split_at_checked(len).ok_or(Stop::Incomplete)?;
        rest = skip(tail, b"\r\n", "CRLF after a word")?;
        words.push(word);
    }
    Ok(Frame { words, len: input.len() - rest.len() })
}

/// The form that people type: words between spaces, to the end of the line.
fn inline(input: &[u8]) -> Result<Frame<'_>, Stop> {
    let end = input.iter().position(|&byte| byte == b'\n').ok_or(Stop::Incomplete)?;
    let words = input[..end].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let frame = Frame { words: words.collect(), len: end + 1 };
    if frame.words.len() > MAX_WORDS { Err(Stop::TooLarge) } else { Ok(frame) }
}

/// Reads digits and a CRLF.
fn length(input: &[u8], limit: usize) -> Result<(usize, &[u8]), Stop> {
    let mut value = 0;
    for (index, &byte) in input.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = value * 10 + usize::from(byte - b'0'),
            _ if index == 0 => return Err(Stop::Malformed("a length")),
            _ => return Ok((value, skip(&input[index..], b"\r\n", "CRLF after a length")?)),
        }
        if value > limit {
            return Err(Stop::TooLarge);
        }
    }
    Err(Stop::Incomplete)
}

#[inline]
fn skip<'a>(input: &'a [u8], wanted: &[u8], expected: &'static str) -> Result<&'a [u8], Stop> {
    input.strip_prefix(wanted).ok_or_else(|| {
        if wanted.starts_with(input) { Stop::Incomplete } else { Stop::Malformed(expected) }
    })
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn random_command(random: &mut Rng) -> (Vec<Vec<u8>>, Vec<u8>) {
        let count = random.usize(0..=MAX_WORDS);
        let word = |_| (0..random.usize(0..12)).map(|_| random_byte(random)).collect();
        let words: Vec<Vec<u8>> = (0..count).map(word).collect();
        let mut bytes = format!("*{count}\r\n").into_bytes();
        for word in &words {
            bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        (words, bytes)
    }

    /// Mostly bytes that mean something to the parser.
    fn random_byte(random: &mut Rng) -> u8 {
        *b"*$\r\n -+0199".get(random.usize(0..14)).unwrap_or(&random.u8(..))
    }

    #[test]
    fn a_command_is_read_whole_wherever_the_stream_is_cut() {
        let mut random = Rng::with_seed(1);
        for _ in 0..500 {
            let (words, mut bytes) = random_command(&mut random);
            let len = bytes.len();
            (0..len).for_each(|cut| assert_eq!(frame(&bytes[..cut]).unwrap(), None));
            bytes.extend(random_command(&mut random).1);
            let read = frame(&bytes).unwrap().unwrap();
            assert_eq!(read, Frame { words: words.iter().map(Vec::as_slice).collect(), len });
        }
    }

    #[test]
    fn fuzzed_input_gets_one_verdict_that_later_bytes_never_change() {
        let mut random = Rng::with_seed(2);
        let mut seen = [0; 3];
        for _ in 0..30_000 {
            let (_, mut bytes) = random_command(&mut random);
            for _ in 0..random.usize(1..4) {
                let start = random.usize(0..=bytes.len());
                let end = bytes.len().min(start + random.usize(0..3));
                let times = [0, 1, 1, 1, 2, 25, 5000][random.usize(0..7)];
                let inserted = vec![random_byte(&mut random); times];
                bytes = [&bytes[..start], &inserted, &bytes[end..]].concat();
            }
            let whole = frame(&bytes).map_err(|refusal| refusal.message);
            let part = frame(&bytes[..random.usize(0..=bytes.len())]).map_err(|r| r.message);
            assert!(part == Ok(None) || part == whole, "{}", bytes.escape_ascii());
            match whole {
                Ok(Some(read)) => {
                    assert!((1..=MAX_COMMAND_BYTES).contains(&read.len));
                    assert!(read.words.len() <= MAX_WORDS);
                    assert_eq!(frame(&bytes[..read.len]).unwrap(), Some(read));
                    seen[0] += 1;
                }
                Ok(None) => {
                    assert!(bytes.len() < MAX_COMMAND_BYTES);
                    seen[1] += 1;
                }
                Err(_) => seen[2] += 1,
            }
        }
        assert!(seen.iter().all(|&count| count > 100), "{seen:?}");
    }

    #[test]
    fn an_oversized_command_is_refused_before_it_arrives() {
        for start in ["*17", "*1\r\n$4097", "*99999999999999999999999"] {
            assert_eq!(frame(start.as_bytes()).unwrap_err().reason, Reason::TooLarge);
        }
    }
}
