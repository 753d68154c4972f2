//! Calls to intrinsics. Each group answers `None` for those that are not its own.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::smallvec;

use super::control::TRAP;
use super::floats::Extreme::{Greatest, Least};
use super::integers::Sign::{self, Signed, Unsigned};
use super::memory::{Address, PLAIN};
use super::shape::{self, holder, width};
use super::{Leaves, Lowering};
use crate::ir::{BinaryOp, InstRef, IntPredicate};
use crate::jit::error::{Outcome, refuse};
use crate::jit::host;
use crate::{Intrinsic as I, Type, Value};

fn arg(inst: InstRef<'_>, index: usize) -> Value {
    inst.args().get(index).expect("the intrinsic has this argument")
}

/// What libm calls an intrinsic.
fn libm_name(intrinsic: I) -> &'static str {
    intrinsic.name().trim_start_matches("llvm.")
}

impl Lowering<'_, '_, '_> {
    pub(super) fn intrinsic(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Leaves> {
        shape::members(&self.f, inst.ty())?;
        let groups =
            [Self::pairwise, Self::on_integers, Self::on_floats, Self::on_memory, Self::on_vectors, Self::hint];
        for group in groups {
            if let Some(result) = group(self, inst, intrinsic)? {
                return Ok(result);
            }
        }
        refuse(format_args!("the intrinsic `{intrinsic}`"))
    }

    /// The type of the result's first lane.
    fn result_scalar(&self, inst: InstRef<'_>) -> Type {
        self.f.scalar_type(inst.ty())
    }

    /// As [`lanewise`](Self::lanewise), for a result that is a struct of two scalars or vectors.
    fn two_results<const N: usize>(
        &mut self,
        inst: InstRef<'_>,
        mut operation: impl FnMut(&mut Self, Type, [clif::Value; N]) -> Outcome<[clif::Value; 2]>,
    ) -> Outcome<Leaves> {
        let mut seconds = Leaves::new();
        let mut leaves = self.lanewise(inst, |this, ty, args| {
            let [first, second] = operation(this, ty, args)?;
            seconds.push(second);
            Ok(first)
        })?;
        leaves.extend(seconds);
        Ok(leaves)
    }

    /// Operations on two numbers, lane by lane or along one vector.
    fn pairwise(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Option<Leaves>> {
        type Operation<T> = fn(&mut T, Type, clif::Value, clif::Value) -> clif::Value;
        let operation: Operation<Self> = match intrinsic {
            I::SMIN | I::VECTOR_REDUCE_SMIN => |this, ty, a, b| this.choose(IntPredicate::Slt, ty, a, b),
            I::SMAX | I::VECTOR_REDUCE_SMAX => |this, ty, a, b| this.choose(IntPredicate::Sgt, ty, a, b),
            I::UMIN | I::VECTOR_REDUCE_UMIN => |this, ty, a, b| this.choose(IntPredicate::Ult, ty, a, b),
            I::UMAX | I::VECTOR_REDUCE_UMAX => |this, ty, a, b| this.choose(IntPredicate::Ugt, ty, a, b),
            I::MINNUM | I::MINIMUMNUM | I::VECTOR_REDUCE_FMIN => |this, _, a, b| this.extreme_number(Least, a, b),
            I::MAXNUM | I::MAXIMUMNUM | I::VECTOR_REDUCE_FMAX => |this, _, a, b| this.extreme_number(Greatest, a, b),
            I::MINIMUM | I::VECTOR_REDUCE_FMINIMUM => |this, _, a, b| this.extreme(Least, a, b),
            I::MAXIMUM | I::VECTOR_REDUCE_FMAXIMUM => |this, _, a, b| this.extreme(Greatest, a, b),
            I::VECTOR_REDUCE_ADD => |this, ty, a, b| this.int_binary(BinaryOp::Add, ty, a, b),
            I::VECTOR_REDUCE_MUL => |this, ty, a, b| this.int_binary(BinaryOp::Mul, ty, a, b),
            I::VECTOR_REDUCE_AND | I::PTRMASK => |this, _, a, b| this.b.ins().band(a, b),
            I::VECTOR_REDUCE_OR => |this, _, a, b| this.b.ins().bor(a, b),
            I::VECTOR_REDUCE_XOR => |this, _, a, b| this.b.ins().bxor(a, b),
            I::VECTOR_REDUCE_FADD => |this, _, a, b| this.b.ins().fadd(a, b),
            I::VECTOR_REDUCE_FMUL => |this, _, a, b| this.b.ins().fmul(a, b),
            I::COPYSIGN => |this, _, a, b| this.b.ins().fcopysign(a, b),
            I::SADD_SAT => |this, ty, a, b| this.saturating(BinaryOp::Add, Signed, ty, a, b),
            I::UADD_SAT => |this, ty, a, b| this.saturating(BinaryOp::Add, Unsigned, ty, a, b),
            I::SSUB_SAT => |this, ty, a, b| this.saturating(BinaryOp::Sub, Signed, ty, a, b),
            I::USUB_SAT => |this, ty, a, b| this.saturating(BinaryOp::Sub, Unsigned, ty, a, b),
            I::SSHL_SAT => |this, ty, a, b| this.saturating(BinaryOp::Shl, Signed, ty, a, b),
            I::USHL_SAT => |this, ty, a, b| this.saturating(BinaryOp::Shl, Unsigned, ty, a, b),
            _ => return Ok(None),
        };
        if !intrinsic.name().starts_with("llvm.vector.reduce.") {
            return self.lanewise(inst, |this, ty, [a, b]| Ok(operation(this, ty, a, b))).map(Some);
        }
        // A starting value, if there is one, comes before the vector.
        let mut lanes = Leaves::new();
        for value in inst.args() {
            lanes.extend(self.value(value)?);
        }
        Ok(Some(lanes.into_iter().reduce(|a, b| operation(self, inst.ty(), a, b)).into_iter().collect()))
    }

    fn on_integers(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Option<Leaves>> {
        let to = self.result_scalar(inst);
        let checked = |this: &mut Self, op, sign: Sign| {
            this.two_results(inst, |this, ty, [left, right]| Ok(this.checked(op, sign, ty, left, right)))
        };
        Some(match intrinsic {
            I::ABS => self.lanewise(inst, |this, ty, [value]| Ok(this.absolute(ty, value))),
            I::CTPOP => self.lanewise(inst, |this, _, [value]| Ok(this.b.ins().popcnt(value))),
            I::CTLZ => self.lanewise(inst, |this, ty, [value]| Ok(this.leading_zeros(ty, value))),
            I::CTTZ => self.lanewise(inst, |this, ty, [value]| Ok(this.trailing_zeros(ty, value))),
            I::BSWAP => self.lanewise(inst, |this, ty, [value]| Ok(this.reverse_bytes(ty, value))),
            I::BITREVERSE => self.lanewise(inst, |this, ty, [value]| Ok(this.reverse_bits(ty, value))),
            I::FSHL => self.lanewise(inst, |this, ty, args| Ok(this.funnel_shift(BinaryOp::Shl, ty, args))),
            I::FSHR => self.lanewise(inst, |this, ty, args| Ok(this.funnel_shift(BinaryOp::LShr, ty, args))),
            I::SCMP => self.lanewise(inst, |this, ty, [a, b]| Ok(this.order(Signed, ty, to, a, b))),
            I::UCMP => self.lanewise(inst, |this, ty, [a, b]| Ok(this.order(Unsigned, ty, to, a, b))),
            I::SADD_WITH_OVERFLOW => checked(self, BinaryOp::Add, Signed),
            I::UADD_WITH_OVERFLOW => checked(self, BinaryOp::Add, Unsigned),
            I::SSUB_WITH_OVERFLOW => checked(self, BinaryOp::Sub, Signed),
            I::USUB_WITH_OVERFLOW => checked(self, BinaryOp::Sub, Unsigned),
            I::SMUL_WITH_OVERFLOW => checked(self, BinaryOp::Mul, Signed),
            I::UMUL_WITH_OVERFLOW => checked(self, BinaryOp::Mul, Unsigned),
            _ => return Ok(None),
        })
        .transpose()
    }

    fn on_floats(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Option<Leaves>> {
        let (to, name) = (self.result_scalar(inst), libm_name(intrinsic));
        Some(match intrinsic {
            I::SQRT => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().sqrt(x))),
            I::FABS => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().fabs(x))),
            I::FLOOR => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().floor(x))),
            I::CEIL => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().ceil(x))),
            I::TRUNC => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().trunc(x))),
            I::ROUNDEVEN => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().nearest(x))),
            I::CANONICALIZE => self.lanewise(inst, |this, _, [x]| Ok(this.b.ins().fmin(x, x))),
            I::FMA => self.lanewise(inst, |this, _, [x, y, z]| Ok(this.b.ins().fma(x, y, z))),
            // Rounded twice, as in a native build for plain x86-64.
            I::FMULADD => self.lanewise(inst, |this, _, [x, y, z]| {
                let product = this.b.ins().fmul(x, y);
                Ok(this.b.ins().fadd(product, z))
            }),
            I::SIN | I::COS | I::TAN | I::ASIN | I::ACOS | I::ATAN | I::SINH | I::COSH | I::TANH => {
                self.in_libm::<1>(inst, name)
            }
            I::EXP | I::EXP2 | I::EXP10 | I::LOG | I::LOG2 | I::LOG10 => self.in_libm::<1>(inst, name),
            I::ROUND | I::RINT | I::NEARBYINT => self.in_libm::<1>(inst, name),
            I::POW | I::ATAN2 => self.in_libm::<2>(inst, name),
            I::LROUND | I::LLROUND | I::LRINT | I::LLRINT => self.lanewise(inst, |this, _, [x]| {
                let whole = this.call_libm(name, &[x], types::I64)?;
                let whole = this.extend(Signed, Type::I64, whole, holder(to));
                Ok(this.cut(to, whole))
            }),
            I::POWI | I::LDEXP if self.f.scalar_type(self.f.type_of(arg(inst, 1))) != Type::I32 => {
                refuse("exponents that are not `i32`")
            }
            I::LDEXP => self.in_libm::<2>(inst, name),
            I::POWI => self.lanewise(inst, |this, ty, args: [_; 2]| {
                let helper = if ty == Type::FLOAT { host::float_power() } else { host::double_power() };
                Ok(this.call_helper(helper, &args, holder(ty)))
            }),
            I::SINCOS => self.two_results(inst, |this, ty, [x]| {
                Ok([this.call_libm("sin", &[x], holder(ty))?, this.call_libm("cos", &[x], holder(ty))?])
            }),
            I::FREXP | I::MODF => self.with_second_result(inst, name),
            I::FPTOSI_SAT => self.lanewise(inst, |this, _, [x]| Ok(this.float_to_int_saturating(Signed, to, x))),
            I::FPTOUI_SAT => self.lanewise(inst, |this, _, [x]| Ok(this.float_to_int_saturating(Unsigned, to, x))),
            I::IS_FPCLASS => {
                let classes = self.f.as_u64(arg(inst, 1)).expect("the classes are an immediate");
                self.lanewise(inst, |this, ty, [x]| Ok(this.is_in_class(ty, x, classes)))
            }
            _ => return Ok(None),
        })
        .transpose()
    }

    fn in_libm<const N: usize>(&mut self, inst: InstRef<'_>, name: &str) -> Outcome<Leaves> {
        self.lanewise(inst, |this, ty, args: [_; N]| this.call_libm(name, &args, holder(ty)))
    }

    /// `frexp` or `modf`, which give their second result through a pointer.
    fn with_second_result(&mut self, inst: InstRef<'_>, name: &str) -> Outcome<Leaves> {
        let second = self.f.scalar_type(self.f.member_types(inst.ty())[1]);
        if second.is_int() && width(second) != 32 {
            return refuse("exponents that are not `i32`");
        }
        let slot = self.stack_slot(8, 8)?;
        self.two_results(inst, |this, ty, [x]| {
            Ok([this.call_libm(name, &[x, slot], holder(ty))?, this.load_scalar(second, Address::new(slot))])
        })
    }

    fn on_memory(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Option<Leaves>> {
        match intrinsic {
            I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE => self.copy_memory(inst.args())?,
            I::MEMSET | I::MEMSET_INLINE => self.fill_memory(inst.args())?,
            I::VA_START => {
                let list = self.scalar(arg(inst, 0))?;
                self.va_start(list)?;
            }
            I::VA_COPY => {
                let (to, from) = (self.scalar(arg(inst, 0))?, self.scalar(arg(inst, 1))?);
                self.va_copy(to, from);
            }
            I::LOAD_RELATIVE => {
                let (table, offset) = (self.scalar(arg(inst, 0))?, self.scalar(arg(inst, 1))?);
                let offset = self.extend(Signed, self.f.type_of(arg(inst, 1)), offset, types::I64);
                let entry = self.b.ins().iadd(table, offset);
                let distance = self.b.ins().sload32(PLAIN, entry, 0);
                return Ok(Some(smallvec![self.b.ins().iadd(table, distance)]));
            }
            I::MASKED_LOAD | I::MASKED_GATHER => {
                let (ty, mask, others) =
                    (self.result_scalar(inst), self.value(arg(inst, 1))?, self.value(arg(inst, 2))?);
                let addresses = self.masked_addresses(ty, arg(inst, 0), &mask)?;
                let lane = |lane: usize| {
                    let loaded = self.load_scalar(ty, Address::new(addresses[lane]));
                    self.b.ins().select(mask[lane], loaded, others[lane])
                };
                return Ok(Some((0..mask.len()).map(lane).collect()));
            }
            I::MASKED_STORE | I::MASKED_SCATTER => {
                let ty = self.f.scalar_type(self.f.type_of(arg(inst, 0)));
                let (lanes, mask) = (self.value(arg(inst, 0))?, self.value(arg(inst, 2))?);
                for (address, value) in self.masked_addresses(ty, arg(inst, 1), &mask)?.into_iter().zip(lanes) {
                    self.store_scalar(ty, value, Address::new(address));
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(Leaves::new()))
    }

    fn on_vectors(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Option<Leaves>> {
        let count = self.f.lanes(inst.ty()).map_or(0, |lanes| lanes.min as usize);
        let start = |this: &Self, index| this.f.as_u64(arg(inst, index)).expect("the index is an immediate") as usize;
        Ok(Some(match intrinsic {
            I::VECTOR_REVERSE => self.value(arg(inst, 0))?.into_iter().rev().collect(),
            I::STEPVECTOR => (0..count).map(|lane| self.number(self.result_scalar(inst), lane as u128)).collect(),
            I::VECTOR_EXTRACT => Leaves::from_slice(&self.value(arg(inst, 0))?[start(self, 1)..][..count]),
            I::VECTOR_INSERT => {
                let (mut lanes, inserted) = (self.value(arg(inst, 0))?, self.value(arg(inst, 1))?);
                lanes[start(self, 2)..][..inserted.len()].copy_from_slice(&inserted);
                lanes
            }
            _ => return Ok(None),
        }))
    }

    /// Those that are for optimisers, and traps.
    fn hint(&mut self, inst: InstRef<'_>, intrinsic: I) -> Outcome<Option<Leaves>> {
        Ok(Some(match intrinsic {
            I::LIFETIME_START | I::LIFETIME_END | I::INVARIANT_END | I::ASSUME | I::PREFETCH | I::VA_END => {
                Leaves::new()
            }
            I::DONOTHING | I::SIDEEFFECT | I::FAKE_USE | I::PSEUDOPROBE | I::VAR_ANNOTATION => Leaves::new(),
            I::EXPERIMENTAL_NOALIAS_SCOPE_DECL => Leaves::new(),
            // Without dynamic allocas the stack pointer never moves.
            I::STACKRESTORE => Leaves::new(),
            I::STACKSAVE | I::INVARIANT_START | I::IS_CONSTANT => smallvec![self.number(inst.ty(), 0)],
            I::EXPECT | I::EXPECT_WITH_PROBABILITY | I::SSA_COPY | I::ARITHMETIC_FENCE => self.value(arg(inst, 0))?,
            I::ANNOTATION | I::PTR_ANNOTATION | I::THREADLOCAL_ADDRESS => self.value(arg(inst, 0))?,
            I::LAUNDER_INVARIANT_GROUP | I::STRIP_INVARIANT_GROUP => self.value(arg(inst, 0))?,
            I::OBJECTSIZE => smallvec![self.number(inst.ty(), if arg(inst, 1) == Value::TRUE { 0 } else { u128::MAX })],
            I::FRAMEADDRESS if self.f.is_zero(arg(inst, 0)) => smallvec![self.b.ins().get_frame_pointer(types::I64)],
            I::RETURNADDRESS if self.f.is_zero(arg(inst, 0)) => smallvec![self.b.ins().get_return_address(types::I64)],
            I::DEBUGTRAP => {
                self.b.ins().debugtrap();
                Leaves::new()
            }
            I::TRAP | I::UBSANTRAP => {
                let always = self.number(Type::I1, 1);
                self.b.ins().trapnz(always, TRAP);
                Leaves::new()
            }
            _ => return Ok(None),
        }))
    }
}
