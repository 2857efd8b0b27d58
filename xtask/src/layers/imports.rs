//! Finds the modules that each source file of a crate imports from.
//!
//! It reads tokens instead of syntax, so paths inside macros count too.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path from the crate root.
pub type Path = Vec<String>;

/// A path in a source file.
struct Mention {
    path: Path,
    /// The name that a `use` declaration binds it to.
    binding: Option<String>,
    is_re_export: bool,
}

/// Each pair of a module and another module that defines an item which it names.
///
/// A re-export is not an import: a path through one leads to the module that defines the item.
pub fn find_imports(sources: &BTreeMap<Path, TokenStream>) -> BTreeSet<(Path, Path)> {
    let mut mentions = BTreeMap::new();
    for (module, tokens) in sources {
        let mut scanner = Scanner { sources, mentions: Vec::new() };
        scanner.scan_tokens(tokens.clone(), module);
        mentions.insert(module.clone(), scanner.mentions);
    }
    let mut imports = BTreeSet::new();
    for (module, in_module) in &mentions {
        for mention in in_module.iter().filter(|mention| !mention.is_re_export) {
            imports.insert((module.clone(), find_definition(&mentions, &mention.path)));
        }
    }
    imports.retain(|(importer, imported)| importer != imported);
    imports
}

fn find_definition(mentions: &BTreeMap<Path, Vec<Mention>>, path: &[String]) -> Path {
    let depth = (0..=path.len()).rfind(|&depth| mentions.contains_key(&path[..depth]));
    let (module, item) = path.split_at(depth.unwrap_or(0));
    let declaration = item.first().and_then(|name| {
        let binds_name = |mention: &&Mention| mention.binding.as_ref() == Some(name);
        mentions[module].iter().filter(binds_name).find(|mention| !path.starts_with(&mention.path))
    });
    match declaration {
        Some(mention) => find_definition(mentions, &[&mention.path, &item[1..]].concat()),
        None => module.to_vec(),
    }
}

struct Scanner<'a> {
    sources: &'a BTreeMap<Path, TokenStream>,
    mentions: Vec<Mention>,
}

impl Scanner<'_> {
    fn scan_tokens(&mut self, stream: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(stream);
        let mut index = 0;
        while index < tokens.len() {
            let (before, rest) = tokens.split_at(index);
            let is_preceded_by = |distance, word| {
                before.iter().nth_back(distance).is_some_and(|token| is_word(token, word))
            };
            index += match rest {
                [TokenTree::Group(body), ..] if is_preceded_by(1, "mod") => {
                    // Unit tests may use any layer.
                    let name = before[index - 1].to_string();
                    if name != "tests" {
                        self.scan_tokens(body.stream(), &[module, &[name]].concat());
                    }
                    1
                }
                [TokenTree::Group(group), ..] => {
                    self.scan_tokens(group.stream(), module);
                    1
                }
                [TokenTree::Ident(name), after @ ..]
                    if starts_with_separator(after) && self.is_local(module, &name.to_string()) =>
                {
                    let is_use = is_preceded_by(0, "use");
                    let is_public = is_preceded_by(1, "pub") || is_preceded_by(2, "pub");
                    self.scan_path(rest, module.to_vec(), is_use, is_use && is_public)
                }
                // The later segments of a path into another crate.
                _ if starts_with_separator(rest) => 3,
                _ => 1,
            };
        }
    }

    /// Whether a path in `module` that starts with `name` stays in this crate.
    fn is_local(&self, module: &[String], name: &str) -> bool {
        matches!(name, "crate" | "super" | "self")
            || self.sources.contains_key(&[module, &[name.into()]].concat())
    }

    /// Records the path or `use` tree at the start of `tokens`, and returns its token count.
    fn scan_path(
        &mut self,
        tokens: &[TokenTree],
        mut path: Path,
        is_use: bool,
        is_re_export: bool,
    ) -> usize {
        let mut index = 0;
        while let Some(TokenTree::Ident(segment)) = tokens.get(index) {
            match &*segment.to_string() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.into()),
            }
            index += 1;
            if !starts_with_separator(&tokens[index..]) {
                break;
            }
            index += 2;
        }
        let binding = match &tokens[index..] {
            [TokenTree::Group(list), ..] if is_use && list.delimiter() == Delimiter::Brace => {
                let trees = Vec::from_iter(list.stream());
                for tree in trees.split(|token| is_word(token, ",")).filter(|it| !it.is_empty()) {
                    self.scan_path(tree, path.clone(), is_use, is_re_export);
                }
                return index + 1;
            }
            [keyword, alias, ..] if is_word(keyword, "as") => Some(alias.to_string()),
            _ => path.last().cloned(),
        };
        self.mentions.push(Mention { path, binding: binding.filter(|_| is_use), is_re_export });
        index
    }
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == word
}

fn starts_with_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_word(first, ":") && is_word(second, ":"))
}
