//! The latest output, for viewers. They ask for it, so one that stalls holds up nobody: it finds its
//! place gone, and starts again from a replay.

const MOST_BYTES: usize = 2 << 20;

pub struct Backlog {
    /// The cursor of the first byte.
    start: u64,
    /// `None` while nobody follows.
    pub bytes: Option<Vec<u8>>,
    /// The furthest cursor that a viewer has been given.
    given: u64,
}

impl Backlog {
    pub fn new() -> Self {
        // So that no cursor from an earlier daemon, and no zero, fits.
        let start = (getrandom::u64().unwrap_or_default() >> 2) + 1;
        Self { start, bytes: None, given: 0 }
    }

    pub fn end(&self) -> u64 {
        self.start + self.bytes.as_ref().map_or(0, Vec::len) as u64
    }

    /// Returns the cursor for what comes from now on.
    pub fn follow(&mut self) -> u64 {
        self.bytes.get_or_insert_default();
        self.given = self.end();
        self.given
    }

    pub fn since(&self, cursor: u64) -> Option<&[u8]> {
        self.bytes.as_ref()?.get(usize::try_from(cursor.checked_sub(self.start)?).ok()?..)
    }

    /// Every viewer starts again.
    pub fn reset(&mut self) {
        (self.start, self.bytes) = (self.end() + 1, None);
    }

    /// To be called after `bytes` has grown.
    pub fn trim(&mut self) {
        let unread = self.end().saturating_sub(self.given);
        match &mut self.bytes {
            Some(_) if unread > MOST_BYTES as u64 => self.reset(),
            Some(bytes) if bytes.len() > 2 * MOST_BYTES => {
                self.start += bytes.drain(..bytes.len() - MOST_BYTES).len() as u64;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stalled_viewer_loses_its_place_and_costs_the_others_nothing() {
        let mut backlog = Backlog::new();
        let (stalled, mut cursor) = (backlog.follow(), backlog.follow());
        for round in 0..100 {
            backlog.bytes.as_mut().unwrap().extend([round; 100_000]);
            backlog.trim();
            assert!(backlog.since(cursor).unwrap() == [round; 100_000]);
            assert!(backlog.bytes.as_ref().unwrap().len() <= 2 * MOST_BYTES);
            cursor = backlog.follow();
        }
        assert!(backlog.since(stalled).is_none());

        backlog.bytes.as_mut().unwrap().extend(vec![0; MOST_BYTES + 1]);
        backlog.trim();
        assert!(backlog.bytes.is_none());
    }
}
