package cpu

import (
	"context"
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
	// A compiler that takes longer than this is taken to have hung.
	compileLimit = 5 * time.Minute
	// Below this much source, a second process costs more to start than it saves.
	unitBytes = 12 << 10
	// A unit this long is most of a model.
	longUnitBytes = 64 << 10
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
		return &compiler{command: command, isGCC: isGCC, cache: openCache(identity)}, nil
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
			lib, err := c.build(share, stop)
			for n := 0; n < len(unit) && err == nil; n++ {
				addresses[unit[n]], err = lib.symbol(share[n].Symbol)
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

func (c *compiler) build(functions []cprint.Function, stop interrupt.Watch) (library, error) {
	// The cache's folder is tried first, because /tmp may forbid running code.
	lib, err := c.buildIn(c.cache.folder, functions, stop)
	if err != nil && !errors.Is(err, interrupt.Err) && !errors.Is(err, context.DeadlineExceeded) {
		return c.buildIn(os.TempDir(), functions, stop)
	}
	return lib, err
}

func (c *compiler) buildIn(parent string, functions []cprint.Function, stop interrupt.Watch) (library, error) {
	folder, err := os.MkdirTemp(parent, "kiln-build-")
	if err != nil {
		return 0, fmt.Errorf("there is nowhere to compile: %w", err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // a leftover folder harms nothing
	path := filepath.Join(folder, "kernels.so")
	if err := c.run(cprint.Unit(functions...), path, stop); err != nil {
		return 0, err
	}
	lib, err := openLibrary(path)
	if err == nil {
		c.cache.store(functions, path)
	}
	return lib, err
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
	ctx, cancel := context.WithTimeout(context.Background(), compileLimit)
	defer cancel()
	go func() {
		for ctx.Err() == nil && !stop.Raised() {
			time.Sleep(20 * time.Millisecond)
		}
		cancel()
	}()
	cmd := exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], c.shortcuts(source), []string{"-x", "c", "-", "-o", output})...)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(source), 100*time.Millisecond
	said, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case stop.Raised():
		return interrupt.Err
	case ctx.Err() != nil:
		return fmt.Errorf("the C compiler %s did not finish in %v: %w", c.command[0], compileLimit, ctx.Err())
	}
	return fmt.Errorf("the C compiler %s failed (%w): %.2000s", c.command[0], err, strings.TrimSpace(string(said)))
}
