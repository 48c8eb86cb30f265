package tensor_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/tensor"
)

// BenchmarkScheduleGrowth writes and plans a graph, and one ten times as long. The ratio of their times should be about 10.
func BenchmarkScheduleGrowth(b *testing.B) {
	type T = *tensor.Tensor
	leaf := func() T { return tensor.New(make([]float32, 8)) }
	many := func(n int, one func() T) (ts []T) {
		for range n {
			ts = append(ts, one())
		}
		return ts
	}
	chain := func(x T, n int, step func(T) T) T {
		for range n {
			x = step(x)
		}
		return x
	}
	fresh := 0 // no length repeats, so that no plan is found in the cache
	for _, c := range []struct {
		name  string
		graph func(n int) []T
	}{
		{"chain", func(n int) []T { return []T{chain(leaf(), n, func(x T) T { return x.Sin().Add(1) })} }},
		{"views", func(n int) []T { return []T{chain(leaf(), n, func(x T) T { return x.Reshape(2, 4).T().Flip(0) })} }},
		{"diamonds", func(n int) []T { return []T{chain(leaf(), n, func(x T) T { return x.Add(x.Flip(0)) })} }},
		{"reductions", func(n int) []T { return []T{chain(leaf(), n, func(x T) T { return x.Sub(x.Sum()) })} }},
		{"concat", func(n int) []T { return []T{tensor.Concat(0, many(n, leaf)...)} }},
		{"stack", func(n int) []T {
			shared := leaf().Exp()
			return []T{tensor.Stack(1, many(n, func() T { return shared.Mul(2) })...)}
		}},
		{"sum", func(n int) []T { return []T{chain(leaf(), n, func(x T) T { return x.Add(leaf()) })} }},
		{"split", func(n int) []T { return tensor.Rand(n, 8).Exp().Split(0, 1) }},
		{"backward", func(n int) []T {
			w := leaf().RequireGrad()
			return tensor.Grad(chain(leaf(), n, func(x T) T { return x.Mul(w).Tanh() }).Sum(), w)
		}},
		{"split backward", func(n int) []T {
			x := tensor.Rand(n, 8).RequireGrad()
			return tensor.Grad(tensor.Stack(0, x.Split(0, 1)...).Sin().Sum(), x)
		}},
		{"assigns", func(n int) []T {
			states := many(n, leaf)
			for _, x := range states {
				x.Assign(x.Add(1))
			}
			return states
		}},
		{"reassigns", func(n int) []T {
			return []T{chain(leaf(), n, func(x T) T { x.Assign(x.Add(1)); return x })}
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, n := range []int{2000, 20_000} {
					fresh++
					runtime.GC()
					start := time.Now()
					tensor.Schedule(c.graph(n + fresh)...)
					best[i] = min(best[i], time.Since(start))
				}
			}
			b.ReportMetric(best[0].Seconds()*1e3, "short-ms")
			b.ReportMetric(best[1].Seconds()*1e3, "long-ms")
			b.ReportMetric(float64(best[1])/float64(best[0]), "ratio")
		})
	}
}
