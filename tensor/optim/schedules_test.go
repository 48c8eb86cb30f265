package optim_test

import (
	"fmt"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/optim"
)

func ExampleWarmup() {
	for step := range 6 {
		fmt.Printf("%.2f %.2f %.2f\n", optim.Warmup(step, 4), optim.Cosine(step, 4), optim.StepDecay(step, 2, 0.1))
	}
	// Output:
	// 0.25 1.00 1.00
	// 0.50 0.85 1.00
	// 0.75 0.50 0.10
	// 1.00 0.15 0.10
	// 1.00 0.00 0.01
	// 1.00 0.00 0.01
}

func ExampleAdamW() {
	x := tensor.Full(100).RequireGrad()
	optim.AdamW([]*tensor.Tensor{x}, 0.5).Step(x.Mul(3))
	fmt.Printf("%.3f\n", x.Item())
	// Output: 99.000
}
