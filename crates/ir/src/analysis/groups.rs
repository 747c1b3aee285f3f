//! A compact index from handles to lists, built in one go: two arrays, however many lists.

use std::marker::PhantomData;

use cranelift_entity::EntityRef;

#[derive(Clone, Debug)]
pub struct Groups<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K, T> Default for Groups<K, T> {
    fn default() -> Self {
        Groups { starts: Vec::new(), items: Vec::new(), key: PhantomData }
    }
}

impl<K: EntityRef, T: Copy> Groups<K, T> {
    /// Groups items by their keys, which are below `key_count`, and keeps their order.
    pub fn collect(key_count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Groups<K, T> {
        // Entry `k + 1` serves as the write position of key `k`, and so ends up as the next start.
        let mut starts = vec![0u32; key_count + 2];
        let mut filler = None;
        pairs.clone().for_each(|(key, item)| {
            starts[key.index() + 2] += 1;
            filler = Some(item);
        });
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = filler.map_or_else(Vec::new, |filler| vec![filler; total as usize]);
        pairs.for_each(|(key, item)| {
            let position = &mut starts[key.index() + 1];
            items[*position as usize] = item;
            *position += 1;
        });
        Groups { starts, items, key: PhantomData }
    }

    /// The items of a key; none for a key that is newer than the index.
    #[inline]
    pub fn get(&self, key: K) -> &[T] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
