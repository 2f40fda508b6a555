//! The priority queue of open tiles: a ring of narrow buckets (Dial's algorithm) in place of a
//! heap.
//!
//! Each bucket holds the items of a small range of keys, last in, first out. So items come out only
//! roughly in the order of their keys.
//!
//! Why the search is still exact: the frontier queues a tile again when it finds a cheaper path to
//! it, and stops only when [`BucketQueue::key_lower_bound`] proves that no better tile is left.
//!
//! The obstacle heuristic of Hybrid A* uses this queue too, and accepts the approximate order.

/// A bucket spans 2¹⁰ keys, which is a 27th of the cost of a straight step on free cells.
const BUCKET_WIDTH_BITS: u32 = 10;
/// The number of buckets in the ring.
const BUCKET_COUNT: usize = 1 << 12;
/// The link that ends a list. It is never a valid index.
const END_OF_LIST: u32 = u32::MAX;

/// An element of a singly linked list.
#[derive(Clone, Copy)]
struct BucketEntry {
    item: u32,
    /// The index of the next entry, or [`END_OF_LIST`].
    next: u32,
}

pub(crate) struct BucketQueue {
    /// For each bucket, the index of its newest entry. The index is stale if the bucket is empty.
    heads: Vec<u32>,
    /// A bit for each bucket that is not empty, in words of 64 bits.
    occupied: Box<[u64; BUCKET_COUNT / 64]>,
    /// The entries of every bucket's list, and of the list of free entries.
    entries: Vec<BucketEntry>,
    /// The index of the first entry that can be reused, or [`END_OF_LIST`].
    first_free: u32,
    /// The bucket that the last item came from. It is counted from key 0, and does not wrap with
    /// the ring.
    current_bucket: u64,
    /// The number of items in the queue.
    len: usize,
}

impl Default for BucketQueue {
    fn default() -> Self {
        Self {
            heads: vec![0; BUCKET_COUNT],
            occupied: Box::new([0; BUCKET_COUNT / 64]),
            entries: Vec::new(),
            first_free: END_OF_LIST,
            current_bucket: 0,
            len: 0,
        }
    }
}

impl BucketQueue {
    /// Removes all items, and goes back to key 0.
    pub fn clear(&mut self) {
        self.occupied.fill(0);
        self.entries.clear();
        self.first_free = END_OF_LIST;
        self.current_bucket = 0;
        self.len = 0;
    }

    /// Adds an item. If `key` is below the current bucket, the item goes into the current bucket.
    /// If `key` is past the end of the ring, the item goes into the last bucket and comes out too
    /// early, which the caller can detect with [`Self::is_due`].
    #[inline]
    pub fn push(&mut self, key: u64, item: usize) {
        let buckets_ahead = (key >> BUCKET_WIDTH_BITS)
            .saturating_sub(self.current_bucket)
            .min(BUCKET_COUNT as u64 - 1);
        let bucket = (self.current_bucket + buckets_ahead) as usize % BUCKET_COUNT;
        let head = &mut self.heads[bucket];
        let occupied_word = &mut self.occupied[bucket / 64];
        let bucket_bit = 1 << (bucket % 64);
        let was_empty = *occupied_word & bucket_bit == 0;
        let entry = BucketEntry {
            item: item as u32,
            next: if was_empty { END_OF_LIST } else { *head },
        };
        *occupied_word |= bucket_bit;
        if let Some(free_entry) = self.entries.get_mut(self.first_free as usize) {
            *head = self.first_free;
            self.first_free = free_entry.next;
            *free_entry = entry;
        } else {
            *head = self.entries.len() as u32;
            self.entries.push(entry);
        }
        self.len += 1;
    }

    /// Removes the newest item of the first bucket that has any. Returns `None` if the queue is
    /// empty.
    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        let bucket = self.advance_to_occupied_bucket();
        let head = &mut self.heads[bucket];
        let entry_index = *head;
        let entry = &mut self.entries[entry_index as usize];
        // This clears the bit of a bucket that becomes empty, without a branch.
        let becomes_empty = entry.next == END_OF_LIST;
        self.occupied[bucket / 64] ^= u64::from(becomes_empty) << (bucket % 64);
        *head = entry.next;
        entry.next = self.first_free;
        self.first_free = entry_index;
        Some(entry.item as usize)
    }

    /// The lowest key of the current bucket.
    pub fn key_lower_bound(&self) -> u64 {
        self.current_bucket << BUCKET_WIDTH_BITS
    }

    /// Whether `key` belongs in the current bucket or in an earlier one.
    #[inline]
    pub fn is_due(&self, key: u64) -> bool {
        key >> BUCKET_WIDTH_BITS <= self.current_bucket
    }

    /// Moves on to the first bucket that is not empty, testing 64 buckets at a time, and returns
    /// its index in the ring. Some bucket must hold an item.
    #[inline]
    fn advance_to_occupied_bucket(&mut self) -> usize {
        loop {
            let word = self.occupied[self.current_bucket as usize % BUCKET_COUNT / 64];
            let bits_from_current = word >> (self.current_bucket % 64);
            if bits_from_current != 0 {
                self.current_bucket += u64::from(bits_from_current.trailing_zeros());
                return self.current_bucket as usize % BUCKET_COUNT;
            }
            // Go to the first bucket of the next word.
            self.current_bucket = (self.current_bucket | 63) + 1;
        }
    }
}
