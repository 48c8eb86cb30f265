package dist_test

import (
	"fmt"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/dist"
)

// Each rank sums its own share, so the result is the same on any number of them.
func Example() {
	defer dist.Finish()
	lo, hi := dist.Span(101)
	total := dist.AllReduce(tensor.Arange(101).Slice(0, lo, hi).Sum())
	if dist.Rank() == 0 {
		fmt.Println(total.Item())
	}
	// Output: 5050
}
