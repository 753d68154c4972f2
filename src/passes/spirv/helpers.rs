//! The functions that stand in for intrinsics.

use crate::ir::{Access, Align, BinaryOp, CallingConvention, IntPredicate};
use crate::{Builder, Function, Module, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Helper {
    Memset,
    ByteSwap,
    FunnelLeft,
    FunnelRight,
    /// Left for whoever links the module to define.
    Declared,
}

impl Helper {
    /// The helper for an intrinsic's declaration. A function that has its name and type is taken as it is, except that
    /// the declaration of a funnel shift gets its body.
    pub(super) fn provide(self, module: &mut Module, intrinsic: Function, volatile: bool) -> Function {
        let stem = module.global_name(intrinsic).iter().map(|&byte| if byte == b'.' { b'_' } else { byte });
        let suffix: &[u8] = if volatile { b".volatile" } else { b"" };
        let name = [b"spirv.", &stem.collect::<Vec<u8>>()[..], suffix].concat();
        let ty = module.global(intrinsic).value_type;
        let is_funnel = matches!(self, Self::FunnelLeft | Self::FunnelRight);
        let helper = match module.find_function(&name).filter(|&found| module.global(found).value_type == ty) {
            Some(found) if is_funnel && module.is_declaration(found) => found,
            Some(found) => return found,
            None => {
                let added = module.add_function_of_type(name, ty);
                if is_funnel {
                    module.function_mut(added).convention = CallingConvention::SPIR_FUNC;
                }
                added
            }
        };
        if self != Self::Declared {
            let mut b = module.define(helper);
            let entry = b.current_block();
            b.set_name(entry, if is_funnel { "rotate" } else { "entry" });
            match self {
                Self::Memset => fill_bytes(&mut b, volatile),
                Self::ByteSwap => swap_bytes(&mut b),
                _ => funnel_shift(&mut b, self == Self::FunnelLeft),
            }
            b.finish();
        }
        helper
    }
}

fn fill_bytes(b: &mut Builder<'_>, volatile: bool) {
    let [destination, byte, len, _] =
        [("dest", 0), ("val", 1), ("len", 2), ("isvolatile", 3)].map(|(name, position)| {
            let arg = b.arg(position);
            b.set_name(arg, name);
            arg
        });
    let (entry, each, done) = (b.current_block(), b.add_named_block("loadstoreloop"), b.add_named_block("split"));
    let is_empty = b.icmp(IntPredicate::Eq, 0, len);
    b.cond_br(is_empty, done, each);

    b.switch_to(each);
    let offset = b.phi(b.type_of(len), &[]);
    let address = b.inbounds_gep(Type::I8, destination, [offset]);
    b.store_with(byte, address, Access { volatile, ..Align::ONE.into() });
    let next = b.add(offset, 1);
    let more = b.icmp(IntPredicate::Ult, next, len);
    b.cond_br(more, each, done);
    b.add_incoming(offset, 0, entry);
    b.add_incoming(offset, next, each);

    b.switch_to(done);
    b.ret_void();
}

fn element_bits(b: &Builder<'_>, value: Value) -> u32 {
    b.scalar_type(b.type_of(value)).int_width().expect("the intrinsic works on integers")
}

fn swap_bytes(b: &mut Builder<'_>) {
    let value = b.arg(0);
    let (ty, bits) = (b.type_of(value), element_bits(b, value));
    let last = bits / 8 - 1;
    // The most significant byte of the result comes first.
    let moved = (0..=last).rev().map(|byte| {
        let op = if byte > last / 2 { BinaryOp::Shl } else { BinaryOp::LShr };
        b.named(format!("bswap.{}", byte + 1)).binary(op, value, 8 * byte.abs_diff(last - byte))
    });
    let mut parts: Vec<Value> = moved.collect();
    for (part, byte) in parts[1..].iter_mut().zip((1..last).rev()) {
        let mut words = vec![0; byte as usize / 8 + 1];
        words[byte as usize / 8] = 0xff << (byte % 8 * 8);
        let mask = b.const_wide_int(Type::int(bits), &words);
        let mask = b.const_splat(ty, mask);
        *part = b.named(format!("bswap.and{}", byte + 1)).and(*part, mask);
    }
    let mut joins = 0;
    while parts.len() > 1 {
        let is_last = parts.len() == 2;
        let join = |pair: &[Value]| {
            let &[high, low] = pair else { return pair[0] };
            joins += 1;
            b.named(if is_last { format!("bswap.i{bits}") } else { format!("bswap.or{joins}") }).or(high, low)
        };
        parts = parts.chunks(2).map(join).collect();
    }
    b.ret(parts[0]);
}

fn funnel_shift(b: &mut Builder<'_>, left: bool) {
    let (high, low) = ((b.arg(0), BinaryOp::Shl), (b.arg(1), BinaryOp::LShr));
    let ((kept, kept_shift), (entering, entering_shift)) = if left { (high, low) } else { (low, high) };
    let bits = element_bits(b, kept);
    let amount = b.urem(b.arg(2), bits);
    let first = b.binary(kept_shift, kept, amount);
    let rest = b.sub(bits, amount);
    let second = b.binary(entering_shift, entering, rest);
    let joined = b.or(first, second);
    // A shift by the whole width is poison.
    let is_unshifted = b.icmp(IntPredicate::Eq, amount, 0);
    let result = b.select(is_unshifted, kept, joined);
    b.ret(result);
}
