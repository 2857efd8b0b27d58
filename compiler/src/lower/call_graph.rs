//! What each function's callers and callees say about it.

use super::graph::{mark_reachable, reverse_edges};
use crate::typeck::methods::Method;
use crate::typeck::tree::{Expr, ExprKind, FunctionKind, Pattern, Program};

/// The most tree nodes that are inlined for one call, where it runs often and elsewhere.
const HOT_WEIGHT: usize = 200;
const COLD_WEIGHT: usize = 32;

/// The same for a call that passes a closure, which then needs no allocation and no indirect call.
const SPECIALISED_WEIGHT: usize = 800;

/// What a loop adds to a function's weight, since it makes the cost of the call matter less.
const LOOP_WEIGHT: usize = COLD_WEIGHT;

/// Ends the name of a library function that is not inlined, so that its callers can be.
const SLOW_PATH_SUFFIX: &str = "_slowly";

#[derive(Clone, Default)]
pub struct Summary {
    /// Its own tree nodes, with [`LOOP_WEIGHT`] for each loop.
    pub size: usize,
    /// Its size with the callees that may be inlined into it; `None` if it leads to recursion.
    weight: Option<usize>,
    /// Whether a loop or a recursion leads to it.
    pub hot: bool,
    /// Whether it or a callee may allocate.
    pub allocates: bool,
    calls_to_itself: usize,
}

impl Summary {
    pub fn is_worth_inlining(&self, hot: bool) -> bool {
        self.weight.is_some_and(|weight| weight <= if hot { HOT_WEIGHT } else { COLD_WEIGHT })
    }

    /// Whether to inline it where it is a known function value, even if it leads to recursion.
    pub fn is_worth_inlining_as_value(&self, hot: bool) -> bool {
        self.size <= if hot { 2 * HOT_WEIGHT } else { COLD_WEIGHT }
    }

    /// Whether to inline it where an argument is a known function value.
    pub fn is_worth_specialising(&self) -> bool {
        self.weight.is_some_and(|weight| weight <= SPECIALISED_WEIGHT)
    }

    /// Whether to inline it into itself, once. That halves the calls where recursion branches.
    /// Where it does not, it would only double the depth that a script can reach.
    pub fn is_worth_unrolling(&self) -> bool {
        self.calls_to_itself >= 2 && self.calls_to_itself * self.size <= HOT_WEIGHT
    }

    fn add(&mut self, expr: Expr, in_loop: bool, calls: &mut Calls) {
        use ExprKind as K;
        self.size += 1;
        let mut repeats = false;
        match expr.kind {
            K::Value(_) | K::Local(_) | K::Global(_) => return,
            K::Call(callee, _) => {
                calls.callees.push(callee);
                calls.in_loops.extend(in_loop.then_some(callee));
            }
            // Its callers are unknown, so it counts as called in a loop here.
            K::Closure(callee, captures) => {
                calls.callees.push(callee);
                calls.in_loops.push(callee);
                self.allocates |= !captures.is_empty();
            }
            K::LetPattern(pattern, _) | K::Matches(_, pattern) => self.size += count_nodes(pattern),
            K::Match(_, arms) => {
                self.size += arms.iter().map(|arm| count_nodes(arm.pattern)).sum::<usize>()
            }
            K::Variant(_, [_, ..]) => self.allocates |= expr.ty.as_option().is_none(),
            K::Loop(..) => repeats = true,
            K::Repeat { .. } => (repeats, self.allocates) = (true, true),
            K::Join(_) | K::Array(_) | K::Map(_) | K::Struct(_) => self.allocates = true,
            K::CallExtern(..) | K::CallValue(..) | K::Method(Method::Push, ..) => {
                self.allocates = true
            }
            K::Method(..) => self.allocates |= expr.ty.element().is_some(),
            _ => {}
        }
        self.size += if repeats { LOOP_WEIGHT } else { 0 };
        expr.for_each_child(|child| self.add(child, in_loop || repeats, calls));
    }
}

fn count_nodes(pattern: Pattern) -> usize {
    1 + pattern.children().iter().map(|child| count_nodes(child)).sum::<usize>()
}

/// The functions that one body calls, and those that any so far calls in a loop.
#[derive(Default)]
struct Calls {
    callees: Vec<usize>,
    in_loops: Vec<usize>,
}

impl Calls {
    fn summarise(&mut self, body: Expr) -> (Summary, Vec<usize>) {
        let mut summary = Summary::default();
        summary.add(body, false, self);
        (summary, std::mem::take(&mut self.callees))
    }
}

pub fn summarise(program: &Program) -> Vec<Summary> {
    let mut calls = Calls::default();
    let bodies = program.functions.iter().map(|function| function.body.expr);
    let (mut all, callees): (Vec<_>, Vec<_>) = bodies.map(|body| calls.summarise(body)).unzip();
    let callers = reverse_edges(&callees);
    for (caller, callees) in callees.iter().enumerate() {
        all[caller].calls_to_itself = callees.iter().filter(|&&callee| callee == caller).count();
    }
    for (summary, function) in all.iter_mut().zip(&program.functions) {
        if function.kind == FunctionKind::Library
            && function.signature.name.text.contains(SLOW_PATH_SUFFIX)
        {
            summary.size += HOT_WEIGHT;
        }
    }
    compute_weights(&mut all, &callees, &callers);

    let allocating = (0..all.len()).filter(|&f| all[f].allocates);
    let roots = allocating.flat_map(|f| callers[f].iter().copied()).collect();
    mark_reachable(roots, &callers, |f| !std::mem::replace(&mut all[f].allocates, true));

    if !all.is_empty() {
        calls.summarise(program.top_level.expr);
    }
    let mut roots = calls.in_loops;
    roots.extend((0..all.len()).filter(|&f| all[f].calls_to_itself > 0));
    mark_reachable(roots, &callees, |f| !std::mem::replace(&mut all[f].hot, true));
    all
}

/// Weighs each function after all its callees, which never happens to one that leads to a cycle.
fn compute_weights(all: &mut [Summary], callees: &[Vec<usize>], callers: &[Vec<usize>]) {
    let mut pending_callees: Vec<_> = callees.iter().map(Vec::len).collect();
    let mut ready: Vec<_> = (0..all.len()).filter(|&f| pending_callees[f] == 0).collect();
    while let Some(function) = ready.pop() {
        let inlined = callees[function].iter().filter_map(|&callee| all[callee].weight);
        let inlined: usize = inlined.filter(|&weight| weight <= HOT_WEIGHT).sum();
        all[function].weight = Some(all[function].size + inlined);
        for &caller in &callers[function] {
            pending_callees[caller] -= 1;
            ready.extend((pending_callees[caller] == 0).then_some(caller));
        }
    }
}
