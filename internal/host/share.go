package host

import (
	"os"
	"runtime"
)

// ShareProcessors leaves this process an equal share among that many, unless the user has chosen a number.
// It is for before any launch.
func ShareProcessors(among int) {
	if among > 1 && os.Getenv("KILN_THREADS") == "" && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(1, processors()/among) + spare)
	}
}
