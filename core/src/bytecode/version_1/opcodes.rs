//! The opcodes of format version 1.

use crate::bytecode::Op::{self, *};

/// The operation that each opcode stands for. Each has the same operands in version 2.
#[rustfmt::skip]
pub(super) const OPERATIONS: [Op; 179] = [
    Move, MoveRef, LoadInt, LoadConstant, LoadNone, GetGlobal, SetGlobal, GetRefGlobal,
    SetRefGlobal, Define, DefineRef, Add, Sub, Mul, Div, Rem, MulAdd, AddImm, SubFromImm, MulImm,
    DivBy, RemBy, WrappingAdd, WrappingSub, WrappingMul, Min, Max, Abs, And, Or, Xor, Shl, Shr,
    ShrLogical, AndImm, XorImm, ShlImm, ShrImm, ShrLogicalImm, Eq, Ne, Lt, Le, RefEq, Assert,
    AssertSome, AssertUnsigned, AssertSigned, Len, Get, Set, GetRef, SetRef, GetByte, SetByte, Swap,
    GetField, SetField, GetRefField, SetRefField, Read16Le, Read16Be, Read32Le, Read32Be, Read64Le,
    Read64Be, Write16Le, Write16Be, Write32Le, Write32Be, Write64Le, Write64Be, JumpIfEq, JumpIfNe,
    JumpIfLt, JumpIfLe, JumpIfEqImm, JumpIfNeImm, JumpIfLtImm, JumpIfGeImm, JumpIfMask,
    JumpUnlessMask, JumpIfNone, JumpIfSome, Loop, LoopThrough, Call, Jump, Return, ReturnRef,
    ReturnUnit, Halt, CallHost, Pow, CountOnes, NewStruct, NewArray, Fill, FillRef, Push, PushByte,
    PushRef, Pop, PopRef, Clear, Slice, SortInts, SortStrs, LoadStr, Concat, StrEq, StrCompare,
    StartsWith, EndsWith, Find, Split, Join, Trim, IsInt, ParseInt, IsUtf8, ToStr, ToBytes,
    TextLiteral, TextStr, TextBool, TextInt, TextPad, TextEnd, TextAppend, NewMap, IntMapHas,
    StrMapHas, IntMapGet, IntMapGetRef, StrMapGet, StrMapGetRef, IntMapGetOr, IntMapGetOrRef,
    StrMapGetOr, StrMapGetOrRef, IntMapSet, IntMapSetRef, StrMapSet, StrMapSetRef, IntMapRemove,
    IntMapRemoveRef, StrMapRemove, StrMapRemoveRef, Keys, Values, FloatAdd, FloatSub, FloatMul,
    FloatDiv, FloatMulAdd, FloatMulSub, FloatNeg, FloatAbs, FloatSqrt, FloatMin, FloatMax, FloatEq,
    FloatLt, FloatLe, IntToFloat, FloatToInt, JumpIfFloatLt, JumpIfFloatLe, JumpUnlessFloatLt,
    JumpUnlessFloatLe, FloatRem, Floor, Ceil, Round, SortFloats, IsFloat, ParseFloat, TextFloat,
];
