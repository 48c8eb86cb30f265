package magic

import (
	"flag"
	"fmt"
	"math"
	"time"
)

// A stopwatch sums the parts of a cell, without the time to compile and display them.
type stopwatch struct{ wall, cpu time.Duration }

// timed calls f, and adds its time to each %%time above it.
func (r *run) timed(f func()) {
	watches, cpu, start := r.watches, cpuTime(), time.Now()
	f()
	wall := time.Since(start)
	cpu = cpuTime() - cpu
	for _, w := range watches {
		w.wall, w.cpu = w.wall+wall, w.cpu+cpu
	}
}

func timeOnce(r *run, _ string) error {
	w := new(stopwatch)
	r.watches = append(r.watches, w)
	for len(r.rest) > 0 {
		if err := r.next(); err != nil {
			return err
		}
	}
	fmt.Printf("CPU time: %s\nWall time: %s\n", seconds(w.cpu.Seconds()), seconds(w.wall.Seconds()))
	return nil
}

// shortestRun is how long a run of %%timeit must take, if the number of loops is not given.
const shortestRun = 0.2

func timeMany(r *run, args string) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	loops, runs := flags.Uint("n", 0, ""), flags.Uint("r", 7, "")
	if err := parseFlags(flags, args); err != nil {
		return err
	}
	if *runs == 0 {
		return usageError("there must be at least one run")
	}
	return r.timeGo(r.take(), false, func(once func()) { repeat(once, *loops, *runs) })
}

func repeat(once func(), loops, runs uint) {
	measure := func(n uint) float64 {
		start := time.Now()
		for range n {
			once()
		}
		return time.Since(start).Seconds()
	}
	if loops == 0 {
		measure(1) // it may compile kernels
		for loops = 1; measure(loops) < shortestRun; {
			loops = nextCount(loops)
		}
	}
	var mean, squares float64
	for i := range runs {
		each := measure(loops) / float64(loops)
		step := each - mean
		mean += step / float64(i+1)
		squares += step * (each - mean)
	}
	fmt.Printf("%s ± %s per loop (mean ± std. dev. of %s, %s each)\n",
		seconds(mean), seconds(math.Sqrt(squares/float64(runs))), counted(runs, "run"), counted(loops, "loop"))
}

// nextCount goes 1, 2, 5, 10, 20, 50.
func nextCount(n uint) uint {
	if fmt.Sprint(n)[0] == '2' {
		return n / 2 * 5
	}
	return n * 2
}

func counted(n uint, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// seconds writes a time to three figures.
func seconds(s float64) string {
	if s >= 999.5 {
		return fmt.Sprintf("%.0f s", s)
	}
	for _, unit := range []string{"s", "ms", "µs"} {
		if s >= 0.9995 {
			return fmt.Sprintf("%.3g %s", s, unit)
		}
		s *= 1000
	}
	return fmt.Sprintf("%.3g ns", s)
}
