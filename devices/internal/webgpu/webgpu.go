// Package webgpu is the device that runs WGSL on wgpu-native, and so on Vulkan, Metal or Direct3D 12.
package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/passes"
	"github.com/kiln-nb/kiln/internal/wgsl"
)

const (
	mostThreads = 256 // in a work group; more only costs registers
	// gpuGroups is a guess at how many work groups a GPU runs at once, which WebGPU does not tell.
	gpuGroups = 256
	// metalBuffers is Metal's limit on a shader's buffers of all sorts, less the uniform and wgpu's table of sizes.
	metalBuffers = 31 - 2

	// How much work goes into one submission, which nothing can interrupt and a driver's watchdog may time.
	cpuBatchWork = 1 << 26
	gpuBatchWork = 1 << 33
)

type backend struct {
	caps   device.Caps
	driver wgsl.Driver
	*queue
}

var open = sync.OnceValues(func() (b *backend, err error) {
	if err := loadLibrary(); err != nil {
		return nil, fmt.Errorf("%w; %s", err, libraryCure)
	}
	defer tuneMesa()()
	native.KeepSignals(func() { b, err = connect() })
	return b, err
})

// Open returns the process's one WebGPU device, on the best adapter that works.
func Open() (device.Backend, error) {
	b, err := open()
	if err != nil {
		return nil, err
	}
	return b, nil
}

// tuneMesa sets what Mesa reads as it starts, until restore is called. The first two keep it from writing to standard error.
func tuneMesa() (restore func()) {
	var set []string
	for name, value := range map[string]string{
		"MESA_VK_IGNORE_CONFORMANCE_WARNING": "true",
		"XDG_RUNTIME_DIR":                    "/nonexistent", // the layer that orders adapters looks there for a display
		// When llvmpipe optimises, its time grows with the cube of a shader's loops: minutes for a few dozen float atomics.
		"GALLIVM_PERF": "nopt",
	} {
		if _, ok := os.LookupEnv(name); !ok && os.Setenv(name, value) == nil {
			set = append(set, name)
		}
	}
	return func() {
		for _, name := range set {
			_ = os.Unsetenv(name) // it could be set, so it can be unset
		}
	}
}

type adapter struct {
	handle handle
	info   adapterInfo // its strings are never freed
	limits limits
}

func adapters() []*adapter {
	instance := native.Call(wgpu.CreateInstance, uintptr(unsafe.Pointer(&instanceDescriptor{
		extras: &instanceExtras{chain: chain{kind: typeInstanceExtras}, backends: primaryBackends, flags: discardLabels},
	})))
	handles := make([]handle, native.Call(wgpu.InstanceEnumerateAdapters, instance, 0, 0))
	if len(handles) == 0 {
		return nil
	}
	native.Call(wgpu.InstanceEnumerateAdapters, instance, 0, uintptr(unsafe.Pointer(&handles[0])))
	var all []*adapter
	for _, h := range handles {
		a := &adapter{handle: h}
		native.Call(wgpu.AdapterGetInfo, h, uintptr(unsafe.Pointer(&a.info)))
		native.Call(wgpu.AdapterGetLimits, h, uintptr(unsafe.Pointer(&a.limits)))
		all = append(all, a)
	}
	return all
}

func bestFirst(all []*adapter) []*adapter {
	order := []uint32{adapterDiscrete, adapterIntegrated, adapterUnknown, adapterCPU}
	slices.SortStableFunc(all, func(x, y *adapter) int {
		return cmp.Compare(slices.Index(order, x.info.kind), slices.Index(order, y.info.kind))
	})
	return all
}

func connect() (*backend, error) {
	var failures []error
	for _, a := range bestFirst(adapters()) {
		q, err := newQueue(a)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s does not start: %w", a.info.device, err))
			continue
		}
		b := &backend{caps: a.caps(), queue: q}
		b.driver.FinishesLoops = !strings.Contains(a.info.driver.String()+a.info.device.String(), "llvmpipe")
		b.driver.SwapsFirmly = a.info.backend != backendMetal
		b.driver.Fuses, err = b.fuses()
		return b, err
	}
	return nil, fmt.Errorf("%w; install your GPU's Vulkan driver, or mesa-vulkan-drivers to run on the processor",
		cmp.Or(errors.Join(failures...), errors.New("wgpu-native finds no adapter")))
}

// requestDevice asks for all that the adapter has, since the default limits are far lower.
func (a *adapter) requestDevice(features []uint32) (handle, error) {
	callWithCallback(wgpu.AdapterRequestDevice, callbacks().onDevice, a.handle, uintptr(unsafe.Pointer(&deviceDescriptor{
		featureCount: uintptr(len(features)), features: unsafe.SliceData(features), limits: &a.limits,
		lost: callbackInfo{mode: whenEventsAreRun, callback: callbacks().onLost}, onError: callbacks().onError,
	})))
	return reports.device, takeFailure()
}

func (a *adapter) caps() device.Caps {
	l := a.limits
	api := map[uint32]string{backendD3D12: "Direct3D 12", backendMetal: "Metal", backendVulkan: "Vulkan"}[a.info.backend]
	caps := device.Caps{
		Target: passes.Target{
			Group:       1 << (bits.Len32(min(mostThreads, l.groupThreads, l.groupWidth)) - 1),
			SharedBytes: int(l.sharedBytes),
			Only32Bits:  true,
		},
		Detail:    strings.TrimSuffix(fmt.Sprintf("%s on %s, %s", a.info.device, api, a.info.describe), ", "),
		Registers: 32,
		Threads:   gpuGroups,
		Memory:    host.MemoryLimit(), // WebGPU does not tell; a card with less refuses allocations sooner
		Apart:     true,

		Lacks:            []ir.Kind{ir.Float64},
		LacksWideAtomics: true,
		Unstoppable:      true,
		LargestBuffer:    int(min(l.storageBindingBytes, l.bufferBytes, math.MaxInt32)) &^ 255, // shaders count bytes in an i32
		MostBuffers:      int(min(l.storageBuffers, l.bindings-1)) - 1,                         // one is for the status
	}
	if a.info.backend == backendMetal {
		caps.MostBuffers = min(caps.MostBuffers, metalBuffers-1)
	}
	if a.info.kind == adapterCPU {
		caps.Threads = runtime.NumCPU()
	}
	return caps
}

func (b *backend) Caps() device.Caps { return b.caps }
