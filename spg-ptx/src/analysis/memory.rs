//! Following values through parameters and local memory.
//!
//! Every other kind of memory is foreign: what is stored there is lost. A variable whose address goes anywhere but
//! into plain pointer arithmetic and accesses is *exposed*, and all that it ever holds is lost too.

use std::collections::BTreeMap;

use super::flow::{FOREIGN, Flow, Node, Step};
use super::usage::Usage;

/// A parameter, a return value or a `.local` variable.
pub(super) struct Variable {
    /// The 8-byte words that are accessed at a known offset.
    pub(super) words: BTreeMap<i64, Node>,
    /// What a load at an unknown offset gives.
    pub(super) read_anywhere: Node,
    /// What is stored at an unknown offset.
    written_anywhere: Node,
    is_exposed: bool,
    pub(super) is_address_taken: bool,
    /// Whether it carries an argument or a result of some call.
    pub(super) is_passed: bool,
}

/// One element of a load or store.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) value: Node,
    pub(super) offset: i64,
    pub(super) size: u32,
    pub(super) is_store: bool,
}

/// What a node holds if it is the address of a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Address {
    variable: usize,
    offset: Option<i64>,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) variables: Vec<Variable>,
    addresses: Vec<(Node, Address)>,
    /// Each with the register that holds its base address.
    indirect: Vec<(Node, Access)>,
    lost: Vec<Node>,
    /// Whether `printf` is called. It gets its arguments by their address, and reads through one for `%s`.
    pub(super) is_printed: bool,
}

impl Memory {
    pub(super) fn add_variable(&mut self, flow: &mut Flow) -> usize {
        let (read_anywhere, written_anywhere) = (flow.add(1), flow.add(1));
        flow.connect(written_anywhere, read_anywhere, Step::Blur);
        let words = BTreeMap::new();
        self.variables.push(Variable {
            words,
            read_anywhere,
            written_anywhere,
            is_exposed: false,
            is_address_taken: false,
            is_passed: false,
        });
        self.variables.len() - 1
    }

    pub(super) fn expose(&mut self, variable: usize) {
        self.variables[variable].is_exposed = true;
    }

    /// Notes that the value of `node` goes where it cannot be followed.
    pub(super) fn lose(&mut self, node: Node) {
        self.lost.push(node);
    }

    /// A new node that holds an address within `variable`.
    pub(super) fn address_of(&mut self, flow: &mut Flow, variable: usize, offset: i64) -> Node {
        let node = flow.add(1);
        self.variables[variable].is_address_taken = true;
        self.addresses.push((node, Address { variable, offset: Some(offset) }));
        node
    }

    /// An access to a variable by its name. Only a whole word keeps `step`.
    pub(super) fn access(&mut self, flow: &mut Flow, variable: usize, access: Access, step: Step) {
        let step = if access.size == 8 && access.offset % 8 == 0 { step } else { Step::Blur };
        let last_byte = access.offset.saturating_add(i64::from(access.size) - 1);
        for word in access.offset.div_euclid(8)..=last_byte.div_euclid(8) {
            let word = *self.variables[variable].words.entry(word).or_insert_with(|| flow.add(1));
            let (from, to) = if access.is_store { (access.value, word) } else { (word, access.value) };
            flow.connect(from, to, step);
        }
    }

    /// An access through the address in `base`, which [`Self::resolve`] places.
    pub(super) fn access_through(&mut self, flow: &mut Flow, base: Node, access: Access) {
        if !access.is_store {
            flow.connect(FOREIGN, access.value, Step::COPY);
        }
        self.indirect.push((base, access));
    }

    /// Completes `flow` with everything that passes through memory.
    pub(super) fn resolve(&mut self, flow: &mut Flow) {
        let addresses = self.spread_addresses(flow);
        self.expose_stray_addresses(flow, &addresses);
        for (base, access) in std::mem::take(&mut self.indirect) {
            match addresses[base] {
                // One slot of a stack frame may hold several variables in turn, so nothing is certain here.
                Some(Address { variable, offset: Some(start) }) => {
                    let offset = start.wrapping_add(access.offset);
                    self.access(flow, variable, Access { offset, ..access }, Step::Blur);
                }
                Some(Address { variable, offset: None }) if access.is_store => {
                    flow.connect(access.value, self.variables[variable].written_anywhere, Step::Blur);
                }
                Some(Address { variable, offset: None }) => {
                    flow.connect(self.variables[variable].read_anywhere, access.value, Step::Blur);
                }
                None if access.is_store => self.lose(access.value),
                None => {}
            }
        }
        for variable in &self.variables {
            for &word in variable.words.values() {
                flow.connect(word, variable.read_anywhere, Step::Blur);
                flow.connect(variable.written_anywhere, word, Step::Blur);
            }
            if variable.is_exposed {
                flow.mark(variable.read_anywhere, Usage::LOST);
            } else if self.is_printed && variable.is_address_taken {
                flow.mark(variable.read_anywhere, Usage::LOAD);
            }
        }
        self.lost.iter().for_each(|&node| flow.mark(node, Usage::LOST));
    }

    /// The variable that each node points into. A node changes at most twice: to an offset, then to any offset.
    fn spread_addresses(&self, flow: &Flow) -> Vec<Option<Address>> {
        let mut targets = vec![Vec::new(); flow.sources.len()];
        for (node, sources) in flow.sources.iter().enumerate() {
            sources.iter().for_each(|&(source, step)| targets[source].push((node, step)));
        }
        let mut addresses = vec![None; targets.len()];
        let mut pending = self.addresses.clone();
        while let Some((node, arrived)) = pending.pop() {
            let address = match addresses[node] {
                None => arrived,
                Some(known @ Address { offset: Some(_), .. }) if known != arrived => Address { offset: None, ..known },
                Some(_) => continue,
            };
            addresses[node] = Some(address);
            pending.extend(targets[node].iter().filter_map(|&(target, step)| {
                let offset = match step {
                    Step::Offset(added) => address.offset.map(|offset| offset.wrapping_add(added)),
                    Step::Index | Step::Align => None,
                    Step::Blur => return None,
                };
                Some((target, Address { offset, ..address }))
            }));
        }
        addresses
    }

    /// Exposes each variable whose address is stored, computed with, or held by a node that may hold something else.
    fn expose_stray_addresses(&mut self, flow: &Flow, addresses: &[Option<Address>]) {
        let variable_at = |node: Node| addresses[node].map(|address| address.variable);
        let stored = self.indirect.iter().filter(|(_, access)| access.is_store).map(|(_, access)| access.value);
        let mut stray: Vec<Node> = self.lost.iter().copied().chain(stored).collect();
        for variable in self.variables.iter().filter(|variable| variable.is_exposed || variable.is_address_taken) {
            stray.extend(variable.words.values());
        }
        for (node, sources) in flow.sources.iter().enumerate() {
            for &(source, step) in sources {
                let is_index = matches!(step, Step::Index | Step::Align) && variable_at(source).is_none();
                if step == Step::Blur || !is_index && variable_at(source) != variable_at(node) {
                    stray.extend([source, node]);
                }
            }
        }
        stray.into_iter().filter_map(variable_at).for_each(|variable| self.expose(variable));
    }
}
