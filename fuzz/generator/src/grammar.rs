//! The types of generated scripts, and the rules in the `.txt` files.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// A letter of the grammar. Most capitals are types.
pub type Symbol = char;

/// Each type, and how a script writes it.
pub const TYPES: [(Symbol, &str); 34] = [
    ('I', "int"),
    ('B', "bool"),
    ('F', "float"),
    ('S', "str"),
    ('Y', "bytes"),
    ('A', "[int]"),
    ('D', "[float]"),
    ('T', "[bool]"),
    ('W', "[str]"),
    ('G', "[[int]]"),
    ('L', "Node?"),
    ('N', "Node"),
    ('R', "[Node]"),
    ('M', "{int: int}"),
    ('H', "{str: float}"),
    ('J', "{int: str}"),
    ('K', "{str: Node}"),
    ('U', "{int: bool}"),
    ('C', "Sized"),
    ('O', "[Sized]"),
    ('Φ', "f32"),
    ('Ψ', "[f32]"),
    ('Π', "(int, str)"),
    ('Ω', "int?"),
    ('Γ', "Result<int, str>"),
    ('Ξ', "Color"),
    ('Σ', "Shape"),
    ('Δ', "Tree"),
    ('Λ', "fn(int) -> int"),
    ('Б', "Pair<int?>"),
    ('Θ', "[(int, str)]"),
    ('Ю', "[Shape]"),
    ('Д', "{Color: Shape}"),
    ('Ж', "char"),
];

/// The letters that stand for any array or any map, and what they may stand for together.
const GENERICS: [(&str, &[&str]); 2] = [
    ("XE", &["AI", "DF", "TB", "WS", "GA", "RN", "OC", "ΨΦ", "ΘΠ", "ЮΣ"]),
    ("PQV", &["MII", "HSF", "JIS", "KSN", "UIB", "ДΞΣ"]),
];

/// The characters after which a letter is a symbol.
pub const SIGILS: [char; 5] = ['$', '@', '~', '`', '§'];

pub fn is_type(symbol: Symbol) -> bool {
    TYPES.iter().any(|ty| ty.0 == symbol)
}

pub fn type_name(ty: Symbol) -> &'static str {
    TYPES.iter().find(|(symbol, _)| *symbol == ty).expect("a type").1
}

/// A set of types, with a bit for each of [`TYPES`].
#[derive(Clone, Copy)]
pub struct Types(pub u64);

/// `int` and `bool`.
pub const ALWAYS: u64 = 0b11;
/// Numbers, their arrays and `bytes`, which a back end handles without the runtime.
pub const NUMERIC: u64 = 0b1111 << 18 | 0b111_0100;

impl Types {
    pub fn remove(&mut self, symbol: Symbol) {
        self.0 &= !(1 << TYPES.iter().position(|ty| ty.0 == symbol).expect("a type"));
    }

    /// A symbol that is no type is in every set.
    pub fn has(self, symbol: Symbol) -> bool {
        TYPES.iter().position(|ty| ty.0 == symbol).is_none_or(|bit| self.0 >> bit & 1 == 1)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Leaf,
    Branch,
    Risky,
}

/// A line of the grammar. A generic one has several forms, and is no likelier for that.
pub struct Rule {
    pub kind: Kind,
    pub forms: Vec<Form>,
}

pub struct Form {
    pub text: String,
    mentions: Vec<Symbol>,
}

impl Form {
    pub fn uses_only(&self, types: Types) -> bool {
        self.mentions.iter().all(|&symbol| types.has(symbol))
    }
}

pub fn rules(symbol: Symbol) -> &'static [Rule] {
    static RULES: LazyLock<BTreeMap<Symbol, Vec<Rule>>> = LazyLock::new(parse);
    &RULES[&symbol]
}

fn parse() -> BTreeMap<Symbol, Vec<Rule>> {
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    let files = [
        include_str!("grammar.txt"),
        include_str!("abstractions.txt"),
        include_str!("library.txt"),
    ];
    let lines = files.into_iter().flat_map(str::lines);
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("//")) {
        let (symbol, rest) = line.split_at(line.ceil_char_boundary(1));
        let (mark, text) = (&rest[..1], &rest[2..]);
        let (kind, texts) = match mark {
            "=" => (Kind::Leaf, text.split(' ').collect()),
            "." => (Kind::Leaf, vec![text]),
            "!" => (Kind::Risky, vec![text]),
            _ => (Kind::Branch, vec![text]),
        };
        for text in texts {
            let mut forms = BTreeMap::<_, Vec<_>>::new();
            for instance in instances(format!("${symbol}{text}")) {
                let mut symbols = instance.split(SIGILS).skip(1).filter_map(|s| s.chars().next());
                let symbol = symbols.next().expect("the rule's own symbol");
                let form = Form {
                    text: instance[1 + symbol.len_utf8()..].to_owned(),
                    mentions: symbols.collect(),
                };
                forms.entry(symbol).or_default().push(form);
            }
            for (symbol, forms) in forms {
                rules.entry(symbol).or_default().push(Rule { kind, forms });
            }
        }
    }
    rules
}

/// `rule` with its generic letters, if it has any, bound in every way.
fn instances(rule: String) -> Vec<String> {
    let bind = |letters: &str, types: &str| {
        let pairs = letters.chars().zip(types.chars());
        pairs.flat_map(|pair| SIGILS.map(|sigil| (sigil, pair))).fold(
            rule.clone(),
            |rule, (sigil, (letter, ty))| {
                rule.replace(&format!("{sigil}{letter}"), &format!("{sigil}{ty}"))
            },
        )
    };
    match GENERICS.iter().find(|(letters, types)| bind(letters, types[0]) != rule) {
        Some((letters, types)) => types.iter().map(|types| bind(letters, types)).collect(),
        None => vec![rule],
    }
}
