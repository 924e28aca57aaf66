//! Input for a terminal. It goes through a FIFO, so that no password is ever on disk.
//!
//! A frame is a kind, a length of two bytes, and that much text. It is short enough for any system
//! to write in one piece.

use std::io::{self, Read};

const LONGEST_FRAME: usize = 512;
const HEADER: usize = 3;
/// Begins a piece of input, and drops one that a dead daemon left unfinished.
const BEGIN: u8 = b'b';
const MORE: u8 = b'm';
const SEND: u8 = b's';
/// The offset of a query in the output, in eight bytes, and its answer.
const REPLY: u8 = b'r';

/// The child gets all of `bytes`, or none unless the last frame is written.
pub fn input_frames(bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut frames = vec![frame(BEGIN, &[])];
    frames.extend(bytes.chunks(LONGEST_FRAME - HEADER).map(|chunk| frame(MORE, chunk)));
    frames.push(frame(SEND, &[]));
    let whole = frames.concat();
    if whole.len() <= LONGEST_FRAME { vec![whole] } else { frames }
}

/// A new daemon reads some output again, and its answers to that are dropped.
pub fn reply_frame(offset: u64, answer: &str) -> Vec<u8> {
    frame(REPLY, &[&offset.to_le_bytes(), answer.as_bytes()].concat())
}

fn frame(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind][..], &(body.len() as u16).to_le_bytes(), body].concat()
}

pub(crate) struct Inbound<R> {
    frames: R,
    unfinished: Vec<u8>,
    answered: u64,
}

impl<R: Read> Inbound<R> {
    pub fn new(frames: R) -> Self {
        Self { frames, unfinished: Vec::new(), answered: 0 }
    }

    /// What the child is to get next.
    pub fn next(&mut self) -> io::Result<Vec<u8>> {
        loop {
            let mut header = [0; HEADER];
            self.frames.read_exact(&mut header)?;
            let mut body = vec![0; u16::from_le_bytes([header[1], header[2]]).into()];
            self.frames.read_exact(&mut body)?;
            match (header[0], body.split_first_chunk()) {
                (BEGIN, _) => self.unfinished.clear(),
                (MORE, _) => self.unfinished.extend(body),
                (SEND, _) => return Ok(std::mem::take(&mut self.unfinished)),
                (REPLY, Some((offset, answer))) if u64::from_le_bytes(*offset) > self.answered => {
                    self.answered = u64::from_le_bytes(*offset);
                    return Ok(answer.to_vec());
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_paste_and_a_second_answer_never_reach_the_child() {
        let (paste, mut cut_off) = ([b'x'; 2000], input_frames(&[b'y'; 2000]));
        cut_off.pop();
        let replies = vec![reply_frame(5, "a"), reply_frame(5, "a"), reply_frame(9, "b")];
        let frames = [cut_off, replies, input_frames(&paste)].concat().concat();
        let mut inbound = Inbound::new(&frames[..]);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| inbound.next().ok())), [&b"a"[..], b"b", &paste]);
    }
}
