package capture

import (
	"io"
	"log"
	"os"
)

// redirect replaces the variable *std. The process's own handles stay as they
// are, so a crash report reaches the console, and so does what C code prints.
func redirect(std **os.File, pipe *os.File) (original *os.File, restore func(), err error) {
	set := func(f *os.File) {
		*std = f
		log.SetOutput(os.Stderr)
	}
	original = *std
	set(pipe)
	return original, func() { set(original) }, nil
}

// witness has nothing to do, as the runtime does not write to the pipe.
func witness(captured, _ *os.File, _ string) io.Reader { return captured }
