//! Calls of every kind.

use smallvec::SmallVec;

use super::operand::{Term, Values};
use super::{Args, Builder};
use crate::ir::{
    AttrList, AttrPlace, Attribute, Block, BundleShape, CallInfo, CallSite, CallingConvention, Constant, Error, Flags,
    Function, InlineAsm, Inst, Op, OrPanic, TailCall, Type, Value, ensure, invalid,
};

/// What to call, and how. A [`Function`] converts into a plain call of it.
///
/// ```
/// # use irena::{Module, Type, build::Call, ir::TailCall};
/// # let mut module = Module::new("demo");
/// # let function = module.add_function("f", &[Type::PTR], Type::I32);
/// # let mut b = module.define(function);
/// let ty = b.function_type(&[Type::I64], Type::I32);
/// let result = b.call(Call::indirect(ty, b.arg(0)).tail(TailCall::Tail), [7]);
/// # b.ret(result);
/// assert!(b.view().to_string().contains("tail call i32 %0(i64 7)"));
/// ```
#[doc(alias = "FunctionCallee")]
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Call<'a> {
    callee: Value,
    /// Where these two are `None`, they are the callee's.
    ty: Option<Type>,
    convention: Option<CallingConvention>,
    attributes: AttrList,
    tail: Option<TailCall>,
    bundles: &'a [(&'a str, &'a [Value])],
}

impl From<Function> for Call<'_> {
    #[inline]
    fn from(function: Function) -> Self {
        Self::direct(function)
    }
}

impl<'a> Call<'a> {
    /// A call of a function, with its type and calling convention.
    #[inline]
    pub fn direct(function: Function) -> Self {
        let callee = function.into();
        Self { callee, ty: None, convention: None, attributes: AttrList::EMPTY, tail: None, bundles: &[] }
    }

    /// A C call of any pointer, with this function type.
    #[doc(alias = "build_indirect_call")]
    #[inline]
    pub fn indirect(ty: Type, callee: impl Into<Value>) -> Self {
        let (callee, ty, convention) = (callee.into(), Some(ty), Some(CallingConvention::C));
        Self { callee, ty, convention, attributes: AttrList::EMPTY, tail: None, bundles: &[] }
    }

    /// With this calling convention.
    #[inline]
    pub fn convention(self, convention: CallingConvention) -> Self {
        Self { convention: Some(convention), ..self }
    }

    /// With these attributes on the call, its result and its arguments.
    #[inline]
    pub fn attributes(self, attributes: AttrList) -> Self {
        Self { attributes, ..self }
    }

    /// With a tail marker, which only a `call` can have.
    #[inline]
    pub fn tail(self, tail: TailCall) -> Self {
        Self { tail: Some(tail), ..self }
    }

    /// With these operand bundles, each a tag and its operands.
    #[doc(alias = "OperandBundleDef")]
    #[inline]
    pub fn bundles(self, bundles: &'a [(&'a str, &'a [Value])]) -> Self {
        Self { bundles, ..self }
    }
}

/// Attributes for places of a call. A `None` is left out.
pub(super) type PlacedAttrs<'a> = &'a [(AttrPlace, Option<Attribute>)];

impl Builder<'_> {
    /// `call`. For a function that returns `void`, the result has that type.
    #[doc(alias = "CreateCall", alias = "build_call")]
    #[inline]
    #[track_caller]
    pub fn call<'a>(&mut self, call: impl Into<Call<'a>>, args: impl Args) -> Value {
        let call = call.into();
        if !call.bundles.is_empty() {
            return self.try_call(call, args).or_panic();
        }
        match args.count() {
            0 => self.short_call::<1>(&call, &args),
            1 => self.short_call::<2>(&call, &args),
            2 => self.short_call::<3>(&call, &args),
            3 => self.short_call::<4>(&call, &args),
            _ => self.try_call(call, args).or_panic(),
        }
    }

    /// `N` counts the callee.
    #[inline(always)]
    #[track_caller]
    fn short_call<const N: usize>(&mut self, call: &Call<'_>, args: &impl Args) -> Value {
        let (ty, site) = self.site_of(call, &[]).or_panic();
        let mut operands = [call.callee; N];
        for (index, operand) in operands[1..].iter_mut().enumerate() {
            *operand = self.operand(args.at(index), |b| b.param_type(ty, index));
        }
        self.put_call(site, call.tail, operands)
    }

    #[inline(never)]
    #[track_caller]
    fn put_call<const N: usize>(&mut self, site: CallSite, tail: Option<TailCall>, operands: [Value; N]) -> Value {
        let op = Op::Call(site, tail);
        let ty = self.try_fixed_result_type(op, Flags::empty(), &operands).or_panic();
        self.put(op, Flags::empty(), ty, operands).into()
    }

    /// As [`call`](Self::call), with an error if it is not well typed.
    #[track_caller]
    pub fn try_call<'a>(&mut self, call: impl Into<Call<'a>>, args: impl Args) -> Result<Value, Error> {
        let call = call.into();
        self.try_any_call(&call, &args, &[], |site| Op::Call(site, call.tail)).map(Value::from)
    }

    /// `invoke`
    #[doc(alias = "CreateInvoke", alias = "build_invoke")]
    #[track_caller]
    pub fn invoke<'a>(&mut self, call: impl Into<Call<'a>>, args: impl Args, normal: Block, unwind: Block) -> Value {
        self.try_any_call(&call.into(), &args, &[normal, unwind], Op::Invoke).or_panic().into()
    }

    /// `callbr`. The first target is where it falls through.
    #[doc(alias = "CreateCallBr")]
    #[track_caller]
    pub fn call_br<'a>(&mut self, call: impl Into<Call<'a>>, args: impl Args, targets: &[Block]) -> Value {
        self.try_any_call(&call.into(), &args, targets, Op::CallBr).or_panic().into()
    }

    /// A call of inline assembly, for [`call`](Self::call) or its kin.
    #[doc(alias = "InlineAsm::get", alias = "create_inline_asm")]
    #[track_caller]
    pub fn inline_asm(&mut self, asm: InlineAsm<'_>) -> Call<'static> {
        Call::indirect(asm.ty, self.try_constant(Type::PTR, Constant::InlineAsm(asm)).or_panic())
    }

    #[track_caller]
    pub(super) fn try_any_call(
        &mut self,
        call: &Call<'_>,
        args: &dyn Args,
        targets: &[Block],
        op: impl FnOnce(CallSite) -> Op,
    ) -> Result<Inst, Error> {
        let shape =
            |&(tag, operands): &(&str, &[Value])| BundleShape { tag: self.intern(tag), len: operands.len() as u32 };
        let shapes: SmallVec<[BundleShape; 4]> = call.bundles.iter().map(shape).collect();
        let (ty, site) = self.site_of(call, &shapes)?;
        let op = op(site);
        ensure!(call.tail.is_none() || matches!(op, Op::Call(..)), "{}: it cannot be a tail call", op.keyword());
        let mut operands = self.arguments(&[call.callee], ty, args)?;
        operands.extend(call.bundles.iter().flat_map(|bundle| bundle.1).copied());
        operands.extend(targets.iter().map(|&target| target.into()));
        self.try_add(op, Flags::empty(), &operands)
    }

    /// The callee and its function type.
    #[track_caller]
    pub(super) fn callee_of(&self, call: &Call<'_>) -> Result<(Value, Type), Error> {
        let ty = call.ty.or_else(|| Some(self.global(call.callee.as_global()?).value_type)).unwrap_or(Type::VOID);
        if !ty.is_function() {
            return Err(invalid!("call: the callee has type {}, expected a function type", self.show_type(ty)));
        }
        Ok((call.callee, ty))
    }

    #[track_caller]
    fn site_of(&mut self, call: &Call<'_>, bundles: &[BundleShape]) -> Result<(Type, CallSite), Error> {
        let (callee, ty) = self.callee_of(call)?;
        let convention = call.convention.or_else(|| Some(self.global(callee.as_global()?).as_function()?.convention));
        let convention = convention.unwrap_or(CallingConvention::C);
        Ok((ty, self.call_site(CallInfo { ty, attributes: call.attributes, convention, bundles })))
    }

    #[inline]
    fn param_type(&self, function: Type, index: usize) -> Type {
        self.signature(function).params.get(index).copied().unwrap_or(Type::VOID)
    }

    /// `first`, then the arguments for a function of this type.
    #[track_caller]
    pub(super) fn arguments(&mut self, first: &[Value], function: Type, args: &dyn Args) -> Result<Values, Error> {
        let mut values = Values::from_slice(first);
        for index in 0..args.count() {
            let arg = args.at(index);
            if let Term::Int(number, _) = arg {
                self.check_fit(number, self.param_type(function, index))?;
            }
            values.push(self.operand(arg, |b| b.param_type(function, index)));
        }
        Ok(values)
    }

    pub(super) fn attr_list_of(&mut self, attrs: PlacedAttrs<'_>) -> AttrList {
        let present = attrs.iter().filter_map(|&(place, attribute)| Some((place, attribute?)));
        present.fold(AttrList::EMPTY, |list, (place, attribute)| self.with_attr(list, place, attribute))
    }

    #[track_caller]
    pub(super) fn call_with_attrs(&mut self, callee: Function, args: &[Value], attrs: PlacedAttrs<'_>) -> Inst {
        let call = Call::direct(callee).attributes(self.attr_list_of(attrs));
        self.call_inst(&call, &args)
    }

    #[track_caller]
    pub(super) fn call_inst(&mut self, call: &Call<'_>, args: &dyn Args) -> Inst {
        self.try_any_call(call, args, &[], |site| Op::Call(site, None)).or_panic()
    }
}
