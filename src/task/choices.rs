//! The settings whose values are names.

use crate::options::choices;

choices! {
    /// Where negatives come from, besides the task's files.
    Negatives {
        /// Nowhere.
        Given = "none",
        /// Every atom of the head's types that is not a positive.
        ClosedWorld = "closed_world",
        /// Each input with the answers of the others.
        OneAnswer = "one_answer",
    }
}

choices! {
    /// How far to look for the reason that a positive got no rule.
    WhyNot {
        /// Not at all.
        Off = "off",
        /// For one clause, at a small share of the cost of learning.
        Brief = "brief",
        /// For several, for up to half a minute.
        Full = "full",
    }
}

choices! {
    /// How clauses are searched. Some names are shorthand for a score as well.
    Search {
        /// Shorter first.
        BreadthFirst = "bf" | "ida",
        /// Longer first.
        DepthFirst = "df",
        /// Higher score first.
        Heuristic = "heuristic" | "compression" | "posonly" | "user",
        /// With a beam that doubles (Quinlan and Cameron-Jones 1995).
        IterativeBeam = "ibs",
        /// With ever more occurrences of each predicate (Camacho 2000).
        IterativeLanguage = "ils",
        /// With ever longer clauses.
        IterativeDeepening = "id",
        /// For integrity constraints.
        Constraints = "ic",
        /// For every clause that covers enough positives.
        AssociationRules = "ar",
        /// Among clauses drawn at random (Srinivasan 2000).
        Stochastic = "scs",
        /// By local moves from random clauses.
        Local = "rls",
        /// By a Metropolis chain.
        MarkovChain = "mcmc",
        /// Not at all: the bottom clause is the result.
        Skipped = "false",
    }
}

choices! {
    /// How a clause is scored.
    #[allow(missing_docs)]
    Evalfn {
        Coverage = "coverage",
        Compression = "compression",
        Accuracy = "accuracy",
        Laplace = "laplace",
        MEstimate = "mestimate",
        AutoM = "auto_m",
        PseudoBayes = "pbayes",
        Wracc = "wracc",
        Entropy = "entropy",
        Gini = "gini",
        PosOnly = "posonly",
        User = "user",
        /// Scores only the leaves of trees.
        Spread = "sd" | "mse",
    }
}

choices! {
    /// Where a clause's refinements come from.
    Refine {
        /// The bottom clause.
        Bottom = "false",
        /// The modes.
        Auto = "auto",
        /// `refine/2`.
        User = "user",
    }
}

choices! {
    /// How the seed bounds a search.
    ConstructBottom {
        /// Clauses subsume its bottom clause.
        Saturation = "saturation",
        /// Clauses hold of it, and no bottom clause is built.
        Reduction = "reduction",
        /// It does not.
        Never = "false",
    }
}

choices! {
    /// How a local search picks its next move.
    RlsType {
        /// To the best neighbour.
        Gsat = "gsat",
        /// Likewise, or now and then to any that is promising.
        Wsat = "wsat",
        /// Best first, outwards from the start (Železný, Srinivasan and Page 2002).
        Rrr = "rrr",
        /// To a random neighbour, the less often the worse it is.
        Anneal = "anneal",
    }
}

choices! {
    /// How the lengths of random clauses are chosen.
    ScsType {
        /// So that every clause is as likely.
        Blind = "blind",
        /// By how often a sample of each length scores well.
        Informed = "informed",
    }
}

choices! {
    /// What it means for a clause to cover an example.
    ProofStrategy {
        /// The proof starts with the clause.
        Restricted = "restricted_sld",
        /// The example follows from the background, the theory and the clause.
        Sld = "sld",
        /// `prove/2` says so.
        User = "user",
    }
}

choices! {
    /// What the leaves of `induce_tree` predict.
    TreeType {
        /// The commonest class.
        Classification = "classification",
        /// A class, drawn by its share.
        ClassProbability = "class_probability",
        /// A number, drawn from a normal distribution.
        Regression = "regression",
        /// What one of the `model/1` predicates says.
        Model = "model",
    }
}

choices! {
    /// How a theory is put together from searches.
    CoverLoop {
        /// Seeds are the positives not yet covered, and only those count in scores.
        Induce = "induce",
        /// Seeds are the positives not yet covered, and all positives count.
        InduceCover = "induce_cover",
        /// Every positive is a seed, and keeps the best clause that covers it.
        InduceMax = "induce_max",
        /// Like `InduceCover`, but it keeps every acceptable clause, and stops at `max_features`.
        InduceFeatures,
    }
}
