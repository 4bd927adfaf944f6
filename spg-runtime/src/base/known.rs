//! The elements that are no dtypes, which this process has used.
//!
//! A resource's description has only the name and size of such an element. This list gives each a name of its own, and
//! so lets what sees only descriptions, such as a hand-over, find the members.

use std::any::TypeId;

use parking_lot::RwLock;
use spg_abi::{ApiKind, ElementType, Layout, misplaced};

use super::repack::Repack;

static ALL: RwLock<Vec<&'static Known>> = RwLock::new(Vec::new());

/// One Rust type.
pub(super) struct Known {
    id: TypeId,
    /// How a resource of each API holds it.
    forms: [(ElementType, &'static Layout); 2],
    /// Into each API's form from the other's, if they differ.
    repacks: Option<[Repack; 2]>,
}

impl Known {
    /// Lists a type, unless it is there. `in_slang` is its size and layout in a shader, if that is another.
    pub(super) fn of(
        id: TypeId,
        own: (ElementType, &'static Layout),
        in_slang: Option<(usize, &'static Layout)>,
    ) -> &'static Self {
        let find = |all: &[&'static Self]| all.iter().copied().find(|known| known.id == id);
        if let Some(known) = find(&ALL.read()) {
            return known;
        }
        let mut all = ALL.write();
        find(&all).unwrap_or_else(|| {
            let known = Box::leak(Box::new(Self::new(id, own, in_slang, &all)));
            all.push(known);
            known
        })
    }

    fn new(
        id: TypeId,
        (element, layout): (ElementType, &'static Layout),
        in_slang: Option<(usize, &'static Layout)>,
        others: &[&Self],
    ) -> Self {
        let (size, holds_address) = (element.size(), element.holds_address());
        let named = |name: String, size| ElementType::Other { name: name.leak(), size, holds_address };
        let is_confused_with = |other: &&Self, name: ElementType| {
            let (their_name, theirs) = other.forms[0];
            let has_two_forms = in_slang.is_some() || other.repacks.is_some();
            their_name == name && (has_two_forms || misplaced((layout, size), (theirs, size)).is_some())
        };
        let (mut own, mut number) = (element, 1);
        while others.iter().any(|other| is_confused_with(other, own)) {
            number += 1;
            own = named(format!("{element} ({number})"), size);
        }
        let cuda = (own, layout);
        let vulkan = in_slang.map(|(size, layout)| (named(format!("{own} in Slang's layout"), size), layout));
        let repacks = vulkan.map(|vulkan| [Repack::new(vulkan, cuda), Repack::new(cuda, vulkan)]);
        Self { id, forms: [cuda, vulkan.unwrap_or(cuda)], repacks }
    }

    pub(super) fn element(&self, api: ApiKind) -> ElementType {
        self.forms[api as usize].0
    }
}

/// How to bring `element` into the layout that it has on `api`, unless it has that already.
pub(crate) fn repack_for(element: ElementType, api: ApiKind) -> Option<&'static Repack> {
    if element.dtype().is_some() {
        return None;
    }
    let all = ALL.read();
    all.iter().filter_map(|known| Some(&known.repacks.as_ref()?[api as usize])).find(|repack| repack.from == element)
}

/// `element` in the layout that it has on `api`.
pub fn element_on(element: ElementType, api: ApiKind) -> ElementType {
    repack_for(element, api).map_or(element, |repack| repack.to)
}

/// The members of `element`, unless types with different ones go by its name.
pub(crate) fn layout_of(element: ElementType) -> Option<&'static Layout> {
    let all = ALL.read();
    let mut layouts = all.iter().flat_map(|known| known.forms).filter(|form| form.0 == element).map(|form| form.1);
    layouts.next().filter(|&first| layouts.all(|other| other == first))
}
