//! A ring of narrow buckets, last in first out, in place of a heap.
//!
//! Nodes come out only roughly in order. That is exact because A* opens a node again when it finds
//! a cheaper way to it, and stops only when `floor` proves that nothing better is left.

/// A bucket is 2^11 wide, about a fourteenth of a free step.
const WIDTH_BITS: u32 = 11;
const BUCKETS: usize = 4096;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    node: u32,
    next: u32,
}

pub(super) struct OpenList {
    heads: Box<[u32; BUCKETS]>,
    /// The links of every bucket's list, and of the list of spare entries.
    entries: Vec<Entry>,
    spare: u32,
    current: u64,
    len: usize,
}

impl Default for OpenList {
    fn default() -> Self {
        Self { heads: Box::new([NONE; BUCKETS]), entries: Vec::new(), spare: NONE, current: 0, len: 0 }
    }
}

impl OpenList {
    /// Empties the list, for keys from about `lowest` up.
    pub fn reset(&mut self, lowest: u64) {
        if self.len > 0 {
            self.heads.fill(NONE);
        }
        self.entries.clear();
        (self.spare, self.current, self.len) = (NONE, lowest >> WIDTH_BITS, 0);
    }

    /// A key past the ring's end comes out early, which is harmless.
    #[inline]
    pub fn push(&mut self, key: u64, node: usize) {
        let ahead = (key >> WIDTH_BITS).saturating_sub(self.current).min(BUCKETS as u64 - 1);
        let head = &mut self.heads[(self.current + ahead) as usize % BUCKETS];
        let entry = Entry { node: node as u32, next: *head };
        if let Some(slot) = self.entries.get_mut(self.spare as usize) {
            *head = std::mem::replace(&mut self.spare, slot.next);
            *slot = entry;
        } else {
            *head = self.entries.len() as u32;
            self.entries.push(entry);
        }
        self.len += 1;
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        while self.heads[self.current as usize % BUCKETS] == NONE {
            self.current += 1;
        }
        let head = &mut self.heads[self.current as usize % BUCKETS];
        let slot = &mut self.entries[*head as usize];
        let freed = std::mem::replace(head, slot.next);
        slot.next = std::mem::replace(&mut self.spare, freed);
        Some(slot.node as usize)
    }

    /// The lower edge of the bucket that the last node came from.
    pub fn floor(&self) -> u64 {
        self.current << WIDTH_BITS
    }
}
