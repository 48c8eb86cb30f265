package optim

import (
	"math"

	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Warmup is a factor for Rate that rises evenly from 1/steps at step 0 to 1, and stays there.
// Schedules hold no state, and combine by multiplying:
//
//	opt.Rate = 1e-3 * optim.Warmup(step, 100) * optim.Cosine(step, steps)
func Warmup(step, steps int) float64 {
	checkSchedule("Warmup", step, steps, 0)
	return min(1, float64(step+1)/float64(max(1, steps)))
}

// Cosine is a factor for Rate that falls along half a cosine from 1 at step 0 to 0 at steps, and stays there.
func Cosine(step, steps int) float64 {
	checkSchedule("Cosine", step, steps, 1)
	return (1 + math.Cos(math.Pi*min(1, float64(step)/float64(steps)))) / 2
}

// StepDecay is a factor for Rate that starts at 1, and is multiplied by factor each time that many steps have passed.
func StepDecay(step, steps int, factor float64) float64 {
	checkSchedule("StepDecay", step, steps, 1)
	return math.Pow(factor, float64(step/steps))
}

func checkSchedule(name string, step, steps, fewest int) {
	if step < 0 || steps < fewest {
		core.Fail("%s needs a step of at least 0 and a number of steps of at least %d, not %d and %d", name, fewest, step, steps)
	}
}
