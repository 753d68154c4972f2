//! What a builder takes as operands: handles, and Rust's own numbers.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::{Error, Function, Global, Inst, OrPanic, Type, Value, ensure};

pub(super) type Values = SmallVec<[Value; 16]>;

/// An operand before it has a type. It is public only in name, which seals the traits that mention it.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Value(Value),
    /// With the type that it has where nothing else decides.
    Int(i128, Type),
    Float(f64, Type),
}

impl Term {
    #[inline(always)]
    pub(super) fn as_value(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

/// A value, or a Rust number that becomes a constant.
///
/// A number takes the type that its place asks for: that of the other operand, of the parameter, or of the function's
/// result. For a vector type it is splatted. Where nothing decides, it keeps its own width, and `usize` is `i64`.
/// An integer that fits the type neither as signed nor as unsigned is a mistake, like a wrong type.
///
/// Other crates cannot implement this trait.
pub trait Operand: Copy {
    #[doc(hidden)]
    fn term(self) -> Term;
}

macro_rules! operands {
    ($($($ty:ty),* => |$it:ident| $term:expr;)*) => {
        $($(impl Operand for $ty {
            #[inline(always)]
            fn term(self) -> Term {
                let $it = self;
                $term
            }
        })*)*
    };
}

operands! {
    Value => |value| Term::Value(value);
    Inst, Global, Function => |handle| Term::Value(handle.into());
    bool => |truth| Term::Value(Value::bool(truth));
    i8, u8, i16, u16, i32, u32, i64, u64 => |number| Term::Int(number.into(), Type::int(Self::BITS));
    i128 => |number| Term::Int(number, Type::I128);
    isize, usize => |number| Term::Int(number as i128, Type::I64);
    f32 => |number| Term::Float(number.into(), Type::FLOAT);
    f64 => |number| Term::Float(number, Type::DOUBLE);
    Term => |term| term;
}

/// Several [`Operand`]s: a slice or `Vec` of values, an array, or a tuple of up to eight of any kinds.
///
/// Other crates cannot implement this trait.
pub trait Args {
    #[doc(hidden)]
    fn count(&self) -> usize;
    #[doc(hidden)]
    fn at(&self, index: usize) -> Term;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty;)*) => {
        $(impl<$($generics)*> Args for $ty {
            #[inline(always)]
            fn count(&self) -> usize {
                self.len()
            }

            #[inline(always)]
            fn at(&self, index: usize) -> Term {
                self[index].term()
            }
        })*
    };
}

sequences! {
    [] &[Value];
    [] &Vec<Value>;
    [] Vec<Value>;
    [const N: usize] &[Value; N];
    [T: Operand, const N: usize] [T; N];
}

macro_rules! tuples {
    ($($count:literal: $($ty:ident $field:tt)*;)*) => {
        $(impl<$($ty: Operand),*> Args for ($($ty,)*) {
            #[inline(always)]
            fn count(&self) -> usize {
                $count
            }

            #[inline(always)]
            fn at(&self, index: usize) -> Term {
                let terms: [Term; $count] = [$(self.$field.term()),*];
                terms[index]
            }
        })*
    };
}

tuples! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

/// Whether the number is a signed or an unsigned integer of this width.
#[inline(always)]
fn fits(number: i128, bits: u32) -> bool {
    bits >= 127 || (-1 << (bits - 1)..1 << bits).contains(&number)
}

impl Builder<'_> {
    /// The value that an operand is where nothing decides its type.
    #[inline(always)]
    #[track_caller]
    pub fn value(&mut self, operand: impl Operand) -> Value {
        self.operand(operand, |_| Type::VOID)
    }

    /// `wanted` is asked only for a number. If that cannot have the type, it keeps its own and the typing rule objects.
    #[inline(always)]
    #[track_caller]
    pub(super) fn operand(&mut self, operand: impl Operand, wanted: impl FnOnce(&Self) -> Type) -> Value {
        match operand.term() {
            Term::Value(value) => value,
            Term::Int(number, own) => {
                let ty = wanted(self);
                match ty.int_width() {
                    // The usual types get code of their own, in which the width is a constant.
                    Some(64) if fits(number, 64) => self.const_int(Type::I64, number as i64),
                    Some(32) if fits(number, 32) => self.const_int(Type::I32, number as i64),
                    _ => self.other_int(number, ty, own),
                }
            }
            Term::Float(number, own) => {
                let ty = Some(wanted(self)).filter(|&ty| self.scalar_type(ty).is_float());
                self.const_float(ty.unwrap_or(own), number)
            }
        }
    }

    #[inline(never)]
    #[track_caller]
    fn other_int(&mut self, number: i128, wanted: Type, own: Type) -> Value {
        let element = self.scalar_type(wanted);
        match element.int_width() {
            Some(bits @ ..=64) if fits(number, bits) => return self.const_int(wanted, number as i64),
            Some(_) => self.check_fit(number, element).or_panic(),
            None if element.is_float() => return self.const_float(wanted, number as f64),
            None => return self.const_i128(own, number),
        }
        self.const_i128(wanted, number)
    }

    /// An error if the type is of integers, and too narrow for the number.
    pub(super) fn check_fit(&self, number: i128, ty: Type) -> Result<(), Error> {
        let Some(bits) = self.scalar_type(ty).int_width() else { return Ok(()) };
        ensure!(fits(number, bits), "the operand {number} does not fit type i{bits}");
        Ok(())
    }

    /// Two operands that must have one type. Of two numbers the left decides, unless it may be a bare literal.
    #[inline(always)]
    #[track_caller]
    pub(super) fn alike(&mut self, left: impl Operand, right: impl Operand) -> [Value; 2] {
        let right_type = match (left.term(), right.term()) {
            (Term::Value(_), _) => Type::VOID,
            (_, Term::Value(right)) => self.type_of(right),
            (Term::Int(_, Type::I32), Term::Int(_, ty) | Term::Float(_, ty))
            | (Term::Float(_, Type::DOUBLE), Term::Float(_, ty)) => ty,
            _ => Type::VOID,
        };
        let left = self.operand(left, |_| right_type);
        [left, self.like(right, left)]
    }

    /// An operand that must have the type of another.
    #[inline(always)]
    #[track_caller]
    pub(super) fn like(&mut self, operand: impl Operand, model: Value) -> Value {
        match operand.term() {
            Term::Value(value) => value,
            number => {
                let ty = self.type_of(model);
                self.operand(number, |_| ty)
            }
        }
    }

    /// `first`, then the operands, each in its own type.
    #[track_caller]
    pub(super) fn values(&mut self, first: &[Value], args: &dyn Args) -> Values {
        let mut values = Values::from_slice(first);
        for index in 0..args.count() {
            values.push(self.value(args.at(index)));
        }
        values
    }
}
