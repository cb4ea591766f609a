//! Stable sorts that share one copy of the algorithm. `sort_by` compiles it again for each closure,
//! which came to a tenth of this crate.

use std::cmp::Ordering;
use std::vec::IntoIter;

pub trait Order<T> {
    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }

    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);
    /// It works out each key once.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let sources = sorted_places(self.len(), &|a, b| compare(&self[a], &self[b]));
        rearrange(sources, &mut |a, b| self.swap(a, b));
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys = Vec::from_iter(self.iter().map(key));
        let sources = sorted_places(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
        rearrange(sources, &mut |a, b| self.swap(a, b));
    }
}

pub trait Ordered: Iterator + Sized {
    fn ordered(self) -> IntoIter<Self::Item>
    where
        Self::Item: Ord,
    {
        let mut items = Vec::from_iter(self);
        items.order();
        items.into_iter()
    }

    fn ordered_by_key<K: Ord>(self, key: impl FnMut(&Self::Item) -> K) -> IntoIter<Self::Item> {
        let mut items = Vec::from_iter(self);
        items.order_by_key(key);
        items.into_iter()
    }
}

impl<I: Iterator> Ordered for I {}

fn sorted_places(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut places = Vec::from_iter(0..count);
    places.sort_by(|a, b| compare(*a, *b));
    places
}

/// Brings the item at `sources[place]` to each place, one cycle at a time.
fn rearrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::testing::seeded(1))]
        #[test]
        fn the_order_is_that_of_a_stable_sort(items in prop::collection::vec((0..6u8, any::<u8>()), 0..60)) {
            let [mut expected, mut by_key, mut compared] = [(); 3].map(|()| items.clone());
            expected.sort_by_key(|it| it.0);
            by_key.order_by_key(|it| it.0);
            compared.order_by(|a, b| a.0.cmp(&b.0));
            prop_assert_eq!([by_key, compared], [expected.clone(), expected]);
        }
    }
}
