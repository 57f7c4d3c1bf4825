//! The databases that a query can be for.

use crate::options::choices;

choices! {
    /// The database that an exported query is for. `"duckdb".parse()` gives one.
    #[non_exhaustive]
    Dialect {
        /// SQLite 3.35 or later
        Sqlite = "sqlite",
        /// PostgreSQL 12 or later
        Postgresql = "postgresql" | "postgres",
        /// DuckDB 1.2 or later
        Duckdb = "duckdb",
    }
}
