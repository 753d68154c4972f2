//! A method for each of the common instructions.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::{BinaryOp, Block, Flags, Inst, IntPredicate, Intrinsic, Op, OrPanic, Type, Value, invalid};

impl Builder<'_> {
    /// Any operation on two numbers.
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.fixed(Op::Binary(op), Flags::empty(), [left, right]).into()
    }

    /// `icmp`
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.fixed(Op::ICmp(predicate), Flags::empty(), [left, right]).into()
    }

    /// `load`, with the type's ABI alignment.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.fixed(Op::Load(ty, self.default_align(ty).into()), Flags::empty(), [address]).into()
    }

    /// `store`, with the type's ABI alignment.
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value) -> Inst {
        let align = self.default_align(self.type_of(value));
        self.fixed(Op::Store(align.into()), Flags::empty(), [value, address])
    }

    /// `getelementptr inbounds`
    #[track_caller]
    pub fn inbounds_gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Value {
        if let [index] = *indices {
            return self.fixed(Op::Gep(source), Flags::INBOUNDS, [base, index]).into();
        }
        let operands: SmallVec<[Value; 8]> = [base].into_iter().chain(indices.iter().copied()).collect();
        self.build(Op::Gep(source), Flags::INBOUNDS, &operands)
    }

    /// Calls an intrinsic whose overload types follow from the arguments.
    #[track_caller]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        let types: SmallVec<[Type; 8]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let overloads = self.deduce_overloads(intrinsic, None, &types);
        let overloads =
            overloads.ok_or_else(|| invalid!("the arguments do not decide the types of {intrinsic}")).or_panic();
        let declared = self.declared(intrinsic, &overloads).or_panic();
        let operands: SmallVec<[Value; 8]> =
            [declared.function.into()].into_iter().chain(args.iter().copied()).collect();
        self.build(Op::Call(declared.site, None), Flags::empty(), &operands)
    }

    /// `br` on a condition.
    #[track_caller]
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.fixed(Op::CondBr, Flags::empty(), [condition, if_true.into(), if_false.into()])
    }

    /// `ret` with a value.
    #[track_caller]
    pub fn ret(&mut self, value: Value) -> Inst {
        self.fixed(Op::Ret, Flags::empty(), [value])
    }
}
