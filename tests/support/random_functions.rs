//! Seeded, well-typed functions with any control flow. They end, and have no undefined behaviour.

use fastrand::Rng;
use irena::build::{Reduction, Variable};
use irena::ir::{BinaryOp, Flags, FloatPredicate, IntPredicate};
use irena::{Block, Builder, Function, Intrinsic, Module, Type, Value};

/// Where a function keeps its state. One seed gives the same results either way.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Variables,
    Slots,
}

#[derive(Clone, Copy)]
enum Cell {
    Variable(Variable),
    Slot(Value, Type),
}

struct Generator<'m> {
    b: Builder<'m>,
    rng: Rng,
    cells: Vec<(Type, Cell)>,
}

/// Adds a function from `i64` to `i64`.
pub fn add(module: &mut Module, seed: u64, storage: Storage) -> Function {
    let function = module.add_function("f", &[Type::I64], Type::I64);
    let (lanes, pair) = (module.vector_type(Type::I16, 4), module.struct_type(&[Type::I32, Type::I32]));
    let mut it = Generator { b: module.define(function), rng: Rng::with_seed(seed), cells: Vec::new() };
    it.b.set_folding(seed.is_multiple_of(2));
    let input = it.b.arg(0);
    let types =
        [Type::I64, Type::I1, Type::I8, Type::I32, Type::I64, Type::int(37), Type::I128, Type::DOUBLE, lanes, pair];
    for ty in types {
        let cell = if storage == Storage::Slots {
            Cell::Slot(it.b.entry_alloca(ty), ty)
        } else {
            Cell::Variable(it.b.variable(ty))
        };
        let value = it.convert(input, ty);
        it.set(cell, value);
        it.cells.push((ty, cell));
    }
    let (_, fuel) = it.cells.remove(0);
    let plenty = it.b.value(40_i64);
    it.set(fuel, plenty);

    let blocks: Vec<Block> = (0..it.rng.usize(1..12)).map(|_| it.b.add_block()).collect();
    let exit = it.b.add_block();
    it.b.br(blocks[0]);
    let mut order = blocks.clone();
    it.rng.shuffle(&mut order);
    for block in order {
        it.b.switch_to(block);
        it.statements(2);
        it.leave(fuel, &blocks, exit);
    }
    it.b.switch_to(exit);
    let mut digest = input;
    for (_, cell) in it.cells.clone() {
        let (value, spread) = (it.read(cell), it.b.mul(digest, 1_000_003));
        digest = it.b.add(spread, value);
    }
    it.b.ret(digest);
    it.b.finish();
    function
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn set(&mut self, cell: Cell, value: Value) {
        match cell {
            Cell::Variable(variable) => self.b.set(variable, value),
            Cell::Slot(slot, _) => _ = self.b.store(value, slot),
        }
    }

    fn get(&mut self, cell: Cell) -> Value {
        match cell {
            Cell::Variable(variable) => self.b.get(variable),
            Cell::Slot(slot, ty) => self.b.load(ty, slot),
        }
    }

    fn any_cell(&mut self) -> (Type, Cell) {
        self.cells[self.rng.usize(..self.cells.len())]
    }

    /// A cell's value as an `i64`.
    fn read(&mut self, cell: Cell) -> Value {
        let mut value = self.get(cell);
        let ty = self.b.type_of(value);
        if ty.is_float() {
            value = self.b.intrinsic_returning(Intrinsic::FPTOSI_SAT, Type::I64, [value]);
        } else if ty.is_vector() {
            value = self.b.reduce(Reduction::Add, value);
        } else if ty.is_struct() {
            value = self.b.extract_value(value, &[self.rng.u32(..2)]);
        }
        self.b.sext_or_trunc(value, Type::I64)
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        if ty.is_float() {
            self.b.sitofp(value, ty)
        } else if ty.is_vector() {
            let lanes = self.b.bitcast(value, ty);
            self.b.splice(lanes, lanes, self.rng.i32(-4..4))
        } else if ty.is_struct() {
            let low = self.b.trunc(value, Type::I32);
            self.b.aggregate(ty, (low, self.rng.i8(..)))
        } else {
            self.b.zext_or_trunc(value, ty)
        }
    }

    fn number(&mut self, depth: u32) -> Value {
        use BinaryOp::*;
        if depth == 0 || self.rng.bool() {
            let (_, cell) = self.any_cell();
            return if self.rng.u8(..4) == 0 {
                self.b.value(self.rng.i64(..) >> self.rng.u8(..64))
            } else {
                self.read(cell)
            };
        }
        let (left, right) = (self.number(depth - 1), self.number(depth - 1));
        let (op, amount) = (self.pick(&[Add, Sub, Mul, And, Or, Xor]), self.rng.u8(1..64));
        match self.rng.u8(..6) {
            0 => {
                let op = self.pick(&[Shl, LShr, AShr, UDiv, SDiv, URem, SRem]);
                self.b.binary(op, left, amount)
            }
            1 => {
                let intrinsic = self.pick(&[Intrinsic::SMAX, Intrinsic::UMIN, Intrinsic::SADD_SAT]);
                self.b.intrinsic(intrinsic, [left, right])
            }
            2 => {
                let condition = self.condition();
                self.b.select(condition, left, right)
            }
            _ => self.b.binary(op, left, right),
        }
    }

    fn condition(&mut self) -> Value {
        let (left, right) = (self.number(1), self.number(0));
        let (int, float) = (self.pick(IntPredicate::ALL), self.pick(FloatPredicate::ALL));
        if self.rng.bool() {
            return self.b.icmp(int, left, right);
        }
        let (left, right) = (self.b.sitofp(left, Type::FLOAT), self.b.uitofp(right, Type::FLOAT));
        let scaled = self.b.with_fast_math(Flags::NNAN).named("scaled").fmul(left, 0.75);
        self.b.fcmp(float, scaled, right)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.usize(..4) {
            let (ty, cell) = self.any_cell();
            if depth > 0 && self.rng.u8(..4) == 0 {
                let (condition, [inside, after]) = (self.condition(), [(); 2].map(|()| self.b.add_block()));
                self.b.cond_br(condition, inside, after);
                self.b.switch_to(inside);
                self.statements(depth - 1);
                self.b.br(after);
                self.b.switch_to(after);
                continue;
            }
            let (other_type, other) = self.any_cell();
            let value = if other_type == ty { self.get(other) } else { self.number(3) };
            let value = if other_type == ty { value } else { self.convert(value, ty) };
            self.set(cell, value);
        }
    }

    /// Goes to any of the blocks, some of them by several edges, until the fuel runs out.
    fn leave(&mut self, fuel: Cell, blocks: &[Block], exit: Block) {
        let left = self.get(fuel);
        let (less, empty) = (self.b.sub(left, 1), self.b.is_null(left));
        self.set(fuel, less);
        self.b.if_then(empty, |b| _ = b.br(exit));
        let (number, default) = (self.number(1), self.pick(blocks));
        let choice = self.b.and(number, 3);
        let switch = self.b.switch(choice, default);
        for case in 0..self.rng.u8(..4) {
            let target = self.pick(blocks);
            self.b.add_case(switch, case, target);
        }
    }
}
