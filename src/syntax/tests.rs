//! Expected texts are those of SWI-Prolog 9, except where a test says otherwise.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::term::{Atom, Cell, Heap, Stored};

fn canonical(text: &str) -> String {
    let ops = Ops::default();
    let options = WriteOptions { quoted: true, ignore_ops: true, ..WriteOptions::default() };
    write(
        parse(text, &ops).unwrap_or_else(|error| panic!("{text}: {error}")).term(),
        &ops,
        &options,
    )
}

/// Each clause as `writeq` writes it, or the line, column and cause of its error.
fn read_all(text: &[u8]) -> Vec<Result<String, (u32, u32, ErrorCause)>> {
    let (ops, mut heap) = (Ops::default(), Heap::default());
    let mut reader = Reader::new(text, Atom::new("test.pl"));
    std::iter::from_fn(|| {
        Some(match reader.read(&mut heap, &ops)? {
            Ok(term) => Ok(writeq(heap.term(term), &ops)),
            Err(error) => Err((error.location.line, error.location.column, error.problem)),
        })
    })
    .collect()
}

#[test]
fn reads_operators_numbers_and_quotes() {
    for (text, expected) in [
        ("a:-b,c;d->e", ":-(a,;(','(b,c),->(d,e)))"),
        ("a->(b,c;d)", "->(a,;(','(b,c),d))"),
        ("f(a:b:-c,d)", "f(:-(:(a,b),c),d)"),
        ("1-2-3", "-(-(1,2),3)"),
        ("- 1", "-(1)"),
        ("-1+2", "+(-1,2)"),
        ("a- - -1", "-(a,-(-1))"),
        ("-(2)^2", "^(-(2),2)"),
        ("- (1)^2", "-(^(1,2))"),
        (r"\+a=b", r"\+(=(a,b))"),
        ("- = a", "=(-,a)"),
        ("* = *", "=(*,*)"),
        ("- mod b", "mod(-,b)"),
        ("mod mod mod", "mod(mod,mod)"),
        ("f(+,-,:-)", "f(+,-,:-)"),
        (":- dynamic a/1, table/2", ":-(dynamic(','(/(a,1),/(table,2))))"),
        ("[a,b|[ ]]", "[a,b]"),
        ("{}(a,b)", "{}(a,b)"),
        ("[1e10,1E5,1.5e-3,0'a,0''',0' ,0'\\n]", "[10000000000.0,100000.0,0.0015,97,39,32,10]"),
        ("[16'ff,0xff,0o17,0b101,-99999999999999999999]", "[255,255,15,5,-99999999999999999999]"),
        (r"'it''s \x41\\101\\u00e9\s'", r"'it\'s AAé '"),
        ("f(`ab`,\"ab\",é,'É')", "f([97,98],\"ab\",é,'É')"),
    ] {
        assert_eq!(canonical(text), expected, "{text}");
    }
}

#[test]
fn writes_as_swi_prolog_does() {
    let ops = Ops::default();
    let texts = r#"- 1   - -1   - - 1   -a   - -a   1-(2-3)   a- -1   2** -1   (- 2)^2   -2^2   - 2^2
        f((a:-b))   f((a,b))   [-]   - (-)   \+ (a,b)   \+[a]   f(x)is[1]   1 rem 2   a is [1]
        (a,b)mod(c,d)   a=(\+)   (:-):-(:-)   {a,b}   [a|b]   a|b   f(',','|',;)   dynamic a,b
        :-dynamic a/1   1.0e+22   1.0e-7   1.0e+15   0.0001   1.0Inf   -0.0   p:- \+a   '.'   '/*'
        'a\nb\t\\ \' \x1\ \x7F\'   "a\"b'"   (-)=a   1* -1   a-{b}   [](a)   f(:-,a)"#;
    for text in texts.lines().flat_map(|line| line.trim().split("   ")) {
        assert_eq!(writeq(parse(text, &ops).unwrap().term(), &ops), text);
    }
    let numbered = parse("'$VAR'(1)=['$VAR'(0)|'$VAR'(26)]", &ops).unwrap();
    assert_eq!(writeq(numbered.term(), &ops), "B=[A|A1]");
}

#[test]
fn lays_out_clauses_as_swi_prolog_does() {
    let expected = r"p(A, B) :-
    q(A, C, _),
    \+ r(C),
    (   a(B)
    ->  b,
        c
    ;   d(A),
        \+ ( e,
             f
           )
    ;   g
    *-> h
    ),
    A=[1, 2|D],
    B is D+1*2.
";
    let ops = Ops::default();
    assert_eq!(portray_clause(parse(expected, &ops).unwrap().term(), &ops), expected);
}

#[test]
fn reads_files_as_people_save_them() {
    let clean = read_all(b"a(1).\nb('x\ny').\n");
    assert_eq!(clean.len(), 2);
    assert_eq!(read_all(b"\xef\xbb\xbfa(1).% \xe9\xff\r\n/* \xe9 */b('x\r\ny')."), clean);
    assert_eq!(read_all(b"a(1).\r\nb('x\r\ny').\r\n\x1a"), clean);
}

#[test]
fn goes_on_after_each_error() {
    let text = b"a(1 2).\nb(1).\nc(.\nd('\xe9').\ne :- a=b=c.\nf(it's).\ng('x').\nh(1)).\ni(1";
    let expected = [
        Err((1, 5, ErrorCause::OperatorExpected)),
        Ok("b(1)".into()),
        Err((3, 3, ErrorCause::UnexpectedEnd)),
        Err((4, 3, ErrorCause::NotUtf8)),
        Err((5, 9, ErrorCause::PriorityClash)),
        Err((6, 5, ErrorCause::RunawayQuote)),
        Ok("g(x)".into()),
        Err((8, 5, ErrorCause::Unexpected(')'))),
        Err((9, 1, ErrorCause::EndOfFile)),
    ];
    assert_eq!(read_all(text), expected);
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["% é", "", "a(1, 2 3).", ""].join(end);
        let error = super::parse(&text, &Ops::default()).unwrap_err();
        assert_eq!((error.location.line, error.location.column), (3, 8), "{end:?}");
    }
}

#[test]
fn a_usual_slip_is_named() {
    for (text, problem) in [
        ("a(X) :- X <= 3.", ErrorCause::AtMost),
        ("a(X) :- X => 3.", ErrorCause::AtLeast),
        (":- set(i, 2)\n:- set(noise, 0).", ErrorCause::SecondNeck),
        ("a(X) :- X=-1.", ErrorCause::TouchingSymbols),
        ("rmode(3:#(C: c(C), p(C))).", ErrorCause::TouchingSymbols),
        ("// the facts\na(1).", ErrorCause::ForeignComment),
        ("# the facts\na(1).", ErrorCause::ForeignComment),
        ("a(X) :- X != 3.", ErrorCause::Unequal),
        ("a(1).b(2).", ErrorCause::InnerDot),
        ("file(data.csv).", ErrorCause::InnerDot),
        ("a :- not b.", ErrorCause::BareNot),
        ("Élève(a).", ErrorCause::CapitalName),
        ("parent (a, b).", ErrorCause::SpaceBeforeBracket),
        ("place(3rd).", ErrorCause::DigitFirst),
        ("a(1)\nb(2).", ErrorCause::OperatorExpected),
        ("a(X) :- X (1).", ErrorCause::OperatorExpected),
    ] {
        assert_eq!(parse(text, &Ops::default()).unwrap_err().problem, problem, "{text}");
    }
}

#[test]
fn an_error_shows_its_place_and_a_short_line() {
    let text = format!("a.\nf({}b c).", "x,".repeat(5000));
    let mut reader = Reader::new(text.as_bytes(), Atom::new("test.pl"));
    let mut read = || reader.read(&mut Heap::default(), &Ops::default()).unwrap();
    read().unwrap();
    let shown = read().unwrap_err().diagnostic().to_string();
    assert!(shown.starts_with("error: test.pl:2:10005: syntax error"), "{shown}");
    assert!(shown.contains("x,b c).") && shown.len() < 400, "{shown}");
}

/// SWI-Prolog reads 376 here.
#[test]
fn digits_with_an_underscore_are_an_atom() {
    let (ops, mut heap) = (Ops::default(), Heap::default());
    let mut reader = Reader::new(b"f(37_6, 3_76).", Atom::new("test.pl"));
    let term = reader.read(&mut heap, &ops).unwrap().unwrap();
    assert_eq!(writeq(heap.term(term), &ops), "f('37_6','3_76')");
    assert_eq!(reader.warning().unwrap().location.unwrap().column, 3);
}

#[test]
fn deep_terms_need_no_stack() {
    let ops = Ops::default();
    let depth = 200_000;
    for text in ["f([".repeat(depth) + "a" + &"])".repeat(depth), "a,".repeat(depth) + "a"] {
        assert!(writeq(parse(&text, &ops).unwrap().term(), &ops) == text);
    }
}

fn any_name() -> impl Strategy<Value = Atom> {
    let names = r"a f - + * = , | ; -> :- \+ ^ mod is dynamic [] {} . ! $ # fact e A";
    let known = prop::sample::select(names.split(' ').map(String::from).collect::<Vec<_>>());
    prop_oneof![5 => known, 1 => "(?s).{0,3}"].prop_map(|name| Atom::new(&name))
}

fn any_term() -> impl Strategy<Value = Stored> {
    let leaf = prop_oneof![
        4 => any_name().prop_map(|name| Stored::build(|_| name.into())),
        2 => (-2..3i64).prop_map(|n| Stored::build(|heap| heap.int(n))),
        1 => any::<i128>().prop_map(|n| Stored::build(|heap| heap.big(&n.into()))),
        1 => any::<f64>().prop_map(|x| Stored::build(|_| Cell::float(x))),
        1 => "(?s).{0,3}".prop_map(|text| Stored::build(|heap| heap.string(&text))),
        1 => Just(Stored::build(Heap::var)),
    ];
    leaf.prop_recursive(5, 24, 2, |inner| {
        (any_name(), prop::collection::vec(inner, 1..4)).prop_map(|(name, args)| {
            Stored::build(|heap| {
                let args: Vec<Cell> = args.iter().map(|arg| heap.put(arg)).collect();
                heap.compound(name, &args)
            })
        })
    })
}

fn any_fact() -> impl Strategy<Value = String> {
    let argument = r"[abé]{1,2}|mod|-? ?[0-9]{1,2}(\.[0-9]|e2|e|_1|'a|0{15})?|'[a'\\n ]{0,3}'|X|-";
    ("f|g|mod", prop::collection::vec(argument, 1..4), ", ?")
        .prop_map(|(name, args, comma)| format!("{name}({})", args.join(&comma)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back(term in any_term(), spacing: bool, ignore_ops: bool) {
        let mut ops = Ops::default();
        ops.add(500, OpKind::Fy, Atom::new("#"));
        ops.add(500, OpKind::Fy, Atom::STAR);
        ops.add(100, OpKind::Yf, Atom::new("fact"));
        ops.add(700, OpKind::Xfx, Atom::new("A"));
        let options = WriteOptions { quoted: true, spacing, ignore_ops, ..WriteOptions::default() };
        let text = write(term.term(), &ops, &options);
        prop_assert!(parse(&text, &ops) == Ok(term), "{text}");
    }

    #[test]
    fn a_clause_that_is_laid_out_reads_back(term in any_term()) {
        let ops = Ops::default();
        let text = portray_clause(term.term(), &ops);
        prop_assert!(parse(&text, &ops) == Ok(term), "{text}");
    }

    /// Brackets around a fact send it through the grammar.
    #[test]
    fn flat_facts_read_as_other_clauses_do(fact in any_fact()) {
        let read = |text: String| parse(&text, &Ops::default()).ok();
        prop_assert_eq!(read(format!("{fact}.")), read(format!("({fact}).")));
    }

    #[test]
    fn runs_read_ahead_hold_the_facts_of_their_text(
        clauses in prop::collection::vec((any_fact(), r"\.\n|\. |\.\n/\*\.\n|\*/|'| :-\n"), 0..12),
    ) {
        let text: String = clauses.into_iter().flat_map(|(fact, end)| [fact, end]).collect();
        for run in FactRun::read_in_chunks(text.as_bytes(), 16) {
            let mut heap = Heap::default();
            let mut found = Vec::new();
            for (functor, rows) in &run.predicates {
                for row in rows.cells.chunks(functor.arity as usize) {
                    let fact = heap.compound(functor.name, row);
                    found.push(Ok(writeq(heap.term(fact), &Ops::default())));
                }
            }
            let mut expected = read_all(&text.as_bytes()[run.start..run.end]);
            found.sort_by_key(|fact| fact.clone().ok());
            expected.sort_by_key(|fact| fact.clone().ok());
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn any_text_is_read_to_its_end(text in r#"[a-cX0-2_ .,|'"`\\()\[\]{}%/*\n\-+:=éex]{0,24}"#) {
        prop_assert!(read_all(text.as_bytes()).len() <= text.len());
    }
}
