package ir

// An Op is what an instruction does. Unless its comment says otherwise, an
// operation works lane by lane, and its operands and result have one type.
type Op uint8

// The operations. Those before Load are pure and cannot trap, so they may be shared, moved and dropped.
const (
	Const  Op = iota + 1 // a scalar; Imm is its word
	Param                // the launch's scalar argument number Imm
	Task                 // the Index of the running task
	Thread               // the Index of the running thread in its work group

	Add // integers wrap
	Sub
	Mul
	Div // integers truncate; in no lane may their divisor be 0 or -1 (see Builder.Quotient)
	Rem // integers only, under Div's conditions
	Min // a NaN on either side gives NaN
	Max
	And // integers and Bool
	Or
	Xor
	Shl // the count is less than the width, and not negative (see Builder.Shift)
	Shr // keeps the sign of a signed integer
	Neg
	Abs
	Not // integers and Bool
	Sqrt
	Floor
	Ceil
	Round // to nearest, ties to even
	Trunc
	FMA    // a*b + c, rounded once
	MulAdd // a*b + c, rounded once or twice as the device prefers; integers too

	Eq // comparisons give Bool
	Ne
	Lt
	Le
	Select // Bool, then, else

	Cast    // integers wrap; floats round to nearest even; float to integer saturates, and NaN gives 0
	Convert // Cast among integers, Float32 and Float64, but a float out of an integer's range gives any value
	Bitcast // between kinds of one size, Bool aside
	// Repack is Cast between Float32 and the bits of a Float16 in a Uint16, for devices that have such an instruction.
	Repack

	// Imm is Native for the device's own library; otherwise a pass expands these into the operations above.
	Exp
	Exp2
	Log
	Log2
	Sin
	Cos
	Tan
	Tanh
	Erf
	Pow

	Splat // a scalar in every lane
	Ramp  // the integers 0, 1, 2, ..., one in each lane
	Half  // the low (Imm 0) or high (Imm 1) half of a vector's lanes; of Bool, only if that is a vector too
	Join  // two vectors, or in a grouped kernel two scalars, as the low and high halves of one
	Zip   // the low (Imm 0) or high (Imm 1) half of a0, b0, a1, b1, ...; not of Bool
	Unzip // the even (Imm 0) or odd (Imm 1) lanes of a and then of b; not of Bool
	Slide // as many lanes as a has, from lane Imm of a on into b; not of Bool, and only in a Tuned kernel that is not grouped
	Any   // a scalar Bool: whether any lane is true
	// Fold takes a vector and an Index, and combines that many of the first lanes by Op(Imm), in any order.
	// It is only for devices that emulate vectors.
	Fold

	// Load takes index, stride, mask. Lane i is Buffer[index + i*stride], or Buffer[index[i]] when
	// index is a vector. The mask is the constant true or a Bool vector. A lane that is masked
	// off touches no memory, and loads zero. Imm, if not zero, hints that the element so far ahead is wanted soon.
	Load
	Store  // index, stride, mask, value; Imm is Streaming if it may go past the caches
	Atomic // index, value: combines a scalar into memory by Op(Imm), and gives the old value
	Swap   // index, expected, value: atomically stores an integer if the element is as expected, and gives the old value
	Watch  // index: loads a Uint32 afresh, since another thread or the host may have changed it
	Update // an Atomic that no other thread races with, though the turns of a Lanes loop may

	Var        // declares a variable, with its first value
	Get        // variable
	Set        // variable, value
	Accumulate // variable, value: combines by Op(Imm), in any order; the one way out of a Lanes loop besides memory

	// For takes lo, hi, and runs Body with itself as the Index lo, lo+Imm, ... below hi.
	For
	// Lanes is a For with step 1 whose turns are independent, so that they may run side by side.
	Lanes
	While // a Bool variable: runs Body for as long as that holds
	If    // a Bool scalar: runs Body or Else; Imm is Rare if Body hardly ever runs
	Check // ok, value: unless the scalar ok holds, ends the launch with fault number Imm and that Int64
	Bound // index, limit: a Check that 0 <= index < limit, whose fault has both Int64s; limit is not negative
	Poll  // ends the launch if it has been interrupted
	// Prefetch takes an index, which may be out of range, and hints that the element is wanted soon.
	// It is only for devices that run the host's own machine code, and stands outside Lanes loops.
	Prefetch
	// Barrier waits for all threads of the work group, which then see what each other have stored.
	Barrier
	Halt // ends the thread, in a grouped kernel that has no Barrier

	// Extern means what a front end's own table says at Imm, and is replaced before the passes run.
	// It takes any operands, may change those that are variables, and may run a Body any number of times.
	Extern

	// Only a Program has the rest. An address is an Int64.

	Peek     // address; Imm may be Afresh
	Poke     // address, value
	Address  // where its Scratch buffer lies
	Labelled // runs Body; Imm is its number
	Goto     // Imm is the number of a Labelled
	Call     // any operands; Imm is the index of the function
	Foreign  // two addresses: calls the C function at the first with the second
	Return   // value
)

// Values of Imm.
const (
	Native    = 1
	Rare      = 1
	Streaming = 1
	Short     = 1 // a Div or Rem of Indices that, wherever it is used, are in [0, 2^31)
	// A Weak Swap may fail for no reason, and then gives any value but the expected one.
	Weak = 1
)

var ops = [...]struct {
	name  string
	arity int
}{
	Const: {"const", 0}, Param: {"param", 0}, Task: {"task", 0}, Thread: {"thread", 0}, Barrier: {"barrier", 0}, Halt: {"halt", 0},
	Add: {"add", 2}, Sub: {"sub", 2}, Mul: {"mul", 2}, Div: {"div", 2}, Rem: {"rem", 2},
	Min: {"min", 2}, Max: {"max", 2}, And: {"and", 2}, Or: {"or", 2}, Xor: {"xor", 2},
	Shl: {"shl", 2}, Shr: {"shr", 2}, Neg: {"neg", 1}, Abs: {"abs", 1}, Not: {"not", 1},
	Sqrt: {"sqrt", 1}, Floor: {"floor", 1}, Ceil: {"ceil", 1}, Round: {"round", 1}, Trunc: {"trunc", 1},
	FMA: {"fma", 3}, MulAdd: {"muladd", 3},
	Eq: {"eq", 2}, Ne: {"ne", 2}, Lt: {"lt", 2}, Le: {"le", 2}, Select: {"select", 3},
	Cast: {"cast", 1}, Convert: {"convert", 1}, Bitcast: {"bitcast", 1}, Repack: {"repack", 1},
	Exp: {"exp", 1}, Exp2: {"exp2", 1}, Log: {"log", 1}, Log2: {"log2", 1}, Sin: {"sin", 1},
	Cos: {"cos", 1}, Tan: {"tan", 1}, Tanh: {"tanh", 1}, Erf: {"erf", 1}, Pow: {"pow", 2},
	Splat: {"splat", 1}, Ramp: {"ramp", 0}, Half: {"half", 1}, Join: {"join", 2},
	Zip: {"zip", 2}, Unzip: {"unzip", 2}, Slide: {"slide", 2}, Any: {"any", 1}, Fold: {"fold", 2},
	Load: {"load", 3}, Store: {"store", 4}, Atomic: {"atomic", 2}, Swap: {"swap", 3}, Watch: {"watch", 1}, Update: {"update", 2},
	Var: {"var", 1}, Get: {"get", 1}, Set: {"set", 2}, Accumulate: {"accumulate", 2},
	For: {"for", 2}, Lanes: {"lanes", 2}, If: {"if", 1}, Check: {"check", 2},
	While: {"while", 1}, Bound: {"bound", 2}, Poll: {"poll", 0}, Prefetch: {"prefetch", 1}, Extern: {"extern", 0},
	Peek: {"peek", 1}, Poke: {"poke", 2}, Address: {"address", 0}, Labelled: {"labelled", 0}, Goto: {"goto", 0},
	Call: {"call", 0}, Foreign: {"foreign", 2}, Return: {"return", 1},
}

func (op Op) String() string { return ops[op].name }

// IsPure reports whether op depends on its operands alone.
func (op Op) IsPure() bool { return op < Load }

// Writes reports whether op may change a buffer.
func (op Op) Writes() bool { return op >= Store && op <= Update }

// IsArithmetic reports whether op's operands and result all have one type.
func (op Op) IsArithmetic() bool { return op >= Add && op <= MulAdd || op.IsMaths() }

// IsComparison reports whether op is Eq, Ne, Lt or Le.
func (op Op) IsComparison() bool { return op >= Eq && op <= Le }

// IsMaths reports whether op is a transcendental function.
func (op Op) IsMaths() bool { return op >= Exp && op <= Pow }

// Identity returns the word of kind k that combining by op leaves everything unchanged with.
func (op Op) Identity(k Kind) uint64 {
	switch op {
	case Mul:
		return k.FromFloat(1)
	case Min:
		return k.Highest()
	case Max:
		return k.Lowest()
	case And:
		return CastWord(^uint64(0), Int64, k)
	}
	return 0
}
