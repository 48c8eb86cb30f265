package webgpu

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/wgsl"
)

func (b *backend) Source(k *ir.Kernel) (text, language string) {
	return b.driver.Print(k).Source, "wgsl"
}

func (b *backend) Compile(kernels []*ir.Kernel, stop interrupt.Watch) ([]device.Executable, error) {
	var built []device.Executable
	for _, k := range kernels {
		if stop.Raised() {
			return nil, interrupt.Err
		}
		p, err := b.build(k.Name, b.driver.Print(k))
		if err != nil {
			return nil, err
		}
		built = append(built, p)
	}
	return built, nil
}

func (b *backend) build(name string, shader wgsl.Shader) (p *pipeline, err error) {
	if n, most := len(shader.Written), b.caps.MostBuffers+1; n > most {
		return nil, fmt.Errorf("kernel %s uses %d buffers, and this WebGPU adapter allows %d; split it in two", name, n, most)
	}
	if most := int(min(b.limits.uniformBindingBytes, uniformBytes)); shader.UniformBytes > most {
		return nil, fmt.Errorf("kernel %s has %d bytes of arguments, and this WebGPU adapter allows %d", name, shader.UniformBytes, most)
	}
	b.Lock()
	defer b.Unlock()
	p = &pipeline{q: b.queue, name: name, shader: shader}
	native.KeepSignals(func() { err = p.compile() })
	if err != nil {
		return nil, fmt.Errorf("WebGPU cannot compile kernel %s: %w", name, err)
	}
	p.shader.Source = ""
	return p, nil
}

func (p *pipeline) compile() error {
	module := native.Call(wgpu.DeviceCreateShaderModule, p.q.device, uintptr(unsafe.Pointer(&shaderDescriptor{
		source: &shaderSource{chain: chain{kind: typeShaderSourceWGSL}, code: viewOf(p.shader.Source)},
	})))
	defer native.Call(wgpu.ShaderModuleRelease, module)
	if err := takeFailure(); err != nil {
		return err
	}
	p.handle = native.Call(wgpu.DeviceCreateComputePipeline, p.q.device, uintptr(unsafe.Pointer(&pipelineDescriptor{
		module: module, entryPoint: viewOf(wgsl.EntryPoint),
	})))
	if err := takeFailure(); err != nil {
		native.Call(wgpu.ComputePipelineRelease, p.handle)
		return err
	}
	p.layout = native.Call(wgpu.ComputePipelineGetBindGroupLayout, p.handle, 0)
	return takeFailure()
}

const fmaProbe = `
@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(1) var<uniform> launch: array<vec4<f32>, 2>;
@compute @workgroup_size(1)
fn main() { result[0] = fma(launch[1].x, launch[1].x, launch[1].z); }
`

// fuses finds out whether the driver's fma rounds once, which WGSL leaves open. It also shows that the device works.
func (b *backend) fuses() (bool, error) {
	p, err := b.build("probe", wgsl.Shader{Source: fmaProbe, Written: []bool{true}, UniformBytes: 32})
	if err != nil {
		return false, err
	}
	result, err := b.Alloc(word)
	if err != nil {
		return false, err
	}
	defer result.Free()
	// Rounding the square of x would lose its last term, which is all that the sum leaves.
	const x, lastTerm = 1 + 0x1p-13, 0x1p-26
	l := device.Launch{
		Tasks: 1, Buffers: []device.Buffer{result},
		Scalars: []uint64{uint64(math.Float32bits(x)), uint64(math.Float32bits(lastTerm - x*x))},
	}
	var got [word]byte
	for err = interrupt.Err; err == interrupt.Err; { //nolint:errorlint // a device is opened only once, so it must not give up
		l.Stop = interrupt.Begin()
		if err = p.Run(&l); err == nil {
			err = result.Read(got[:], 0)
		}
	}
	return math.Float32frombits(binary.LittleEndian.Uint32(got[:])) == lastTerm, err
}
