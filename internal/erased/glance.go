package erased

// These let viz look at a *tensor.Tensor that may be too large to store. Package tensor sets them.
var (
	// TensorSettle computes t, unless it is vast and its elements can be had one by one. It reports whether t is now stored.
	TensorSettle func(t any) bool
	// TensorPeek returns a computed tensor of t's numbers at some row-major offsets.
	TensorPeek func(t any, offsets []int) any
	// TensorText returns what String does, and stores only what TensorSettle would.
	TensorText func(t any) string
)
