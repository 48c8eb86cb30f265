package cuda

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kiln-nb/kiln/devices/internal/cuda/driver"
	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

func (g *gpu) Source(k *ir.Kernel) (text, language string) {
	return cprint.CUDA.Unit(cprint.PrintGrouped(k, cprint.CUDA)), cprint.CUDA.Language
}

func (g *gpu) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	functions := make([]cprint.Function, len(kernels))
	for i, k := range kernels {
		functions[i] = cprint.PrintGrouped(k, cprint.CUDA)
	}
	images, err := g.images(functions, stop)
	if err != nil {
		return nil, err
	}
	built := make([]device.Executable, len(kernels))
	return built, g.do(func() error {
		if err := g.finish(stop); err != nil { // loading code may block until the GPU is idle
			return err
		}
		for i, k := range kernels {
			f, err := g.load(images[i], functions[i].Symbol)
			if err != nil {
				return err
			}
			built[i] = &task{gpu: g, work: &kernel{gpu: g, function: f, threads: k.Group}, checked: k.Status != nil}
		}
		return nil
	})
}

// An image is compiled code for several kernels.
type image struct {
	digest string
	code   []byte
}

func (g *gpu) load(from image, symbol string) (_ driver.Function, err error) {
	m, ok := g.modules[from.digest]
	if !ok {
		if m, err = g.driver.Load(from.code); err != nil {
			return 0, err
		}
		g.modules[from.digest] = m
	}
	return g.driver.Function(m, symbol)
}

// images returns the image that has each function. Starting NVRTC costs more than most kernels do, so each core
// gets one unit of them. On disk, an image is under its digest, and each of its kernels has an entry that holds that.
func (g *gpu) images(functions []cprint.Function, stop interrupt.Watch) ([]image, error) {
	images, recalled := make([]image, len(functions)), map[string][]byte{}
	key := func(i int) string { return g.compiler.Key(cprint.CUDA.Unit(functions[i])) }
	var missing []int
	for i := range functions {
		digest, known := diskcache.Recall(key(i))
		if known && recalled[string(digest)] == nil {
			recalled[string(digest)], _ = diskcache.Recall(string(digest))
		}
		if images[i] = (image{string(digest), recalled[string(digest)]}); images[i].code == nil {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return images, nil
	}
	var builders errgroup.Group
	for unit := range slices.Chunk(missing, (len(missing)-1)/runtime.GOMAXPROCS(0)+1) {
		builders.Go(func() error {
			var members []cprint.Function
			for _, i := range unit {
				members = append(members, functions[i])
			}
			code, err := g.compiler.Build(cprint.CUDA.Unit(members...))
			if err != nil {
				return err
			}
			built := image{diskcache.Digest(code), code}
			diskcache.Remember(built.digest, code)
			for _, i := range unit {
				images[i] = built
				diskcache.Remember(key(i), []byte(built.digest))
			}
			return nil
		})
	}
	if err := stop.Oversee(builders.Wait); err != nil {
		return nil, err
	}
	return images, nil
}
