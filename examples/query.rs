//! Compiles a filter to machine code and runs it over a table. The code calls back into the host for each match.
//!
//! ```sh
//! cargo run --features jit --example query -- 'price > 20 and stock < 5'
//! ```

#![allow(unsafe_code, reason = "it calls the code that it compiles")]

use std::error::Error;

use irena::ir::IntPredicate;
use irena::jit::Jit;
use irena::{Builder, Module, Type, Value};

const COLUMNS: [&str; 3] = ["id", "price", "stock"];
type Row = [i64; COLUMNS.len()];

extern "C" fn report(matches: &mut Vec<Row>, row: &Row) {
    matches.push(*row);
}

/// A column of the row, or a number.
fn operand(b: &mut Builder<'_>, row: Value, word: &str) -> Result<Value, Box<dyn Error>> {
    if let Some(column) = COLUMNS.iter().position(|&name| name == word) {
        let address = b.inbounds_gep(Type::I64, row, [column as i64]);
        return Ok(b.load(Type::I64, address));
    }
    let number = word.parse().map_err(|_| format!("`{word}` is neither a number nor one of {COLUMNS:?}"))?;
    Ok(b.const_int(Type::I64, number))
}

/// `void @filter(ptr matches, ptr row)`, which reports the row if all comparisons hold.
fn compile(query: &str) -> Result<Module, Box<dyn Error>> {
    let mut module = Module::new("query");
    let report = module.add_function("report", &[Type::PTR, Type::PTR], Type::VOID);
    let filter = module.add_function("filter", &[Type::PTR, Type::PTR], Type::VOID);
    let mut b = module.define(filter);
    let (matches, row, done) = (b.arg(0), b.arg(1), b.add_block());
    for comparison in query.split(" and ") {
        let (left, predicate, right) = match comparison.split_whitespace().collect::<Vec<_>>()[..] {
            [left, "<", right] => (left, IntPredicate::Slt, right),
            [left, "=", right] => (left, IntPredicate::Eq, right),
            [left, ">", right] => (left, IntPredicate::Sgt, right),
            _ => return Err(format!("expected `A < B`, `A = B` or `A > B`, found `{comparison}`").into()),
        };
        let (left, right) = (operand(&mut b, row, left)?, operand(&mut b, row, right)?);
        let (holds, next) = (b.icmp(predicate, left, right), b.add_block());
        b.cond_br(holds, next, done);
        b.switch_to(next);
    }
    b.call(report, [matches, row]);
    b.br(done);
    b.switch_to(done);
    b.ret_void();
    b.finish();
    Ok(module)
}

fn main() -> Result<(), Box<dyn Error>> {
    let query = std::env::args().nth(1).unwrap_or_else(|| "price > 20 and stock < 5".into());
    let mut jit = Jit::new()?;
    jit.define("report", report as *const u8);
    jit.add(compile(&query)?)?;
    // SAFETY: it was built with this type, reads only the row, and is not called after `jit` is dropped.
    let filter: extern "C" fn(&mut Vec<Row>, &Row) = unsafe { std::mem::transmute(jit.function("filter")?) };

    let mut matches = Vec::new();
    for id in 1..=20 {
        filter(&mut matches, &[id, id * 37 % 50, id * 11 % 13]);
    }
    println!("{COLUMNS:?}");
    matches.iter().for_each(|row| println!("{row:?}"));
    Ok(())
}
