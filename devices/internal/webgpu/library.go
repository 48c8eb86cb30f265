package webgpu

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/native"
)

// majorVersion is the release of wgpu-native that header.go describes. Others lay their structs out differently.
const majorVersion = 27

var libraryCure = fmt.Sprintf("install it with `conda install -c conda-forge wgpu-native=%d`, "+
	"or name the folder that holds it in KILN_LIBRARY_PATH", majorVersion)

// wgpu holds the library's functions, each under its C name less the prefix.
var wgpu struct {
	CreateInstance, InstanceEnumerateAdapters                                         uintptr
	AdapterGetInfo, AdapterGetLimits, AdapterHasFeature, AdapterRequestDevice         uintptr
	DeviceGetQueue, DevicePoll, DeviceCreateBuffer, DeviceCreateQuerySet              uintptr
	DeviceCreateShaderModule, DeviceCreateComputePipeline                             uintptr
	DeviceCreateBindGroup, DeviceCreateCommandEncoder                                 uintptr
	ShaderModuleRelease, ComputePipelineGetBindGroupLayout, ComputePipelineRelease    uintptr
	BufferMapAsync, BufferGetConstMappedRange, BufferUnmap, BufferRelease             uintptr
	CommandEncoderBeginComputePass, CommandEncoderResolveQuerySet                     uintptr
	CommandEncoderClearBuffer, CommandEncoderCopyBufferToBuffer                       uintptr
	CommandEncoderFinish, CommandEncoderRelease, CommandBufferRelease                 uintptr
	ComputePassEncoderSetPipeline, ComputePassEncoderSetBindGroup, BindGroupRelease   uintptr
	ComputePassEncoderDispatchWorkgroups, ComputePassEncoderEnd                       uintptr
	ComputePassEncoderRelease, QueueSubmit, QueueWriteBuffer, QueueGetTimestampPeriod uintptr
}

func loadLibrary() error {
	name := map[string]string{"darwin": "libwgpu_native.dylib", "windows": "wgpu_native.dll"}[runtime.GOOS]
	if name == "" {
		name = "libwgpu_native.so"
	}
	lib, err := native.Open([]string{name}, "/opt/homebrew/lib", "/usr/local/lib")
	if err != nil {
		return err
	}
	version, err := lib.Symbol("wgpuGetVersion")
	if err != nil {
		return err
	}
	if err := checkVersion(lib.Path(), uint32(native.Call(version))); err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(&wgpu).Elem().Fields() {
		address, err := lib.Symbol("wgpu" + field.Name)
		if err != nil {
			return err
		}
		value.SetUint(uint64(address))
	}
	return nil
}

// checkVersion is given a byte for each part of the version, or zero by a build that has none.
func checkVersion(path string, version uint32) error {
	switch major := version >> 24; {
	case version == 0:
		return fmt.Errorf("%s does not say which version of wgpu-native it is, and Kiln needs %d", path, majorVersion)
	case major != majorVersion:
		return fmt.Errorf("%s is wgpu-native %d, and Kiln needs %d", path, major, majorVersion)
	}
	return nil
}

// callWithCallback calls a function whose last parameter, after args, is a callbackInfo by value.
//
//go:uintptrescapes
func callWithCallback(fn, callback uintptr, args ...uintptr) {
	info := &callbackInfo{mode: whenEventsAreRun, callback: callback}
	if runtime.GOARCH == "amd64" && runtime.GOOS != "windows" {
		// System V puts a large struct on the stack, which is where arguments go after the sixth.
		var words [6 + 5]uintptr
		copy(words[:], args)
		*(*callbackInfo)(unsafe.Pointer(&words[6])) = *info
		native.Call(fn, words[:]...)
		return
	}
	// Everyone else passes the address of a copy.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(info)
	native.Call(fn, append(args, uintptr(unsafe.Pointer(info)))...)
}

// message reads a stringView that a callback was given by value, from the two arguments at its place.
func message(first, second uintptr) string {
	view := stringView{native.Pointer[byte](first), second}
	if runtime.GOOS == "windows" && runtime.GOARCH == "amd64" {
		view = *native.Pointer[stringView](first) // a struct wider than a register goes by address
	}
	return strings.TrimSpace(strings.TrimPrefix(view.String(), "Validation Error\n\nCaused by:"))
}

var errOutOfMemory = errors.New("the WebGPU driver has no memory left")

// reports is what the library's callbacks have said. They can never be freed, so the
// process has one of each, as it has one WebGPU device.
var reports struct {
	sync.Mutex
	device  handle
	failure error // the first since takeFailure
	lost    error
}

func report(err error) {
	reports.Lock()
	defer reports.Unlock()
	if reports.failure == nil {
		reports.failure = err
	}
}

// takeFailure returns the first error of the calls made since it was last asked. The library
// reports most of them while the call is in progress, and would abort if there were no callback.
func takeFailure() error {
	reports.Lock()
	defer reports.Unlock()
	err := reports.failure
	reports.failure = nil
	if reports.lost != nil {
		return reports.lost
	}
	return err
}

// lose ends all use of the device. The library aborts if it is given work after such an error.
func lose(cause error) error {
	reports.Lock()
	defer reports.Unlock()
	if reports.lost == nil {
		reports.lost = fmt.Errorf("the WebGPU device was lost (%w); %w", cause, device.ErrLost)
	}
	return reports.lost
}

func isLost() bool {
	reports.Lock()
	defer reports.Unlock()
	return reports.lost != nil
}

type callbackSet struct{ onDevice, onError, onLost, onMapped uintptr }

var callbacks = sync.OnceValue(func() callbackSet {
	return callbackSet{
		onDevice: purego.NewCallback(func(status, made, first, second uintptr) uintptr {
			if uint32(status) != statusSuccess {
				report(errors.New(message(first, second)))
			}
			reports.device = made
			return 0
		}),
		onError: purego.NewCallback(func(_, kind, first, second uintptr) uintptr {
			// The library calls a buffer that does not fit a validation error.
			if text := message(first, second); uint32(kind) == errorOutOfMemory || strings.HasSuffix(text, "Not enough memory left.") {
				report(errOutOfMemory)
			} else {
				report(errors.New(text))
			}
			return 0
		}),
		onLost: purego.NewCallback(func(_, _, first, second uintptr) uintptr {
			report(lose(errors.New(message(first, second))))
			return 0
		}),
		onMapped: purego.NewCallback(func(status, first, second uintptr) uintptr {
			if uint32(status) != statusSuccess {
				report(lose(errors.New(message(first, second))))
			}
			return 0
		}),
	}
})
