//! Seeded random functions without undefined behaviour, poison, or results that may differ between compilers.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Int(u32),
    Float,
    Double,
}

use Scalar::{Double, Float, Int};

/// A scalar, or with more than one lane a vector.
#[derive(Clone, Copy, PartialEq)]
pub struct Type(Scalar, u32);

const I64: Type = Type(Int(64), 1);

impl Type {
    fn width(self) -> u32 {
        match self.0 {
            Int(bits) => bits,
            Float => 32,
            Double => 64,
        }
    }

    fn is_int(self) -> bool {
        matches!(self.0, Int(_))
    }

    fn of(self, scalar: Scalar) -> Self {
        Self(scalar, self.1)
    }

    fn bits(self) -> Self {
        self.of(Int(self.width()))
    }

    fn lane(self) -> Self {
        Self(self.0, 1)
    }

    fn splat(self, number: impl fmt::Display) -> String {
        if self.1 == 1 { number.to_string() } else { format!("splat ({} {number})", self.lane()) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(Int(bits), 1) => write!(f, "i{bits}"),
            Self(Float, 1) => f.write_str("float"),
            Self(Double, 1) => f.write_str("double"),
            Self(_, lanes) => write!(f, "<{lanes} x {}>", self.lane()),
        }
    }
}

/// Writes functions. Each folds every value that it computes into the `i64` that it returns.
pub struct Writer {
    rng: fastrand::Rng,
    pub text: String,
    /// The values that dominate the place being written.
    values: Vec<(Type, String)>,
    names: u32,
    block: String,
    /// The most bits in an integer of the function being written.
    widest: u32,
}

macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{ let line = format!($($format)*); $writer.line(line) }};
}

macro_rules! compute {
    ($writer:expr, $($format:tt)*) => {{ let inst = format!($($format)*); $writer.compute(inst) }};
}

impl Writer {
    pub fn new() -> Self {
        Self {
            rng: fastrand::Rng::with_seed(0),
            text: String::new(),
            values: Vec::new(),
            names: 0,
            block: String::new(),
            widest: 128,
        }
    }

    fn line(&mut self, line: String) {
        self.text.extend([&line, "\n"]);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn compute(&mut self, inst: String) -> String {
        let name = self.name();
        emit!(self, "  {name} = {inst}");
        name
    }

    fn begin_block(&mut self, name: &str) {
        self.block = name.to_owned();
        emit!(self, "{}:", &name[1..]);
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn any_scalar(&mut self) -> Scalar {
        let odd = Int(self.rng.u32(1..=self.widest));
        self.pick(&[Int(1), Int(8), Int(16), Int(32), Int(64), Int(self.widest), odd, odd, Float, Double])
    }

    fn any_type(&mut self) -> Type {
        match self.pick(&[1, 1, 1, 1, 2, 3, 4, 8]) {
            1 => Type(self.any_scalar(), 1),
            lanes => Type(self.pick(&[Int(1), Int(8), Int(16), Int(32), Int(64), Float, Double]), lanes),
        }
    }

    fn constant(&mut self, ty: Type) -> String {
        if ty.1 > 1 {
            let lanes: Vec<_> = (0..ty.1).map(|_| format!("{} {}", ty.lane(), self.constant(ty.lane()))).collect();
            return format!("<{}>", lanes.join(", "));
        }
        if !ty.is_int() {
            let small = self.rng.i32(-4000..4000) as f32 / 8.0;
            let number = self.pick(&[0.0, -0.0, 1.0, 2.5, 1e-40, 1e19, -3e30, f32::INFINITY, small, small, small]);
            return format!("0x{:016X}", f64::from(number).to_bits());
        }
        let (sign, any, small) = (1 << (ty.width() - 1), self.rng.u128(..), self.rng.u128(..70));
        let bits = self.pick(&[0, 1, u128::MAX, sign, sign - 1, small, any, any]);
        (bits & u128::MAX >> (128 - ty.width())).to_string()
    }

    /// A value of this type, made from the running hash if need be.
    fn operand(&mut self, ty: Type) -> String {
        let known: Vec<_> = self.values.iter().filter(|value| value.0 == ty).map(|value| value.1.clone()).collect();
        match self.rng.u32(..8) {
            0 | 1 => self.constant(ty),
            2..6 if !known.is_empty() => known[self.rng.usize(..known.len())].clone(),
            _ if ty.1 > 1 => (0..ty.1).fold("poison".to_owned(), |vector, index| {
                let lane = self.operand(ty.lane());
                compute!(self, "insertelement {ty} {vector}, {} {lane}, i32 {index}", ty.lane())
            }),
            _ => {
                let hash = compute!(self, "load i64, ptr %hash");
                let wide = Type(Int(self.widest), 1);
                let hash = self.resize(I64, wide, hash, "zext");
                let mixed = compute!(self, "mul {wide} {hash}, {}", self.rng.u128(..) >> (128 - self.widest));
                let shifted =
                    compute!(self, "ashr {wide} {mixed}, {}", self.pick(&[0, 17, self.widest - 28, self.widest - 4]));
                let bits = self.resize(wide, ty.bits(), shifted, "zext");
                if ty.is_int() { bits } else { compute!(self, "sitofp {} {bits} to {ty}", ty.bits()) }
            }
        }
    }

    fn resize(&mut self, from: Type, to: Type, value: String, extension: &str) -> String {
        let op = if to.width() < from.width() { "trunc" } else { extension };
        if from == to { value } else { compute!(self, "{op} {from} {value} to {to}") }
    }

    /// Makes a value available, with all NaNs alike, and folds it into the hash.
    fn keep(&mut self, ty: Type, mut value: String) {
        let (int, mut bits) = (ty.bits(), value.clone());
        if !ty.is_int() {
            let nan = int.splat(if ty.0 == Float { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() });
            let is_nan = compute!(self, "fcmp uno {ty} {value}, {value}");
            let raw = compute!(self, "bitcast {ty} {value} to {int}");
            bits = compute!(self, "select {} {is_nan}, {int} {nan}, {int} {raw}", ty.of(Int(1)));
            value = compute!(self, "bitcast {int} {bits} to {ty}");
        }
        for index in 0..ty.1 {
            let lane =
                if ty.1 == 1 { bits.clone() } else { compute!(self, "extractelement {int} {bits}, i32 {index}") };
            let mut words = vec![lane.clone()];
            if ty.width() > 64 {
                words.push(compute!(self, "lshr {} {lane}, 64", int.lane()));
            }
            for word in words {
                let word = self.resize(int.lane(), I64, word, "zext");
                let hash = compute!(self, "load i64, ptr %hash");
                let mixed = compute!(self, "xor i64 {hash}, {word}");
                let product = compute!(self, "mul i64 {mixed}, 6364136223846793005");
                let turned = compute!(self, "call i64 @llvm.fshl(i64 {product}, i64 {product}, i64 29)");
                emit!(self, "  store i64 {turned}, ptr %hash");
            }
        }
        self.values.push((ty, value));
    }

    fn int_operation(&mut self, ty: Type) -> (Type, String) {
        let ([a, b, c], flag) = ([(); 3].map(|()| self.operand(ty)), ty.of(Int(1)));
        let below_width = |this: &mut Self| compute!(this, "urem {ty} {b}, {}", ty.splat(ty.width()));
        let inst = match self.rng.u32(..14) {
            0 | 1 => format!("{} {ty} {a}, {b}", self.word("add sub mul and or xor")),
            2 => format!("{} {ty} {a}, {}", self.word("shl lshr ashr"), below_width(self)),
            3 if ty.width() > 2 => {
                let next = compute!(self, "add {ty} {b}, {}", ty.splat(1));
                let risky = compute!(self, "icmp ult {ty} {next}, {}", ty.splat(2));
                let divisor = compute!(self, "select {flag} {risky}, {ty} {}, {ty} {b}", ty.splat(3));
                format!("{} {ty} {a}, {divisor}", self.word("udiv sdiv urem srem"))
            }
            4 => return (flag, format!("icmp {} {ty} {a}, {b}", self.word("eq ne ult ule ugt uge slt sle sgt sge"))),
            5 => {
                let name = self.word("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat");
                format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b})")
            }
            6 => format!("call {ty} @llvm.{}({ty} {a}, i1 false)", self.word("abs ctlz cttz")),
            7 if ty.width().is_multiple_of(16) => format!("call {ty} @llvm.bswap({ty} {a})"),
            8 => format!("call {ty} @llvm.{}({ty} {a}, {ty} {b}, {ty} {c})", self.word("fshl fshr")),
            9 => {
                let (name, pair) = (self.word("sadd uadd ssub usub smul umul"), format!("{{ {ty}, {flag} }}"));
                let both = compute!(self, "call {pair} @llvm.{name}.with.overflow({ty} {a}, {ty} {b})");
                let wrapped = compute!(self, "extractvalue {pair} {both}, 1");
                self.keep(flag, wrapped);
                format!("extractvalue {pair} {both}, 0")
            }
            10 => {
                let to = ty.of(self.pick(&[Int(8), Int(32)]));
                return (to, format!("call {to} @llvm.{}({ty} {a}, {ty} {b})", self.word("scmp ucmp")));
            }
            11 if ty.1 == 1 => {
                format!("call {ty} @llvm.{}({ty} {a}, {ty} {})", self.word("sshl.sat ushl.sat"), below_width(self))
            }
            11 | 12 if ty.1 > 1 => {
                let name = self.word("add mul and or xor smin smax umin umax");
                return (ty.lane(), format!("call {} @llvm.vector.reduce.{name}({ty} {a})", ty.lane()));
            }
            _ => format!("call {ty} @llvm.{}({ty} {a})", self.word("ctpop bitreverse")),
        };
        (ty, inst)
    }

    fn float_operation(&mut self, ty: Type) -> (Type, String) {
        let ([a, b, c], flag, lane) = ([(); 3].map(|()| self.operand(ty)), ty.of(Int(1)), ty.lane());
        let inst = match self.rng.u32(..9) {
            0 | 1 => format!("{} {ty} {a}, {b}", self.word("fadd fsub fmul fdiv frem")),
            2 => {
                let predicate = self.word("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true");
                return (flag, format!("fcmp {predicate} {ty} {a}, {b}"));
            }
            3 => format!("call {ty} @llvm.{}({ty} {a})", self.word("sqrt fabs floor ceil trunc round roundeven rint")),
            4 => format!("call {ty} @llvm.{}({ty} {a}, {ty} {b})", self.word("copysign minimum maximum")),
            5 => {
                // Either zero may be the answer.
                let extreme = compute!(self, "call {ty} @llvm.{}({ty} {a}, {ty} {b})", self.word("minnum maxnum"));
                format!("fadd {ty} {extreme}, zeroinitializer")
            }
            6 => return (flag, format!("call {flag} @llvm.is.fpclass({ty} {a}, i32 {})", self.rng.u32(..1024))),
            7 if ty.1 > 1 => {
                let (name, start) = (self.word("fadd fmul"), self.operand(lane));
                return (lane, format!("call {lane} @llvm.vector.reduce.{name}({lane} {start}, {ty} {a})"));
            }
            7 => format!("fneg {ty} {a}"),
            _ => format!("call {ty} @llvm.fma({ty} {a}, {ty} {b}, {ty} {c})"),
        };
        (ty, inst)
    }

    fn conversion(&mut self, from: Type) -> (Type, String) {
        let (to, value) =
            (if from.1 == 1 { from.of(self.any_scalar()) } else { from.of(self.any_type().0) }, self.operand(from));
        let op = match (from.is_int(), to.is_int()) {
            _ if from == to => return (to, format!("freeze {from} {value}")),
            (true, true) if to.width() < from.width() => "trunc",
            (true, true) => self.word("zext sext"),
            (true, false) => self.word("uitofp sitofp"),
            (false, false) => {
                if to.0 == Float {
                    "fptrunc"
                } else {
                    "fpext"
                }
            }
            (false, true) if self.rng.bool() => {
                return (to, format!("call {to} @llvm.{}.sat({from} {value})", self.word("fptosi fptoui")));
            }
            (false, true) => {
                let size = compute!(self, "call {from} @llvm.fabs({from} {value})");
                let limit = from.splat(format!("0x{:016X}", 2_f64.powi(to.width() as i32 - 1).to_bits()));
                let fits = compute!(self, "fcmp olt {from} {size}, {limit}");
                let (op, value) = if self.rng.bool() { ("fptosi", value) } else { ("fptoui", size) };
                let safe = compute!(self, "select {} {fits}, {from} {value}, {from} zeroinitializer", from.of(Int(1)));
                return (to, format!("{op} {from} {safe} to {to}"));
            }
        };
        (to, format!("{op} {from} {value} to {to}"))
    }

    /// An address in a buffer of the function's, with room for any type.
    fn address(&mut self) -> String {
        let index = self.operand(Type(Int(3), 1));
        compute!(self, "getelementptr {{ i8, [2 x i16] }}, ptr %middle, i3 {index}, i32 1, i64 {}", self.rng.u32(..2))
    }

    fn movement(&mut self, ty: Type) -> (Type, String) {
        let ([a, b], lane, total) = ([(); 2].map(|()| self.operand(ty)), ty.lane(), ty.width() * ty.1);
        let inst = match self.rng.u32(..8) {
            0 | 1 if total.is_multiple_of(8) => {
                let ([to, from], volatile) = ([(); 2].map(|()| self.address()), self.pick(&["", "", "volatile"]));
                emit!(self, "  store {volatile} {ty} {a}, ptr {to}, align 1");
                // Through integers, since memory may hold a signalling NaN.
                return (ty.bits(), format!("load {volatile} {}, ptr {from}, align 1", ty.bits()));
            }
            2 if total <= self.widest => return (Type(Int(total), 1), format!("bitcast {ty} {a} to i{total}")),
            3 if total <= self.widest => format!("bitcast i{total} {} to {ty}", self.operand(Type(Int(total), 1))),
            4 if ty.1 > 1 => {
                let to = Type(ty.0, self.pick(&[2, 3, 4, 8]));
                let mask: Vec<_> = (0..to.1).map(|_| format!("i32 {}", self.rng.u32(..2 * ty.1))).collect();
                return (to, format!("shufflevector {ty} {a}, {ty} {b}, {} <{}>", to.of(Int(32)), mask.join(", ")));
            }
            5 if ty.1 > 1 => {
                let (any, element) = (self.operand(I64), self.operand(lane));
                let index = compute!(self, "urem i64 {any}, {}", ty.1);
                let picked = compute!(self, "extractelement {ty} {b}, i64 {index}");
                self.keep(lane, picked);
                format!("insertelement {ty} {a}, {lane} {element}, i64 {index}")
            }
            4 | 5 => {
                let whole = format!("{{ i8, [2 x {{ {ty}, i64 }}] }}");
                let [first, second, read] = [(); 3].map(|()| self.rng.u32(..2));
                let one = compute!(self, "insertvalue {whole} zeroinitializer, {ty} {a}, 1, {first}, 0");
                let two = compute!(self, "insertvalue {whole} {one}, {ty} {b}, 1, {second}, 0");
                let condition = self.operand(Type(Int(1), 1));
                let either = compute!(self, "select i1 {condition}, {whole} {one}, {whole} {two}");
                format!("extractvalue {whole} {either}, 1, {read}, 0")
            }
            6 if ty.1 == 1 && ty.is_int() && matches!(total, 8 | 16 | 32 | 64) => {
                let op =
                    self.word("xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat");
                let old = compute!(self, "atomicrmw {op} ptr %middle, {ty} {a} seq_cst");
                self.keep(ty, old);
                let pair = compute!(self, "cmpxchg ptr %middle, {ty} {a}, {ty} {b} seq_cst seq_cst");
                format!("extractvalue {{ {ty}, i1 }} {pair}, 0")
            }
            _ => format!("select {} {}, {ty} {a}, {ty} {b}", ty.of(Int(1)), self.operand(ty.of(Int(1)))),
        };
        (ty, inst)
    }

    /// A branch or a switch, and a phi where its arms meet.
    fn choice(&mut self, depth: u32) {
        let (ty, join, arms) = (self.any_type(), self.name(), [(); 2].map(|()| self.name()));
        let mut incoming = Vec::new();
        if self.rng.bool() {
            let condition = self.operand(Type(Int(1), 1));
            emit!(self, "  br i1 {condition}, label {}, label {}", arms[0], arms[1]);
        } else {
            let tested = Type(Int(self.pick(&[2, 3, 8, 32, 64, self.widest - 3])), 1);
            let (value, direct) = (self.operand(tested), self.operand(ty));
            let cases: std::collections::BTreeSet<_> = (0..6).map(|_| self.constant(tested)).collect();
            emit!(self, "  switch {tested} {value}, label {} [", arms[0]);
            for (index, case) in cases.iter().enumerate() {
                emit!(self, "    {tested} {case}, label {}", if index % 2 == 0 { &arms[1] } else { &join });
                incoming.extend((index % 2 == 1).then(|| format!("[ {direct}, {} ]", self.block)));
            }
            emit!(self, "  ]");
        }
        let dominating = self.values.len();
        for arm in arms {
            self.begin_block(&arm);
            self.steps(3, depth + 1);
            let value = self.operand(ty);
            incoming.push(format!("[ {value}, {} ]", self.block));
            emit!(self, "  br label {join}");
            self.values.truncate(dominating);
        }
        self.begin_block(&join);
        let merged = compute!(self, "phi {ty} {}", incoming.join(", "));
        self.keep(ty, merged);
    }

    /// A loop of three rounds, whose phis swap.
    fn repetition(&mut self, depth: u32) {
        let (ty, [head, latch, exit, next, first, second]) = (self.any_type(), [(); 6].map(|()| self.name()));
        let ([a, b], before) = ([(); 2].map(|()| self.operand(ty)), self.block.clone());
        emit!(self, "  br label {head}");
        self.begin_block(&head);
        let round = compute!(self, "phi i32 [ 0, {before} ], [ {next}, {latch} ]");
        emit!(self, "  {first} = phi {ty} [ {a}, {before} ], [ {second}, {latch} ]");
        emit!(self, "  {second} = phi {ty} [ {b}, {before} ], [ {first}, {latch} ]");
        self.keep(ty, first);
        self.steps(3, depth + 1);
        emit!(self, "  br label {latch}");
        self.begin_block(&latch);
        emit!(self, "  {next} = add i32 {round}, 1");
        let again = compute!(self, "icmp ult i32 {next}, 3");
        emit!(self, "  br i1 {again}, label {head}, label {exit}");
        self.begin_block(&exit);
    }

    fn steps(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            let ty = self.any_type();
            let (ty, inst) = match self.rng.u32(if depth < 2 { 0 } else { 2 }..20) {
                0 => return self.choice(depth),
                1 => return self.repetition(depth),
                2..5 => self.conversion(ty),
                5..9 => self.movement(ty),
                _ if ty.is_int() => self.int_operation(ty),
                _ => self.float_operation(ty),
            };
            let value = self.compute(inst);
            self.keep(ty, value);
        }
    }

    fn begin_function(&mut self, header: String, start: &str) {
        self.values.clear();
        emit!(self, "define {header} {{");
        self.begin_block("%entry");
        emit!(self, "  %hash = alloca i64\n  store i64 {start}, ptr %hash");
    }

    /// `i64 @fSEED(i64)`
    pub fn function(&mut self, seed: u64) {
        self.rng.seed(seed);
        // Only functions without wider integers meet Cranelift's optimiser.
        self.widest = self.pick(&[64, 128]);
        self.begin_function(format!("i64 @f{seed}(i64 %input)"), "%input");
        emit!(self, "  %buffer = alloca [160 x i8], align 32\n  %middle = getelementptr i8, ptr %buffer, i64 32");
        emit!(self, "  call void @llvm.memset(ptr %buffer, i8 93, i64 160, i1 false)");
        (0..3).for_each(|_| self.steps(4, 0));
        emit!(self, "  %result = load i64, ptr %hash\n  ret i64 %result\n}}");
    }

    fn passed_type(&mut self) -> Type {
        let vectors =
            [Type(Float, 2), Type(Float, 4), Type(Double, 2), Type(Int(8), 4), Type(Int(16), 8), Type(Int(32), 3)];
        if self.rng.u32(..6) == 0 { self.pick(&vectors) } else { Type(self.any_scalar(), 1) }
    }

    /// `@PREFIXcalleeSEED` of a random signature, and `i64 @PREFIXcallerSEED(ptr)`, which calls such a function.
    pub fn caller_and_callee(&mut self, prefix: &str, seed: u64) {
        self.rng.seed(seed);
        let mut params = Vec::new();
        for _ in 0..self.rng.u32(..20) {
            let (ty, size, align) = (self.passed_type(), self.rng.u32(16..70), self.pick(&[8, 16]));
            params.push(match self.rng.u32(..8) {
                0 => (Type(Int(8), size), format!("ptr byval([{size} x i8]) align {align}")),
                1..4 if ty.is_int() && ty.1 == 1 => (ty, format!("{ty} {}", self.word("signext zeroext"))),
                _ => (ty, ty.to_string()),
            });
        }
        let mut results = vec![I64, self.passed_type(), self.passed_type()];
        results.extend(vec![I64; self.pick(&[0, 0, 3])]);
        let result = format!("{{ {} }}", results.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));

        let list: Vec<_> = params.iter().zip(0..).map(|((_, param), index)| format!("{param} %p{index}")).collect();
        self.begin_function(format!("{result} @{prefix}callee{seed}({})", list.join(", ")), "1");
        for ((ty, param), index) in params.iter().zip(0..) {
            let value = if param.starts_with("ptr") {
                compute!(self, "load {ty}, ptr %p{index}, align 1")
            } else {
                format!("%p{index}")
            };
            if param.ends_with("signext") && ty.width() < 32 {
                let extended = compute!(self, "sext {ty} {value} to i32");
                self.keep(Type(Int(32), 1), extended);
            }
            self.keep(*ty, value);
        }
        let mut whole = "poison".to_owned();
        for (&ty, index) in results.iter().zip(0..) {
            let member = if index == 0 { compute!(self, "load i64, ptr %hash") } else { self.operand(ty) };
            whole = compute!(self, "insertvalue {result} {whole}, {ty} {member}, {index}");
        }
        emit!(self, "  ret {result} {whole}\n}}");

        self.begin_function(format!("i64 @{prefix}caller{seed}(ptr %callee)"), "7");
        let mut args = Vec::new();
        for (ty, param) in params {
            let mut value = self.operand(ty);
            if param.starts_with("ptr") {
                let slot = compute!(self, "alloca {ty}, align 16");
                emit!(self, "  store {ty} {value}, ptr {slot}, align 1");
                value = slot;
            }
            args.push(format!("{param} {value}"));
        }
        let whole = compute!(self, "call {result} %callee({})", args.join(", "));
        for (ty, index) in results.into_iter().zip(0..) {
            let member = compute!(self, "extractvalue {result} {whole}, {index}");
            self.keep(ty, member);
        }
        emit!(self, "  %result = load i64, ptr %hash\n  ret i64 %result\n}}");
    }

    /// A `main` that prints each label with the result of its call.
    pub fn main(&mut self, calls: impl Iterator<Item = (u64, String)>) {
        emit!(self, "@format = constant [12 x i8] c\"%lu %016lx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)");
        emit!(self, "define i32 @main() {{");
        for (label, call) in calls {
            let result = compute!(self, "call i64 {call}");
            compute!(self, "call i32 (ptr, ...) @printf(ptr @format, i64 {label}, i64 {result})");
        }
        emit!(self, "  ret i32 0\n}}");
    }
}
