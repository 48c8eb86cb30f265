// Package opencl runs kernels as OpenCL C 1.2, through whichever driver the system's loader finds.
package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/passes"
)

const cure = "install your GPU maker's OpenCL driver, or PoCL to run on the processor " +
	"(apt install ocl-icd-libopencl1 pocl-opencl-icd, or conda install -c conda-forge pocl)"

type backend struct {
	cl    *api
	chips []chip
	chip
	caps    device.Caps
	options string // for the compiler

	context, queue uintptr
	urgent         uintptr // a second queue, which can overtake a running kernel

	keepsBinaries bool
	sharesStatus  bool // a status can be memory that host and device use at once
	stride        int  // the Work that takes some tens of milliseconds

	enqueuing        sync.Mutex   // a kernel's arguments are set one call at a time
	queued, finished atomic.Int64 // Work, since the start
	statuses         chan status  // idle, and all zero
	lost             atomic.Pointer[error]

	reporting sync.Mutex
	timings   []*timing // of launches that may be running
}

// A chip is one of the devices that the drivers offer.
type chip struct {
	id             uintptr
	kind           int
	isDedicated    bool // its memory is not the host's
	name, platform string
}

func (c chip) String() string { return c.name + " (" + c.platform + ")" }

func (c chip) isProcessor() bool { return c.kind&typeCPU != 0 }

// rank is higher for what is likely to be faster.
func (c chip) rank() int {
	switch {
	case c.kind&typeGPU == 0:
		return 0
	case c.isDedicated:
		return 2
	}
	return 1
}

// Open returns the back end for the first device. GPUs come first.
func Open() (device.Backend, error) {
	cl, err := load()
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, cure)
	}
	var chips []chip
	if native.KeepSignals(func() { chips = cl.chips() }); len(chips) == 0 {
		return nil, errors.New("no driver offers a device with OpenCL 1.2 or later; " + cure)
	}
	slices.SortStableFunc(chips, func(a, b chip) int { return cmp.Compare(b.rank(), a.rank()) })
	return (&backend{cl: cl, chips: chips}).Open(0)
}

func (b *backend) Count() int { return len(b.chips) }

func (b *backend) Open(ordinal int) (_ device.Backend, err error) {
	b = &backend{cl: b.cl, chips: b.chips, chip: b.chips[ordinal], statuses: make(chan status, 64)}
	b.describe()
	if native.KeepSignals(func() { err = b.connect() }); err != nil {
		return nil, err
	}
	return b, nil
}

// chips returns the devices that can run Kiln's kernels. A driver that fails has none.
func (cl *api) chips() (all []chip) {
	var platforms, ids [32]uintptr
	var count uint32
	if cl.getPlatformIDs.call(uintptr(len(platforms)), uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&count))) != nil {
		return nil
	}
	for _, platform := range platforms[:min(int(count), len(platforms))] {
		if cl.getDeviceIDs.call(platform, typesAll, uintptr(len(ids)), uintptr(unsafe.Pointer(&ids)), uintptr(unsafe.Pointer(&count))) != nil {
			continue
		}
		for _, id := range ids[:min(int(count), len(ids))] {
			info := cl.getDeviceInfo
			has64Bits := info.text(id, deviceProfile) == "FULL_PROFILE" || strings.Contains(info.text(id, deviceExtensions), "cles_khr_int64")
			if has64Bits && info.text(id, deviceVersion) >= "OpenCL 1.2" &&
				info.number(id, deviceAvailable) != 0 && info.number(id, deviceHasCompiler) != 0 && info.number(id, deviceLittleEndian) != 0 {
				all = append(all, chip{
					id: id, kind: info.number(id, deviceType), isDedicated: info.number(id, deviceUnifiedMemory) == 0,
					name: info.text(id, deviceName), platform: cl.getPlatformInfo.text(platform, platformName),
				})
			}
		}
	}
	return all
}

// describe asks the device what it can do.
func (b *backend) describe() {
	number := func(what uintptr) int { return b.cl.getDeviceInfo.number(b.id, what) }
	extensions := strings.Fields(b.cl.getDeviceInfo.text(b.id, deviceExtensions))
	has := func(extension string) bool { return slices.Contains(extensions, extension) }
	const (
		largestGroup = 256
		mostShared   = 32 << 10 // what OpenCL 1.2 promises; more would leave room for few groups at once
		groupsInUnit = 8
	)
	group := largestGroup
	for group > max(1, min(number(deviceGroupSize), number(deviceGroupSides))) {
		group /= 2
	}
	b.caps = device.Caps{
		Target:           passes.Target{Group: group, SharedBytes: min(number(deviceLocalMemory), mostShared), VectorBytes: 16},
		Detail:           b.String(),
		Registers:        64,
		Threads:          number(deviceComputeUnits) * groupsInUnit,
		Memory:           number(deviceMemory),
		Apart:            true,
		Dedicated:        b.isDedicated,
		LacksWideAtomics: !has("cl_khr_int64_base_atomics") || !has("cl_khr_int64_extended_atomics"),
		LargestBuffer:    number(deviceLargestBuffer),
		MostBuffers:      number(deviceParameterSize) / 8 / 2, // the other half is for scalars
	}
	b.stride = 1 << 35
	if b.isProcessor() {
		b.stride, b.caps.Memory = 1<<27, min(b.caps.Memory, host.MemoryLimit())
	}
	if !has("cl_khr_fp64") {
		b.doWithoutFloat64()
	}
	b.options = strings.Join(cprint.OpenCL.Options, " ")
	if number(deviceFloatConfig)&floatRoundsDivision != 0 {
		b.options += " -cl-fp32-correctly-rounded-divide-sqrt"
	} else {
		b.caps.Detail += ", float32 division and square roots within 3 ulp"
	}
	if number(deviceFloatConfig)&floatSubnormals == 0 {
		b.caps.Detail += ", no subnormal float32"
	}
	isPoCL := b.platform == "Portable Computing Language"
	// It has a cache of its own, and would compile every kernel a second time to give a binary.
	b.keepsBinaries = !isPoCL
	// For a processor it turns a group into loops between barriers, and barriers in branches can make those endless.
	b.caps.PlainBarriers = isPoCL && b.isProcessor()
	b.sharesStatus = b.cl.svmAlloc.address != 0 && b.cl.setSVM.address != 0 && !b.isDedicated &&
		number(deviceSVM)&svmFineWithAtomics == svmFineWithAtomics
}

// doWithoutFloat64 takes the passes' one way to do so, which leaves only 32-bit words.
func (b *backend) doWithoutFloat64() {
	b.caps.Only32Bits, b.caps.Lacks, b.caps.LacksWideAtomics = true, []ir.Kind{ir.Float64}, true
	b.caps.LargestBuffer = min(b.caps.LargestBuffer, math.MaxInt32&^3)
}

// OpenWithoutFloat64 is Open as it would be on the many GPUs that have no such type.
func OpenWithoutFloat64() (device.Backend, error) {
	b, err := Open()
	if err == nil {
		b.(*backend).doWithoutFloat64()
	}
	return b, err
}

func (b *backend) connect() (err error) {
	if b.context, err = b.cl.createContext.create(0, 1, uintptr(unsafe.Pointer(&b.id)), 0, 0); err != nil {
		return err
	}
	b.queue, err = b.cl.createQueue.create(b.context, b.id, queueProfiles)
	urgent, urgentErr := b.cl.createQueue.create(b.context, b.id, 0)
	b.urgent = urgent
	return cmp.Or(err, urgentErr)
}

func (b *backend) Caps() device.Caps { return b.caps }
