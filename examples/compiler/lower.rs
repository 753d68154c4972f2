//! From the tree to IR with debug information.

use std::collections::HashMap;
use std::path::Path;

use irena::build::{DebugBuilder, Subprogram};
use irena::ir::{IntPredicate, Node, dwarf};
use irena::{Block, Builder, Function, Module, Type, Value};

use super::syntax::{self, Expr, ExprKind, Program, Result, Statement, Word};

/// A type of the language.
#[derive(Clone, Copy, PartialEq)]
struct Ty<'s> {
    name: &'s str,
    ir: Type,
    debug: Node,
}

type Field<'s> = (&'s str, Ty<'s>);

/// What a program declares at its top level.
struct Globals<'s> {
    types: HashMap<&'s str, Ty<'s>>,
    structs: HashMap<&'s str, (Type, Vec<Field<'s>>)>,
    functions: HashMap<&'s str, (Function, Vec<Ty<'s>>, Ty<'s>)>,
    printf: Function,
}

fn fail<T>(word: Word<'_>, cause: impl Into<String>) -> Result<T> {
    Err((word.place, cause.into()))
}

pub fn lower(program: &Program<'_>, module: &mut Module, source: &Path) -> Result<()> {
    let directory = std::env::current_dir().unwrap_or_default();
    let mut di =
        DebugBuilder::new(module, dwarf::DW_LANG_C11, &source.to_string_lossy(), &directory.to_string_lossy(), "toy");
    let globals = Globals::declare(program, module, &di)?;
    for source in &program.functions {
        let (function, params, result) = &globals.functions[source.name.text];
        let ty = di.function_type(module, &params.iter().map(|ty| ty.debug).collect::<Vec<_>>(), Some(result.debug));
        let subprogram = Subprogram::new(source.name.text, di.site(source.name.place.line), ty);
        let scope = di.define_function(module, *function, subprogram);

        let mut body = Body {
            b: module.define(*function),
            di: &mut di,
            globals: &globals,
            scope,
            result: *result,
            locals: Vec::new(),
        };
        for (index, ((name, _), &ty)) in source.params.iter().zip(params).enumerate() {
            body.declare(*name, body.b.arg(index), ty, Some(index as u16 + 1));
        }
        body.block(&source.body)?;
        if !body.b.is_terminated() {
            let zero = body.b.const_zero(result.ir);
            body.b.ret(zero);
        }
        body.b.finish();
    }
    di.finish(module);
    Ok(())
}

impl<'s> Globals<'s> {
    fn declare(program: &Program<'s>, module: &mut Module, di: &DebugBuilder) -> Result<Self> {
        let printf = module.variadic_function_type(&[Type::PTR], Type::I32);
        let printf = module.add_function_of_type("printf", printf);
        let mut globals = Self { types: HashMap::new(), structs: HashMap::new(), functions: HashMap::new(), printf };
        let byte = di.basic_type(module, "char", 8, dwarf::DW_ATE_signed_char);
        let int = Ty { name: "int", ir: Type::I64, debug: di.basic_type(module, "int", 64, dwarf::DW_ATE_signed) };
        let string = Ty { name: "str", ir: Type::PTR, debug: di.pointer_type(module, byte) };
        globals.types.extend([int, string].map(|ty| (ty.name, ty)));

        // Structs may refer to each other, so each gets its node before any gets its fields.
        let nodes: Vec<Node> = program.structs.iter().map(|_| module.reserve_node()).collect();
        for (&syntax::Struct { name, .. }, &node) in program.structs.iter().zip(&nodes) {
            let ty = Ty { name: name.text, ir: Type::PTR, debug: di.pointer_type(module, node) };
            if globals.types.insert(name.text, ty).is_some() {
                return fail(name, "a type has this name already");
            }
        }
        for (syntax::Struct { name, fields }, &node) in program.structs.iter().zip(&nodes) {
            let fields =
                fields.iter().map(|(name, ty)| Ok((name.text, globals.ty(*ty)?))).collect::<Result<Vec<_>>>()?;
            let layout = module.named_struct_type(name.text, &fields.iter().map(|(_, ty)| ty.ir).collect::<Vec<_>>());
            let members: Vec<_> = fields.iter().map(|&(name, ty)| (name, ty.debug)).collect();
            di.struct_type(module, name.text, di.site(name.place.line), layout, &members, Some(node));
            globals.structs.insert(name.text, (layout, fields));
        }
        for syntax::Function { name, params, result, .. } in &program.functions {
            let params = params.iter().map(|(_, ty)| globals.ty(*ty)).collect::<Result<Vec<_>>>()?;
            let result = globals.ty(*result)?;
            if module.find_global(name.text).is_some() || ["malloc", "null"].contains(&name.text) {
                return fail(*name, "a function has this name already");
            }
            let function =
                module.add_function(name.text, &params.iter().map(|ty| ty.ir).collect::<Vec<_>>(), result.ir);
            globals.functions.insert(name.text, (function, params, result));
        }
        Ok(globals)
    }

    fn ty(&self, name: Word<'_>) -> Result<Ty<'s>> {
        self.types.get(name.text).map_or_else(|| fail(name, "there is no such type"), |&ty| Ok(ty))
    }
}

/// Locals live in stack slots, where a debugger finds them throughout their scope. `Builder::variable` needs none.
struct Body<'a, 's> {
    b: Builder<'a>,
    di: &'a mut DebugBuilder,
    globals: &'a Globals<'s>,
    scope: Node,
    result: Ty<'s>,
    locals: Vec<(&'s str, Value, Ty<'s>)>,
}

impl<'s> Body<'_, 's> {
    fn locate(&mut self, word: Word<'_>) {
        self.b.set_line(word.place.line, word.place.column, self.scope);
    }

    /// `position` is that of a parameter, from 1.
    fn declare(&mut self, name: Word<'s>, value: Value, ty: Ty<'s>, position: Option<u16>) {
        let slot = self.b.named(name.text).entry_alloca(ty.ir);
        // What has no location is the prologue, which a breakpoint on the function skips.
        if position.is_some() {
            self.b.set_current_location(None);
        }
        self.b.store(value, slot);
        self.locate(name);
        let site = self.di.site(name.place.line).inside(self.scope);
        let variable = match position {
            Some(position) => self.di.parameter(&mut self.b, name.text, position, site, ty.debug),
            None => self.di.local(&mut self.b, name.text, site, ty.debug),
        };
        self.b.dbg_declare(slot, variable);
        self.locals.push((name.text, slot, ty));
    }

    fn block(&mut self, statements: &[Statement<'s>]) -> Result<()> {
        let outer = self.locals.len();
        for statement in statements {
            if self.b.is_terminated() {
                let dead = self.b.add_named_block("dead");
                self.b.switch_to(dead);
            }
            self.statement(statement)?;
        }
        self.locals.truncate(outer);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'s>) -> Result<()> {
        match statement {
            Statement::Let(name, value) => {
                let (value, ty) = self.expr(value)?;
                self.declare(*name, value, ty, None);
            }
            Statement::Assign(target, value) => {
                let (address, ty) = self.address(target)?;
                let value = self.expr_of(value, ty)?;
                self.b.store(value, address);
            }
            Statement::If(condition, then, otherwise) => {
                let [if_true, if_false, end] = ["then", "else", "endif"].map(|name| self.b.add_named_block(name));
                self.branch(condition, if_true, if_false)?;
                self.arm(condition.word, if_true, then, end)?;
                self.arm(condition.word, if_false, otherwise, end)?;
                self.b.switch_to(end);
            }
            Statement::While(condition, body) => {
                let [test, inside, end] = ["while", "do", "done"].map(|name| self.b.add_named_block(name));
                self.locate(condition.word);
                self.b.br(test);
                self.b.switch_to(test);
                self.branch(condition, inside, end)?;
                self.arm(condition.word, inside, body, test)?;
                self.b.switch_to(end);
            }
            Statement::Return(value) => {
                let value = self.expr_of(value, self.result)?;
                self.b.ret(value);
            }
            Statement::Expr(expr) => _ = self.expr(expr)?,
        }
        Ok(())
    }

    fn branch(&mut self, condition: &Expr<'s>, if_true: Block, if_false: Block) -> Result<()> {
        let (value, _) = self.expr(condition)?;
        let holds = self.b.is_not_null(value);
        self.b.cond_br(holds, if_true, if_false);
        Ok(())
    }

    /// Fills a block with statements in a scope of their own, and goes on to `next`.
    fn arm(&mut self, start: Word<'_>, block: Block, body: &[Statement<'s>], next: Block) -> Result<()> {
        let outer = self.scope;
        self.scope =
            self.di.lexical_block(&mut self.b, self.di.site(start.place.line).inside(outer), start.place.column);
        self.b.switch_to(block);
        self.block(body)?;
        if !self.b.is_terminated() {
            self.b.br(next);
        }
        self.scope = outer;
        Ok(())
    }

    fn address(&mut self, expr: &Expr<'s>) -> Result<(Value, Ty<'s>)> {
        let word = expr.word;
        match &expr.kind {
            ExprKind::Name => match self.locals.iter().rfind(|local| local.0 == word.text) {
                Some(&(_, slot, ty)) => Ok((slot, ty)),
                None => fail(word, "there is no such variable"),
            },
            ExprKind::Field(object) => {
                let (object, ty) = self.expr(object)?;
                let Some((layout, fields)) = self.globals.structs.get(ty.name) else {
                    return fail(word, "only a struct has fields");
                };
                let Some(index) = fields.iter().position(|field| field.0 == word.text) else {
                    return fail(word, "there is no such field");
                };
                Ok((self.b.struct_gep(*layout, object, index as u32), fields[index].1))
            }
            _ => fail(word, "this is neither a variable nor a field"),
        }
    }

    fn expr_of(&mut self, expr: &Expr<'s>, expected: Ty<'s>) -> Result<Value> {
        let (value, found) = self.expr(expr)?;
        if found == expected {
            Ok(value)
        } else {
            fail(expr.word, format!("expected {}, found {}", expected.name, found.name))
        }
    }

    fn expr(&mut self, expr: &Expr<'s>) -> Result<(Value, Ty<'s>)> {
        self.locate(expr.word);
        let int = self.globals.types["int"];
        Ok(match &expr.kind {
            ExprKind::Int(number) => (self.b.value(*number), int),
            ExprKind::String(text) => (self.b.add_global_string("text", text).into(), self.globals.types["str"]),
            ExprKind::Name | ExprKind::Field(_) => {
                let (address, ty) = self.address(expr)?;
                (self.b.load(ty.ir, address), ty)
            }
            ExprKind::Call(args) => self.call(expr.word, args)?,
            ExprKind::Binary(operands) => {
                let (left, ty) = match expr.word.text {
                    "==" | "!=" => self.expr(&operands[0])?,
                    _ => (self.expr_of(&operands[0], int)?, int),
                };
                let right = self.expr_of(&operands[1], ty)?;
                self.locate(expr.word);
                (self.operator(expr.word.text, left, right), int)
            }
        })
    }

    fn operator(&mut self, operator: &str, left: Value, right: Value) -> Value {
        let predicate = match operator {
            "+" => return self.b.add(left, right),
            "-" => return self.b.sub(left, right),
            "*" => return self.b.mul(left, right),
            "/" => return self.b.sdiv(left, right),
            "%" => return self.b.srem(left, right),
            "==" => IntPredicate::Eq,
            "!=" => IntPredicate::Ne,
            "<" => IntPredicate::Slt,
            "<=" => IntPredicate::Sle,
            ">" => IntPredicate::Sgt,
            _ => IntPredicate::Sge,
        };
        let holds = self.b.icmp(predicate, left, right);
        self.b.zext(holds, Type::I64)
    }

    fn args(
        &mut self,
        callee: Word<'_>,
        args: &[Expr<'s>],
        types: impl ExactSizeIterator<Item = Ty<'s>>,
    ) -> Result<Vec<Value>> {
        if args.len() != types.len() {
            return fail(callee, format!("expected {} arguments", types.len()));
        }
        let values = args.iter().zip(types).map(|(arg, ty)| self.expr_of(arg, ty)).collect();
        self.locate(callee);
        values
    }

    fn call(&mut self, callee: Word<'_>, args: &[Expr<'s>]) -> Result<(Value, Ty<'s>)> {
        let globals = self.globals;
        if let Some((function, params, result)) = globals.functions.get(callee.text) {
            let args = self.args(callee, args, params.iter().copied())?;
            return Ok((self.b.call(*function, &args), *result));
        }
        if let Some((layout, fields)) = globals.structs.get(callee.text) {
            let args = self.args(callee, args, fields.iter().map(|field| field.1))?;
            let (object, content) = (self.b.malloc(*layout, 1), self.b.aggregate(*layout, &args));
            self.b.store(content, object);
            return Ok((object, globals.ty(callee)?));
        }
        match (callee.text, args) {
            ("null", [ty]) => globals.ty(ty.word).map(|ty| (self.b.const_zero(ty.ir), ty)),
            ("printf", _) => {
                let args = args.iter().map(|arg| Ok(self.expr(arg)?.0)).collect::<Result<Vec<_>>>()?;
                self.locate(callee);
                // The user's types go straight to the builder, whose error becomes ours.
                let written =
                    self.b.try_call(globals.printf, &args).or_else(|error| fail(callee, error.to_string()))?;
                Ok((self.b.sext(written, Type::I64), globals.types["int"]))
            }
            _ => fail(callee, "there is no such function"),
        }
    }
}
