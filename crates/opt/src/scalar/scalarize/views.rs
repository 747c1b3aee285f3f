//! Reads and writes part of a value, or all of it as another type. A part of a vector is aligned
//! to its size.

use keel_ir::{Cursor, Op, Type, Value};

pub fn integer_like(ty: Type) -> Type {
    Type::int_of_bytes(ty.bytes().into())
        .expect("a slot that holds an odd-sized type is not cut across it")
}

/// The same bits as another type.
pub fn reinterpret(cursor: &mut Cursor<'_>, value: Value, ty: Type) -> Value {
    if cursor.ty(value) == ty {
        return value;
    }
    let bits = match cursor.ty(value) {
        Type::V128 => {
            let [low, high] = [0, 1].map(|index| {
                let word = cursor.extract_lane(Type::I64, value, index);
                cursor.resize(Type::I128, word, false)
            });
            let high = cursor.binary_int(Op::Shl, high, 64);
            cursor.binary(Op::Or, low, high)
        }
        _ => cursor.convert(Op::Bitcast, integer_like(ty), value),
    };
    if ty != Type::V128 {
        return cursor.convert(Op::Bitcast, ty, bits);
    }
    let high = cursor.binary_int(Op::LShr, bits, 64);
    let words = [bits, high].map(|word| cursor.resize(Type::I64, word, false));
    cursor.vector_of(ty, &words)
}

pub fn read(cursor: &mut Cursor<'_>, vector: Value, offset: u32, ty: Type) -> Value {
    let half = cursor.ty(vector).bytes() / 2;
    if ty.bytes() > half {
        return reinterpret(cursor, vector, ty);
    }
    if let Some(lane) = ty.as_lane() {
        let scalar = cursor.extract_lane(lane, vector, (offset / ty.bytes()) as usize);
        return reinterpret(cursor, scalar, ty);
    }
    let part = cursor.half(vector, (offset / half) as usize);
    read(cursor, part, offset % half, ty)
}

/// The vector with `value` at this offset.
pub fn write(cursor: &mut Cursor<'_>, vector: Value, offset: u32, value: Value) -> Value {
    let (whole, ty) = (cursor.ty(vector), cursor.ty(value));
    let half = whole.bytes() / 2;
    if ty.bytes() > half {
        return reinterpret(cursor, value, whole);
    }
    if let Some(lane) = ty.as_lane() {
        let scalar = reinterpret(cursor, value, lane);
        return cursor.insert_lane(vector, (offset / ty.bytes()) as usize, scalar);
    }
    let mut halves = [0, 1].map(|index| cursor.half(vector, index));
    let changed = &mut halves[(offset / half) as usize];
    *changed = write(cursor, *changed, offset % half, value);
    cursor.concat(halves[0], halves[1])
}
