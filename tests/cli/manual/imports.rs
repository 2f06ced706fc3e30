//! Which file of the source imports which, read from its text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{in_project, sources};

/// A module's or an item's path below `crate`.
pub type ItemPath = Vec<String>;

pub struct Module {
    pub text: String,
    /// The text without comments, strings and tests.
    pub code: String,
    /// What each `use` brings in, under the name that it gets.
    uses: Vec<(String, ItemPath)>,
}

/// Every module of the library, without those that hold only tests.
pub fn modules() -> BTreeMap<ItemPath, Module> {
    let not_code = Regex::new(r##"(?s)//[^\n]*|r#".*?"#|"(\\.|[^"\\])*"|'(\\.|[^'\\])'"##).unwrap();
    let use_line = Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?use ([^;]+);").unwrap();
    let mut modules = BTreeMap::new();
    for (file, text) in sources(Path::new("src")) {
        let file = file
            .strip_prefix(in_project("src"))
            .unwrap()
            .with_extension("");
        let mut name: ItemPath = file
            .iter()
            .map(|part| part.to_string_lossy().into())
            .collect();
        name.retain(|part| part != "mod" && part != "lib");
        if name
            .iter()
            .any(|part| ["main", "tests", "testing"].contains(&part.as_str()))
        {
            continue;
        }
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = not_code.replace_all(product, "").into_owned();
        let uses = use_line
            .captures_iter(&code)
            .flat_map(|line| flatten(&line[1]))
            .collect();
        modules.insert(name, Module { text, code, uses });
    }
    modules
}

/// The paths in a tree such as `a::{self, b as c}`, each with the name that it gets.
fn flatten(tree: &str) -> Vec<(String, ItemPath)> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"as \w+|\w+|[{},*]").unwrap());
    let (mut found, mut path, mut depths, mut alias) = (Vec::new(), ItemPath::new(), vec![0], None);
    let mut has_item = false;
    for word in WORDS.find_iter(tree).map(|word| word.as_str()).chain([","]) {
        match word {
            "{" => depths.push(path.len()),
            "," | "}" => {
                if std::mem::take(&mut has_item) {
                    found.push((
                        alias.take().unwrap_or_else(|| path.last().unwrap().clone()),
                        path.clone(),
                    ));
                }
                if word == "}" {
                    depths.pop();
                }
                path.truncate(*depths.last().unwrap());
            }
            _ if word.starts_with("as ") => alias = Some(word[3..].to_owned()),
            _ => {
                has_item = true;
                path.extend((word != "self" || path.is_empty()).then(|| word.to_owned()));
            }
        }
    }
    found
}

/// The module that defines what `path` names inside `from`, through any re-exports. `None` for
/// another crate's.
fn definer(
    from: &[String],
    path: &[String],
    modules: &BTreeMap<ItemPath, Module>,
) -> Option<ItemPath> {
    let mut at = from.to_vec();
    for (index, part) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(part)].concat();
        let is_last = index + 1 == path.len();
        let imported = modules[&at]
            .uses
            .iter()
            .find(|(name, used)| name == part && used[0] != *part);
        let reexported = modules[&at]
            .uses
            .iter()
            .find(|(name, _)| name == part && is_last && index > 0);
        match part.as_str() {
            "crate" => at.clear(),
            "self" => {}
            "super" => drop(at.pop()),
            _ if modules.contains_key(&child) => at = child,
            _ => match imported.or(reexported) {
                Some((_, used)) => {
                    return definer(&at, &[used, &path[index + 1..]].concat(), modules);
                }
                None if index == 0 => return None,
                None => break,
            },
        }
    }
    Some(at)
}

/// For each module, the others whose items it names.
pub fn imports(modules: &BTreeMap<ItemPath, Module>) -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
    let path_in_code = Regex::new(r"[^\w:$]([a-z_]+(?:::\w+)+)").unwrap();
    let use_line = Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?use [^;]+;").unwrap();
    let imports_of = |(name, module): (&ItemPath, &Module)| {
        let body = use_line.replace_all(&module.code, "");
        let in_code = path_in_code
            .captures_iter(&body)
            .map(|path| path[1].split("::").map(str::to_owned).collect());
        let paths = module
            .uses
            .iter()
            .map(|(_, path)| path.clone())
            .chain(in_code);
        let mut others: BTreeSet<_> = paths
            .filter_map(|path: ItemPath| definer(name, &path, modules))
            .collect();
        // The crate's root has only the macros that other files export.
        others.retain(|other| other != name && !other.is_empty());
        (name.clone(), others)
    };
    modules.iter().map(imports_of).collect()
}
