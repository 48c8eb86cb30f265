package limits

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestLimitsRecoverFromABusyMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r record
		for _, step := range []struct {
			after time.Duration
			found rates
			want  string
		}{
			{0, rates{10, [...]float64{5, 5, 5}}, "{10 [{+Inf 5}]}"},
			{lately / 2, rates{99, [...]float64{99, 99, 99}}, "{10 [{+Inf 5}]}"},
			{lately / 2, rates{40, [...]float64{30, 4, 4}}, "{40 [{2e+06 30} {+Inf 5}]}"},
			{lately, rates{20, [...]float64{9, 9, 8}}, "{40 [{2e+06 30} {+Inf 8}]}"},
		} {
			time.Sleep(step.after)
			if err := r.renew(func() (rates, error) { return step.found, nil }); err != nil || fmt.Sprint(r.limits()) != step.want {
				t.Errorf("after %v: %v, %v; want %s", step.found, r.limits(), err, step.want)
			}
		}
	})
}
