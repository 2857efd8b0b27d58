//! The opcode table: each operation's number, operands and effects. Everything else that needs to
//! know what an operation does derives it from here.
//!
//! Rows are grouped by `Class` and `Feature`, and read `number name(operands): Effect, ScalarType,
//! meaning`. The numbers are part of the image format.

use super::columns::opcodes;

opcodes! {
    Plain in Base {
        0   Move(Out, In):                              Pure,                  Any,     "a = b"
        1   MoveRef(RefOut, Ref):                       Pure,                  Int,     "a = b"
        2   LoadInt(Out, Int32):                        Pure,                  Any,     "a = bc"
        3   LoadConstant(Out, Constant32):              Pure,                  Any,     "a = constants[bc]"
        4   LoadNone(RefOut):                           Pure,                  Int,     "a = none"
        5   GetGlobal(Out, Global32):                   Read(Global),          Any,     "a = globals[bc], which must be defined"
        6   SetGlobal(In, Global32):                    Write(Global),         Any,     "globals[bc] = a, which must be defined"
        7   GetRefGlobal(RefOut, RefGlobal32):          Read(RefGlobal),       Int,     "a = ref_globals[bc], which must be defined"
        8   SetRefGlobal(Ref, RefGlobal32):             Write(RefGlobal),      Int,     "ref_globals[bc] = a, which must be defined"
        9   Define(Unused, Global32):                   Write(DefinedGlobals), Int,     "globals[..=bc] are defined from now on"
        10  DefineRef(Unused, RefGlobal32):             Write(DefinedGlobals), Int,     "ref_globals[..=bc] are defined from now on"

        11  Add(Out, In, In):                           Checked,               Int,     "a = b + c"
        12  Sub(Out, In, In):                           Checked,               Int,     "a = b - c"
        13  Mul(Out, In, In):                           Checked,               Int,     "a = b * c"
        14  Div(Out, In, In):                           Checked,               Int,     "a = b / c"
        15  Rem(Out, In, In):                           Checked,               Int,     "a = b % c"
        16  MulAdd(InOut, In, In):                      Checked,               Int,     "a += b * c"
        17  AddImm(Out, In, Signed):                    Checked,               Int,     "a = b + c"
        18  SubFromImm(Out, In, Signed):                Checked,               Int,     "a = c - b"
        19  MulImm(Out, In, Signed):                    Checked,               Int,     "a = b * c"
        20  DivBy(Out, In, Divisor):                    Pure,                  Int,     "a = b / divisors[c]"
        21  RemBy(Out, In, Divisor):                    Pure,                  Int,     "a = b % divisors[c]"
        22  WrappingAdd(Out, In, In):                   Pure,                  Int,     "a = b + c, wrapping"
        23  WrappingSub(Out, In, In):                   Pure,                  Int,     "a = b - c, wrapping"
        24  WrappingMul(Out, In, In):                   Pure,                  Int,     "a = b * c, wrapping"
        25  Min(Out, In, In):                           Pure,                  Int,     "a = min(b, c)"
        26  Max(Out, In, In):                           Pure,                  Int,     "a = max(b, c)"

        27  And(Out, In, In):                           Pure,                  Int,     "a = b & c"
        28  Or(Out, In, In):                            Pure,                  Int,     "a = b | c"
        29  Xor(Out, In, In):                           Pure,                  Int,     "a = b ^ c"
        30  Shl(Out, In, In):                           Checked,               Int,     "a = b << c, for c in 0..=63"
        31  Shr(Out, In, In):                           Checked,               Int,     "a = b >> c, arithmetic, for c in 0..=63"
        32  ShrLogical(Out, In, In):                    Checked,               Int,     "a = b >> c, logical, for c in 0..=63"
        33  AndImm(Out, In, Unsigned):                  Pure,                  Int,     "a = b & c"
        34  XorImm(Out, In, Signed):                    Pure,                  Int,     "a = b ^ c"
        35  ShlImm(Out, In, Bits):                      Pure,                  Int,     "a = b << c"
        36  ShrImm(Out, In, Bits):                      Pure,                  Int,     "a = b >> c, arithmetic"
        37  ShrLogicalImm(Out, In, Bits):               Pure,                  Int,     "a = b >> c, logical"

        38  Eq(Out, In, In):                            Pure,                  Int,     "a = b == c"
        39  Ne(Out, In, In):                            Pure,                  Int,     "a = b != c"
        40  Lt(Out, In, In):                            Pure,                  Int,     "a = b < c"
        41  Le(Out, In, In):                            Pure,                  Int,     "a = b <= c"
        42  RefEq(Out, Ref, Ref):                       Pure,                  Int,     "a = b and c are one object, or both none"
        43  Assert(In):                                 Checked,               Int,     "trap if a == 0"
        44  AssertUnsigned(In, Bits):                   Checked,               Int,     "trap unless 0 <= a < 1 << b"

        45  Len(Out, Ref):                              Read(Length),          Int,     "a = b.len(), of a string, bytes, array or map"
        46  Get(Out, Ref, In):                          Read(Scalars),         Any,     "a = b[c], of an array of scalars"
        47  Set(Ref, In, In):                           Write(Scalars),        Any,     "a[b] = c, of an array of scalars"
        48  GetByte(Out, Ref, In):                      Read(Bytes(1)),        Int,     "a = b[c], of bytes or a string"
        49  SetByte(Ref, In, In):                       Write(Bytes(1)),       Int,     "a[b] = c, of bytes, for c in 0..=255"
        50  Swap(Ref, In, In):                          Write(Scalars),        Int,     "a.swap(b, c), of an array of scalars"
        51  Read16Le(Out, Ref, In):                     Read(Bytes(2)),        Int,     "a = b[c..c + 2], unsigned, of bytes or a string"
        52  Read16Be(Out, Ref, In):                     Read(Bytes(2)),        Int,     "a = b[c..c + 2], unsigned, big-endian"
        53  Read32Le(Out, Ref, In):                     Read(Bytes(4)),        Int,     "a = b[c..c + 4], unsigned"
        54  Read32Be(Out, Ref, In):                     Read(Bytes(4)),        Int,     "a = b[c..c + 4], unsigned, big-endian"

        55  Move32(Out32, In32):                        Pure,                  Any,     "a = b"
        56  Add32(Out32, In32, In32):                   Pure,                  Int,     "a = b + c, wrapping"
        57  Sub32(Out32, In32, In32):                   Pure,                  Int,     "a = b - c, wrapping"
        58  Mul32(Out32, In32, In32):                   Pure,                  Int,     "a = b * c, wrapping"
        59  MulAdd32(InOut32, In32, In32):              Pure,                  Int,     "a += b * c, wrapping"
        60  AddImm32(Out32, In32, Unsigned):            Pure,                  Int,     "a = b + c, wrapping"
        61  SubImm32(Out32, In32, Unsigned):            Pure,                  Int,     "a = b - c, wrapping"
        62  MulImm32(Out32, In32, Unsigned):            Pure,                  Int,     "a = b * c, wrapping"

        63  AddI32(Out32, In32, In32):                  Checked,               Int,     "a = b + c"
        64  SubI32(Out32, In32, In32):                  Checked,               Int,     "a = b - c"
        65  MulI32(Out32, In32, In32):                  Checked,               Int,     "a = b * c"
        66  DivI32(Out32, In32, In32):                  Checked,               Int,     "a = b / c"
        67  RemI32(Out32, In32, In32):                  Checked,               Int,     "a = b % c"
        68  MulAddI32(InOut32, In32, In32):             Checked,               Int,     "a += b * c"
        69  AddImmI32(Out32, In32, Unsigned):           Checked,               Int,     "a = b + c"
        70  SubImmI32(Out32, In32, Unsigned):           Checked,               Int,     "a = b - c"
        71  MulImmI32(Out32, In32, Unsigned):           Checked,               Int,     "a = b * c"
        72  AddU32(Out32, In32, In32):                  Checked,               Int,     "a = b + c"
        73  SubU32(Out32, In32, In32):                  Checked,               Int,     "a = b - c"
        74  MulU32(Out32, In32, In32):                  Checked,               Int,     "a = b * c"
        75  DivU32(Out32, In32, In32):                  Checked,               Int,     "a = b / c"
        76  RemU32(Out32, In32, In32):                  Checked,               Int,     "a = b % c"
        77  AddImmU32(Out32, In32, Unsigned):           Checked,               Int,     "a = b + c"
        78  SubImmU32(Out32, In32, Unsigned):           Checked,               Int,     "a = b - c"
        79  MinI32(Out32, In32, In32):                  Pure,                  Int,     "a = min(b, c)"
        80  MaxI32(Out32, In32, In32):                  Pure,                  Int,     "a = max(b, c)"

        81  And32(Out32, In32, In32):                   Pure,                  Int,     "a = b & c"
        82  Or32(Out32, In32, In32):                    Pure,                  Int,     "a = b | c"
        83  Xor32(Out32, In32, In32):                   Pure,                  Int,     "a = b ^ c"
        84  Shl32(Out32, In32, In32):                   Pure,                  Int,     "a = b << c % 32"
        85  ShrI32(Out32, In32, In32):                  Pure,                  Int,     "a = b >> c % 32, arithmetic"
        86  ShrU32(Out32, In32, In32):                  Pure,                  Int,     "a = b >> c % 32, logical"
        87  AndImm32(Out32, In32, Unsigned):            Pure,                  Int,     "a = b & c"
        88  OrImm32(Out32, In32, Unsigned):             Pure,                  Int,     "a = b | c"
        89  XorImm32(Out32, In32, Unsigned):            Pure,                  Int,     "a = b ^ c"
        90  ShlImm32(Out32, In32, Bits32):              Pure,                  Int,     "a = b << c"
        91  ShrImmI32(Out32, In32, Bits32):             Pure,                  Int,     "a = b >> c, arithmetic"
        92  ShrImmU32(Out32, In32, Bits32):             Pure,                  Int,     "a = b >> c, logical"
        93  RotlImm32(Out32, In32, Bits32):             Pure,                  Int,     "a = b.rotate_left(c)"

        94  Eq32(Out, In32, In32):                      Pure,                  Int,     "a = b == c"
        95  Ne32(Out, In32, In32):                      Pure,                  Int,     "a = b != c"
        96  LtI32(Out, In32, In32):                     Pure,                  Int,     "a = b < c"
        97  LeI32(Out, In32, In32):                     Pure,                  Int,     "a = b <= c"
        98  LtU32(Out, In32, In32):                     Pure,                  Int,     "a = b < c"
        99  LeU32(Out, In32, In32):                     Pure,                  Int,     "a = b <= c"

        100 ExtendI32(Out, In32):                       Pure,                  Int,     "a = b as i32 as i64"
        101 ExtendU32(Out, In32):                       Pure,                  Int,     "a = b as u32 as i64"
        102 ToIndex(Out32, In):                         Pure,                  Int,     "a = b as u32, or u32::MAX if b does not fit"
        103 CheckSigned32(In32, Bits32):                Checked,               Int,     "overflow unless -(1 << b) <= a < 1 << b"
        104 CheckUnsigned32(In32, Bits32):              Checked,               Int,     "overflow unless a as u32 < 1 << b"
        105 CheckShift(In32, Unsigned):                 Checked,               Int,     "trap as a shift does, unless a as u32 < b"

        106 LoadU8(Out32, Ref, In32):                   Read(Bytes(1)),        Int,     "a = b[c], of 1-byte elements or a string"
        107 LoadI8(Out32, Ref, In32):                   Read(Bytes(1)),        Int,     "a = b[c], sign-extended"
        108 LoadU16(Out32, Ref, In32):                  Read(Packed(2)),       Int,     "a = b[c], of 2-byte elements"
        109 LoadI16(Out32, Ref, In32):                  Read(Packed(2)),       Int,     "a = b[c], sign-extended"
        110 Load32(Out32, Ref, In32):                   Read(Packed(4)),       Any,     "a = b[c], of 4-byte elements"
        111 Load64(Out, Ref, In32):                     Read(Scalars),         Any,     "a = b[c], of 8-byte elements"
        112 Store8(Ref, In32, In32):                    Write(Bytes(1)),       Int,     "a[b] = the low bits of c, of 1-byte elements"
        113 Store16(Ref, In32, In32):                   Write(Packed(2)),      Int,     "a[b] = the low bits of c, of 2-byte elements"
        114 Store32(Ref, In32, In32):                   Write(Packed(4)),      Any,     "a[b] = c, of 4-byte elements"
        115 Store64(Ref, In32, In):                     Write(Scalars),        Any,     "a[b] = c, of 8-byte elements"
    }
    Branch in Base {
        116 JumpIfEq(In, In, Target):                   Jump,                  Int,     "if a == b, go to c"
        117 JumpIfNe(In, In, Target):                   Jump,                  Int,     "if a != b, go to c"
        118 JumpIfLt(In, In, Target):                   Jump,                  Int,     "if a < b, go to c"
        119 JumpIfLe(In, In, Target):                   Jump,                  Int,     "if a <= b, go to c"
        120 JumpIfEqImm(In, Signed, Target):            Jump,                  Int,     "if a == b, go to c"
        121 JumpIfNeImm(In, Signed, Target):            Jump,                  Int,     "if a != b, go to c"
        122 JumpIfLtImm(In, Signed, Target):            Jump,                  Int,     "if a < b, go to c"
        123 JumpIfGeImm(In, Signed, Target):            Jump,                  Int,     "if a >= b, go to c"
        124 JumpIfMask(In, Unsigned, Target):           Jump,                  Int,     "if a & b != 0, go to c"
        125 JumpUnlessMask(In, Unsigned, Target):       Jump,                  Int,     "if a & b == 0, go to c"
        126 Loop(InOut, In, BackTarget):                Jump,                  Int,     "limit = b; a += 1; if a < limit, go to c"
        127 LoopThrough(InOut, In, BackTarget):         Jump,                  Int,     "if a < b, then a += 1 and go to c"

        128 JumpIfEq32(In32, In32, Target):             Jump,                  Int,     "if a == b, go to c"
        129 JumpIfNe32(In32, In32, Target):             Jump,                  Int,     "if a != b, go to c"
        130 JumpIfLtI32(In32, In32, Target):            Jump,                  Int,     "if a < b, go to c"
        131 JumpIfLeI32(In32, In32, Target):            Jump,                  Int,     "if a <= b, go to c"
        132 JumpIfLtU32(In32, In32, Target):            Jump,                  Int,     "if a < b, go to c"
        133 JumpIfLeU32(In32, In32, Target):            Jump,                  Int,     "if a <= b, go to c"
        134 JumpIfEqImm32(In32, Unsigned, Target):      Jump,                  Int,     "if a == b, go to c"
        135 JumpIfNeImm32(In32, Unsigned, Target):      Jump,                  Int,     "if a != b, go to c"
        136 JumpIfLtImmI32(In32, Unsigned, Target):     Jump,                  Int,     "if a < b, go to c"
        137 JumpIfGeImmI32(In32, Unsigned, Target):     Jump,                  Int,     "if a >= b, go to c"
        138 JumpIfLtImmU32(In32, Unsigned, Target):     Jump,                  Int,     "if a < b, go to c"
        139 JumpIfGeImmU32(In32, Unsigned, Target):     Jump,                  Int,     "if a >= b, go to c"
        140 JumpIfMask32(In32, Unsigned, Target):       Jump,                  Int,     "if a & b != 0, go to c"
        141 JumpUnlessMask32(In32, Unsigned, Target):   Jump,                  Int,     "if a & b == 0, go to c"
        142 LoopI32(InOut32, In32, BackTarget):         Jump,                  Int,     "limit = b; a += 1, wrapping; if a < limit, go to c"
        143 LoopU32(InOut32, In32, BackTarget):         Jump,                  Int,     "limit = b; a += 1, wrapping; if a < limit, go to c"
        144 LoopThroughI32(InOut32, In32, BackTarget):  Jump,                  Int,     "if a < b, then a += 1 and go to c"
        145 LoopThroughU32(InOut32, In32, BackTarget):  Jump,                  Int,     "if a < b, then a += 1 and go to c"
    }
    Call in Base {
        146 Call(Window, RefWindow, Function):          Invoke,                Any,     "call functions[c] on slots a + 1.. and b..; the result is in a or b"
    }
    Final in Base {
        147 Jump(Unused, Target32):                     Jump,                  Int,     "go to bc"
        148 Return(In, RefCount):                       Return,                Any,     "set reference slots ..b to none; return a"
        149 ReturnRef(Ref, RefCount):                   Return,                Int,     "set reference slots ..b to none; return what a was"
        150 ReturnUnit(Unused, RefCount):               Return,                Int,     "set reference slots ..b to none; return"
        151 Halt():                                     Halt,                  Int,     "end the top level"
    }
    Runtime in Base {
        152 CallHost(Window, RefWindow, Import):        Invoke,                Any,     "call imports[c] on slots a.. and b..; the result is in a or b"
        153 LoadData(RefOut, Data32):                   Pure,                  Int,     "a = data[bc], a read-only array in the image"
        154 NewArray(RefOut, Unsigned, Unsigned):       Allocate,              Int,     "a = an empty array of ArrayKind b, with room for c"
        155 Push(Ref, In):                              Write(Object),         Any,     "a.push(b), of an array of scalars"
        156 PushByte(Ref, In):                          Write(Object),         Int,     "a.push(b), of bytes"
        157 PushPacked(Ref, In32):                      Write(Object),         Any,     "a.push(the low bits of b), of 1-, 2- or 4-byte elements"
        158 Pop(Out, Ref):                              Write(Object),         Any,     "a = b.pop(), of scalars of any width, zero-extended"
    }
    Plain in Structs {
        159 GetRef(RefOut, Ref, In):                    Read(Refs),            Int,     "a = b[c], of an array of references"
        160 SetRef(Ref, In, Ref):                       Write(Refs),           Int,     "a[b] = c, of an array of references"
        161 LoadRef(RefOut, Ref, In32):                 Read(Refs),            Int,     "a = b[c], of references"
        162 StoreRef(Ref, In32, Ref):                   Write(Refs),           Int,     "a[b] = c, of references"
        163 GetField(Out, Ref, Field):                  Read(Field),           Any,     "a = scalar field c of b"
        164 SetField(Ref, Field, In):                   Write(Field),          Any,     "scalar field b of a = c"
        165 GetRefField(RefOut, Ref, Field):            Read(RefField),        Int,     "a = reference field c of b"
        166 SetRefField(Ref, Field, Ref):               Write(RefField),       Int,     "reference field b of a = c"
    }
    Branch in Structs {
        167 JumpIfNone(Ref, Unused, Target):            Jump,                  Int,     "if a is none, go to c"
        168 JumpIfSome(Ref, Unused, Target):            Jump,                  Int,     "if a is not none, go to c"
    }
    Runtime in Structs {
        169 NewStruct(Window, RefWindow, Shape):        Allocate,              Any,     "b = a struct of shape c, from slots a.. and b.."
        170 PushRef(Ref, Ref):                          Write(Object),         Int,     "a.push(b), of an array of references"
    }
    Runtime in Strings {
        171 LoadStr(RefOut, Literal32):                 Pure,                  Int,     "a = literals[bc]"
        172 Concat(RefOut, Ref, Ref):                   Allocate,              Int,     "a = b + c, in time proportional to c when b came from Concat"
        173 StrEq(Out, Ref, Ref):                       Read(Object),          Int,     "a = b == c"
        174 TextLiteral(Unused, Literal32):             Write(Text),           Int,     "append literals[bc] to the text"
        175 TextStr(Ref):                               Write(Text),           Int,     "append a to the text"
        176 TextInt(In, Unsigned):                      Write(Text),           Int,     "append a to the text, in Radix b"
        177 TextEnd(RefOut):                            Write(Text),           Int,     "a = the text, which is empty again"
    }
    Runtime in Maps {
        178 IntMapHas(Out, Ref, In):                    Read(Object),          Int,     "a = b.contains(c)"
        179 StrMapHas(Out, Ref, Ref):                   Read(Object),          Int,     "a = b.contains(c)"
        180 IntMapGet(Out, Ref, In):                    Read(Object),          Any,     "a = b[c]"
        181 StrMapGet(Out, Ref, Ref):                   Read(Object),          Any,     "a = b[c]"
        182 IntMapGetOr(InOut, Ref, In):                Read(Object),          Any,     "a = b.get(c, a)"
        183 StrMapGetOr(InOut, Ref, Ref):               Read(Object),          Any,     "a = b.get(c, a)"
        184 IntMapSet(Ref, In, In):                     Write(Object),         Any,     "a[b] = c"
        185 StrMapSet(Ref, Ref, In):                    Write(Object),         Any,     "a[b] = c"
    }
    Plain in F32 {
        186 F32Add(Out32, In32, In32):                  Pure,                  F32,     "a = b + c"
        187 F32Sub(Out32, In32, In32):                  Pure,                  F32,     "a = b - c"
        188 F32Mul(Out32, In32, In32):                  Pure,                  F32,     "a = b * c"
        189 F32Div(Out32, In32, In32):                  Pure,                  F32,     "a = b / c"
        190 F32MulAdd(InOut32, In32, In32):             Pure,                  F32,     "a += b * c, rounding twice"
        191 F32MulSub(InOut32, In32, In32):             Pure,                  F32,     "a -= b * c, rounding twice"
        192 F32Neg(Out32, In32):                        Pure,                  F32,     "a = -b"
        193 F32Abs(Out32, In32):                        Pure,                  F32,     "a = b.abs()"
        194 F32Min(Out32, In32, In32):                  Pure,                  F32,     "a = if c < b or b is NaN { c } else { b }"
        195 F32Max(Out32, In32, In32):                  Pure,                  F32,     "a = if c > b or b is NaN { c } else { b }"
        196 I32ToF32(Out32, In32):                      Pure,                  Int,     "a = b as f32"
        197 F32ToI32(Out32, In32):                      Pure,                  F32,     "a = b as i32, saturating; NaN gives 0"
    }
    Branch in F32 {
        198 JumpIfF32Lt(In32, In32, Target):            Jump,                  F32,     "if a < b, go to c"
        199 JumpIfF32Le(In32, In32, Target):            Jump,                  F32,     "if a <= b, go to c"
        200 JumpUnlessF32Lt(In32, In32, Target):        Jump,                  F32,     "unless a < b, go to c"
        201 JumpUnlessF32Le(In32, In32, Target):        Jump,                  F32,     "unless a <= b, go to c"
    }
    Plain in F64 {
        202 FloatAdd(Out, In, In):                      Pure,                  Float,   "a = b + c"
        203 FloatSub(Out, In, In):                      Pure,                  Float,   "a = b - c"
        204 FloatMul(Out, In, In):                      Pure,                  Float,   "a = b * c"
        205 FloatDiv(Out, In, In):                      Pure,                  Float,   "a = b / c"
        206 FloatMulAdd(InOut, In, In):                 Checked,               Float,   "a += b * c, rounding twice"
        207 FloatMulSub(InOut, In, In):                 Checked,               Float,   "a -= b * c, rounding twice"
        208 FloatNeg(Out, In):                          Pure,                  Float,   "a = -b"
        209 FloatAbs(Out, In):                          Pure,                  Float,   "a = b.abs()"
        210 FloatSqrt(Out, In):                         Pure,                  Float,   "a = b.sqrt()"
        211 IntToFloat(Out, In):                        Pure,                  FromInt, "a = b as float"
        212 FloatToInt(Out, In):                        Pure,                  ToInt,   "a = b as int, saturating; NaN gives 0"
    }
    Branch in F64 {
        213 JumpIfFloatLt(In, In, Target):              Jump,                  Float,   "if a < b, go to c"
        214 JumpIfFloatLe(In, In, Target):              Jump,                  Float,   "if a <= b, go to c"
        215 JumpUnlessFloatLt(In, In, Target):          Jump,                  Float,   "unless a < b, go to c"
        216 JumpUnlessFloatLe(In, In, Target):          Jump,                  Float,   "unless a <= b, go to c"
    }
    Plain in Control {
        217 JumpTable(In32, Unsigned, Unsigned):        Checked,               Int,     "skip min(a, b) of the b cases that follow; case k is JumpIfEqImm32(a, k), in c words"
    }
    Call in Control {
        218 CallIndirect(Window, RefWindow, Signature): Invoke,                Any,     "as Call, of functions[a's low half]; trap unless a's high half is c"
    }
    Final in Control {
        219 ReturnMany(Count, RefCount, RefCount):      Return,                Int,     "set reference slots c..b to none; return, leaving results in slots ..a and reference slots ..c"
    }
    Plain in Memory {
        220 MemoryLoadU8(Out32, In32, Unsigned):        Read(Memory),          Int,     "a = the u8 at memory[b + c]"
        221 MemoryLoadI8(Out32, In32, Unsigned):        Read(Memory),          Int,     "a = the i8 at memory[b + c]"
        222 MemoryLoadU16(Out32, In32, Unsigned):       Read(Memory),          Int,     "a = the u16 at memory[b + c]"
        223 MemoryLoadI16(Out32, In32, Unsigned):       Read(Memory),          Int,     "a = the i16 at memory[b + c]"
        224 MemoryLoad32(Out32, In32, Unsigned):        Read(Memory),          Int,     "a = the u32 at memory[b + c]"
        225 MemoryLoad64(Out, In32, Unsigned):          Read(Memory),          Int,     "a = the u64 at memory[b + c]"
        226 MemoryStore8(In32, In32, Unsigned):         Write(Memory),         Int,     "the u8 at memory[b + c] = the low bits of a"
        227 MemoryStore16(In32, In32, Unsigned):        Write(Memory),         Int,     "the u16 at memory[b + c] = the low bits of a"
        228 MemoryStore32(In32, In32, Unsigned):        Write(Memory),         Int,     "the u32 at memory[b + c] = the low bits of a"
        229 MemoryStore64(In, In32, Unsigned):          Write(Memory),         Int,     "the u64 at memory[b + c] = a"
        230 XorRotl32(InOut32, In32, Bits32):           Pure,                  Int,     "a ^= b.rotate_left(c)"
        231 XorShr32(InOut32, In32, Bits32):            Pure,                  Int,     "a ^= b >> c, logical"
        232 AddSum32(InOut32, In32, In32):              Pure,                  Int,     "a += b + c, wrapping"
        233 AddXor32(InOut32, In32, In32):              Pure,                  Int,     "a += b ^ c, wrapping"
        234 AddAnd32(InOut32, In32, In32):              Pure,                  Int,     "a += b & c, wrapping"
        235 LoadImm32(Out32, Unsigned):                 Pure,                  Any,     "a = b"
        240 MemoryAddress(Out32, In32, In32):           Pure,                  Int,     "a = b + c, or u32::MAX, which is outside every memory"
        241 MemoryIndexU8(Out32, In32, In32):           Read(Memory),          Int,     "a = the u8 at memory[b + c], where the sum wraps"
        242 MemoryIndexU16(Out32, In32, In32):          Read(Memory),          Int,     "a = the u16 at memory[b + c], where the sum wraps"
        243 MemoryIndex32(Out32, In32, In32):           Read(Memory),          Int,     "a = the u32 at memory[b + c], where the sum wraps"
        244 AddScaled2(Out32, In32, In32):              Pure,                  Int,     "a = b + c * 2, wrapping"
        245 AddScaled4(Out32, In32, In32):              Pure,                  Int,     "a = b + c * 4, wrapping"
        246 AddScaled8(Out32, In32, In32):              Pure,                  Int,     "a = b + c * 8, wrapping"
    }
    Branch in Memory {
        247 CountDown32(InOut32, Unsigned, BackTarget): Jump,                  Int,     "a -= b, wrapping; if a != 0, go to c"
    }
    Plain in Base {
        256 Abs(Out, In):                               Checked,               Int,     "a = abs(b)"
        257 AssertSigned(In, Bits):                     Checked,               Int,     "trap unless -(1 << b) <= a < 1 << b"
        258 Read64Le(Out, Ref, In):                     Read(Bytes(8)),        Int,     "a = b[c..c + 8]"
        259 Read64Be(Out, Ref, In):                     Read(Bytes(8)),        Int,     "a = b[c..c + 8], big-endian"
        260 Write16Le(Ref, In, In):                     Write(Bytes(2)),       Int,     "a[b..b + 2] = the low bits of c, of bytes"
        261 Write16Be(Ref, In, In):                     Write(Bytes(2)),       Int,     "a[b..b + 2] = the low bits of c, big-endian"
        262 Write32Le(Ref, In, In):                     Write(Bytes(4)),       Int,     "a[b..b + 4] = the low bits of c"
        263 Write32Be(Ref, In, In):                     Write(Bytes(4)),       Int,     "a[b..b + 4] = the low bits of c, big-endian"
        264 Write64Le(Ref, In, In):                     Write(Bytes(8)),       Int,     "a[b..b + 8] = c"
        265 Write64Be(Ref, In, In):                     Write(Bytes(8)),       Int,     "a[b..b + 8] = c, big-endian"

        266 AbsI32(Out32, In32):                        Checked,               Int,     "a = abs(b)"
        267 MinU32(Out32, In32, In32):                  Pure,                  Int,     "a = min(b, c)"
        268 MaxU32(Out32, In32, In32):                  Pure,                  Int,     "a = max(b, c)"
        269 Rotl32(Out32, In32, In32):                  Pure,                  Int,     "a = b.rotate_left(c % 32)"
        270 LeadingZeros32(Out, In32):                  Pure,                  Int,     "a = b.leading_zeros()"
        271 TrailingZeros32(Out, In32):                 Pure,                  Int,     "a = b.trailing_zeros()"
        272 CountOnes32(Out, In32):                     Pure,                  Int,     "a = b.count_ones()"
        273 SwapBytes32(Out32, In32):                   Pure,                  Int,     "a = b.swap_bytes()"
        274 ExtendI8(Out32, In32):                      Pure,                  Int,     "a = b as i8 as i32"
        275 ExtendI16(Out32, In32):                     Pure,                  Int,     "a = b as i16 as i32"

        276 AddU64(Out, In, In):                        Checked,               Int,     "a = b + c"
        277 SubU64(Out, In, In):                        Checked,               Int,     "a = b - c"
        278 MulU64(Out, In, In):                        Checked,               Int,     "a = b * c"
        279 DivU64(Out, In, In):                        Checked,               Int,     "a = b / c"
        280 RemU64(Out, In, In):                        Checked,               Int,     "a = b % c"
        281 LtU64(Out, In, In):                         Pure,                  Int,     "a = b < c"
        282 LeU64(Out, In, In):                         Pure,                  Int,     "a = b <= c"
        283 Rotl(Out, In, In32):                        Pure,                  Int,     "a = b.rotate_left(c % 64)"
        284 LeadingZeros(Out, In):                      Pure,                  Int,     "a = b.leading_zeros()"
        285 TrailingZeros(Out, In):                     Pure,                  Int,     "a = b.trailing_zeros()"
        286 SwapBytes(Out, In):                         Pure,                  Int,     "a = b.swap_bytes()"
    }
    Runtime in Base {
        287 Pow(Out, In, In):                           Checked,               Int,     "a = b.pow(c), for c >= 0"
        288 PowU64(Out, In, In):                        Checked,               Int,     "a = b.pow(c), for c >= 0; with a range check, also for narrower types"
        289 CountOnes(Out, In):                         Pure,                  Int,     "a = b.count_ones()"
        290 Fill(Ref, In, In):                          Write(Object),         Any,     "append b copies of c to a, of bytes or scalars"
        291 FillPacked(Ref, In, In32):                  Write(Object),         Any,     "append b copies of the low bits of c to a, as PushPacked does"
        292 SwapPacked(Ref, In32, In32):                Write(Object),         Int,     "a.swap(b, c), of scalars of any width"
        293 Clear(Ref):                                 Write(Object),         Int,     "a.clear(), of bytes, an array or a map"
        294 Slice(RefOut, Ref, Pair):                   Allocate,              Int,     "a = a copy of b[c..c'], of a string, bytes or an array"
        295 Panic(Ref, Unsigned):                       Checked,               Int,     "trap as PanicKind b says, with the message a unless it is none"
        296 ArrayEq(Out, Ref, Ref):                     Read(Object),          Int,     "a = b and c, arrays of scalars, have the same bytes"
    }
    Plain in Structs {
        304 AssertSome(Ref):                            Checked,               Int,     "trap if a is none"
    }
    Runtime in Structs {
        305 FillRef(Ref, In, Ref):                      Write(Object),         Int,     "append b copies of c to a, of an array of references"
        306 PopRef(RefOut, Ref):                        Write(Object),         Int,     "a = b.pop(), of an array of references"
    }
    Runtime in Sort {
        312 SortInts(Ref):                              Write(Object),         Int,     "a.sort()"
        313 SortPacked(Ref, Unsigned):                  Write(Object),         Int,     "a.sort(), of scalars of any width, in SortOrder b"
        417 SortFloats(Ref):                            Write(Object),         Float,   "a.sort(), with NaN last"
    }
    Runtime in Strings {
        320 SortStrs(Ref):                              Write(Object),         Int,     "a.sort()"
        321 StrCompare(Out, Ref, Ref):                  Read(Object),          Int,     "a = -1, 0 or 1 as b is before, equal to or after c"
        322 StartsWith(Out, Ref, Ref):                  Read(Object),          Int,     "a = b.starts_with(c)"
        323 EndsWith(Out, Ref, Ref):                    Read(Object),          Int,     "a = b.ends_with(c)"
        324 Find(Out, Ref, Ref):                        Read(Object),          Int,     "a = b.find(c), or -1"
        325 Split(RefOut, Ref, Ref):                    Allocate,              Int,     "a = b.split(c)"
        326 Join(RefOut, Ref, Ref):                     Allocate,              Int,     "a = b.join(c)"
        327 Trim(RefOut, Ref):                          Allocate,              Int,     "a = b.trim()"
        328 IsInt(Out, Ref):                            Read(Object),          Int,     "a = b.is_int()"
        329 ParseInt(Out, Ref, Unsigned):               Read(Object),          Int,     "a = b.parse_int(); if c, a text that is not one gives 0"
        330 IsUtf8(Out, Ref):                           Read(Object),          Int,     "a = b.is_utf8()"
        331 ToStr(RefOut, Ref):                         Allocate,              Int,     "a = b.to_str()"
        332 ToBytes(RefOut, Ref):                       Allocate,              Int,     "a = b.to_bytes()"

        333 TextBool(In):                               Write(Text),           Int,     "append a to the text"
        334 TextU64(In, Unsigned):                      Write(Text),           Int,     "append a to the text, in Radix b"
        335 TextChar(In32):                             Write(Text),           Int,     "append the character a to the text; trap if there is none"
        336 TextPad(Unsigned, Unsigned, Unsigned):      Write(Text),           Int,     "pad the last piece to a characters, with character b, by Align c"
        337 TextAppend(RefOut, Ref):                    Write(Text),           Int,     "a = b + the text, as Concat joins them; the text is empty again"
        338 Replace(RefInOut, Ref, Ref):                Allocate,              Int,     "a = a.replace(b, c)"
    }
    Runtime in Maps {
        352 NewMap(RefOut, Unsigned, Unsigned):         Allocate,              Int,     "a = an empty map, with string keys if b, and reference values if c"
        353 IntMapGetRef(RefOut, Ref, In):              Read(Object),          Int,     "a = b[c]"
        354 StrMapGetRef(RefOut, Ref, Ref):             Read(Object),          Int,     "a = b[c]"
        355 IntMapGetOrRef(RefInOut, Ref, In):          Read(Object),          Int,     "a = b.get(c, a)"
        356 StrMapGetOrRef(RefInOut, Ref, Ref):         Read(Object),          Int,     "a = b.get(c, a)"
        357 IntMapSetRef(Ref, In, Ref):                 Write(Object),         Int,     "a[b] = c"
        358 StrMapSetRef(Ref, Ref, Ref):                Write(Object),         Int,     "a[b] = c"
        359 IntMapRemove(Out, Ref, In):                 Write(Object),         Any,     "a = b.remove(c)"
        360 IntMapRemoveRef(RefOut, Ref, In):           Write(Object),         Int,     "a = b.remove(c)"
        361 StrMapRemove(Out, Ref, Ref):                Write(Object),         Any,     "a = b.remove(c)"
        362 StrMapRemoveRef(RefOut, Ref, Ref):          Write(Object),         Int,     "a = b.remove(c)"
        363 Keys(RefOut, Ref, Unsigned):                Allocate,              Int,     "a = b.keys(); if c is 1, 2 or 4, packed to that many bytes"
        364 Values(RefOut, Ref, Unsigned):              Allocate,              Int,     "a = b.values(); if c is 1, 2 or 4, packed to that many bytes"
    }
    Plain in F32 {
        376 F32Sqrt(Out32, In32):                       Pure,                  F32,     "a = b.sqrt()"
        377 F32Eq(Out, In32, In32):                     Pure,                  F32,     "a = b == c"
        378 F32Lt(Out, In32, In32):                     Pure,                  F32,     "a = b < c"
        379 F32Le(Out, In32, In32):                     Pure,                  F32,     "a = b <= c"
        380 U32ToF32(Out32, In32):                      Pure,                  Int,     "a = b as f32"
        381 F32ToU32(Out32, In32):                      Pure,                  F32,     "a = b as u32, saturating; NaN gives 0"
    }
    Runtime in F32 {
        382 I64ToF32(Out32, In):                        Pure,                  Int,     "a = b as f32"
        383 F32ToI64(Out, In32):                        Pure,                  F32,     "a = b as i64, saturating; NaN gives 0"
        384 U64ToF32(Out32, In):                        Pure,                  Int,     "a = b as f32"
        385 F32ToU64(Out, In32):                        Pure,                  F32,     "a = b as u64, saturating; NaN gives 0"
        386 F32Rem(Out32, In32, In32):                  Pure,                  F32,     "a = b % c"
        387 F32Floor(Out32, In32):                      Pure,                  F32,     "a = b.floor()"
        388 F32Ceil(Out32, In32):                       Pure,                  F32,     "a = b.ceil()"
        389 F32Round(Out32, In32):                      Pure,                  F32,     "a = b.round()"
    }
    Plain in F64 {
        400 FloatMin(Out, In, In):                      Pure,                  Float,   "a = if c < b or b is NaN { c } else { b }"
        401 FloatMax(Out, In, In):                      Pure,                  Float,   "a = if c > b or b is NaN { c } else { b }"
        402 FloatEq(Out, In, In):                       Pure,                  Float,   "a = b == c"
        403 FloatLt(Out, In, In):                       Pure,                  Float,   "a = b < c"
        404 FloatLe(Out, In, In):                       Pure,                  Float,   "a = b <= c"
        405 I32ToF64(Out, In32):                        Pure,                  FromInt, "a = b as f64"
        406 F64ToI32(Out32, In):                        Pure,                  ToInt,   "a = b as i32, saturating; NaN gives 0"
        407 U32ToF64(Out, In32):                        Pure,                  FromInt, "a = b as f64"
        408 F64ToU32(Out32, In):                        Pure,                  ToInt,   "a = b as u32, saturating; NaN gives 0"
        409 F32ToF64(Out, In32):                        Pure,                  FromInt, "a = b as f64"
        410 F64ToF32(Out32, In):                        Pure,                  ToInt,   "a = b as f32"
    }
    Runtime in F64 {
        411 U64ToF64(Out, In):                          Pure,                  FromInt, "a = b as f64"
        412 F64ToU64(Out, In):                          Pure,                  ToInt,   "a = b as u64, saturating; NaN gives 0"
        413 FloatRem(Out, In, In):                      Checked,               Float,   "a = b % c"
        414 Floor(Out, In):                             Checked,               Float,   "a = b.floor()"
        415 Ceil(Out, In):                              Checked,               Float,   "a = b.ceil()"
        416 Round(Out, In):                             Checked,               Float,   "a = b.round()"
    }
    Runtime in FloatText {
        424 IsFloat(Out, Ref):                          Read(Object),          Float,   "a = b.is_float()"
        425 ParseFloat(Out, Ref, Unsigned):             Read(Object),          Float,   "a = b.parse_float(); if c, a text that is not one gives 0"
        426 TextFloat(In, Unsigned):                    Write(Text),           Float,   "append a to the text, with b decimals, or SHORTEST"
        427 TextF32(In32, Unsigned):                    Write(Text),           F32,     "append a to the text, with b decimals, or SHORTEST"
        428 TextFloatAs(In, In, Unsigned):              Write(Text),           Any,     "append the f64 a to the text, with b decimals or SHORTEST, in Notation c"
        429 TextF32As(In32, In, Unsigned):              Write(Text),           Any,     "append the f32 a to the text, with b decimals or SHORTEST, in Notation c"
    }
    Runtime in Library {
        339 Reserve(Ref, In):                           Write(Object),         Int,     "make room in a, an array or a map, for b more elements"
        340 Truncate(Ref, In):                          Write(Object),         Int,     "a.truncate(b), of an array"
        341 Extend(Ref, Ref):                           Write(Object),         Int,     "append the elements of b to the array a; b may be a string if a is bytes"
        342 MoveTail(Ref, In, In):                      Write(Object),         Int,     "copy a[b..] over a[c..], as far as both go"
        343 FindFrom(InOut, Ref, Ref):                  Read(Object),          Int,     "a = the first index from a at which b has c, or -1"
        344 TextPadBy(In, Unsigned, Unsigned):          Write(Text),           Int,     "as TextPad, with the width in slot a"
        350 ParseF32(Out32, Ref, Unsigned):             Read(Object),          F32,     "a = b.parse::<f32>(), rounded once; if c, a text that is not one gives 0; also needs float-text"
        365 MapVersion(Out, Ref):                       Read(Object),          Int,     "a = the count of insertions into and removals from b, modulo 2^32"
        366 MapNext(InOut, Ref, In):                    Read(Object),          Int,     "a = the cursor of b's entry after cursor a, or 0; trap unless b's version is c"
        367 MapKey(Out, Ref, In):                       Read(Object),          Int,     "a = the key at cursor c of b"
        368 MapKeyRef(RefOut, Ref, In):                 Read(Object),          Int,     "a = the key at cursor c of b"
        369 MapValue(Out, Ref, In):                     Read(Object),          Any,     "a = the value at cursor c of b"
        370 MapValueRef(RefOut, Ref, In):               Read(Object),          Int,     "a = the value at cursor c of b"
    }
    Runtime in Unicode {
        345 IsAlphabetic(Out, In32):                    Pure,                  Int,     "a = b is a character, and is alphabetic"
        346 ToLowercase(RefOut, Ref):                   Allocate,              Int,     "a = b.to_lowercase()"
        347 ToUppercase(RefOut, Ref):                   Allocate,              Int,     "a = b.to_uppercase()"
        348 TextQuoted(Ref):                            Write(Text),           Int,     "append the string a to the text, quoted and escaped"
        349 TextQuotedChar(In32):                       Write(Text),           Int,     "append the character a to the text, quoted and escaped"
    }
    Runtime in MathF32 {
        390 F32Math(Out32, In32, Unsigned):             Pure,                  F32,     "a = MathFunction c of b"
        391 F32Atan2(Out32, In32, In32):                Pure,                  F32,     "a = b.atan2(c)"
        392 F32Pow(Out32, In32, In32):                  Pure,                  F32,     "a = b.powf(c)"
        393 F32Hypot(Out32, In32, In32):                Pure,                  F32,     "a = b.hypot(c)"
    }
    Runtime in Math {
        418 FloatMath(Out, In, Unsigned):               Pure,                  Float,   "a = MathFunction c of b"
        419 FloatAtan2(Out, In, In):                    Pure,                  Float,   "a = b.atan2(c)"
        420 FloatPow(Out, In, In):                      Pure,                  Float,   "a = b.powf(c)"
        421 FloatHypot(Out, In, In):                    Pure,                  Float,   "a = b.hypot(c)"
    }
    Runtime in Memory {
        236 MemoryCopy(In32, In32, In32):               Write(Memory),         Int,     "memory[a..a + c] = memory[b..b + c], which may overlap"
        433 MemoryFill(In32, In32, In32):               Write(Memory),         Int,     "each of memory[a..a + c] = the low byte of b"
    }
    Plain in Memory {
        434 MemorySize(Out32):                          Read(Memory),          Int,     "a = the size of the memory in bytes"
    }
    Plain in Control {
        435 Unreachable():                              Checked,               Int,     "trap"
    }
    Runtime in FloatExtras {
        436 F32CopySign(Out32, In32, In32):             Pure,                  F32,     "a = b.copysign(c)"
        437 F32Trunc(Out32, In32):                      Pure,                  F32,     "a = b.trunc()"
        438 F32Nearest(Out32, In32):                    Pure,                  F32,     "a = b.round_ties_even()"
        439 FloatCopySign(Out, In, In):                 Pure,                  Float,   "a = b.copysign(c)"
        440 Trunc(Out, In):                             Pure,                  Float,   "a = b.trunc()"
        441 Nearest(Out, In):                           Pure,                  Float,   "a = b.round_ties_even()"
        442 TruncSigned(Out, In, Bits):                 Checked,               ToInt,   "a = b.trunc() as int; overflow unless -(1 << c) <= a < 1 << c"
        443 TruncUnsigned(Out, In, Bits):               Checked,               ToInt,   "a = b.trunc() as u64; overflow unless 0 <= a < 2 << c"
    }
    Runtime in Memory {
        444 MemoryGrow(Out, In, Unsigned):              Write(Memory),         Int,     "a = whether the memory could be extended to b bytes; if c, trap instead of giving 0"
        445 MemoryInit(In32, Ref, Pair):                Write(Memory),         Int,     "memory[a..a + c'] = b[c..c + c'], of bytes, by the low halves of the pair"
        446 MemoryMap(In32, Unsigned):                  Write(Memory),         Int,     "the empty memory will read data[b] in place, from address a"
    }
}
