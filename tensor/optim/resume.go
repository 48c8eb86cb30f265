package optim

import "github.com/kiln-nb/kiln/tensor/internal/resume"

func init() {
	resume.Hold = func(optimizer any) ([]resume.Memory, func()) {
		o := optimizer.(*Optimizer)
		o.stepping.Lock()
		memories := make([]resume.Memory, len(o.params))
		for i, p := range o.params {
			memories[i] = resume.Memory{Steps: &p.steps, Moments: p.moments}
		}
		return memories, o.stepping.Unlock
	}
}
