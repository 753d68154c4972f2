//! The rows of the tables of older intrinsics, and finding the one for a declaration.

use smallvec::SmallVec;

use super::rewrite::{self, Build};
use super::{Successor, amdgpu, arm, generic, nvvm, x86};
use crate::ir::{FunctionType, Intrinsic, Lanes, Overloads, RecordKind, StructBody, Tables, Type};

/// One argument of a new call, or several.
#[derive(Clone, Copy)]
pub(super) enum Arg {
    /// All of the old call's.
    All,
    /// The old call's at this position.
    At(usize),
    /// That argument's bits as `bfloat` elements.
    Bfloats(usize),
    False,
    Int(Type, i64),
    /// A null pointer of the type of the old argument at this position.
    NullLike(usize),
    NoToken,
}

/// What a rule asks of the old declaration, and when the new one is made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Rename,
    Adapt,
    Convert,
    Lower,
    Expand,
}

/// Names are without `llvm.`. In the old one, `{a,b}` is a choice, and a final `.*` stands for any suffixes or none.
/// In the new one, `.*` stands for the same suffixes; an empty one is the old one without them.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    old: &'static str,
    new: &'static str,
    kind: Kind,
    arity: Option<usize>,
    pub args: &'static [Arg],
    pub build: Build,
    pub quirk: Option<Quirk>,
}

/// An accident of LLVM's upgrade that shows in the module.
#[derive(Clone, Copy)]
pub(super) enum Quirk {
    /// An unused declaration is left, as if the intrinsic were overloaded on the type of the old first parameter.
    SizeOverload,
    /// The new declaration comes behind those of all other upgrades.
    DeclaredLate,
}

/// Only the callee changes, to an intrinsic of the same type.
pub(super) const fn rename(old: &'static str, new: &'static str) -> Rule {
    Rule { kind: Kind::Rename, ..adapt(old, new, &[Arg::All]) }
}

/// A new call, with the old one's name but not its attributes, flags or metadata. The types must fit as they are.
pub(super) const fn adapt(old: &'static str, new: &'static str, args: &'static [Arg]) -> Rule {
    Rule { old, new, kind: Kind::Adapt, arity: None, args, build: rewrite::named_call, quirk: None }
}

/// As [`adapt`], with casts of arguments and result where the types differ.
pub(super) const fn convert(old: &'static str, new: &'static str, args: &'static [Arg]) -> Rule {
    Rule { kind: Kind::Convert, ..adapt(old, new, args) }
}

/// As [`convert`], but the name is lost, and the intrinsic is declared only if there is a call.
pub(super) const fn lower(old: &'static str, new: &'static str, args: &'static [Arg]) -> Rule {
    Rule { kind: Kind::Lower, build: rewrite::unnamed_call, ..adapt(old, new, args) }
}

/// Any instructions, for a name that no intrinsic has any more.
pub(super) const fn expand(old: &'static str, build: Build) -> Rule {
    Rule { kind: Kind::Expand, build, ..adapt(old, "", &[]) }
}

impl Rule {
    /// Only for declarations with this many parameters.
    pub(super) const fn arity(self, count: usize) -> Self {
        Self { arity: Some(count), ..self }
    }

    /// With the instructions that this function builds.
    pub(super) const fn built_by(self, build: Build) -> Self {
        Self { build, ..self }
    }

    pub(super) const fn with(self, quirk: Quirk) -> Self {
        Self { quirk: Some(quirk), ..self }
    }
}

/// If the name fits the pattern, what `.*` stands for.
fn matching<'n>(pattern: &str, name: &'n str) -> Option<&'n str> {
    let plain = pattern.bytes().zip(name.bytes()).take_while(|(wanted, found)| wanted == found && *wanted != b'{');
    let plain = plain.count().min(pattern.strip_suffix(".*").unwrap_or(pattern).len());
    match (&pattern[plain..], &name[plain..]) {
        ("", "") => Some(""),
        (".*", rest) if rest.is_empty() || rest.starts_with('.') => Some(rest),
        (pattern, rest) => {
            let (choices, pattern) = pattern.strip_prefix('{')?.split_once('}')?;
            choices.split(',').find_map(|choice| matching(pattern, rest.strip_prefix(choice)?))
        }
    }
}

/// A declaration whose name begins with `llvm.`.
pub(super) struct Old<'n> {
    name: &'n [u8],
    ty: Type,
    /// The intrinsic that it is, if its type suits the one that its name says.
    pub fitting: Option<(Intrinsic, Overloads)>,
}

impl<'n> Old<'n> {
    pub(super) fn new(tables: &Tables, name: &'n [u8], ty: Type) -> Self {
        let fit = |intrinsic| Some((intrinsic, tables.intrinsic_overloads(intrinsic, tables.signature(ty))?));
        Self { name, ty, fitting: Intrinsic::from_name(name).and_then(fit) }
    }

    /// What takes its place, unless it stays.
    pub(super) fn successor(&self, tables: &mut Tables) -> Option<Successor> {
        let short = self.name.strip_prefix(b"llvm.")?.utf8_chunks().next()?.valid();
        if let Some(kind) = self.record_kind(tables, short) {
            return Some(Successor::Record(kind));
        }
        let rules = match short.split('.').next()? {
            "aarch64" | "arm" => arm::RULES,
            "amdgcn" => amdgpu::RULES,
            "nvvm" => nvvm::RULES,
            "x86" => x86::RULES,
            _ => generic::RULES,
        };
        let ruled = rules.iter().find_map(|rule| self.follow(tables, rule, short));
        ruled.or_else(|| self.with_literal_result(tables)).or_else(|| {
            let (intrinsic, overloads) = self.fitting?;
            (!self.is(tables, intrinsic, &overloads)).then_some(Successor::Renamed(intrinsic, overloads))
        })
    }

    fn record_kind(&self, tables: &Tables, short: &str) -> Option<RecordKind> {
        match short.strip_prefix("dbg.")? {
            "value" if tables.signature(self.ty).params.len() != 4 => Some(RecordKind::Value),
            "declare" => Some(RecordKind::Declare),
            "assign" => Some(RecordKind::Assign),
            "label" => Some(RecordKind::Label),
            _ => None,
        }
    }

    /// Whether it is this very instance of an intrinsic, under the right name.
    fn is(&self, tables: &Tables, intrinsic: Intrinsic, overloads: &Overloads) -> bool {
        self.fitting == Some((intrinsic, *overloads))
            && tables.intrinsic_name(intrinsic, overloads, self.ty)[..] == *self.name
    }

    fn follow(&self, tables: &mut Tables, rule: &'static Rule, short: &str) -> Option<Successor> {
        let suffixes = matching(rule.old, short)?;
        let stem = &self.name[..self.name.len() - suffixes.len()];
        // Suffixes are types. `sve.rev.b32` is an intrinsic of its own, and no instance of `sve.rev`.
        if Intrinsic::from_name(self.name).is_some_and(|own| own.name().len() > stem.len()) {
            return None;
        }
        let signature = tables.signature(self.ty);
        if rule.arity.is_some_and(|arity| arity != signature.params.len()) {
            return None;
        }
        if rule.kind == Kind::Expand {
            return Intrinsic::from_name(self.name).is_none().then_some(Successor::Rebuilt(rule, None, None));
        }
        let new = match rule.new.strip_suffix(".*") {
            Some(stem) => format!("llvm.{stem}{suffixes}"),
            None if rule.new.is_empty() => format!("llvm.{}", &short[..short.len() - suffixes.len()]),
            None => format!("llvm.{}", rule.new),
        };
        let intrinsic = Intrinsic::from_name(new)?;
        if rule.kind == Kind::Lower {
            let is_current = self.fitting.is_some_and(|(own, overloads)| self.is(tables, own, &overloads));
            return (!is_current).then_some(Successor::Rebuilt(rule, Some(intrinsic), None));
        }
        let (result, variadic, args) = (signature.result, signature.variadic, self.arg_types(tables, rule.args)?);
        let overloads = tables.deduce_overloads(intrinsic, intrinsic.is_overloaded().then_some(result), &args)?;
        let new = tables.try_intrinsic_type(intrinsic, &overloads).ok()?;
        let new = tables.signature(new);
        let fits = match rule.kind {
            Kind::Convert => new.params.len() == args.len(),
            _ => new == FunctionType { result, params: &args, variadic },
        };
        (fits && !self.is(tables, intrinsic, &overloads)).then_some(match rule.kind {
            Kind::Rename => Successor::Renamed(intrinsic, overloads),
            _ => Successor::Rebuilt(rule, Some(intrinsic), Some(overloads)),
        })
    }

    fn arg_types(&self, tables: &mut Tables, args: &[Arg]) -> Option<SmallVec<[Type; 8]>> {
        let params = SmallVec::<[Type; 8]>::from_slice(tables.signature(self.ty).params);
        let mut types = SmallVec::new();
        for &arg in args {
            match arg {
                Arg::All => types.extend_from_slice(&params),
                Arg::At(index) | Arg::NullLike(index) => types.push(*params.get(index)?),
                Arg::Bfloats(index) => types.push(bfloats_like(tables, *params.get(index)?)?),
                Arg::False => types.push(Type::I1),
                Arg::Int(ty, _) => types.push(ty),
                Arg::NoToken => types.push(Type::TOKEN),
            }
        }
        Some(types)
    }

    /// Several results once came in any struct with the right fields.
    fn with_literal_result(&self, tables: &mut Tables) -> Option<Successor> {
        const RULE: Rule = adapt("", "", &[Arg::All]).built_by(generic::repack_results);
        let signature = tables.signature(self.ty);
        if !signature.result.is_struct() || self.fitting.is_some() {
            return None;
        }
        let intrinsic = Intrinsic::from_name(self.name)?;
        let fields = tables.member_types(signature.result).to_vec();
        let result = tables.try_struct_type(StructBody { fields: &fields, packed: false }).ok()?;
        let overloads = tables.intrinsic_overloads(intrinsic, FunctionType { result, ..tables.signature(self.ty) })?;
        Some(Successor::Rebuilt(&RULE, Some(intrinsic), Some(overloads)))
    }
}

/// The `bfloat`, or vector of them, that has as many bits as a number or fixed vector.
pub(super) fn bfloats_like(tables: &mut Tables, ty: Type) -> Option<Type> {
    let lanes = tables.lanes(ty).map_or(1, |lanes| lanes.min);
    match tables.scalar_type(ty).scalar_bits()?.checked_mul(lanes)? / 16 {
        1 => Some(Type::BFLOAT),
        count => tables.try_vector_type(Type::BFLOAT, Lanes::fixed(count)).ok(),
    }
}
