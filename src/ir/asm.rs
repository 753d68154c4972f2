//! Whether the constraints of inline assembly suit its type.

use smallvec::SmallVec;

use super::{Error, Tables, Type, ensure, invalid};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Output,
    /// An output through a pointer, which is passed like an input.
    IndirectOutput,
    Input,
    IndirectInput,
    Label,
    Clobber,
}

impl Role {
    pub(crate) fn is_indirect(self) -> bool {
        matches!(self, Self::IndirectOutput | Self::IndirectInput)
    }

    pub(crate) fn takes_argument(self) -> bool {
        self == Self::Input || self.is_indirect()
    }
}

struct Constraint {
    role: Role,
    /// For each alternative of an output, the input that is tied to it.
    ties: SmallVec<[Option<usize>; 1]>,
}

/// The role of each constraint, if they are well formed and suit the function type.
pub(crate) fn check_constraints(tables: &Tables, text: &[u8], ty: Type) -> Result<SmallVec<[Role; 16]>, Error> {
    let signature = tables.signature(ty);
    ensure!(!signature.variadic, "inline assembly cannot be variadic");
    let mut constraints = Vec::new();
    for piece in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        let constraint = constraint(piece, &mut constraints);
        constraints.push(constraint.ok_or_else(|| invalid!("`{}` is not a constraint", piece.escape_ascii()))?);
    }
    let (mut outputs, mut inputs) = (0, 0);
    let (mut past_outputs, mut past_inputs) = (false, false);
    let roles: SmallVec<[Role; 16]> = constraints.iter().map(|constraint| constraint.role).collect();
    for &role in &roles {
        let is_output = matches!(role, Role::Output | Role::IndirectOutput);
        ensure!(!(is_output && past_outputs), "output constraints must come first");
        ensure!(role == Role::Clobber || !past_inputs, "clobber constraints must come last");
        past_outputs |= !is_output;
        past_inputs |= role == Role::Clobber;
        outputs += usize::from(role == Role::Output);
        inputs += usize::from(role.takes_argument());
    }
    let result = signature.result;
    let suits = match outputs {
        0 => result.is_void(),
        1 => !result.is_struct(),
        _ => result.is_struct() && tables.member_types(result).len() == outputs,
    };
    ensure!(suits, "inline assembly with {outputs} outputs cannot return {}", tables.show_type(result));
    let given = signature.params.len();
    ensure!(inputs == given, "inline assembly with {inputs} inputs cannot take {given} arguments");
    Ok(roles)
}

fn constraint(text: &[u8], earlier: &mut [Constraint]) -> Option<Constraint> {
    let (role, text) = match text {
        [b'~', rest @ ..] => (Role::Clobber, Some(rest).filter(|rest| rest.starts_with(b"{"))?),
        [b'=', b'*', rest @ ..] => (Role::IndirectOutput, rest),
        [b'=', rest @ ..] => (Role::Output, rest),
        [b'!', rest @ ..] => (Role::Label, rest.strip_prefix(b"*").unwrap_or(rest)),
        [b'*', rest @ ..] => (Role::IndirectInput, rest),
        _ => (Role::Input, text),
    };
    let is_output = |role| matches!(role, Role::Output | Role::IndirectOutput);
    let (modifiers, mut codes) = text.split_at(text.iter().position(|byte| !b"&%".contains(byte))?);
    let has = |modifier| modifiers.iter().filter(|&&byte| byte == modifier).count();
    if has(b'&') > usize::from(is_output(role)) || has(b'%') > 1 || b"#*".contains(&codes[0]) {
        return None;
    }
    let alternatives = 1 + codes.iter().filter(|&&byte| byte == b'|').count();
    let (position, mut alternative) = (earlier.len(), 0);
    while let Some(&first) = codes.first() {
        let len = match first {
            b'{' => memchr::memchr(b'}', codes)? + 1,
            b'^' => 3,
            b'@' => 2 + char::from(*codes.get(1)?).to_digit(10)? as usize,
            b'0'..=b'9' => {
                let len = codes.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let output = earlier.get_mut(str::from_utf8(&codes[..len]).ok()?.parse::<usize>().ok()?)?;
                // The first place is for inputs that have no alternatives.
                let tie = output.ties.get_mut(if alternatives > 1 { 1 + alternative } else { 0 })?;
                let is_input = matches!(role, Role::Input | Role::IndirectInput);
                if !is_input || !is_output(output.role) || *tie.get_or_insert(position) != position {
                    return None;
                }
                len
            }
            _ => 1,
        };
        alternative += usize::from(first == b'|');
        codes = codes.get(len..)?;
    }
    Some(Constraint { role, ties: SmallVec::from_elem(None, if alternatives > 1 { 1 + alternatives } else { 1 }) })
}
