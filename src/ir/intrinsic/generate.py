#!/usr/bin/env python3
"""Writes generated.rs and names.txt, beside this file, from LLVM 22's Intrinsics.td.

Needs Debian's llvm-22 and llvm-22-dev. Building the crate needs neither: the output is checked in.
"""
import json
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
SCALARS = {
    "f16": "HALF", "bf16": "BFLOAT", "f32": "FLOAT", "f64": "DOUBLE", "f128": "FP128", "ppcf128": "PPC_FP128",
    "token": "TOKEN", "MetadataVT": "METADATA", "x86amx": "X86_AMX",
}
OTHERS = {
    "x86mmx": "Vector(Type::I64, Lanes::fixed(1))", "aarch64svcount": "SvCount",
    "externref": "Pointer(10)", "funcref": "Pointer(20)",
}
FAMILIES = ["Any", "Int", "Float", "Vector", "Pointer"]
DEPENDENT = {
    "LLVMMatchType": "Same({})", "LLVMExtendedType": "Wider({})", "LLVMTruncatedType": "Narrower({})",
    "LLVMVectorElementType": "Element({})", "LLVMVectorOfBitcastsToInt": "Ints({})",
    "LLVMSubdivide2VectorType": "Subdivided({}, 2)", "LLVMSubdivide4VectorType": "Subdivided({}, 4)",
}
SIGNATURE_SCALARS = {1: "i1", 2: "i8", 3: "i16", 4: "i32", 5: "i64", 6: "f16", 7: "f32", 8: "f64"}
FUNCTION_FLAGS = [
    "NoCallback", "NoSync", "NoFree", "WillReturn", "NoReturn", "Cold", "NoDuplicate", "NoMerge", "Convergent",
    "Speculatable", "StrictFp", "NoCreateUndefOrPoison",
]
VALUE_FLAGS = ["ImmArg", "NoAlias", "NoUndef", "NonNull", "Returned", "ReadOnly", "WriteOnly", "ReadNone"]


def load_records():
    include = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    command = ["llvm-tblgen-22", "--dump-json", "-I", include, f"{include}/llvm/IR/Intrinsics.td"]
    return json.loads(subprocess.check_output(command))


RECORDS = load_records()


def resolve(reference):
    return RECORDS[reference["def"]]


def class_of(record):
    return record["!superclasses"][-1]


def scalar(name):
    return f"Type::{SCALARS[name]}" if name in SCALARS else f"Type::int({int(name[1:])})"


def concrete(record):
    value_type = resolve(record["VT"])
    name = value_type["!name"]
    if name == "iPTR":
        return f"Pointer({record['Sig'][1] if len(record['Sig']) > 1 else 0})"
    if value_type["isVector"]:
        lanes = f"Lanes::{'scalable' if value_type['isScalable'] else 'fixed'}({value_type['nElem']})"
        return f"Vector({scalar(value_type['ElementType']['def'])}, {lanes})"
    return OTHERS.get(name) or f"Exactly({scalar(name)})"


def patterns(types):
    """A dependent type names the n-th `Any` type, whose slot is further on if a pointer vector opened one first."""
    openers = [t for t in types if t["isAny"] or class_of(t) == "LLVMVectorOfAnyPointersToElt"]
    slot_of_any = [slot for slot, t in enumerate(openers) if t["isAny"]]
    opened = iter(range(len(openers)))
    for t in types:
        kind = class_of(t)
        slot = None if t["Number"] is None else slot_of_any[t["Number"]]
        if t["isAny"]:
            yield f"Overload({next(opened)}, Family::{FAMILIES[t['ArgCode']]})"
        elif kind == "LLVMVectorOfAnyPointersToElt":
            yield f"PointersLike({next(opened)}, {slot})"
        elif kind == "LLVMOneNthElementsVectorType":
            yield f"Fraction({slot}, {t['Sig'][-1]})"
        elif kind == "LLVMScalarOrSameVectorWidth":
            element = SIGNATURE_SCALARS.get(t["Sig"][2])
            yield f"ShapedLike({slot}, {scalar(element)})" if element else f"Same({slot})"
        else:
            yield DEPENDENT[kind].format(slot) if kind in DEPENDENT else concrete(t)


def signature(intrinsic):
    # LLVM has no encoding for a few types, such as exnref, and leaves them out of the signature.
    results, params = ([t for t in map(resolve, intrinsic[key]) if t["Sig"]] for key in ("RetTypes", "ParamTypes"))
    if intrinsic["RetTypes"] and not results and params:
        # Its decoder then takes the first parameter for the result.
        results, params = params[:1], params[1:]
    variadic = bool(params) and params[-1]["!name"] == "llvm_vararg_ty"
    return tuple(patterns(results + params[: len(params) - variadic])), len(results), variadic


def memory(names):
    if "IntrNoMem" in names:
        return 0xFFF if "IntrHasSideEffects" in names else 0
    access = 1 if "IntrReadMem" in names else 2 if "IntrWriteMem" in names else 3
    places = {"IntrArgMemOnly": 0x1, "IntrInaccessibleMemOnly": 0x4, "IntrInaccessibleMemOrArgMemOnly": 0x5}
    return access * next((bits for name, bits in places.items() if name in names), 0x555)


def attributes(intrinsic):
    properties = [resolve(p) for p in intrinsic["IntrProperties"]]
    names = {p["!name"] for p in properties}
    flags = {flag for flag in FUNCTION_FLAGS if f"intr{flag.lower()}" in {name.lower() for name in names}}
    if "Throws" not in names:
        flags.add("NoUnwind")
    if not intrinsic["DisableDefaultAttributes"]:
        flags |= {"NoCallback", "NoFree", "NoSync", "WillReturn"}
    values = []
    for p in properties:
        kind = class_of(p)
        text = (f"Flag(K::{kind})" if kind in VALUE_FLAGS else "NoCapture" if kind == "NoCapture"
                else f"Aligned({p['Align']})" if kind == "Align" else f"Range({p['Lower']}, {p['Upper']})" if kind == "Range"
                else None)
        if text:
            values.append((p["ArgNo"], text))
    function = ", ".join(f"K::{flag}" for flag in sorted(flags))
    per_value = ", ".join(f"({position}, {text})" for position, text in sorted(set(values)))
    return f"Attributes::new(&[{function}], {memory(names):#x}, &[{per_value}])"


def number(table, item):
    return table.setdefault(item, len(table))


def array(name, ty, items, per_line=1):
    items = list(items)
    lines = (" ".join(f"{item}," for item in items[at:at + per_line]) for at in range(0, len(items), per_line))
    return f"pub(super) static {name}: [{ty}; {len(items)}] = [\n" + "".join(f"    {line}\n" for line in lines) + "];\n"


def main():
    intrinsics = {RECORDS[key]["LLVMName"] or "llvm." + key[4:].replace("_", "."): RECORDS[key]
                  for key in RECORDS["!instanceof"]["Intrinsic"]}
    names = sorted(intrinsics)
    pattern_ids, signature_ids, attribute_ids = {}, {}, {}
    signature_of = [number(signature_ids, signature(intrinsics[name])) for name in names]
    attributes_of = [number(attribute_ids, attributes(intrinsics[name])) for name in names]
    runs, signatures = [], []
    for types, results, variadic in signature_ids:
        slots = sum(t.startswith(("Overload", "PointersLike")) for t in types)
        signatures.append(f"S({len(runs)}, {len(types)}, {results}, {slots}, {str(variadic).lower()})")
        runs += [number(pattern_ids, t) for t in types]
    starts = [0]
    for name in names:
        starts.append(starts[-1] + len(name) + 1)
    constants = "".join(
        f"    /// `{name}`\n    pub const {name[5:].replace('.', '_').upper()}: Self = Self({at});\n"
        for at, name in enumerate(names) if not intrinsics[name]["TargetPrefix"])
    (HERE / "names.txt").write_text("".join(f"{name}\n" for name in names))
    (HERE / "generated.rs").write_text("\n".join([
        "// @generated by generate.py from LLVM's Intrinsics.td (Apache-2.0 WITH LLVM-exception). Do not edit.\n",
        "use super::Intrinsic;\nuse super::attributes::{Attributes, Property::*};\n"
        "use super::signature::{Family, Pattern, Pattern::*, Signature as S};\n"
        "use crate::ir::{AttrKind as K, Lanes, Type};\n",
        f"impl Intrinsic {{\n{constants}}}\n",
        array("PATTERNS", "Pattern", pattern_ids),
        array("ATTRIBUTES", "Attributes", attribute_ids),
        array("SIGNATURES", "S", signatures, 4),
        array("PATTERN_RUNS", "u8" if len(pattern_ids) <= 256 else "u16", runs, 24),
        array("NAME_STARTS", "u32", starts, 14),
        array("SIGNATURE_OF", "u16", signature_of, 19),
        array("ATTRIBUTES_OF", "u16", attributes_of, 23),
    ]))


if __name__ == "__main__":
    main()
