//! Calls of the older intrinsics in `tests/data/upgrade/intrinsics.txt`.

/// One line of the list.
#[derive(Clone)]
pub struct Signature {
    pub result: &'static str,
    pub name: &'static str,
    /// Each type, and the constant to pass if it must be one.
    pub params: Vec<(&'static str, Option<&'static str>)>,
}

pub fn signatures() -> Vec<Signature> {
    let lines = include_str!("../data/upgrade/intrinsics.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Signature::parse(line).unwrap_or_else(|| panic!("cannot read {line}"))).collect()
}

impl Signature {
    fn parse(line: &'static str) -> Option<Self> {
        let (open, _) = line.match_indices('(').find(|&(at, _)| !line[..at].ends_with("addrspace"))?;
        let (result, name) = line[..open].rsplit_once(' ')?;
        let params = line[open + 1..].strip_suffix(')')?.split_terminator(", ");
        let params = params.map(|param| param.split_once('=').map_or((param, None), |(ty, value)| (ty, Some(value))));
        Some(Self { result, name, params: params.collect() })
    }

    fn list(&self, item: impl Fn(usize, &str, Option<&str>) -> String) -> String {
        let items = self.params.iter().enumerate().map(|(index, &(ty, constant))| item(index, ty, constant));
        items.collect::<Vec<_>>().join(", ")
    }

    pub fn declaration(&self) -> String {
        format!("declare {} @llvm.{}({})\n", self.result, self.name, self.list(|_, ty, _| ty.into()))
    }

    /// A function with one call, which has all that an upgrade might keep or lose.
    pub fn caller(&self) -> String {
        let Self { result, name, .. } = self;
        let params = self.list(|index, ty, _| format!("{ty} %a{index}"));
        let args = self.list(|index, ty, value| format!("{ty} noundef {}", value.unwrap_or(&format!("%a{index}"))));
        let (named, returned) = if *result == "void" { ("", "") } else { ("%r =", "%r") };
        let flags = if ["half", "float", "double"].iter().any(|float| result.contains(float)) { "nnan" } else { "" };
        format!(
            "define {result} @call.{name}({params}) {{
               {named} tail call {flags} {result} @llvm.{name}({args}) cold, !note !{{}}
               ret {result} {returned}
             }}\n"
        )
    }
}
