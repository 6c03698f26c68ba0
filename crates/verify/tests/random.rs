use rayon::prelude::*;
use tepui_isa::Target;
use tepui_verify::random;

#[test]
fn random_programs_run_as_the_interpreter_says() {
    if let Some(failure) = (0..300).into_par_iter().find_map_first(|seed| random::check(seed, Target::default()).err())
    {
        panic!("{}", failure.shrink().script());
    }
}
