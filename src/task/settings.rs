//! Every setting, declared once with its type, default and help.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;

pub use super::choices::{
    ConstructBottom, CoverLoop, Evalfn, Negatives, ProofStrategy, Refine, RlsType, ScsType, Search,
    TreeType, WhyNot,
};
use super::ensembles::*;
pub use super::ensembles::{ClassWeights, TestSampleSize};
use super::kinds::*;
use super::tilde::*;
pub use super::tilde::{Discretize, Heuristic, Pruning, Smoothing, Stopping, TildeMode};
use crate::syntax::{self, Ops};
use crate::term::{Atom, Stored, Term, Value};

/// What is declared of a setting.
pub struct SettingSpec {
    /// Its name.
    pub name: &'static str,
    /// Its default, as Prolog text, unless it starts unset.
    pub default: Option<&'static str>,
    /// What it does.
    pub help: &'static str,
    store: fn(&mut Settings, Term<'_>) -> SettingResult<()>,
}

impl SettingSpec {
    /// The values that it takes, in words.
    pub fn kind(&self) -> String {
        let unbound = Stored::build(|heap| heap.var());
        (self.store)(&mut Settings::blank(), unbound.term()).err().unwrap_or_default()
    }
}

/// The settings of one kind of learner.
pub struct SettingGroup {
    /// Its heading in the reference page.
    pub title: &'static str,
    /// Which learners read them.
    pub readers: &'static str,
    /// The settings.
    pub settings: &'static [SettingSpec],
}

/// The declaration of the setting that is stored at a path of fields.
macro_rules! declared {
    ($($help:literal)+, $($group:ident.)? [$name:ident], $read:path $(, $default:literal)?) => {
        SettingSpec {
            name: stringify!($name),
            default: [$(Some($default),)? None][0],
            help: concat!($($help),+).trim_ascii(),
            store: |settings, term| $read(term).map(|value| settings.$($group.)?$name = value.into()),
        }
    };
}

macro_rules! settings {
    (
        $($(#[doc = $help:literal])+ $name:ident: $type:ty = $read:path $(, $default:literal)?;)*
        $(group $group:ident: $struct:ident = $title:literal, $readers:literal {
            $($(#[doc = $own_help:literal])+ $own:ident: $own_type:ty = $own_read:path $(, $own_default:literal)?;)*
        })*
    ) => {
        /// The settings of a task. Change them through [`Settings::set`].
        #[derive(Clone)]
        pub struct Settings {
            $($(#[doc = $help])+ pub $name: $type,)*
            $(#[doc = $readers] pub $group: $struct,)*
            /// Each value as it was written, users' own settings included.
            pub(crate) written: Arc<IndexMap<Atom, Stored>>,
        }

        $(#[doc = $readers]
        #[derive(Clone, Default)]
        pub struct $struct {
            $($(#[doc = $own_help])+ pub $own: $own_type,)*
        })*

        impl Settings {
            fn blank() -> Settings {
                Settings { $($name: Default::default(),)* $($group: Default::default(),)* written: Arc::default() }
            }
        }

        /// The settings that have an effect.
        pub const GROUPS: &[SettingGroup] = &[
            SettingGroup {
                title: "General",
                readers: "These concern the task, its proofs and its reports, or several kinds of learner.",
                settings: &[$(declared!($($help)+, [$name], $read $(, $default)?),)*],
            },
            $(SettingGroup {
                title: $title,
                readers: $readers,
                settings: &[$(declared!($($own_help)+, $group.[$own], $own_read $(, $own_default)?),)*],
            },)*
        ];
    };
}

/// Every setting that has an effect.
pub fn declared() -> impl Iterator<Item = &'static SettingSpec> {
    GROUPS.iter().flat_map(|group| group.settings)
}

settings! {
    /// The megabytes that coverage caches may take. Less is slower, and gives the same theory; `optimal` stops when they are full.
    cache_memory: usize = count::<0>, "1024";
    /// The classes that a tree predicts. Unset, they are those of the examples.
    classes: Vec<Value> = constants;
    /// The most constants that `foil`, `beam`, `genetic` and the ensembles try in the `#` places of one mode, and the most thresholds that a tree calls a rule with.
    constants: usize = count::<1>, "128";
    /// The argument of the examples that a tree predicts, and that a feature ignores.
    dependent: Option<usize> = count::<1>;
    /// The deepest that any call may nest. Unset, only literals of learnt clauses count, up to 10.
    depth: Option<usize> = count::<1>;
    /// Adds negatives, up to a million: every other atom of the head's types, or each input with the others' answers.
    derive_negatives: Negatives = named::<Negatives>, "none";
    /// The file that `write_features/0` writes.
    featurefile: Option<String> = file;
    /// How many of the clauses that were hardest to match are listed in the report. Set, learning is on one thread.
    hardest: Option<usize> = count::<1>;
    /// Whether a test in a tree, an ensemble or a rule of `mdl` may have a head argument's value as a constant.
    head_constants: bool = flag, "true";
    /// The inferences that one background call may take.
    inferences: usize = count::<1>, "5000000";
    /// Whether `induce_clauses` and `induce_tree` ask the user at each step.
    interactive: bool = flag, "false";
    /// The most literals that one refinement from the modes adds. A test of `induce_tree` has up to 10.
    lookahead: usize = count::<1>, "1";
    /// How the counts in a tree's leaf become probabilities.
    m_estimate: Smoothing = smoothing, "none";
    /// The substitutions that a hard covering test samples in a search. Unset, it is exact.
    match_samples: Option<usize> = count::<1>;
    /// Whether `show(train_pos)` and its like call `aleph_portray/1`.
    portray_examples: bool = flag, "false";
    /// Whether `show(hypothesis)` calls `aleph_portray(hypothesis)`.
    portray_hypothesis: bool = flag, "false";
    /// Whether literals are shown by `aleph_portray/1` or as `text/2` declares.
    portray_literals: bool = flag, "false";
    /// Whether `show(search)` calls `aleph_portray(search)`.
    portray_search: bool = flag, "false";
    /// The literals on each line of a printed clause.
    print: usize = count::<1>, "4";
    /// The seconds after which a background call fails, at 20 million inferences a second.
    prooftime: f64 = not_negative, "inf";
    /// The share of examples that `tilde/0` holds out for testing.
    random_test_set: f64 = fraction, "0";
    /// The millions of steps that `optimal`, `foil`, `beam` or `genetic` may take. Unset, it is 3000, which is up to about a minute, or has no limit under `--time-limit`.
    search_work: Option<usize> = count::<1>;
    /// Whether the settings, the clauses found and the report are appended to `recordfile`.
    record: bool = flag, "false";
    /// The file for `record`.
    recordfile: Option<String> = file;
    /// The file that `write_rules/0` writes.
    rulefile: Option<String> = file;
    /// The number of the first constant that replaces a variable in a positive.
    skolemvars: usize = count::<0>, "10000";
    /// The files of negatives to test the theory on.
    test_neg: Vec<String> = files;
    /// The files of positives to test the theory on.
    test_pos: Vec<String> = files;
    /// The threads to learn on, of which 256 are used at most. Unset, there is one for each core.
    threads: Option<usize> = count::<1>;
    /// Whether a Tilde tree predicts classes or numbers.
    tilde_mode: TildeMode = named::<TildeMode>, "classify";
    /// The files of negatives, in place of the `.n` file.
    train_neg: Option<Vec<String>> = files;
    /// The files of positives, in place of the `.f` file.
    train_pos: Option<Vec<String>> = files;
    /// What the leaves of `induce_tree` predict; unset, a class. Set, `hornbeam learn` runs that.
    tree_type: Option<TreeType> = named::<TreeType>;
    /// 1 or more prints every bottom clause and candidate, on one thread.
    verbosity: usize = count::<0>, "0";
    /// The sets, `training` or `testing`, whose predictions an ACE task writes; `distribution` gives probabilities.
    write_predictions: Vec<Atom> = names, "[]";

    group rules: RuleSettings = "Rules", "The learner `rules` reads these. `foil`, `beam` and `genetic` obey those that say which clauses are acceptable." {
        /// Whether `induce` also explains a seed by learning the predicates marked `abducible/1`.
        abduce: bool = flag, "false";
        /// The label `[P,N,L]` that a clause must beat.
        best: Option<[usize; 3]> = label;
        /// Whether `redundant/2` is asked about each literal of a bottom clause or a candidate.
        check_redundant: bool = flag, "false";
        /// Whether a bottom clause loses the literals that lead to none of its head's outputs.
        check_useless: bool = flag, "false";
        /// The most literals in a clause, counting the head and not `=`. No clause has over 250 in all.
        clauselength: usize = count::<1>, "4";
        /// How likely a random clause is to have each length.
        clauselength_distribution: Vec<(f64, usize)> = lengths;
        /// The most clauses in a theory of `induce_theory`.
        clauses: usize = count::<1>, "4";
        /// Whether `posonly` draws a value the more often, the more positives have it.
        condition: bool = flag, "false";
        /// Whether clauses must subsume the seed's bottom clause, only hold of the seed, or neither.
        construct_bottom: ConstructBottom = named::<ConstructBottom>, "saturation";
        /// How `rules` gathers clauses into a theory. Unset, it is `induce`. Each builtin of those names uses its own.
        cover_loop: CoverLoop = named::<CoverLoop>;
        /// The score of a clause.
        evalfn: Evalfn = named::<Evalfn>, "coverage";
        /// Whether to go on with clauses that cannot beat the best.
        explore: bool = flag, "false";
        /// Whether every acceptable clause is kept, for `show(good)` and `show(features)`.
        good: bool = flag, "false";
        /// The file that good clauses are appended to.
        goodfile: Option<String> = file;
        /// The number of random examples for `posonly`.
        gsamplesize: usize = between::<1, 10_000_000>, "100";
        /// The layers of new variables in a bottom clause.
        i: usize = count::<0>, "2";
        /// The percentage at which a positive counts in the scores of `progol`.
        inflate: f64 = positive, "101";
        /// The most times that one predicate may occur in a clause.
        language: usize = count::<1>, "inf";
        /// Whether the order of a search ignores how far a clause is over `noise` or under `minacc`.
        lazy_negs: bool = flag, "false";
        /// Whether a clause that breaks a constraint takes its parent's cover, without proof.
        lazy_on_contradiction: bool = flag, "false";
        /// Whether `cost/3` needs no counts, so that nothing is proved. So it is if it never reads them.
        lazy_on_cost: bool = flag, "false";
        /// The weight of the prior in `mestimate`. Unset, it is the square root of P + N.
        m: Option<f64> = not_negative;
        /// The most atoms in an abductive explanation.
        max_abducibles: usize = count::<1>, "2";
        /// The least P / (P + N) of an acceptable clause.
        minacc: f64 = fraction, "0.0";
        /// The fewest positives that an acceptable clause covers.
        minpos: usize = count::<0>, "1";
        /// The least share that an acceptable clause covers of the positives that its head does.
        minposfrac: f64 = fraction, "0";
        /// The least score of an acceptable clause.
        minscore: f64 = number, "-inf";
        /// The most moves in one try of a local search.
        moves: usize = count::<0>, "5";
        /// The most variables that occur only in a clause's body.
        newvars: usize = count::<0>, "inf";
        /// The most clauses that one search tries.
        nodes: usize = count::<1>, "5000";
        /// The most negatives that an acceptable clause covers.
        noise: usize = count::<0>, "0";
        /// Whether a bottom clause is cut down to the literals that it needs to exclude the negatives.
        nreduce_bottom: bool = flag, "false";
        /// The most clauses kept waiting to be refined.
        openlist: usize = count::<0>, "inf";
        /// Whether the literals of a bottom clause are shuffled, as far as the modes allow.
        permute_bottom: bool = flag, "false";
        /// The least share of the positives that a rule covers in the `ar` search.
        pos_fraction: f64 = fraction, "0";
        /// The shares of the classes, as `[P-pos,N-neg]`. Unset, they are those of the examples.
        prior: Option<f64> = prior;
        /// Whether types, refinements, `nodes`, `compression` and `posonly` are as in Progol. Its files set this.
        progol: bool = flag, "false";
        /// What it takes for a clause to cover an example; `user` asks `prove/2`.
        proof_strategy: ProofStrategy = named::<ProofStrategy>, "restricted_sld";
        /// Whether the learner `rules` ends by dropping each rule whose positives the others cover. A recursive theory keeps all.
        prune_rules: bool = flag, "false";
        /// Whether refinements come from the bottom clause, the modes (`auto`) or `refine/2` (`user`).
        refine: Refine = named::<Refine>, "false";
        /// How many times each seed is saturated and searched.
        resample: usize = count::<1>, "1";
        /// How the `rls` search moves.
        rls_type: RlsType = named::<RlsType>, "gsat";
        /// The seeds drawn at random for each clause. At 0 the seed is the first positive left.
        samplesize: usize = count::<0>, "0";
        /// The top percentage of clauses that `scs` counts as good.
        scs_percentile: f64 = percentage, "1";
        /// How sure `scs` is to draw a good clause.
        scs_prob: f64 = chance, "0.99";
        /// The number of clauses that `scs` draws. Unset, `scs_prob` and `scs_percentile` decide it.
        scs_sample: Option<usize> = count::<1>;
        /// Whether `scs` draws every clause alike, or favours the lengths that score well.
        scs_type: ScsType = named::<ScsType>, "blind";
        /// The strategy by which clauses are searched.
        search: Search = named::<Search>, "bf";
        /// The most seconds that one search takes.
        searchtime: f64 = not_negative, "inf";
        /// Whether a term repeated within a literal gets a variable each time, and equalities.
        splitvars: bool = flag, "false";
        /// Whether each search scores clauses on a random sample of the examples.
        subsample: bool = flag, "false";
        /// The size of the sample for `subsample`.
        subsamplesize: usize = count::<1>, "inf";
        /// How readily annealing moves to a lower score.
        temperature: f64 = positive, "1.0";
        /// Whether the clauses that scored as well as each rule of the learner `rules` are listed.
        ties: bool = flag, "false";
        /// The number of random starts of a local search.
        tries: usize = count::<1>, "10";
        /// The share of its values that a place must have in a type for `induce_modes` to give it that type.
        typeoverlap: f64 = fraction, "0.95";
        /// Whether a local search starts from every clause alike, rather than from every length alike.
        uniform_sample: bool = flag, "false";
        /// Whether later clauses may call those already learnt.
        updateback: bool = flag, "true";
        /// The chance that a move of `wsat` is random.
        walk: f64 = fraction, "0.5";
        /// How far to look for the setting that kept a positive from getting a rule. Unset, it is `brief` for `hornbeam learn`, and otherwise `off`.
        why_not: Option<WhyNot> = named::<WhyNot>;
    }

    group top_down: TopDownSettings = "Top-down searches", "These are for `foil`, `beam` and `genetic`." {
        /// The width up to which `beam` widens a search in which cover says nothing; less on large tasks.
        beam_widest: usize = between::<1, 2_000_000>, "262144";
        /// The clauses that `beam` keeps at each length, by each of its two scores.
        beam_width: usize = between::<1, 100_000>, "16";
        /// The times that `foil` goes back to a literal that it passed over, in one search.
        foil_backtracks: usize = count::<0>, "20";
        /// The most generations in one search of `genetic`. It ends once a third bring nothing better.
        genetic_generations: usize = count::<1>, "300";
        /// The niches of `genetic`, each with clauses that cover one positive. More than 10,000 count as that many.
        genetic_niches: usize = count::<1>, "16";
    }

    group optimal: OptimalSettings = "Smallest programs", "These are for `optimal`. Popper's bias sets the first four." {
        /// Whether a program may define predicates of its own.
        invent: bool = flag, "false";
        /// The most literals in a rule's body. Unset, it is one less than `clauselength`.
        max_body: Option<usize> = between::<1, 100>;
        /// The most recursive rules in a program, and one more than the most rules for invented predicates.
        max_clauses: usize = count::<1>, "2";
        /// The most variables in a rule, the head's included.
        max_vars: usize = between::<1, 16>, "16";
        /// Whether a program may cover negatives. Its cost is then its size plus its errors.
        noisy: bool = flag, "false";
    }

    group tree: TreeSettings = "Trees", "These are for `tree` and `aleph-tree`. The ensembles obey those that say which tests there are." {
        /// The share of the commonest class that makes a node of a Tilde tree a leaf.
        accuracy: f64 = fraction, "1";
        /// Whether an aggregate is also tried with a condition added to its query.
        aggregate_lookahead: bool = yes_or_no, "no";
        /// Whether a condition inside an aggregate may be an aggregate.
        aggregate_recursion: bool = yes_or_no, "no";
        /// Whether an aggregate higher in the tree is tried again with a condition added.
        aggregate_refinement: bool = yes_or_no, "no";
        /// Whether conditions inside aggregates come only from `rmode(agg:Literal)`.
        aggregate_refiners: bool = yes_or_no, "no";
        /// The confidence of the error estimates by which `induce_tree` prunes.
        confidence: f64 = chance, "0.95";
        /// The confidence level of C4.5's pruning of a Tilde tree. Lower prunes more.
        confidence_level: f64 = fraction, "0.25";
        /// The most thresholds for each `to_be_discretized`.
        discretization: usize = bounds, "bounds(10)";
        /// Where the thresholds of `to_be_discretized` go.
        discretize: Discretize = named::<Discretize>, "entropy";
        /// How many further refinements of every kind are tried with each test of a tree.
        exhaustive_lookahead: usize = between::<0, 20>, "0";
        /// The level at which a regression tree's split must be significant. 1 allows any.
        ftest: f64 = fraction, "0.05";
        /// The score of a test in a Tilde tree of classes. Unset, it is `gainratio` with rmodes and `gain` with modes.
        heuristic: Option<Heuristic> = named::<Heuristic>;
        /// How many lookaheads may follow each other in one test of a tree. Unset, it is 1, or 2 with modes where that is cheap.
        max_lookahead: Option<usize> = between::<0, 20>;
        /// The tests, not counting constants, beyond which a node leaves out those with the most joins and lookaheads. A tree from rmodes leaves out none.
        max_tests: usize = count::<1>, "3000";
        /// The least drop in impurity for which `induce_tree` splits a leaf.
        mingain: f64 = number, "0.05";
        /// The fewest examples in a leaf of a Tilde tree or an ensemble, or under a rule of `mdl` or `weighted`.
        minimal_cases: usize = count::<1>, "2";
        /// With `c45_probab` a tree's leaves show probabilities, and with `prolog_probab` its clauses do.
        output_options: Vec<Atom> = names, "[c45,prolog]";
        /// Whether `induce_tree` prunes classification and regression trees.
        prune_tree: bool = switch, "false";
        /// How a Tilde tree is cut back. Only `vsb` prunes a regression tree.
        pruning: Pruning = named::<Pruning>, "c45";
        /// The share of its tests that a node of a tree draws at random. Unset, it is all for `tree`, `sqrt` for `forest` and 0.3 for `boost`.
        query_sample_probability: Option<TestSampleSize> = share;
        /// The share of training examples that `vsb` pruning is validated on.
        random_validation_set: f64 = fraction, "0";
        /// With `chance`, a nearly pure node is a leaf if chance would give as good a test. Unset, it is `mincases` with rmodes and `chance` with modes.
        stopping_criterion: Option<Stopping> = named::<Stopping>;
        /// The most tests on the way to a leaf.
        tilde_maxdepth: usize = count::<0>, "inf";
    }

    group ensemble: EnsembleSettings = "Ensembles", "These are for `forest`, `boost`, `mdl` and `weighted`." {
        /// The share of the training examples that each tree of `boost` is grown on.
        bag_fraction: f64 = portion, "0.7";
        /// What an example of each class weighs in `forest`, `boost`, `mdl` and `weighted`. Unset, each weighs 1.
        class_weights: Option<ClassWeights> = class_weights;
        /// The probability from which `forest`, `boost` and `weighted` predict the positive of two classes, or the one named.
        cutoff: Option<(Option<Value>, f64)> = cutoff;
        /// The share of its Newton step that each tree of `boost` takes.
        learning_rate: f64 = portion, "0.1";
        /// The most rules of `mdl` and `weighted`. Unset, it is 25, or two for each class if that is more.
        max_rules: Option<usize> = count::<1>;
        /// The work that an ensemble spends on listing the refinements of its tests, in multiples of that of listing the first tests.
        refinement_effort: f64 = not_negative, "10";
        /// What `mdl` and `weighted` multiply the bits of a rule by. Lower gives more rules.
        rule_cost: f64 = not_negative, "1";
        /// The most leaves in a tree of `forest` or `boost`. Unset, it is 512 and 12.
        tree_leaves: Option<usize> = count::<2>;
        /// The trees of `forest` or `boost`. Unset, a forest has 100 to 300, and held-out examples say when boosting stops.
        trees: Option<usize> = between::<1, 100_000>;
    }

    group auto: AutoSettings = "Features and auto", "These are for `features` and `auto`." {
        /// The seconds that `auto` has for one model, unless `--time-limit` says. A limit makes the model depend on the machine's speed.
        auto_time: f64 = positive, "inf";
        /// The most joins along which `features` and `auto` aggregate.
        feature_joins: usize = count::<0>, "5";
        /// The most features that are constructed. If it is `inf`, `features` and `auto` stop at 4,000, and they never pass 100,000.
        max_features: usize = count::<1>, "inf";
        /// Whether `auto` keeps to one rule set, weighted or not, or one tree.
        readable: bool = flag, "false";
    }
}

/// Aleph's settings that only tuned its internals, and are accepted with no effect.
pub const WITHOUT_EFFECT: &[&str] = &[
    "cache_clauselength",
    "caching",
    "check_good",
    "lazy_bottom",
    "optimise_clauses",
    "refineop",
    "searchstrat",
    "stage",
    "store_bottom",
    "verbose",
    "version",
];

/// Why [`Settings::set`] had no effect.
#[derive(Debug, PartialEq)]
pub enum SettingError {
    /// The value is not of the kind described.
    Expected(String),
    /// There is no such setting. The value is kept for `setting/2`.
    Unknown,
}

fn read_default(text: &str) -> Stored {
    syntax::parse(text, &Ops::default()).expect("defaults are Prolog terms")
}

impl Default for Settings {
    fn default() -> Settings {
        static DEFAULTS: LazyLock<Settings> = LazyLock::new(|| {
            let mut settings = Settings::blank();
            for (name, default) in
                declared().filter_map(|declared| Some((declared.name, declared.default?)))
            {
                settings
                    .set(Atom::new(name), read_default(default).term())
                    .expect("defaults are legal");
            }
            settings
        });
        DEFAULTS.clone()
    }
}

impl Settings {
    /// Whether labels are numbers and not classes, in ACE's words or in Aleph's.
    pub fn predicts_numbers(&self) -> bool {
        self.tilde_mode == TildeMode::Regression
            || self.tree_type == Some(TreeType::Regression)
            || self.tree_type == Some(TreeType::Model) && self.rules.evalfn != Evalfn::Accuracy
    }

    /// Changes one setting.
    pub fn set(&mut self, name: Atom, value: Term<'_>) -> Result<(), SettingError> {
        let declared = declared().find(|declared| declared.name == name.as_str());
        if let Some(declared) = declared {
            (declared.store)(self, value).map_err(SettingError::Expected)?;
        }
        Arc::make_mut(&mut self.written).insert(name, Stored::new(value));
        let known = declared.is_some() || WITHOUT_EFFECT.contains(&name.as_str());
        if known { Ok(()) } else { Err(SettingError::Unknown) }
    }

    /// A copy in which some settings of the rule learners are changed.
    pub fn with(&self, change: impl FnOnce(&mut RuleSettings)) -> Settings {
        let mut changed = self.clone();
        change(&mut changed.rules);
        changed
    }

    /// Gives a setting its default again.
    pub fn reset(&mut self, name: Atom) {
        for (&other, value) in std::mem::take(self).written.iter() {
            if other != name {
                // Each was accepted before, or is the user's own.
                _ = self.set(other, value.term());
            }
        }
    }

    /// Where refinements come from. Without a bottom clause they cannot come from that.
    pub fn refinement(&self) -> Refine {
        match (self.rules.refine, self.rules.construct_bottom) {
            (Refine::Bottom, ConstructBottom::Reduction | ConstructBottom::Never) => Refine::Auto,
            (refine, _) => refine,
        }
    }

    /// That many threads.
    pub fn thread_pool(&self) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.thread_count())
            .build()
            .expect("threads start")
    }

    /// The threads to learn on.
    pub fn thread_count(&self) -> usize {
        /// More than this only cost memory.
        const MOST: usize = 256;
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.threads.unwrap_or_else(cores).min(MOST)
    }

    /// The bytes that coverage caches may take.
    pub fn cache_bytes(&self) -> usize {
        self.cache_memory.saturating_mul(1 << 20)
    }

    /// Each setting that has a value, with that value as it was written.
    pub fn values(&self) -> impl Iterator<Item = (Atom, &Stored)> {
        self.written.iter().map(|(&name, value)| (name, value))
    }
}
