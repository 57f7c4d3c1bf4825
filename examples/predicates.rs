//! Registers Rust closures as predicates: a function, a test and one with many answers.

use hornbeam::{Engine, Error};

fn main() -> Result<(), Error> {
    let mut engine = Engine::new();
    engine
        .register("hypotenuse", |[a, b]| Ok(Some([a.as_float()?.hypot(b.as_float()?).into()])))?;
    engine.register("whole", |[x]| Ok((x.as_float()?.fract() == 0.0).then_some([])))?;
    engine.register("from", |[low]| Ok((low.as_integer()?..).map(|n| [n.into()])))?;

    let goal = "from(1, B), between(1, B, A), hypotenuse(A, B, C), whole(C)";
    for answer in engine.query(goal)?.take(3) {
        let answer = answer?;
        println!("{} {} {}", answer["A"], answer["B"], answer["C"]);
    }
    Ok(())
}
