package device

import (
	"errors"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A fake is a back end that only keeps count.
type fake struct {
	memory     int // what it claims to hold
	really     int // what it does hold, if that is less
	held       int
	compiled   [][]string // the kernels' names, by call
	compileErr error
	launches   int
}

type fakeBuffer struct {
	Buffer
	owner *fake
	size  int
}

var errRefused = errors.New("refused")

func (f *fake) Caps() Caps { return Caps{Detail: "a fake", Memory: f.memory} }

func (f *fake) Alloc(bytes int) (Buffer, error) {
	if f.really > 0 && f.held+bytes > f.really {
		return nil, errRefused
	}
	f.held += bytes
	return &fakeBuffer{owner: f, size: bytes}, nil
}

func (b *fakeBuffer) Free() { b.owner.held -= b.size }

func (*fake) Source(k *ir.Kernel) (text, language string) { return k.String(), "ir" }

func (f *fake) Compile(kernels []*ir.Kernel, _ interrupt.Watch) (built []Executable, err error) {
	var names []string
	for _, k := range kernels {
		names, built = append(names, k.Name), append(built, f)
	}
	f.compiled = append(f.compiled, names)
	return built, f.compileErr
}

func (f *fake) Run(*Launch) error {
	f.launches++
	return nil
}
