#[cfg(feature = "alloc")]
use alloc::vec::Vec;

/// A table's further rules, for [`KeyedBuilder::tiers`](super::KeyedBuilder::tiers):
/// a `static` array or slice, or a `Vec`.
#[derive(Debug)]
pub struct Tiers<A: 'static>(List<A>);

#[derive(Debug)]
enum List<A: 'static> {
    Static(&'static [A]),
    #[cfg(feature = "alloc")]
    Owned(Vec<A>),
}

impl<A> From<&'static [A]> for Tiers<A> {
    fn from(rules: &'static [A]) -> Self {
        Self(List::Static(rules))
    }
}

impl<A, const N: usize> From<&'static [A; N]> for Tiers<A> {
    fn from(rules: &'static [A; N]) -> Self {
        Self(List::Static(rules))
    }
}

#[cfg(feature = "alloc")]
impl<A> From<Vec<A>> for Tiers<A> {
    fn from(rules: Vec<A>) -> Self {
        Self(List::Owned(rules))
    }
}

/// Every rule of a table: tier 0, then the others.
#[derive(Debug)]
pub(super) struct Rules<A: 'static> {
    pub(super) first: A,
    pub(super) others: Tiers<A>,
}

impl<A> Rules<A> {
    pub(super) const fn new(first: A) -> Self {
        Self { first, others: Tiers(List::Static(&[])) }
    }

    #[inline]
    fn others(&self) -> &[A] {
        match &self.others.0 {
            List::Static(rules) => rules,
            #[cfg(feature = "alloc")]
            List::Owned(rules) => rules,
        }
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        1 + self.others().len()
    }

    #[inline]
    pub(super) fn get(&self, tier: usize) -> &A {
        if tier == 0 { &self.first } else { self.others().get(tier - 1).unwrap_or(&self.first) }
    }
}
