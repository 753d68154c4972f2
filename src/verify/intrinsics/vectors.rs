//! Intrinsics of vectors and matrices.

use crate::ir::{AttrKind, AttrPlace, Intrinsic, Intrinsic as I, Lanes, Type, ensure, invalid};
use crate::verify::calls::Call;
use crate::verify::checker::Checked;
use crate::verify::lookup;

pub(super) fn check_lanes(call: &Call<'_>, left: Type, right: Type) -> Checked {
    let shown = |ty| call.body.show_type(ty);
    ensure!(call.body.lanes(left) == call.body.lanes(right), "{} and {} differ in lanes", shown(left), shown(right));
    Ok(())
}

fn check_elements(call: &Call<'_>, left: Type, right: Type) -> Checked {
    let [left_element, right_element] = [left, right].map(|ty| call.body.scalar_type(ty));
    let shown = |ty| call.body.show_type(ty);
    ensure!(left_element == right_element, "{} and {} differ in their elements", shown(left), shown(right));
    Ok(())
}

fn lanes(call: &Call<'_>, ty: Type) -> Lanes {
    call.body.lanes(ty).unwrap_or(Lanes::fixed(1))
}

fn constant(call: &Call<'_>, index: usize) -> Checked<u64> {
    call.number(index).ok_or_else(|| invalid!("argument {index} must be a constant"))
}

pub(super) fn check(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    let (body, result) = (call.body, call.signature.result);
    let element_of = |index| body.scalar_type(call.arg_type(index));
    match intrinsic {
        I::VECTOR_REDUCE_ADD
        | I::VECTOR_REDUCE_MUL
        | I::VECTOR_REDUCE_AND
        | I::VECTOR_REDUCE_OR
        | I::VECTOR_REDUCE_XOR
        | I::VECTOR_REDUCE_SMAX
        | I::VECTOR_REDUCE_SMIN
        | I::VECTOR_REDUCE_UMAX
        | I::VECTOR_REDUCE_UMIN => ensure!(result.is_int(), "it needs a vector of integers"),
        I::VECTOR_REDUCE_FADD | I::VECTOR_REDUCE_FMUL | I::VECTOR_REDUCE_FMAX | I::VECTOR_REDUCE_FMIN => {
            ensure!(result.is_float(), "it needs a vector of floating-point numbers");
        }
        I::GET_ACTIVE_LANE_MASK => ensure!(body.scalar_type(result) == Type::I1, "the result must be a vector of i1"),
        I::EXPERIMENTAL_GET_VECTOR_LENGTH => ensure!(body.as_i64(call.arg(1)) > Some(0), "the factor must be positive"),
        I::STEPVECTOR => {
            ensure!(body.scalar_type(result).int_width() >= Some(8), "it needs integers of at least 8 bits")
        }
        I::VECTOR_SPLICE_LEFT | I::VECTOR_SPLICE_RIGHT | I::EXPERIMENTAL_VP_SPLICE => check_splice(call, intrinsic)?,
        I::VECTOR_INSERT => check_part(call, result, call.arg_type(1), constant(call, 2)?)?,
        I::VECTOR_EXTRACT => check_part(call, call.arg_type(0), result, constant(call, 1)?)?,
        I::VECTOR_PARTIAL_REDUCE_ADD | I::VECTOR_PARTIAL_REDUCE_FADD => {
            let divides = lanes(call, call.arg_type(1)).min.is_multiple_of(lanes(call, result).min);
            ensure!(divides, "the input's lanes must be a multiple of the accumulator's");
        }
        I::EXPERIMENTAL_VECTOR_MATCH => {
            ensure!(element_of(0).is_int(), "it searches a vector of integers");
            ensure!(!lanes(call, call.arg_type(1)).scalable, "the second vector cannot be scalable");
            check_elements(call, call.arg_type(0), call.arg_type(1))?;
        }
        I::MATRIX_MULTIPLY => {
            let [rows, inner, columns] = [constant(call, 2)?, constant(call, 3)?, constant(call, 4)?];
            check_matrix(call, call.arg_type(0), rows, inner)?;
            check_matrix(call, call.arg_type(1), inner, columns)?;
            check_matrix(call, result, rows, columns)?;
            (0..2).try_for_each(|index| check_elements(call, call.arg_type(index), result))?;
        }
        I::MATRIX_TRANSPOSE => check_matrix(call, result, constant(call, 1)?, constant(call, 2)?)?,
        I::MATRIX_COLUMN_MAJOR_LOAD => check_strided(call, result, 1)?,
        I::MATRIX_COLUMN_MAJOR_STORE => check_strided(call, call.arg_type(0), 2)?,
        _ => {}
    }
    Ok(())
}

fn check_splice(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    let (body, lanes) = (call.body, lanes(call, call.signature.result));
    let attributes = body.function_attrs(body.id(), AttrPlace::Function);
    let vscale =
        body.int_attr(attributes, AttrKind::VScaleRange).filter(|_| lanes.scalable).map_or(1, |both| both >> 32);
    let len = i128::from(lanes.min) * i128::from(vscale);
    let (index, range) = match intrinsic {
        I::VECTOR_SPLICE_LEFT => (constant(call, 2)?.into(), 0..len),
        I::VECTOR_SPLICE_RIGHT => (constant(call, 2)?.into(), 0..len + 1),
        _ => (i128::from(constant(call, 2)? as i32), -len..len),
    };
    ensure!(range.contains(&index), "the index must be from {} to {}", range.start, range.end - 1);
    Ok(())
}

fn check_part(call: &Call<'_>, whole: Type, part: Type, index: u64) -> Checked {
    check_elements(call, whole, part)?;
    let (whole, part) = (lanes(call, whole), lanes(call, part));
    // LLVM looks at only the low half of the index.
    let index = u64::from(index as u32);
    ensure!(index.is_multiple_of(part.min.into()), "the index must be a multiple of {}", part.min);
    let is_inside = whole.scalable != part.scalable || index + u64::from(part.min) <= whole.min.into();
    ensure!(is_inside, "the part reaches beyond the end of the vector");
    Ok(())
}

fn check_matrix(call: &Call<'_>, ty: Type, rows: u64, columns: u64) -> Checked {
    let (element, shown) = (call.body.scalar_type(ty), || call.body.show_type(ty));
    ensure!(element.is_int() || element.is_float(), "{} is not a matrix of numbers", shown());
    ensure!(u64::from(lanes(call, ty).min) == rows * columns, "{} is not a {rows} by {columns} matrix", shown());
    Ok(())
}

/// The stride is followed by the volatile flag, the rows and the columns.
fn check_strided(call: &Call<'_>, ty: Type, stride: usize) -> Checked {
    let rows = constant(call, stride + 2)?;
    check_matrix(call, ty, rows, constant(call, stride + 3)?)?;
    if lookup::is_integer(&call.body, call.arg(stride)) {
        ensure!(call.arg_type(stride).int_width() <= Some(64), "the stride cannot be wider than 64 bits");
        ensure!(call.number(stride) >= Some(rows), "the stride cannot be less than the number of rows");
    }
    Ok(())
}
