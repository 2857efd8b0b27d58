//! Well-typed scripts over the whole language.
//!
//! The grammar has the expressions and simple statements. What needs a scope is here: variables,
//! loops, jumps and functions.

use std::mem::take;
use std::str::Chars;

use crate::choices::Choices;
use crate::grammar::{self, ALWAYS, Kind, NUMERIC, SIGILS, Symbol, TYPES, Types, type_name};

/// A `mut` global of type `int`.
pub const FIRST_GLOBAL: &str = "v1";

/// The text of the one module that scripts declare.
pub const MODULE: &str = include_str!("module.cy");

const PRELUDE: &str = include_str!("prelude.cy");

/// What the alias `Sized` may stand for. One script uses one of them.
const SIZED_TYPES: [&str; 7] = ["u32", "i32", "u8", "i16", "u16", "i8", "u64"];

/// `$b` is the body, `$v` the loop's variable, `$l` its label and `$n` its iteration count.
const LOOPS: &[(Symbol, &str)] = &[
    ('I', "'$l: for $v in 0..$n $b"),
    ('I', "'$l: for $v in 0..$n $b"),
    ('I', "'$l: for $v in $i..=$n $b"),
    ('I', "'$l: for $v in (0..$n).rev() $b"),
    ('I', "'$l: for $v in ($k..=$n).rev() $b"),
    ('I', "'$l: for $v in 0x7FFFFFFFFFFFFFFF - $n..=0x7FFFFFFFFFFFFFFF $b"),
    ('I', "'$l: for $v in (0x8000000000000000..=0x8000000000000000 + $n).rev() $b"),
    ('I', "{ let mut $v = 0; '$l: while $v < $n && $B { $v += 1; $b } }"),
    ('I', "{ let mut $v = $n; '$l: while $v != 0 { $v -= 1; $b } }"),
    ('I', "{ let mut $v = 0; '$l: loop { $v += 2; if $v > $n { break; } $b } }"),
    ('I', "{ let mut $v = 0; while $v < $n { '$l: loop { $b break; } $v += 1; } }"),
    ('F', "{ let mut $v = 0.0; '$l: while $v < $n as float { $v += 1.5; $b } }"),
    ('C', "'$l: for $v in 0..($n & 63) as Sized $b"),
    ('C', "'$l: for $v in Sized::MAX - ($n & 63) as Sized..=Sized::MAX $b"),
    ('C', "'$l: for $v in (Sized::MIN..=Sized::MIN + ($n & 63) as Sized).rev() $b"),
    (
        'C',
        "{ let mut $v: Sized = 0; while $v < ($n & 63) as Sized { '$l: loop { $b break; } $v += 1; } }",
    ),
    ('I', "'$l: for $v in 0x7FFFFFFE - $n..0x7FFFFFFE + $i $b"),
    ('I', "'$l: for $v in 0xFFFFFFFE - $n..=0xFFFFFFFE + $i $b"),
    ('C', "'$l: for $v in $O $b"),
    ('I', "'$l: for $v in $A $b"),
    ('I', "'$l: for $v in $Y $b"),
    ('F', "'$l: for $v in $D $b"),
    ('S', "'$l: for $v in $W $b"),
    ('N', "'$l: for $v in $R $b"),
    ('I', "'$l: for $v in ($k..$n).step_by(1 + $i) $b"),
    ('I', "'$l: for $v in (0..=$n).rev().step_by(3) $b"),
    ('I', "'$l: for ($v, _) in (0..$n).step_by(2).enumerate().rev() $b"),
    ('C', "'$l: for $v in (Sized::MAX - ($n & 63) as Sized..=Sized::MAX).step_by(5) $b"),
    ('I', "'$l: for ($v, _) in $A.enumerate() $b"),
    ('I', "'$l: for (_, $v) in $A.clone().rev().enumerate() $b"),
    ('I', "'$l: for $v in $Y.step_by(2) $b"),
    ('I', "'$l: for (_, $v) in $M.clone() $b"),
    ('I', "'$l: for ($v, _) in $Θ $b"),
    ('Σ', "'$l: for $v in $Ю $b"),
    ('Ж', "'$l: for $v in $S.chars() $b"),
    ('S', "'$l: for $v in $S.lines() $b"),
    ('S', "'$l: for $v in $S.split_whitespace() $b"),
];

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Symbol,
    mutable: bool,
}

/// The function `f{index}`. Its last parameter, not listed, is how much deeper it may recurse.
#[derive(Clone)]
struct Function {
    index: usize,
    parameters: Vec<Symbol>,
    result: Option<Symbol>,
}

struct Generator<'a, 'b> {
    choices: &'a mut Choices<'b>,
    /// A script uses few types, so that its variables interact often.
    types: Types,
    /// One rule in `trap_odds` is likely to trap.
    trap_odds: usize,
    variables: Vec<Variable>,
    labels: Vec<String>,
    functions: Vec<Function>,
    /// How many of `functions` may be called without using up the recursion budget.
    finished: usize,
    /// The result of the function that is being written, if one is.
    result: Option<Option<Symbol>>,
    names: usize,
}

/// A script with a few functions of `(int, int, bytes)` for the host to call, and one of no
/// arguments that prints the globals.
pub fn generate(choices: &mut Choices) -> String {
    let [some, others] = choices.any::<[u64; 2]>();
    let types = choices.pick(&[some & NUMERIC, some & others, some, some | others]);
    let (trap_odds, entries) = (choices.pick(&[250, 250, 60, 16]), 1 + choices.below(3));
    let mut generator = Generator {
        choices,
        types: Types(types | ALWAYS),
        trap_odds,
        variables: Vec::new(),
        labels: Vec::new(),
        functions: Vec::new(),
        finished: 0,
        result: None,
        names: 0,
    };
    generator.script(entries)
}

impl Generator<'_, '_> {
    fn script(&mut self, entries: usize) -> String {
        let sized = self.choices.pick(&SIZED_TYPES);
        let mut text = format!("type Sized = {sized};\n{PRELUDE}");
        let mut dump = String::new();
        for (ty, _) in [TYPES[0]; 2].into_iter().chain(TYPES) {
            if self.types.has(ty) {
                let value = self.derive(ty, 0);
                let mutable = self.variables.len() != 1;
                let name = self.declare(ty, mutable);
                let keyword = if mutable { "let mut" } else { "let" };
                text += &format!("{keyword} {name}: {} = {value};\n", type_name(ty));
                dump += &show(ty, &name);
            }
        }
        text += &format!("fn dump() {{\n{dump}}}\n");

        for index in 0..self.choices.below(5) {
            let count = self.choices.pick(&[1, 2, 0, 3, 2, 7, 14]);
            let parameters = (0..count).map(|_| self.any_type()).collect();
            let result = (!self.choices.one_in(5)).then(|| self.any_type());
            self.functions.push(Function { index, parameters, result });
        }
        for function in self.functions.clone() {
            text += &self.function(&function);
            self.finished += 1;
        }
        for index in 0..entries {
            text += &self.entry(index);
        }
        self.result = None;
        if self.choices.one_in(2) {
            text += &self.generate_loop(2);
        }
        // Only a function can reach this global before it is defined.
        text + "\nlet mut late = 0;\n"
    }

    fn function(&mut self, function: &Function) -> String {
        self.result = Some(function.result);
        self.scoped(|this| {
            let parameters = function.parameters.iter();
            let parameters: String = parameters
                .map(|&ty| format!("mut {}: {}, ", this.declare(ty, true), type_name(ty)))
                .collect();
            let result =
                function.result.map_or(String::new(), |ty| format!("-> {}", type_name(ty)));
            let depth = 1 + this.choices.below(3);
            let body = this.block(depth, function.result);
            format!("fn f{}({parameters}budget: int) {result} {body}\n", function.index)
        })
    }

    fn entry(&mut self, index: usize) -> String {
        self.result = Some(Some('I'));
        self.scoped(|this| {
            let [a, b, packet] = ['I', 'I', 'Y'].map(|ty| this.declare(ty, true));
            // Enough live values, at times, to overflow a back end's registers.
            let locals = this.choices.pick(&[1, 2, 4, 18]);
            let first = this.variables.len();
            let mut body: String = (0..locals).map(|_| this.definition(1)).collect();
            body += &this.generate_loop(3);
            body.extend(this.variables[first..].iter().map(|local| show(local.ty, &local.name)));
            let rest = this.block(2, Some('I'));
            format!(
                "fn entry{index}(mut {a}: int, mut {b}: int, mut {packet}: bytes) -> int {{\n{body}({rest}) }}\n"
            )
        })
    }

    fn block(&mut self, depth: usize, result: Option<Symbol>) -> String {
        self.scoped(|this| {
            let count = this.choices.below(4) + usize::from(result.is_none());
            let statements: String = (0..count).map(|_| this.statement(depth) + "\n").collect();
            let value = result.map_or(String::new(), |ty| this.expression(ty, depth));
            format!("{{\n{statements}{value} }}")
        })
    }

    fn statement(&mut self, depth: usize) -> String {
        match (self.choices.below(16), depth) {
            (8 | 9, _) => self.definition(depth),
            (10 | 11, _) => {
                let ty = self.any_type();
                format!("{} = {};", self.variable(ty, true), self.expression(ty, depth))
            }
            (12, 1..) => format!("if {} {{ {}; }}", self.expression('B', depth), self.jump(depth)),
            (13, 1..) => self.generate_loop(depth - 1),
            (14, 1..) if !self.functions.is_empty() => {
                let callee = self.choices.pick(&self.functions);
                self.call(&callee, depth) + ";"
            }
            _ => self.derive('Z', depth),
        }
    }

    fn definition(&mut self, depth: usize) -> String {
        let ty = self.any_type();
        let value = self.expression(ty, depth);
        format!("let mut {}: {} = {value};\n", self.declare(ty, true), type_name(ty))
    }

    fn generate_loop(&mut self, depth: usize) -> String {
        let (ty, text) = self.choices.pick(LOOPS);
        let iterations: &[_] =
            if self.labels.is_empty() { &["9", "3", "40", "200"] } else { &["3", "5"] };
        let iterations =
            if self.choices.one_in(self.trap_odds) { "$e" } else { self.choices.pick(iterations) };
        let (label, variable) = (self.name(), self.name());
        let text = text.replace("$n", iterations).replace("$v", &variable).replace("$l", &label);
        let (head, tail) = text.split_once("$b").expect("a loop has a body");
        let head = self.fill(head, 1);
        self.scoped(|this| {
            this.variables.push(Variable { name: variable, ty, mutable: false });
            this.labels.push(label);
            format!("{head}{}{tail}\n", this.block(depth, None))
        })
    }

    fn jump(&mut self, depth: usize) -> String {
        match (self.choices.below(5), self.result) {
            (kind @ 0..4, _) if !self.labels.is_empty() => {
                format!("{} '{}", ["break", "continue"][kind % 2], self.choices.pick(&self.labels))
            }
            (_, Some(Some(ty))) => format!("return {}", self.expression(ty, depth - 1)),
            (_, Some(None)) => "return".to_owned(),
            (_, None) => self.fill("print($I)", 0),
        }
    }

    fn expression(&mut self, ty: Symbol, depth: usize) -> String {
        let Some(below) = depth.checked_sub(1).filter(|_| self.types.has(ty)) else {
            let named = self.types.has(ty) && self.variables.iter().any(|it| it.ty == ty);
            let literal = !named || self.choices.one_in(4);
            return if literal { self.derive(ty, 0) } else { self.variable(ty, false) };
        };
        let callees = self.functions.iter().filter(|function| function.result == Some(ty));
        let callees: Vec<_> = callees.cloned().collect();
        match self.choices.below(32) {
            0..=5 => self.expression(ty, 0),
            6 | 7 => {
                let [test, then, otherwise] = ['B', ty, ty].map(|ty| self.expression(ty, below));
                format!("(if {test} {{ {then} }} else {{ {otherwise} }})")
            }
            8 => format!("({})", self.block(below, Some(ty))),
            9 => {
                let (test, jump) = (self.expression('B', below), self.jump(depth));
                format!("({{ if {test} {{ {jump}; }} {} }})", self.expression(ty, below))
            }
            10 => self.fill(&format!("(loop {{ if $B {{ break ${ty}; }} break ${ty}; }})"), below),
            11..=15 if !callees.is_empty() => {
                let callee = self.choices.pick(&callees);
                self.call(&callee, depth)
            }
            _ => self.derive(ty, depth),
        }
    }

    fn call(&mut self, callee: &Function, depth: usize) -> String {
        let below = if callee.parameters.len() > 3 { 0 } else { depth - 1 };
        let arguments = callee.parameters.iter().map(|&ty| self.expression(ty, below) + ", ");
        let call = format!("f{}({}", callee.index, arguments.collect::<String>());
        if callee.index < self.finished {
            let deep = self.choices.one_in(self.trap_odds / 4);
            return format!("{call}{})", if deep { 90 } else { self.choices.below(4) });
        }
        let otherwise = callee.result.map_or(String::new(), |ty| self.expression(ty, 0));
        format!("(if budget > 0 {{ {call}budget - 1) }} else {{ {otherwise} }})")
    }

    /// Applies one of the grammar's rules for `symbol`.
    fn derive(&mut self, symbol: Symbol, depth: usize) -> String {
        let is_type = grammar::is_type(symbol);
        let allowed_kinds: &[_] = match (is_type, depth) {
            (true, 0) => &[Kind::Leaf],
            _ if self.choices.one_in(self.trap_odds) => &[Kind::Risky],
            (false, 0) => &[Kind::Leaf],
            _ => &[Kind::Leaf, Kind::Branch],
        };
        let rules = grammar::rules(symbol);
        let first = self.choices.below(rules.len());
        let variant = self.choices.below(if symbol.is_uppercase() { 60 } else { 0 });
        // A stride that is prime to the count spreads the misses evenly over the other rules.
        let mut candidates =
            (0..rules.len()).map(|miss| &rules[(first + miss * 1009) % rules.len()]);
        let text = candidates.find_map(|rule| {
            let mut forms = rule.forms.iter().cycle().skip(variant).take(rule.forms.len());
            let is_literal = is_type && rule.kind == Kind::Leaf;
            let form = forms.find(|form| is_literal || form.uses_only(self.types))?;
            let reaches_late = form.text.contains("late") && self.result.is_none();
            (allowed_kinds.contains(&rule.kind) && !reaches_late).then_some(&form.text)
        });
        match text {
            Some(text) => self.fill(text, depth.saturating_sub(symbol.is_uppercase().into())),
            None => self.derive(symbol, depth),
        }
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        self.fill_scope(&mut template.chars(), depth)
    }

    /// Expands `template` up to and past the end of the current scope.
    fn fill_scope(&mut self, template: &mut Chars, depth: usize) -> String {
        let mut text = String::new();
        while let Some(character) = template.next() {
            match character {
                '⟧' | '⟫' => break,
                '⟦' => text += &self.scoped(|this| this.fill_scope(template, depth)),
                '⟪' => text += &self.fill_closure(template, depth),
                '¶' => text.push('\n'),
                '©' => text.push('@'),
                '¤' => text.push('$'),
                sigil if SIGILS.contains(&sigil) => {
                    text += &self.expand_symbol(sigil, template.next().expect("a symbol"), depth);
                }
                _ => text.push(character),
            }
        }
        text
    }

    fn expand_symbol(&mut self, sigil: char, symbol: Symbol, depth: usize) -> String {
        match (sigil, symbol) {
            ('`', ty) => type_name(ty).to_owned(),
            ('§', ty) => self.declare(ty, false),
            ('@' | '~', ty) => self.variable(ty, sigil == '~'),
            (_, '_') => self.block(depth, None),
            (_, ty) if grammar::is_type(ty) => self.expression(ty, depth),
            _ => self.derive(symbol, depth),
        }
    }

    /// A closure cannot jump out. It calls no function or closure variable, so it cannot recurse.
    fn fill_closure(&mut self, template: &mut Chars, depth: usize) -> String {
        let outer =
            (self.types, self.result.take(), take(&mut self.labels), take(&mut self.functions));
        self.types.remove('Λ');
        let text = self.scoped(|this| this.fill_scope(template, depth));
        (self.types, self.result, self.labels, self.functions) = outer;
        text
    }

    /// A variable in scope, and more likely a recent one.
    fn variable(&mut self, ty: Symbol, mutable: bool) -> String {
        let fits = self.variables.iter().filter(|it| it.ty == ty && (it.mutable || !mutable));
        let fits: Vec<_> = fits.collect();
        let recent = self.choices.below(fits.len() * fits.len()).isqrt();
        fits[recent].name.clone()
    }

    fn any_type(&mut self) -> Symbol {
        let types = TYPES.iter().map(|ty| ty.0).filter(|&ty| self.types.has(ty));
        let types: Vec<_> = types.collect();
        if self.choices.one_in(2) { self.choices.pick(&types) } else { 'I' }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, ty: Symbol, mutable: bool) -> String {
        let name = self.name();
        self.variables.push(Variable { name: name.clone(), ty, mutable });
        name
    }

    fn scoped(&mut self, contents: impl FnOnce(&mut Self) -> String) -> String {
        let (variables, labels) = (self.variables.len(), self.labels.len());
        let text = contents(self);
        self.variables.truncate(variables);
        self.labels.truncate(labels);
        text
    }
}

/// Statements that print `value`, as far as one link from a node.
fn show(ty: Symbol, value: &str) -> String {
    let each = |ty, items: &str| format!("for item in {items} {{ {} }}\n", show(ty, "item"));
    let map =
        |key, ty| each(key, &format!("{value}.keys()")) + &each(ty, &format!("{value}.values()"));
    match ty {
        'A' => format!("sum({value});\n"),
        'Y' => format!("scramble({value}, 0);\n"),
        'D' | 'T' | 'W' | 'O' | 'Ψ' => each('I', value),
        'G' => each('A', value),
        'R' => each('N', value),
        'N' => format!(
            "print(f\"{{{value}.n}} {{{value}.x}} {{{value}.flag}} {{{value}.name}} {{{value}.next == none}}\");\n"
        ),
        'L' => format!("if {value} != none {{ {} }}\n", show('N', value)),
        'M' | 'H' | 'J' | 'U' => map('I', 'I'),
        'K' => map('S', 'N'),
        'Λ' => format!("print({value}(3));\n"),
        'Π' | 'Ω' | 'Γ' | 'Ξ' | 'Σ' | 'Δ' | 'Б' | 'Θ' | 'Ю' | 'Д' => {
            format!("print(f\"{{{value}:?}}\");\n")
        }
        _ => format!("print({value});\n"),
    }
}
