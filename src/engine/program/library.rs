//! The builtins and library predicates, which every version of a program shares.
//!
//! A short run uses few of them, so each is read from its source only when it is needed.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::OrderedMap;
use crate::atom;
use crate::engine::store::{Clause, Predicate, Procedure};
use crate::engine::{AttributeHook, Builtins, End, HelpTopics, Native, clause_parts};
use crate::syntax::{Ops, Reader};
use crate::term::{Atom, Functor, Heap, Stored, Term};

/// The control constructs and builtins of ISO 13211-1, by arity.
const PROTECTED: [&str; 6] = [
    "! true fail halt nl repeat flush_output at_end_of_stream",
    "call \\+ once throw halt var nonvar atom number integer float atomic compound callable \
     ground asserta assertz retract retractall abolish current_predicate current_input \
     current_output set_input set_output close flush_output at_end_of_stream get_char peek_char \
     put_char nl get_code peek_code put_code get_byte peek_byte put_byte read write writeq \
     write_canonical",
    ", ; | -> *-> : call = \\= == \\== @< @=< @> @>= is =:= =\\= < =< > >= =.. copy_term clause \
     unify_with_occurs_check subsumes_term term_variables sort keysort close stream_property \
     set_stream_position get_char peek_char put_char get_code peek_code put_code get_byte \
     peek_byte put_byte read read_term write writeq write_canonical write_term char_conversion \
     current_char_conversion atom_length atom_chars atom_codes char_code number_chars \
     number_codes set_prolog_flag current_prolog_flag",
    "call catch compare functor arg findall bagof setof open read_term write_term op current_op \
     atom_concat",
    "call open",
    "call sub_atom",
];

/// The predicates of one name. Their clauses are read when one is first looked up.
#[derive(Default)]
struct NameGroup {
    natives: SmallVec<[Arc<Native>; 2]>,
    /// Runs of clauses. A run replaces an earlier run's or a native predicate of the same arity.
    texts: SmallVec<[&'static str; 2]>,
    predicates: OnceLock<Vec<Predicate>>,
    /// The library that a program must import to see them.
    optional: Option<Atom>,
}

fn read_each(text: &str, mut each: impl FnMut(Term<'_>)) {
    let (mut reader, mut heap) = (Reader::new(text.as_bytes(), atom!("library")), Heap::default());
    while let Some(term) = reader.read(&mut heap, &Ops::default()) {
        each(heap.term(term.unwrap_or_else(|error| panic!("library: {error}"))));
        heap.truncate(0);
    }
}

impl NameGroup {
    fn read(&self, name: Atom) -> Vec<Predicate> {
        let native = |native: &Arc<Native>| {
            (native.functor, Predicate::new(native.functor, Procedure::Native(Arc::clone(native))))
        };
        let mut predicates: OrderedMap<Functor, Predicate> =
            self.natives.iter().map(native).collect();
        for text in &self.texts {
            let mut run: OrderedMap<Functor, Predicate> = OrderedMap::default();
            read_each(text, |clause| {
                let functor = clause_parts(clause).0.functor().filter(|head| head.name == name);
                let functor =
                    functor.unwrap_or_else(|| panic!("library: a head must be {name}(…)"));
                let predicate = run.entry(functor).or_insert_with(|| Predicate::empty(functor));
                predicate.clauses_mut().add(Clause::new(Stored::new(clause), None), End::Back);
            });
            predicates.extend(run);
        }
        predicates.into_values().collect()
    }

    #[inline]
    fn predicates(&self, name: Atom) -> &[Predicate] {
        self.predicates.get_or_init(|| self.read(name))
    }
}

/// Cuts a source into runs of clauses with one name, or of directives, whose name is `:-`.
///
/// It goes by the lines that are not indented, so that nothing has to be read at the start.
fn runs(source: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = memchr::memchr_iter(b'\n', source.as_bytes()).map(|end| end + 1);
    let starts = [0].into_iter().chain(lines).filter_map(|at| {
        let line = source[at..].strip_prefix('\'').unwrap_or(&source[at..]);
        let name = &line[..line.bytes().position(|byte| b"'(). \t\r\n%]".contains(&byte))?];
        (!name.is_empty()).then_some((at, name))
    });
    let mut starts = starts.peekable();
    std::iter::from_fn(move || {
        let (start, name) = starts.next()?;
        while starts.next_if(|next| next.1 == name && name != ":-").is_some() {}
        Some((name, &source[start..starts.peek().map_or(source.len(), |next| next.0)]))
    })
}

pub(in crate::engine) struct Library {
    families: OrderedMap<Atom, NameGroup>,
    protected: HashSet<Functor>,
    meta_directives: Vec<&'static str>,
    /// The heads that those directives declare, which are read on first use.
    meta_heads: OnceLock<HashMap<Functor, Stored>>,
    /// The predicates that the library declares dynamic.
    pub(super) hooks: Vec<Functor>,
    pub(super) topics: Vec<HelpTopics>,
    pub(super) solvers: Vec<(Atom, AttributeHook)>,
    sources: Vec<&'static str>,
}

/// Gives each item of a directive such as `:- dynamic a/1, b/2`.
fn read_declared(directive: &str, mut each: impl FnMut(Term<'_>)) {
    read_each(directive, |term| {
        term.args().flat_map(Term::args).flat_map(Term::conjuncts).for_each(&mut each);
    });
}

impl Library {
    pub(super) fn new(mut builtins: Builtins) -> Library {
        let protected = PROTECTED.iter().enumerate().flat_map(|(arity, names)| {
            names.split(' ').map(move |name| Functor::new(Atom::new(name), arity))
        });
        let (families, meta_directives, meta_heads, hooks, topics, solvers, sources) =
            Default::default();
        let protected = protected.collect();
        let mut library = Library {
            families,
            protected,
            meta_directives,
            meta_heads,
            hooks,
            topics,
            solvers,
            sources,
        };
        library.families.reserve(3 * builtins.natives.len());
        let optional = std::mem::take(&mut builtins.optional);
        library.add(builtins, None);
        optional.into_iter().for_each(|(name, builtins)| library.add(builtins, Some(name)));
        library
    }

    fn add(&mut self, builtins: Builtins, optional: Option<Atom>) {
        let Builtins { natives, sources, topics, solvers, .. } = builtins;
        let new = || NameGroup { optional, ..NameGroup::default() };
        for native in natives {
            let family = self.families.entry(native.functor.name).or_insert_with(new);
            family.natives.push(Arc::new(native));
        }
        for (name, text) in sources.iter().copied().flat_map(runs) {
            if name != ":-" {
                self.families.entry(Atom::new(name)).or_insert_with(new).texts.push(text);
            } else if text.starts_with(":- meta_predicate") {
                self.meta_directives.push(text);
            } else {
                assert!(text.starts_with(":- dynamic"), "library: unknown directive {text}");
                read_declared(text, |item| self.hooks.push(indicated(item).expect("Name/Arity")));
            }
        }
        self.sources.extend(sources);
        self.topics.extend(topics);
        self.solvers.extend(solvers);
    }

    /// The library that a program must import to see the predicates of this name.
    pub(super) fn optional(&self, name: Atom) -> Option<Atom> {
        self.families.get(&name)?.optional
    }

    #[inline]
    pub fn get(&self, functor: Functor) -> Option<&Predicate> {
        let family = self.families.get(&functor.name)?;
        family.predicates(functor.name).iter().find(|predicate| predicate.functor == functor)
    }

    pub fn native(&self, functor: Functor) -> Option<&Arc<Native>> {
        if let Procedure::Native(native) = &self.get(functor)?.body { Some(native) } else { None }
    }

    /// The head that declares which arguments of a predicate are goals.
    pub fn meta(&self, functor: Functor) -> Option<Term<'_>> {
        let heads = self.meta_heads.get_or_init(|| {
            let mut heads = HashMap::default();
            for directive in &self.meta_directives {
                read_declared(directive, |head| {
                    heads.extend(head.functor().map(|functor| (functor, Stored::new(head))));
                });
            }
            heads
        });
        heads.get(&functor).map(Stored::term)
    }

    #[inline]
    pub fn is_protected(&self, functor: Functor) -> bool {
        self.protected.contains(&functor) || (functor.name == Atom::CALL && functor.arity > 0)
    }

    /// Whether this is a dynamic predicate in which the library keeps its own data.
    pub(super) fn is_private(&self, functor: Functor) -> bool {
        self.hooks.contains(&functor) && functor.name.as_str().starts_with('$')
    }

    pub(super) fn functors(&self) -> impl Iterator<Item = Functor> {
        let predicates = self.families.iter().flat_map(|(&name, family)| family.predicates(name));
        predicates.map(|predicate| predicate.functor)
    }

    pub(super) fn help(&self, functor: Functor) -> Option<String> {
        if let Some(native) = self.native(functor) {
            return (!native.help.is_empty()).then(|| native.help.to_string());
        }
        let mut comments = self.sources.iter().flat_map(|source| source.split("\n%!").skip(1));
        let comment = comments.find(|comment| documents(comment.trim_start(), functor))?;
        let (modes, rest) = comment.split_once('\n')?;
        let lines = rest.lines().map_while(|line| line.strip_prefix('%')).map(str::trim);
        let meaning = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
        Some(format!("{}: {meaning}", modes.trim().trim_end_matches('.')))
    }
}

fn indicated(term: Term<'_>) -> Option<Functor> {
    let [name, arity] = term.matching(Atom::SLASH)?;
    Some(Functor::new(name.as_atom()?, arity.as_int()? as usize))
}

/// Whether a comment starts with the modes of this predicate, such as `last(?List, ?Last)`.
fn documents(comment: &str, functor: Functor) -> bool {
    let Some(rest) = comment.strip_prefix(functor.name.as_str()) else { return false };
    match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
        Some((modes, _)) => modes.split(',').count() == functor.arity as usize,
        None => functor.arity == 0 && rest.starts_with([' ', '.', '\n']),
    }
}
