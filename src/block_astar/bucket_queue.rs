//! A ring of narrow buckets, last in first out, in place of a heap.
//!
//! Entries come out only roughly in order. That is exact because a wave queues a tile again when it
//! finds a cheaper way to it, and stops only when `floor` proves that nothing better is left.

/// A bucket is a 27th of a free step wide.
const WIDTH_BITS: u32 = 10;
const BUCKETS: usize = 1 << 12;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    item: u32,
    next: u32,
}

pub(super) struct OpenList {
    /// The newest entry of each bucket that has its bit in `filled`.
    heads: Vec<u32>,
    filled: Box<[u64; BUCKETS / 64]>,
    /// The links of every bucket's list, and of the list of spare entries.
    entries: Vec<Entry>,
    spare: u32,
    current: u64,
    len: usize,
}

impl Default for OpenList {
    fn default() -> Self {
        let (heads, filled) = (vec![0; BUCKETS], Box::new([0; BUCKETS / 64]));
        Self {
            heads,
            filled,
            entries: Vec::new(),
            spare: NONE,
            current: 0,
            len: 0,
        }
    }
}

impl OpenList {
    pub fn reset(&mut self) {
        self.filled.fill(0);
        self.entries.clear();
        (self.spare, self.current, self.len) = (NONE, 0, 0);
    }

    /// A key past the ring's end comes out early.
    #[inline]
    pub fn push(&mut self, key: u64, item: usize) {
        let ahead = (key >> WIDTH_BITS)
            .saturating_sub(self.current)
            .min(BUCKETS as u64 - 1);
        let bucket = (self.current + ahead) as usize % BUCKETS;
        let (head, filled, bit) = (
            &mut self.heads[bucket],
            &mut self.filled[bucket / 64],
            1 << (bucket % 64),
        );
        let entry = Entry {
            item: item as u32,
            next: if *filled & bit == 0 { NONE } else { *head },
        };
        *filled |= bit;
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
        let bucket = self.advance();
        let head = &mut self.heads[bucket];
        let slot = &mut self.entries[*head as usize];
        self.filled[bucket / 64] ^= u64::from(slot.next == NONE) << (bucket % 64);
        let freed = std::mem::replace(head, slot.next);
        slot.next = std::mem::replace(&mut self.spare, freed);
        Some(slot.item as usize)
    }

    /// The lower edge of the bucket that the last item came from.
    pub fn floor(&self) -> u64 {
        self.current << WIDTH_BITS
    }

    /// Whether a key belongs in that bucket, or before it.
    #[inline]
    pub fn is_due(&self, key: u64) -> bool {
        key >> WIDTH_BITS <= self.current
    }

    /// Moves on to the first bucket that is not empty, 64 at a time.
    #[inline]
    fn advance(&mut self) -> usize {
        loop {
            match self.filled[self.current as usize % BUCKETS / 64] >> (self.current % 64) {
                0 => self.current = (self.current | 63) + 1,
                bits => {
                    self.current += u64::from(bits.trailing_zeros());
                    return self.current as usize % BUCKETS;
                }
            }
        }
    }
}
