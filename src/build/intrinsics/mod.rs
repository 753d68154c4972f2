//! Calls of intrinsics: any of them by its types, and helpers for those that need more than their arguments.

mod gc;
mod hints;
mod memory;
mod numeric;

pub use gc::Statepoint;
pub use memory::{Address, MemoryForm};
pub use numeric::Reduction;
use smallvec::SmallVec;

use super::calls::PlacedAttrs;
use super::operand::Term;
use super::{Args, Builder};
use crate::ir::intrinsic::Declared;
use crate::ir::{Error, Flags, Inst, Intrinsic, Op, OrPanic, Overloads, Type, Value, ensure, invalid};

type Types = SmallVec<[Type; 16]>;

impl Builder<'_> {
    /// Calls an intrinsic whose overload types, if it has any, follow from the arguments.
    ///
    /// ```
    /// # use irena::{Intrinsic, Module, Type};
    /// # let mut module = Module::new("demo");
    /// # let function = module.add_function("f", &[Type::I64], Type::VOID);
    /// # let mut b = module.define(function);
    /// let low = b.intrinsic(Intrinsic::UMIN, (b.arg(0), 100));
    /// b.intrinsic(Intrinsic::CTLZ, (low, false));
    /// b.intrinsic(Intrinsic::from_name("llvm.x86.rdtsc").unwrap(), ());
    /// assert!(b.view().to_string().contains("call i64 @llvm.umin.i64(i64 %0, i64 100)"));
    /// ```
    #[doc(alias = "CreateIntrinsic", alias = "CreateUnaryIntrinsic", alias = "CreateBinaryIntrinsic")]
    #[inline(always)]
    #[track_caller]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: impl Args) -> Value {
        let value = |index| if index < args.count() { args.at(index).as_value() } else { None };
        match (args.count(), value(0), value(1), value(2)) {
            (1, Some(a), ..) => self.short_intrinsic(intrinsic, [a, a]),
            (2, Some(a), Some(b), _) => self.short_intrinsic(intrinsic, [a, a, b]),
            (3, Some(a), Some(b), Some(c)) => self.short_intrinsic(intrinsic, [a, a, b, c]),
            _ => self.try_deduced_call(intrinsic, None, &args).or_panic(),
        }
    }

    /// The first operand holds the place of the callee. A hit in the cache shows that the call is well typed.
    #[track_caller]
    fn short_intrinsic<const N: usize>(&mut self, intrinsic: Intrinsic, mut operands: [Value; N]) -> Value {
        let mut types = [Type::VOID; N];
        for index in 1..N {
            types[index] = self.type_of(operands[index]);
        }
        let declared = self.declared_for_args(intrinsic, &types[1..]).or_panic();
        operands[0] = declared.function.into();
        self.put(Op::Call(declared.site, None), Flags::empty(), declared.result, operands).into()
    }

    /// Calls an intrinsic whose overload types follow from the result and the arguments.
    #[track_caller]
    pub fn intrinsic_returning(&mut self, intrinsic: Intrinsic, result: Type, args: impl Args) -> Value {
        self.try_deduced_call(intrinsic, Some(result), &args).or_panic()
    }

    /// Calls an intrinsic with these overload types.
    #[track_caller]
    pub fn overloaded_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type], args: impl Args) -> Value {
        let callee = self.declare_intrinsic(intrinsic, overloads);
        self.call_inst(&callee.into(), &args).into()
    }

    /// [`intrinsic`](Self::intrinsic), or with a result [`intrinsic_returning`](Self::intrinsic_returning), with an
    /// error if the types do not suit. Then nothing is added, not even a declaration.
    #[track_caller]
    pub fn try_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Option<Type>,
        args: impl Args,
    ) -> Result<Value, Error> {
        let overloads = self.overloads_of(intrinsic, result, &args)?;
        let ty = self.try_intrinsic_type(intrinsic, &overloads)?;
        let values = self.arguments(&[], ty, &args)?;
        let found = self.check_arguments(intrinsic.name(), &self.arg_types(&&values[..], |own| own), ty)?;
        self.check_result(intrinsic, found, result)?;
        self.try_deduced_call(intrinsic, result, &args)
    }

    #[track_caller]
    fn try_deduced_call(
        &mut self,
        intrinsic: Intrinsic,
        result: Option<Type>,
        args: &dyn Args,
    ) -> Result<Value, Error> {
        let declared = if result.is_none() && (0..args.count()).all(|index| args.at(index).as_value().is_some()) {
            let types = self.arg_types(args, |own| own);
            self.declared_for_args(intrinsic, &types)?
        } else {
            self.deduced(intrinsic, result, args)?
        };
        let ty = self.call_info(declared.site).ty;
        let operands = self.arguments(&[declared.function.into()], ty, args)?;
        self.try_build(Op::Call(declared.site, None), Flags::empty(), &operands)
    }

    /// The declaration that a call implies.
    #[track_caller]
    pub(super) fn deduced(
        &mut self,
        intrinsic: Intrinsic,
        result: Option<Type>,
        args: &dyn Args,
    ) -> Result<Declared, Error> {
        let overloads = self.overloads_of(intrinsic, result, args)?;
        let declared = self.declared(intrinsic, &overloads)?;
        self.check_result(intrinsic, declared.result, result).map(|()| declared)
    }

    /// Plain numbers decide an overload type only where values do not.
    #[track_caller]
    fn overloads_of(&self, intrinsic: Intrinsic, result: Option<Type>, args: &dyn Args) -> Result<Overloads, Error> {
        let (of_values, of_all) = (self.arg_types(args, |_| Type::VOID), self.arg_types(args, |own| own));
        let overloads = self.deduce_overloads(intrinsic, result, &of_values);
        overloads
            .or_else(|| self.deduce_overloads(intrinsic, result, &of_all))
            .ok_or_else(|| invalid!("the types of the call do not decide those of {intrinsic}"))
    }

    fn check_result(&self, intrinsic: Intrinsic, found: Type, wanted: Option<Type>) -> Result<(), Error> {
        let (expected, show) = (wanted.unwrap_or(found), |ty| self.show_type(ty));
        ensure!(found == expected, "{intrinsic}: the result has type {}, expected {}", show(found), show(expected));
        Ok(())
    }

    /// `of_number` is given a plain number's own type.
    #[track_caller]
    fn arg_types(&self, args: &dyn Args, of_number: fn(Type) -> Type) -> Types {
        let mut types = Types::new();
        for index in 0..args.count() {
            types.push(match args.at(index) {
                Term::Value(value) => self.type_of(value),
                Term::Int(_, own) | Term::Float(_, own) => of_number(own),
            });
        }
        types
    }

    /// A call with attributes of its own. `result` is needed only if the arguments do not decide the overloads.
    #[track_caller]
    fn helper(&mut self, intrinsic: Intrinsic, result: Option<Type>, args: &[Value], attrs: PlacedAttrs<'_>) -> Inst {
        let declared = if result.is_some() {
            self.deduced(intrinsic, result, &args)
        } else {
            let types = self.arg_types(&args, |own| own);
            self.declared_for_args(intrinsic, &types)
        };
        self.call_with_attrs(declared.or_panic().function, args, attrs)
    }

    fn i32_of(&mut self, number: u32) -> Value {
        self.const_int(Type::I32, number.into())
    }
}
