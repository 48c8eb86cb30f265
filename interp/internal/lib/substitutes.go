package lib

import (
	"bytes"
	"errors"
	"flag"
	"math"
	"os"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// substitutes replaces, by full name, the library functions that would end the process, that an
// interrupt could not stop, or that would show the interpreter's stack. Other files add to it.
var substitutes = map[string]any{
	"os.Exit":                 rt.Exit,
	"(reflect.Value).Methods": rt.ValueMethods,
	"time.Sleep":              rt.Sleep,
	"flag.Parse":              func() { _ = parseFlags(flag.CommandLine, os.Args[min(1, len(os.Args)):]) },
	"(*flag.FlagSet).Parse":   parseFlags,
	"strings.Repeat":          repeat(strings.Repeat),
	"bytes.Repeat":            repeat(bytes.Repeat),
	"(*strings.Builder).Grow": func(b *strings.Builder, n int) { rt.Reserve(n-(b.Cap()-b.Len()), 1); b.Grow(n) },
	"(*bytes.Buffer).Grow":    growBuffer,
}

// parseFlags ends the cell where the flags would end the process.
func parseFlags(flags *flag.FlagSet, args []string) error {
	if flags.ErrorHandling() != flag.ExitOnError {
		return flags.Parse(args)
	}
	flags.Init(flags.Name(), flag.ContinueOnError)
	defer flags.Init(flags.Name(), flag.ExitOnError)
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		rt.Exit(0)
	} else if err != nil {
		rt.Exit(2)
	}
	return nil
}

func growBuffer(b *bytes.Buffer, n int) {
	if int64(n) < 1<<48 { // otherwise it panics with ErrTooLarge
		rt.Reserve(n-b.Available(), 1)
	}
	b.Grow(n)
}

func repeat[S string | []byte](original func(S, int) S) func(S, int) S {
	return func(s S, count int) S {
		if len(s) > 0 && count <= math.MaxInt/len(s) { // otherwise it panics
			rt.Reserve(count, uintptr(len(s)))
		}
		return original(s, count)
	}
}
