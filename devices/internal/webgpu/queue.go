package webgpu

import (
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
)

const (
	uniformBytes = 256 << 10 // for the arguments of one batch's dispatches
	stagingBytes = 16 << 20  // the most that is read or written in one piece
	statusBytes  = 4 * ir.StatusWords
	// dispatchWaves is how many times over a dispatch fills the device, if its launch can.
	dispatchWaves = 4
)

// A queue runs one batch of commands at a time, and records the next meanwhile. A batch
// is submitted as soon as the device is free, so batches grow only while it is busy.
//
// Its unexported methods need the lock, which also ties a call's error to its caller.
type queue struct {
	sync.Mutex
	device, handle handle
	limits         limits
	// A launch is cut into dispatches of about batchWork, but none too small to fill the device.
	batchWork, leastGroups int

	uniform, status, staging handle
	stagingIsMapped          bool   // or will be, when the running batch ends
	clock                    *clock // nil if the adapter has no timestamps

	next    batch
	running chan struct{} // closed when the batch that was last submitted has ended
}

// A batch is commands that have not been submitted.
type batch struct {
	number   int
	encoder  handle // zero while there are none
	pass     handle // the compute pass that is open, if any
	uniforms []byte
	laps     []lap
	work     int
	written  int // bytes that the library holds until the next submission
	fetched  int // bytes that it copies to the staging buffer
}

func newQueue(a *adapter) (*queue, error) {
	var features []uint32
	if uint32(native.Call(wgpu.AdapterHasFeature, a.handle, featureTimestamps)) != 0 {
		features = append(features, featureTimestamps)
	}
	d, err := a.requestDevice(features)
	if err != nil {
		return nil, err
	}
	q := &queue{
		device: d, handle: native.Call(wgpu.DeviceGetQueue, d), limits: a.limits,
		batchWork: gpuBatchWork, leastGroups: dispatchWaves * a.caps().Threads,
		next: batch{number: 1}, running: make(chan struct{}),
	}
	close(q.running)
	if a.info.kind == adapterCPU {
		q.batchWork = cpuBatchWork
	}
	q.uniform = q.newBuffer(uniformBytes, usageUniform|usageCopyTo)
	q.status = q.newBuffer(statusBytes, usageStorage|usageCopyFrom|usageCopyTo)
	q.staging = q.newBuffer(stagingBytes, usageMapRead|usageCopyTo)
	if len(features) > 0 {
		q.clock = newClock(q)
	}
	return q, takeFailure()
}

func (q *queue) newBuffer(bytes int, usage uint64) handle {
	return native.Call(wgpu.DeviceCreateBuffer, q.device, uintptr(unsafe.Pointer(&bufferDescriptor{usage: usage, size: uint64(bytes)})))
}

// encoder returns where the next batch's commands go, outside any pass.
func (q *queue) encoder() handle {
	q.endPass()
	if q.next.encoder == 0 {
		q.next.encoder = native.Call(wgpu.DeviceCreateCommandEncoder, q.device, 0)
	}
	return q.next.encoder
}

func (q *queue) beginPass(timestamps *timestampWrites) {
	q.next.pass = native.Call(wgpu.CommandEncoderBeginComputePass, q.encoder(), uintptr(unsafe.Pointer(&passDescriptor{timestamps: timestamps})))
}

func (q *queue) endPass() {
	if q.next.pass != 0 {
		native.Call(wgpu.ComputePassEncoderEnd, q.next.pass)
		native.Call(wgpu.ComputePassEncoderRelease, q.next.pass)
		q.next.pass = 0
	}
}

func (q *queue) copy(to, from handle, offset, bytes int) {
	native.Call(wgpu.CommandEncoderCopyBufferToBuffer, q.encoder(), from, uintptr(offset), to, 0, uintptr(bytes))
}

// write takes effect before any command of the next batch.
func (q *queue) write(to handle, offset int, data []byte) {
	native.Call(wgpu.QueueWriteBuffer, q.handle, to, uintptr(offset), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
}

func (q *queue) isIdle() bool {
	select {
	case <-q.running:
		return true
	default:
		return false
	}
}

// await returns when the running batch has ended. An interrupt leaves it running.
func (q *queue) await(stop interrupt.Watch) error {
	if err := stop.Await(q.running); err != nil {
		return err
	}
	return takeFailure()
}

// flush waits for its turn, and submits the next batch.
func (q *queue) flush(stop interrupt.Watch) error {
	if err := q.await(stop); err != nil {
		return err
	}
	return q.submit()
}

// submit starts the next batch, if there is one. The device must be idle.
func (q *queue) submit() error {
	if q.next.encoder == 0 && q.next.written == 0 {
		return nil
	}
	q.unmapStaging()
	if len(q.next.laps) > 0 {
		q.resolveLaps()
	}
	commands := native.Call(wgpu.CommandEncoderFinish, q.encoder(), 0)
	native.Call(wgpu.CommandEncoderRelease, q.next.encoder)
	defer native.Call(wgpu.CommandBufferRelease, commands)
	this := q.next
	q.next = batch{number: this.number + 1, uniforms: this.uniforms[:0]}
	if len(this.uniforms) > 0 {
		q.write(q.uniform, 0, this.uniforms)
	}
	if err := takeFailure(); err != nil {
		return lose(err) // launches that were promised will not happen, so no buffer can be trusted
	}
	native.Call(wgpu.QueueSubmit, q.handle, 1, uintptr(unsafe.Pointer(&commands)))
	if q.stagingIsMapped = this.fetched > 0; q.stagingIsMapped {
		requestMap(q.staging, this.fetched)
	}
	if len(this.laps) > 0 {
		requestMap(q.clock.readable, len(this.laps)*lapBytes)
	}
	q.running = make(chan struct{})
	go q.see(q.running, this.laps)
	return nil
}

// see sees a batch out, and starts the next. The library's own wait cannot be abandoned, so only this goroutine uses it.
func (q *queue) see(running chan struct{}, laps []lap) {
	native.Call(wgpu.DevicePoll, q.device, 1, 0)
	if len(laps) > 0 && !isLost() {
		q.clock.report(laps)
	}
	close(running)
	q.Lock()
	defer q.Unlock()
	_ = q.nudge() // it fails only by losing the device, which the next caller is told
}

// nudge submits the next batch if that needs no waiting.
func (q *queue) nudge() error {
	if q.next.encoder == 0 || !q.isIdle() {
		return nil
	}
	return q.submit()
}

func (q *queue) drain(stop interrupt.Watch) error {
	if err := q.flush(stop); err != nil {
		return err
	}
	return q.await(stop)
}

// Wait returns when every launch so far has ended.
func (q *queue) Wait(stop interrupt.Watch) error {
	q.Lock()
	defer q.Unlock()
	return q.drain(stop)
}

// fetch returns part of a buffer as it is after all commands so far. Its ends must be
// multiples of 4 and at most stagingBytes apart. The result is good until the next submission.
func (q *queue) fetch(from handle, offset, bytes int, stop interrupt.Watch) ([]byte, error) {
	if err := q.await(stop); err != nil {
		return nil, err
	}
	q.copy(q.staging, from, offset, bytes)
	q.next.fetched = bytes
	if err := q.drain(stop); err != nil {
		return nil, err
	}
	return mapped(q.staging, bytes), nil
}

func (q *queue) unmapStaging() {
	if q.stagingIsMapped {
		native.Call(wgpu.BufferUnmap, q.staging)
		q.stagingIsMapped = false
	}
}

// requestMap has the start of a buffer mapped by the time that the running batch ends. If that fails, the device is lost.
func requestMap(buffer handle, bytes int) {
	callWithCallback(wgpu.BufferMapAsync, callbacks().onMapped, buffer, mapRead, 0, uintptr(bytes))
}

func mapped(buffer handle, bytes int) []byte {
	return unsafe.Slice(native.Pointer[byte](native.Call(wgpu.BufferGetConstMappedRange, buffer, 0, uintptr(bytes))), bytes)
}
