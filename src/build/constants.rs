//! Constants from Rust's own values, with their types worked out.

use num_bigint::BigInt;
use smallvec::SmallVec;

use crate::ir::{Block, Constant, Error, Function, OrPanic, Tables, Type, Value, ensure, invalid};

impl Tables {
    /// As [`const_int`](Self::const_int), for up to 128 bits. A wider type gets the sign extended.
    #[track_caller]
    pub fn const_i128(&mut self, ty: Type, number: i128) -> Value {
        self.try_wide_int(ty, &number.to_le_bytes()).or_panic()
    }

    /// An unsigned integer of any width from its words, the least significant first. It is cut to the type's width.
    /// Panics unless the type is an integer or a vector of one.
    #[doc(alias = "APInt", alias = "const_int_arbitrary_precision")]
    #[track_caller]
    pub fn const_wide_int(&mut self, ty: Type, words: &[u64]) -> Value {
        let bytes: SmallVec<[u8; 64]> = words.iter().flat_map(|word| word.to_le_bytes()).chain([0]).collect();
        self.try_wide_int(ty, &bytes).or_panic()
    }

    /// An integer from its digits in a radix from 2 to 36, after an optional sign. It is an error if the number
    /// fits the type neither as signed nor as unsigned.
    #[doc(alias = "const_int_from_string")]
    #[track_caller]
    pub fn try_parse_int(&mut self, ty: Type, digits: &str, radix: u32) -> Result<Value, Error> {
        ensure!((2..=36).contains(&radix), "a radix must be from 2 to 36, not {radix}");
        let number = BigInt::parse_bytes(digits.as_bytes(), radix);
        let number = number.ok_or_else(|| invalid!("`{digits}` is not an integer in radix {radix}"))?;
        let bits = if number < BigInt::ZERO { (!&number).bits() + 1 } else { number.bits() };
        let fits = self.scalar_type(ty).int_width().is_some_and(|width| bits <= width.into());
        ensure!(fits, "{digits} does not fit type {}", self.show_type(ty));
        self.try_wide_int(ty, &number.to_signed_bytes_le())
    }

    fn try_wide_int(&mut self, ty: Type, bytes: &[u8]) -> Result<Value, Error> {
        let scalar = self.try_constant(self.scalar_type(ty), Constant::WideInt(bytes))?;
        self.try_const_splat(ty, scalar)
    }

    /// The array of these bytes.
    #[doc(alias = "ConstantDataArray")]
    pub fn const_bytes(&mut self, bytes: impl AsRef<[u8]>) -> Value {
        let ty = self.array_type(Type::I8, bytes.as_ref().len() as u64);
        self.try_constant(ty, Constant::Data(bytes.as_ref())).or_panic()
    }

    /// The array of these bytes and a zero.
    #[doc(alias = "getString")]
    pub fn const_string(&mut self, text: impl AsRef<[u8]>) -> Value {
        let mut bytes = SmallVec::<[u8; 128]>::from_slice(text.as_ref());
        bytes.push(0);
        self.const_bytes(bytes)
    }

    /// The array of these constants, which have type `element`. Panics if one has not.
    #[doc(alias = "ConstantArray")]
    #[track_caller]
    pub fn const_array(&mut self, element: Type, members: &[Value]) -> Value {
        let ty = self.array_type(element, members.len() as u64);
        self.const_aggregate(ty, members)
    }

    /// The vector of these constants, which have one type. Panics if they have not, or there are none.
    #[doc(alias = "ConstantVector")]
    #[track_caller]
    pub fn const_vector(&mut self, lanes: &[Value]) -> Value {
        let element = self.type_of_constant(*lanes.first().expect("a vector cannot have zero elements")).or_panic();
        let ty = self.vector_type(element, lanes.len() as u32);
        self.const_aggregate(ty, lanes)
    }

    /// The literal struct of these constants. A named one comes from [`const_aggregate`](Self::const_aggregate). Panics
    /// on a value that is not a constant.
    #[doc(alias = "ConstantStruct", alias = "getAnon")]
    #[track_caller]
    pub fn const_struct(&mut self, fields: &[Value]) -> Value {
        let types: Result<SmallVec<[Type; 16]>, _> = fields.iter().map(|&field| self.type_of_constant(field)).collect();
        let ty = self.struct_type(&types.or_panic());
        self.const_aggregate(ty, fields)
    }

    /// The address of a block of a function, for `indirectbr`.
    #[doc(alias = "BlockAddress")]
    #[track_caller]
    pub fn block_address(&mut self, function: Function, block: Block) -> Value {
        self.try_constant(self.type_of(function), Constant::BlockAddress(function, block)).or_panic()
    }

    /// A new identified struct with these fields. To give them later, see [`add_struct`](Self::add_struct). Panics if a
    /// struct cannot hold them.
    #[track_caller]
    pub fn named_struct_type(&mut self, name: impl AsRef<[u8]>, fields: &[Type]) -> Type {
        let ty = self.add_struct(name);
        self.set_struct_body(ty, fields);
        ty
    }
}
