// Package stdin feeds os.Stdin with lines that are asked for only when code waits for one.
//
// os.Stdin is an *os.File, whose reads cannot be intercepted. So it is made a
// pipe, and watched: a goroutine that stays inside Read while the pipe is empty
// wants input.
package stdin

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"sync/atomic"
	"time"
)

const (
	lookEvery = 10 * time.Millisecond
	// A reader that has just taken the last byte looks the same as one that waits, but only for a moment.
	looksNeeded = 4
)

var (
	// A cell may assign a file of its own to os.Stdin, which is then none of our business.
	standard = os.Stdin
	// The process's own standard input would be closed if it were collected.
	original = *standard
)

// Open gives os.Stdin new contents, which last until stop is called. From then on it is at its end.
// Whenever a reader waits, ask is called for a line; it returns false for the end of
// the input, and promptly once ctx is done. With a nil ask the input is empty.
func Open(ask func(ctx context.Context) (line string, ok bool)) (stop func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot open standard input: %w", err)
	}
	if *standard != original {
		earlier := *standard
		_ = earlier.Close() // a cell may have closed it already
	}
	// The pointer stays, so that a bufio.Reader of an earlier cell reads on.
	*standard = *r
	ctx, cancel := context.WithCancel(context.Background())
	stop = func() {
		cancel()
		_ = w.Close()
	}
	if ask == nil {
		stop()
		return stop, nil
	}
	go func() {
		defer stop()
		for awaitReader(ctx, r) {
			line, ok := ask(ctx)
			if !ok {
				return
			}
			if _, err := w.WriteString(line + "\n"); err != nil {
				return
			}
		}
	}()
	return stop, nil
}

// awaitReader reports whether a reader came to wait before ctx was done.
func awaitReader(ctx context.Context, r *os.File) bool {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for looks := 0; looks < looksNeeded; looks++ {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		if !beingRead(r) || hasData(r) {
			looks = -1
		}
	}
	return true
}

// beingRead looks at the lock that every read of a file holds, which package os does not export.
func beingRead(f *os.File) bool {
	const readLock = 1 << 1 // internal/poll.mutexRLock
	state := reflect.ValueOf(f).Elem().FieldByName("pfd").FieldByName("fdmu").FieldByName("state")
	return atomic.LoadUint64((*uint64)(state.Addr().UnsafePointer()))&readLock != 0
}
