package erased

// TensorValues is tensor.Values: it returns a slice of the same type as like. Package tensor sets it.
var TensorValues func(t, like any) any

// TensorComputed reports whether a *tensor.Tensor has been computed, and computes nothing. Package tensor sets it.
var TensorComputed func(t any) bool

// These let viz look at a *tensor.Tensor that may be too large to store. Package tensor sets them.
var (
	// TensorSettle computes t, unless it is vast and its elements can be had one by one. It reports whether t is now stored.
	TensorSettle func(t any) bool
	// TensorPeek returns a computed tensor of t's numbers at some row-major offsets.
	TensorPeek func(t any, offsets []int) any
	// TensorText returns what String does, and stores only what TensorSettle would.
	TensorText func(t any) string
)

// TablePreview returns a title for a *tensor.Table, and rows of text: names, dtypes, and then
// values, each after a label. Package tensor sets it, so that viz can draw what String prints.
var TablePreview func(t any) (title string, rows [][]string)
