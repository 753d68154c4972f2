//! Every operation on a pool of awkward constants, against LLVM's default folder.

use irena::ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Module, Type};

const GLOBALS: &str = "@a = global [8 x i32] zeroinitializer\n@b = global i64 0, align 8\n@weak = extern_weak global i8\n\
    @merged = unnamed_addr constant i8 0\n@empty = global {} zeroinitializer\n@alias = alias i64, ptr @b\n\
    @far = addrspace(1) global i8 0\ndeclare void @function()\n";

/// Each type with constants beside `zeroinitializer`, `undef` and `poison`.
const POOLS: &[(&str, &str)] = &[
    ("i1", "true; ptrtoint (ptr @a to i1); xor (i1 ptrtoint (ptr @b to i1), i1 true)"),
    ("i8", "1; -1; 7; -128; 8; ptrtoint (ptr @a to i8)"),
    (
        "i32",
        "1; -1; 3; 2139095040; ptrtoint (ptr @b to i32); trunc (i64 add (i64 ptrtoint (ptr @b to i64), i64 1) to i32)",
    ),
    (
        "i64",
        "1; -1; 3; 15; 63; -9223372036854775808; ptrtoint (ptr @a to i64); ptrtoint (ptr @function to i64); \
        ptrtoaddr (ptr @b to i64); add (i64 ptrtoint (ptr @a to i64), i64 5); xor (i64 ptrtoint (ptr @b to i64), i64 3); \
        sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))",
    ),
    ("i128", "1; -1; 100; -170141183460469231731687303715884105728; 36893488147419103233"),
    (
        "i200",
        "-1; 150; 803469022129495137770981046170581301261101496891396417650687; -22300746527758619327451554300706650202324993",
    ),
    ("half", "0xH3C00; 0xH7BFF; 0xH0001; 0xHFE01"),
    ("bfloat", "0xR3F80; 0xRC2F7"),
    ("float", "1.0; -0.0; -0.5; 2.5; 0x7FF0000000000000; 0x7FF4000000000000; 0xFFF8000020000000; 0x47EFFFFFE0000000"),
    (
        "double",
        "1.0; -0.0; 0.1; -128.9; 255.5; 1.0e60; 0xC3E0000000000000; 0xFFF0000000000000; 0x7FF0000000000001; \
        0xFFFFFFFFFFFFFFFF; bitcast (i64 ptrtoint (ptr @a to i64) to double)",
    ),
    ("x86_fp80", "0xK3FFF8000000000000000; 0xKC000C90FDAA22168C235; 0xK7FFFC000000000000000"),
    (
        "fp128",
        "0xL00000000000000003FFF000000000000; 0xL8469898CC51701B84000921FB54442D1; 0xL0000000000000001C0C6000000000000",
    ),
    (
        "ppc_fp128",
        "0xM3FF00000000000000000000000000000; 0xM400921FB54442D183CA1A62633145C07; 0xMC0080000000000000000000000000000",
    ),
    (
        "ptr",
        "@a; @b; @weak; @merged; @empty; @alias; @function; inttoptr (i64 8 to ptr); inttoptr (i32 -1 to ptr); \
        getelementptr inbounds (i8, ptr @a, i64 4); getelementptr (i8, ptr @b, i64 4); \
        getelementptr inrange(0, 8) (i8, ptr @b, i64 0); addrspacecast (ptr addrspace(1) @far to ptr)",
    ),
    ("ptr addrspace(1)", "@far; addrspacecast (ptr null to ptr addrspace(1))"),
    ("<2 x i1>", "splat (i1 true); <i1 true, i1 false>; <i1 undef, i1 poison>; <i1 ptrtoint (ptr @a to i1), i1 true>"),
    ("<1 x i64>", "<i64 5>; <i64 ptrtoint (ptr @a to i64)>"),
    (
        "<2 x i32>",
        "splat (i32 1); splat (i32 -1); <i32 3, i32 0>; <i32 undef, i32 5>; <i32 2, i32 poison>; \
        <i32 ptrtoint (ptr @a to i32), i32 1>; bitcast (i64 ptrtoint (ptr @a to i64) to <2 x i32>)",
    ),
    ("<2 x i64>", "splat (i64 2); <i64 1, i64 -7>"),
    ("<2 x float>", "splat (float 1.0); splat (float -0.0); <float 2.0, float undef>; <float -1.5, float 3.0>"),
    ("<2 x ptr>", "splat (ptr @a); <ptr @b, ptr null>; getelementptr (i8, ptr @a, <2 x i64> <i64 1, i64 2>)"),
    ("<vscale x 2 x i1>", "splat (i1 true)"),
    (
        "<vscale x 2 x i32>",
        "splat (i32 1); splat (i32 6); splat (i32 -1); insertelement (<vscale x 2 x i32> poison, i32 4, i32 1)",
    ),
    ("<vscale x 2 x i64>", "splat (i64 9)"),
    ("<vscale x 2 x float>", "splat (float 1.0); splat (float -3.0)"),
    ("{ i8, [2 x i32] }", "{ i8 1, [2 x i32] [i32 2, i32 3] }"),
];

fn pool(ty: &str) -> impl Iterator<Item = &'static str> + Clone + use<> {
    let own = POOLS.iter().find(|pool| pool.0 == ty).unwrap().1;
    ["zeroinitializer", "undef", "poison"].into_iter().chain(own.split("; "))
}

fn pairs(left: &str, right: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let right = pool(right);
    pool(left).flat_map(move |left| right.clone().map(move |right| (left, right)))
}

/// Each with the type of its result.
fn instructions() -> Vec<(String, String)> {
    let declarations: String = POOLS.iter().zip(0..).map(|((ty, _), n)| format!("declare {ty} @f{n}()\n")).collect();
    let module: Module = irena::text::parse(declarations, "types").unwrap();
    let types = module.functions().map(|function| module.signature(module.global(function).value_type).result);
    let types: Vec<(&str, Type)> = POOLS.iter().map(|pool| pool.0).zip(types).collect();
    let mut all = Vec::new();
    let mut add = |result: &str, instruction: String| all.push((result.to_owned(), instruction));
    for &(ty, handle) in &types {
        let (element, lanes) = (module.scalar_type(handle), module.lanes(handle));
        let scalar = &module.show_type(element).to_string();
        let bools = &lanes.map_or("i1".into(), |_| ty.replace(scalar, "i1"));
        for (left, right) in pairs(ty, ty) {
            for op in
                BinaryOp::ALL.iter().filter(|op| if op.is_float() { element.is_float() } else { element.is_int() })
            {
                add(ty, format!("{op} {} {ty} {left}, {right}", if *op == BinaryOp::Add { "nuw" } else { "" }));
            }
            for predicate in IntPredicate::ALL.iter().filter(|_| element.is_int() || element.is_pointer()) {
                add(bools, format!("icmp {predicate} {ty} {left}, {right}"));
            }
            for predicate in FloatPredicate::ALL.iter().step_by(3).filter(|_| element.is_float()) {
                add(bools, format!("fcmp {predicate} {ty} {left}, {right}"));
            }
            for condition in ty.contains("i32").then(|| pool(bools)).into_iter().flatten() {
                add(ty, format!("select {bools} {condition}, {ty} {left}, {ty} {right}"));
            }
            for mask in ["zeroinitializer", "poison", "<i32 3, i32 poison>"] {
                if ty.ends_with("x i32>") && !(ty.contains("vscale") && mask.starts_with('<')) {
                    add(ty, format!("shufflevector {ty} {left}, {ty} {right}, {ty} {mask}"));
                }
            }
        }
        for value in pool(ty) {
            for (&(to, target), &op) in types.iter().flat_map(|to| CastOp::ALL.iter().map(move |op| (to, op))) {
                if module.can_cast(op, handle, target) {
                    add(to, format!("{op} {ty} {value} to {to}"));
                }
            }
            if element.is_float() {
                add(ty, format!("fneg {ty} {value}"));
            }
            for index in pool("i8").filter(|_| lanes.is_some()) {
                add(scalar, format!("extractelement {ty} {value}, i8 {index}"));
                for lane in pool(scalar).take(4) {
                    add(ty, format!("insertelement {ty} {value}, {scalar} {lane}, i8 {index}"));
                }
            }
        }
    }
    let nested = "{ i8, [2 x i32] }";
    for (aggregate, member) in pairs(nested, "i32") {
        add(nested, format!("insertvalue {nested} {aggregate}, i32 {member}, 1, 1"));
        add("i32", format!("extractvalue {nested} {aggregate}, 1, 0"));
    }
    for (base_type, index_type) in [("ptr", "i8"), ("ptr", "<2 x i64>"), ("<2 x ptr>", "i8")] {
        let result = if base_type == "ptr" && index_type == "i8" { "ptr" } else { "<2 x ptr>" };
        for (base, index) in pairs(base_type, index_type) {
            for (source, rest) in [("i16", ""), (nested, ", i32 1, i64 1"), ("<vscale x 2 x i32>", "")] {
                add(result, format!("getelementptr inbounds {source}, {base_type} {base}, {index_type} {index}{rest}"));
            }
        }
    }
    all
}

#[test]
fn folding_gives_llvms_constants() {
    let define = |((ty, instruction), n)| format!("define {ty} @f{n}() {{\n%r = {instruction}\nret {ty} %r\n}}\n");
    let text = GLOBALS.to_owned() + &instructions().into_iter().zip(0..).map(define).collect::<String>();
    let mut module = irena::text::parse(&text, "<stdin>").unwrap();
    for function in module.bodies().map(|body| body.id()).collect::<Vec<_>>() {
        let mut body = module.body_mut(function);
        let inst = body.view().all_insts().next().unwrap();
        let (op, flags, operands, ret) =
            (inst.op(), inst.flags(), inst.operands().collect::<Vec<_>>(), inst.next().unwrap().id());
        if let Some(constant) = body.try_fold(op, flags, &operands).unwrap() {
            body.set_operand(ret, 0, constant);
        }
    }
    super::assert_same(&module.to_string(), &super::oracle("fold", &text), "\n\n");
}
