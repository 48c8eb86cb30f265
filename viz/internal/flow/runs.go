package flow

import "fmt"

// A run is the kernels [from, to). They are neighbours in the order of launch, so one box for them all makes no cycle.
type run struct {
	from, to int
	period   int // after how many the same kernels come again, or 0
}

func (r run) length() int { return r.to - r.from }

const longestPeriod, shortestRepeat = 256, 3

// singles returns a run for each kernel.
func (g *graph) singles() []run {
	runs := make([]run, len(g.Kernels))
	for i := range runs {
		runs[i] = run{from: i, to: i + 1}
	}
	return runs
}

// repeats is singles, with one run wherever the same lines give the same kernels again, as a loop does.
func (g *graph) repeats() []run {
	kinds, numbers := make([]int, len(g.Kernels)), map[string]int{}
	for i, k := range g.Kernels {
		key := fmt.Sprint(k, g.lines(g.members[i]), g.operations(i))
		if numbers[key] == 0 {
			numbers[key] = len(numbers) + 1
		}
		kinds[i] = numbers[key]
	}
	return findRepeats(kinds)
}

func findRepeats(kinds []int) (runs []run) {
	for from := 0; from < len(kinds); {
		best := run{from: from, to: from + 1}
		for period := 1; period <= longestPeriod && from+2*period <= len(kinds); period++ {
			to := from + period
			for to < len(kinds) && kinds[to] == kinds[to-period] {
				to++
			}
			r := run{from, to - (to-from)%period, period}
			if r.length() >= max(2*period, shortestRepeat) && r.length() > best.length() {
				best = r
			}
		}
		runs, from = append(runs, best), best.to
	}
	return runs
}

// shorten joins neighbours until at most so many runs are left, as evenly as it can. Repeats are the last to be joined.
func shorten(runs []run, most int) []run {
	weight := func(r run) int {
		if r.period > 0 {
			return 4 * r.length()
		}
		return r.length()
	}
	short := runs
	for limit := 2; len(short) > most; limit += 1 + limit/8 {
		short = nil
		total := 0
		for _, r := range runs {
			if total += weight(r); len(short) > 0 && total <= limit {
				short[len(short)-1].to, short[len(short)-1].period = r.to, 0
			} else {
				short, total = append(short, r), weight(r)
			}
		}
	}
	return short
}
