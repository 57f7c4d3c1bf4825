//! Interned atoms, and functors.
//!
//! The table is shared by every engine in the process and only grows, so an atom means the
//! same everywhere and its text lives for ever.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use parking_lot::Mutex;

/// An interned name. Equality and hashing use the index, which can differ between runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Atom(u32);

/// The atom for a string literal, interned on first use.
macro_rules! atom {
    ($text:literal) => {{
        static ATOM: std::sync::OnceLock<$crate::term::Atom> = std::sync::OnceLock::new();
        $crate::term::Atom::cached(&ATOM, $text)
    }};
}

pub(crate) use atom;

/// Atoms that are constants, so that hot code can match on them.
macro_rules! fixed_atoms {
    ($($name:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum FixedAtom { $($name),* }
        const FIXED: &[&str] = &[$($text),*];
        impl Atom {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Atom = Atom(FixedAtom::$name as u32);)*
        }
    };
}

fixed_atoms! {
    NIL = "[]",
    DOT = ".",
    CURLY = "{}",
    COMMA = ",",
    SEMICOLON = ";",
    BAR = "|",
    ARROW = "->",
    SOFT_ARROW = "*->",
    NECK = ":-",
    NEGATION = "\\+",
    CUT = "!",
    TRUE = "true",
    FALSE = "false",
    FAIL = "fail",
    CALL = "call",
    EQUALS = "=",
    LESS = "<",
    GREATER = ">",
    PLUS = "+",
    MINUS = "-",
    STAR = "*",
    SLASH = "/",
    COLON = ":",
    CARET = "^",
    NUMBERED_VAR = "$VAR",
}

/// Locks are split so that threads reading files in parallel seldom meet.
const SHARDS: usize = 16;

/// About what a short atom takes, with its place in the tables.
const USUAL_BYTES: usize = 64;

struct AtomTable {
    texts: boxcar::Vec<&'static str>,
    /// Each atom with half of its hash, so that growing a table reads no text.
    shards: [Mutex<HashTable<(u32, Atom)>>; SHARDS],
    hasher: RandomState,
    /// The length of the texts that are longer than [`USUAL_BYTES`].
    long_bytes: AtomicUsize,
}

static ATOMS: LazyLock<AtomTable> = LazyLock::new(|| {
    let interner = AtomTable {
        texts: boxcar::Vec::new(),
        shards: Default::default(),
        hasher: RandomState::default(),
        long_bytes: AtomicUsize::new(0),
    };
    for text in FIXED {
        interner.intern(text);
    }
    interner
});

impl AtomTable {
    fn intern(&self, text: &str) -> Atom {
        let hash = self.hasher.hash_one(text);
        let (mut shard, half) = (self.shards[(hash >> 32) as usize % SHARDS].lock(), hash as u32);
        let spread = |half: u32| u64::from(half) << 32 | u64::from(half);
        let is_it =
            |&(other, atom): &(u32, Atom)| other == half && self.texts[atom.0 as usize] == text;
        if let Some(&(_, atom)) = shard.find(spread(half), is_it) {
            return atom;
        }
        if text.len() > USUAL_BYTES {
            self.long_bytes.fetch_add(text.len(), Relaxed);
        }
        let index = self.texts.push(Box::leak(text.into()));
        assert!(index >> Atom::BITS == 0, "the atom table is full");
        shard.insert_unique(spread(half), (half, Atom(index as u32)), |entry| spread(entry.0));
        Atom(index as u32)
    }
}

impl Atom {
    /// The bits of an index: a functor packs one beside an arity.
    pub(super) const BITS: u32 = 28;

    /// Interns `text`. For a literal, [`atom!`] does it only once.
    pub fn new(text: &str) -> Atom {
        ATOMS.intern(text)
    }

    /// The body of [`atom!`]. It is a function so that the macro's many uses share one closure.
    #[inline]
    pub fn cached(cache: &OnceLock<Atom>, text: &str) -> Atom {
        *cache.get_or_init(move || Atom::new(text))
    }

    /// About how much memory all atoms take.
    pub fn bytes() -> usize {
        ATOMS.texts.count() * USUAL_BYTES + ATOMS.long_bytes.load(Relaxed)
    }

    /// The atom's text.
    #[inline]
    pub fn as_str(self) -> &'static str {
        ATOMS.texts[self.0 as usize]
    }

    #[inline]
    pub(super) const fn index(self) -> u32 {
        self.0
    }

    #[inline]
    pub(super) const fn from_index(index: u32) -> Atom {
        Atom(index)
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A name and an arity: what identifies a compound term or a predicate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Functor {
    /// The name.
    pub name: Atom,
    /// The number of arguments.
    pub arity: u32,
}

impl Functor {
    /// The most arguments that a compound term can have.
    pub const MAX_ARITY: usize = (1 << 20) - 1;
    /// The list constructor, `'.'/2`.
    pub const CONS: Functor = Functor::new(Atom::DOT, 2);

    /// The functor `name/arity`.
    #[inline]
    pub const fn new(name: Atom, arity: usize) -> Functor {
        Functor { name, arity: arity as u32 }
    }
}

impl fmt::Display for Functor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.name, self.arity)
    }
}

impl fmt::Debug for Functor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
