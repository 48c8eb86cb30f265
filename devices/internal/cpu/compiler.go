package cpu

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

const (
	cure = "for the fast CPU device install gcc or clang (apt install gcc, or xcode-select --install), or name a compiler in CC"
	// Below this much source, a second process costs more to start than it saves.
	unitBytes = 12 << 10
)

// The passes have already vectorised, shared and hoisted, so -O2 would add compile time and little else.
// Nothing here loosens the meaning of a float.
var commonFlags = []string{
	"-O1", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math",
	"-falign-loops=64", // a loop of a few instructions may take half as long again across two cache lines
	"-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-w", "-pipe", "-shared", "-fPIC",
}

var gccName = regexp.MustCompile(`(^|-)gcc(-[0-9.]+)?$`)

type compiler struct {
	command []string // with its flags
	isGCC   bool
	limit   time.Duration // on one run
	cache   *cache
}

func findCompiler(chipFlags []string) (*compiler, error) {
	if err := prepareLoader(); err != nil {
		return nil, err
	}
	candidates := [][]string{{"cc"}, {"gcc"}, {"clang"}}
	missing := errors.New("no C compiler was found; " + cure)
	if chosen := strings.Fields(os.Getenv("CC")); len(chosen) > 0 {
		candidates, missing = [][]string{chosen}, fmt.Errorf("CC names %q, which was not found; %s", chosen[0], cure)
	}
	for _, command := range candidates {
		path, err := exec.LookPath(command[0])
		if err != nil {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		command = slices.Concat([]string{path}, command[1:], commonFlags, chipFlags)
		if runtime.GOOS != "darwin" {
			command = append(command, "-nostdlib") // linking the C library would double the time
		}
		identity := fmt.Sprintln(command, info.Size(), info.ModTime().Unix(), runtime.GOOS, runtime.GOARCH)
		target, _ := filepath.EvalSymlinks(path) // cc is often a link; on macOS, gcc is clang
		isGCC := runtime.GOOS == "linux" && gccName.MatchString(filepath.Base(target))
		return &compiler{command: command, isGCC: isGCC, limit: compileLimit, cache: openCache(identity)}, nil
	}
	return nil, missing
}

// load returns the address of each function, and compiles those that are not in the cache.
func (c *compiler) load(functions []cprint.Function, stop interrupt.Watch) ([]uintptr, error) {
	addresses := make([]uintptr, len(functions))
	var missing []int
	sizes := make([]int, len(functions))
	for i, f := range functions {
		source := cprint.Unit(f)
		if addresses[i] = c.cache.find(source, f.Symbol); addresses[i] == 0 {
			missing, sizes[i] = append(missing, i), len(source)
		}
	}
	var group errgroup.Group
	for _, unit := range deal(missing, sizes, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			share := make([]cprint.Function, len(unit))
			for n, i := range unit {
				share[n] = functions[i]
			}
			built, err := c.build(share, stop)
			for n, address := range built {
				addresses[unit[n]] = address
			}
			return err
		})
	}
	return addresses, group.Wait()
}

// deal splits functions, which index sizes, into units of about one size, at most one for each core.
func deal(functions, sizes []int, cores int) [][]int {
	bytes := 0
	for _, i := range functions {
		bytes += sizes[i]
	}
	units := make([][]int, min(len(functions), cores, 1+bytes/unitBytes))
	loads := make([]int, len(units))
	slices.SortStableFunc(functions, func(i, j int) int { return sizes[j] - sizes[i] })
	for _, i := range functions {
		least := slices.Index(loads, slices.Min(loads))
		units[least], loads[least] = append(units[least], i), loads[least]+sizes[i]
	}
	return units
}
