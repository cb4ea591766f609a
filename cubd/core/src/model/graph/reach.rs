//! Counts what each task unblocks.
//!
//! A component with one successor adds its own work to that successor's count, which makes chains
//! and trees linear. The others are counted 64 at a time, each as one bit that flows downstream.

use itertools::Itertools;

use super::Graph;
use crate::base::locked;

const UNKNOWN: u32 = u32::MAX;
const PENDING: u32 = u32::MAX - 1;

impl Graph {
    /// For each task, how many unclosed tasks, epics aside, wait for it directly or through others.
    /// Ask for many at once: that is much cheaper than one by one.
    pub fn unblocks(&self, tasks: &[usize]) -> Vec<u32> {
        let mut reach = locked(&self.reach);
        reach.resize(self.order.len(), UNKNOWN);
        let (mut chained, mut branching) = (Vec::new(), Vec::new());
        for task in tasks {
            let mut component = self.order.component_of(*task);
            while reach[component] == UNKNOWN {
                reach[component] = PENDING;
                let mut successors = self.successors(component);
                match successors.next() {
                    None => reach[component] = self.work_in(component),
                    Some(only) if successors.all(|other| other == only) => {
                        chained.push((component, only));
                        component = only;
                    }
                    Some(_) => branching.push(component),
                }
            }
        }
        if !branching.is_empty() {
            branching.sort_unstable();
            let size = self.order.len();
            let mut sweep = Sweep { bits: vec![0; size], due: vec![0; size.div_ceil(64)] };
            for batch in branching.chunks(64) {
                for (component, count) in batch.iter().zip(sweep.count(self, batch)) {
                    reach[*component] = count;
                }
            }
        }
        chained.sort_unstable();
        for (component, successor) in chained.into_iter().rev() {
            reach[component] = self.work_in(component) + reach[successor];
        }
        let own = |task: &usize| u32::from(self.is_work[*task]);
        tasks.iter().map(|task| reach[self.order.component_of(*task)] - own(task)).collect()
    }

    /// A stable sort by a key made of a task's position and what it unblocks.
    pub fn ranked<K: Ord>(&self, tasks: Vec<usize>, key: impl Fn(usize, u32) -> K) -> Vec<usize> {
        let counted = self.unblocks(&tasks).into_iter().zip(tasks);
        let ranked = counted.sorted_by_cached_key(|(unblocks, task)| key(*task, *unblocks));
        ranked.map(|(_, task)| task).collect()
    }

    fn successors(&self, component: usize) -> impl Iterator<Item = usize> {
        let targets = self.order.members(component).flat_map(|node| self.waiters.for_node(node));
        targets.map(|node| self.order.component_of(node)).filter(move |other| *other != component)
    }

    fn work_in(&self, component: usize) -> u32 {
        self.order.members(component).map(|node| u32::from(self.is_work[node])).sum()
    }
}

/// Scratch space, all zero between batches.
struct Sweep {
    /// By component: which sources reach it.
    bits: Vec<u64>,
    /// One bit for each component that was reached and not yet visited.
    due: Vec<u64>,
}

impl Sweep {
    /// `sources` are in order, and at most 64.
    fn count(&mut self, graph: &Graph, sources: &[usize]) -> [u32; 64] {
        for (bit, source) in sources.iter().enumerate() {
            self.mark(*source, 1 << bit);
        }
        // 64 counters side by side: digit `d` of counter `b` is bit `b` of `digits[d]`.
        let mut digits = [0_u64; 32];
        for word in sources[0] / 64..self.due.len() {
            while self.due[word] != 0 {
                let component = word * 64 + self.due[word].trailing_zeros() as usize;
                self.due[word] &= self.due[word] - 1;
                let reached_by = std::mem::take(&mut self.bits[component]);
                for _ in 0..graph.work_in(component) {
                    let (mut carry, mut digit) = (reached_by, 0);
                    while carry != 0 {
                        (digits[digit], carry) = (digits[digit] ^ carry, digits[digit] & carry);
                        digit += 1;
                    }
                }
                graph.successors(component).for_each(|successor| self.mark(successor, reached_by));
            }
        }
        std::array::from_fn(|bit| {
            digits.iter().enumerate().map(|(digit, word)| ((word >> bit & 1) as u32) << digit).sum()
        })
    }

    fn mark(&mut self, component: usize, reached_by: u64) {
        self.bits[component] |= reached_by;
        self.due[component / 64] |= 1 << (component % 64);
    }
}
