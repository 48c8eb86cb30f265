package cpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

const (
	// A compiler that takes longer than this is taken to have hung.
	compileLimit = 5 * time.Minute
	// A unit this long is most of a model.
	longUnitBytes = 64 << 10
	// This much of what a compiler says is quoted.
	mostSaid = 2000
)

// build compiles and loads the functions, and returns their addresses. Any failure may come of a full
// or read-only disk, so the next place is tried.
func (c *compiler) build(functions []cprint.Function, stop interrupt.Watch) ([]uintptr, error) {
	var failure, nowhere error
	for _, place := range diskcache.BuildPlaces() {
		folder, err := diskcache.NewBuildFolder(place)
		if err != nil {
			nowhere = cmp.Or(nowhere, fmt.Errorf("there is nowhere to compile: %w", err))
			continue
		}
		addresses, err := c.buildIn(folder, functions, stop)
		_ = os.RemoveAll(folder) // or else a later session does
		if err == nil || errors.Is(err, interrupt.Err) || errors.Is(err, context.DeadlineExceeded) {
			return addresses, err
		}
		failure = err
	}
	return nil, cmp.Or(failure, nowhere)
}

func (c *compiler) buildIn(folder string, functions []cprint.Function, stop interrupt.Watch) ([]uintptr, error) {
	path := filepath.Join(folder, "kernels.so")
	if err := c.run(cprint.Unit(functions...), path, stop); err != nil {
		return nil, err
	}
	var addresses []uintptr
	contents, err := os.ReadFile(path)
	if err == nil {
		addresses, err = addressesIn(path, contents, functions)
	}
	if err != nil {
		return nil, fmt.Errorf("what the C compiler %s wrote is of no use: %w", c.command[0], err)
	}
	c.cache.store(functions, contents)
	return addresses, nil
}

// addressesIn loads a library, and finds the functions in it.
func addressesIn(path string, contents []byte, functions []cprint.Function) ([]uintptr, error) {
	lib, err := openLibrary(path, contents)
	if err != nil {
		return nil, err
	}
	addresses := make([]uintptr, len(functions))
	for i, f := range functions {
		if addresses[i], err = lib.Symbol(f.Symbol); err != nil {
			return nil, fmt.Errorf("it does not define %s", f.Symbol) // the library's path means nothing to a user
		}
	}
	return addresses, nil
}

// shortcuts are flags that only save time, and so are no part of the cache's keys.
func (c *compiler) shortcuts(source string) []string {
	if !c.isGCC {
		return nil
	}
	flags := []string{"-fno-use-linker-plugin"}
	if len(source) > longUnitBytes {
		flags = append(flags, "-fno-tree-bit-ccp") // a tenth of the time, in which it improves no loop of a tensor's kernel
	}
	return flags
}

func (c *compiler) run(source, output string, stop interrupt.Watch) error {
	ctx, cancel := context.WithTimeout(context.Background(), c.limit)
	defer cancel()
	go func() {
		_ = stop.Await(ctx.Done()) // which came first is told below
		cancel()
	}()
	var said opening
	cmd := exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], c.shortcuts(source), []string{"-x", "c", "-", "-o", output})...)
	cmd.Env = append(os.Environ(), "TMPDIR="+filepath.Dir(output)) // a compiler that is killed cannot remove its own files
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(source), &said, &said, 100*time.Millisecond
	err := runAsGroup(cmd)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it succeeded, but something still had its output open
		return nil
	case stop.Raised():
		return interrupt.Err
	case ctx.Err() != nil:
		return fmt.Errorf("the C compiler %s did not finish in %v: %w", c.command[0], c.limit, ctx.Err())
	}
	return fmt.Errorf("the C compiler %s failed (%w): %s", c.command[0], err, strings.TrimSpace(strings.ToValidUTF8(string(said), "?")))
}

// An opening keeps the start of what is written to it.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), mostSaid-len(*o))]...)
	return len(p), nil
}
