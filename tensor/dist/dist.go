// Package dist shares work among the processes, or ranks, that mpirun starts. Without mpirun there
// is one rank, the same code runs, and no MPI is needed.
//
// Every function but Rank, Size and Span is collective: all ranks must call it, in the same order, and it waits
// for them. If they disagree on the operation, a shape or a dtype, it panics with the same error on each.
// Unlike other operations, a collective computes its operand at once. Gradients flow through it, and
// differentiating it is collective too.
package dist

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func world() *mpi.World {
	w, err := mpi.Join()
	if err != nil { // the other ranks may be waiting inside MPI, where only the launcher can end them
		fmt.Fprintln(os.Stderr, "dist:", err)
		mpi.Abort(1)
		panic(err)
	}
	return w
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Rank returns this process's number, from 0 to Size()-1.
func Rank() int { return world().Rank }

// Size returns the number of ranks.
func Size() int { return world().Size }

// Span returns this rank's share of the numbers 0 to n-1, as those from lo to hi-1.
// Shares follow each other in the order of the ranks, and the first n%Size() are longer by one.
func Span(n int) (lo, hi int) {
	if n < 0 {
		core.Fail("cannot share out %d items", n)
	}
	start := func(rank int) int { return n/Size()*rank + min(rank, n%Size()) }
	return start(Rank()), start(Rank() + 1)
}

// Barrier waits until every rank has called it.
func Barrier() {
	if Size() > 1 {
		together(0, func(*mpi.Exchange) error { return nil }, "Barrier")
	}
}

// Finish waits for the other ranks and ends MPI. A compiled program calls it last, or mpirun kills the ranks that are still running.
// In a notebook it does nothing.
func Finish() { must(finish()) }

var finish = sync.OnceValue(func() error {
	if world().Managed {
		return nil
	}
	return world().Leave(context.Background())
})

// together runs body once every rank has given the same description. The note may differ, and body is told each rank's.
func together(note int, body func(*mpi.Exchange) error, format string, args ...any) {
	must(world().Together(fmt.Sprintf(format, args...), note, body))
}
