package webgpu

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/wgsl"
)

// A pipeline is a compiled kernel. Like its program, it is kept for good.
type pipeline struct {
	q              *queue
	name           string
	shader         wgsl.Shader
	handle, layout handle
}

func (p *pipeline) Run(l *device.Launch) error {
	if l.Tasks > wgsl.MostTasks {
		return fmt.Errorf("kernel %s has %d work groups, and WebGPU allows %d", p.name, l.Tasks, wgsl.MostTasks)
	}
	if l.Tasks <= 0 {
		return nil
	}
	q := p.q
	q.Lock()
	defer q.Unlock()
	receipt := l.TakeReceipt()
	switch {
	case !receipt.Wanted():
		return p.run(l, nil)
	case q.clock != nil:
		return p.run(l, &timing{receipt: receipt})
	}
	// Without timestamps, a launch can only be timed alone.
	if err := q.drain(l.Stop); err != nil {
		return err
	}
	defer func(start time.Time) { receipt.Took(time.Since(start)) }(time.Now())
	if err := p.run(l, nil); err != nil {
		return err
	}
	return q.drain(l.Stop)
}

func (p *pipeline) run(l *device.Launch, timed *timing) error {
	q := p.q
	buffers, copies, err := p.separate(l.Buffers)
	defer func() {
		for _, b := range copies {
			b.Free()
		}
	}()
	if err != nil {
		return err
	}
	if p.shader.Status {
		native.Call(wgpu.CommandEncoderClearBuffer, q.encoder(), q.status, 0, statusBytes)
	}
	taskWork := l.Work/l.Tasks + 1
	most := min(int(q.limits.groups), max(q.leastGroups, q.batchWork/taskWork))
	for first := 0; first < l.Tasks; first += most {
		groups := min(most, l.Tasks-first)
		if p.overfills() {
			if err := q.flush(l.Stop); err != nil {
				return err
			}
		}
		if err := p.dispatch(l, buffers, first, groups, timed); err != nil {
			return fmt.Errorf("WebGPU cannot launch kernel %s: %w", p.name, err)
		}
		q.next.work += groups * taskWork
	}
	if p.shader.Status {
		return p.fault(l)
	}
	return q.nudge()
}

func (p *pipeline) overfills() bool {
	next := &p.q.next
	return next.work >= p.q.batchWork || len(next.laps) == mostLaps || len(next.uniforms)+p.shader.UniformBytes > uniformBytes
}

// separate returns the buffers to bind. WebGPU refuses one that is bound both for writing and
// only for reading, so the latter is replaced with a copy.
func (p *pipeline) separate(given []device.Buffer) (buffers, copies []*buffer, err error) {
	var written []*buffer
	for i, b := range given {
		if buffers = append(buffers, b.(*buffer)); p.shader.Written[i] {
			written = append(written, buffers[i])
		}
	}
	for i, b := range buffers {
		if p.shader.Written[i] || !slices.Contains(written, b) {
			continue
		}
		if buffers[i], err = p.q.alloc(b.size); err != nil {
			return nil, copies, err
		}
		copies = append(copies, buffers[i])
		p.q.copy(buffers[i].handle, b.handle, 0, b.size)
		b.batch = p.q.next.number
	}
	return buffers, copies, nil
}

// dispatch records some of a launch's tasks.
func (p *pipeline) dispatch(l *device.Launch, buffers []*buffer, first, groups int, timed *timing) error {
	q := p.q
	bindings := make([]binding, 0, len(buffers)+2)
	bind := func(h handle, offset, bytes int) {
		bindings = append(bindings, binding{number: uint32(len(bindings)), buffer: h, offset: uint64(offset), size: uint64(bytes)})
	}
	for _, b := range buffers {
		bind(b.handle, 0, b.size)
		b.batch = q.next.number
	}
	if p.shader.Status {
		bind(q.status, 0, statusBytes)
	}
	bind(q.uniform, len(q.next.uniforms), p.shader.UniformBytes)
	group := native.Call(wgpu.DeviceCreateBindGroup, q.device, uintptr(unsafe.Pointer(&bindGroupDescriptor{
		layout: p.layout, count: uintptr(len(bindings)), entries: &bindings[0],
	})))
	defer native.Call(wgpu.BindGroupRelease, group)
	if err := takeFailure(); err != nil {
		return err // before it can spoil the batch
	}

	at, room := len(q.next.uniforms), ints.RoundUp(p.shader.UniformBytes, int(q.limits.uniformAlignment))
	q.next.uniforms = append(q.next.uniforms, make([]byte, room)...)
	for i, argument := range append([]uint64{uint64(first), uint64(l.Tasks)}, l.Scalars...) {
		binary.LittleEndian.PutUint64(q.next.uniforms[at+8*i:], argument)
	}

	if timed != nil {
		q.beginLap(lap{timed, first+groups == l.Tasks})
		defer q.endPass()
	} else if q.next.pass == 0 {
		q.beginPass(nil)
	}
	native.Call(wgpu.ComputePassEncoderSetPipeline, q.next.pass, p.handle)
	native.Call(wgpu.ComputePassEncoderSetBindGroup, q.next.pass, 0, group, 0, 0)
	native.Call(wgpu.ComputePassEncoderDispatchWorkgroups, q.next.pass, uintptr(groups), 1, 1)
	return nil
}

// fault waits for the launch, and returns what it left in the status.
func (p *pipeline) fault(l *device.Launch) error {
	status, err := p.q.fetch(p.q.status, 0, statusBytes, l.Stop)
	if err != nil {
		return err
	}
	err = device.FaultIn((*[ir.StatusWords]uint32)(unsafe.Pointer(&status[0])))
	if fault, ok := errors.AsType[*device.Fault](err); ok && fault.Number == wgsl.FaultLoopsCut {
		return fmt.Errorf("kernel %s was cut short: this WebGPU driver, llvmpipe, stops a thread after 65,535 turns "+
			"of its loops; use a GPU or another device", p.name)
	}
	return err
}
