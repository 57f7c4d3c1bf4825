//! Any bytes are read to their end, each error can be shown, and each term reads back.

#![no_main]

use hornbeam::internals::syntax::{self, Ops, Reader, WriteOptions};
use hornbeam::internals::term::{Atom, Heap, Stored};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (ops, mut heap) = (Ops::default(), Heap::default());
    let options = WriteOptions { quoted: true, ..WriteOptions::default() };
    let mut reader = Reader::new(text, Atom::new("fuzz.pl"));
    while let Some(read) = reader.read(&mut heap, &ops) {
        match read {
            Ok(term) => {
                let written = syntax::write(heap.term(term), &ops, &options);
                let again = syntax::parse(&written, &ops);
                assert!(again == Ok(Stored::new(heap.term(term))), "{written}");
                reader.variables().for_each(drop);
            }
            Err(error) => drop(error.diagnostic().to_string()),
        }
    }
    // A loader takes runs of facts by a path of their own.
    let mut reader = Reader::new(text, Atom::new("fuzz.pl"));
    while reader.facts(|_| true).is_some() || reader.read(&mut heap, &ops).is_some() {}
    reader.warning();
});
