package mpi

import (
	"slices"
	"unsafe"
)

// All data passes through one window that is never freed. So no count outgrows MPI's int, a device's memory needs no whole
// copy, an abandoned request harms nothing, and a network never keeps a registration of pages that Go has given back.
const windowBytes = 4 << 20

// An Exchange is an operation that all ranks have agreed on. They must make the same calls on it.
type Exchange struct {
	Notes []int // each rank's

	w       *World
	stopped func() bool
}

// A Mover fills or empties a part of the window, which stands for the bytes of a stream from an offset on.
// Parts start at multiples of 8.
type Mover func(part []byte, offset int)

const (
	tagDown = iota
	tagUp
	tagReport
)

// Sum adds the ranks' streams of that many bytes.
func (x *Exchange) Sum(n *Number, length int, read, write Mover) error {
	w, lib, request := x.w, x.w.lib, new(uintptr)
	for offset := 0; offset < length; offset += windowBytes {
		part := w.window[:min(windowBytes, length-offset)]
		read(part, offset)
		err := lib.call("MPI_Iallreduce", uintptr(lib.inPlace), uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)/n.size),
			lib.handles[&n.handle], lib.handles[opSum], w.comm(), uintptr(unsafe.Pointer(request)))
		if err = x.complete(err, request); err != nil {
			return err
		}
		write(part, offset)
	}
	return nil
}

// Broadcast reads a stream on the root, and writes it on the other ranks.
func (x *Exchange) Broadcast(root, length int, read, write Mover) error {
	w, lib, request := x.w, x.w.lib, new(uintptr)
	for offset := 0; offset < length; offset += windowBytes {
		part := w.window[:min(windowBytes, length-offset)]
		if w.Rank == root {
			read(part, offset)
		}
		err := lib.call("MPI_Ibcast", uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), lib.handles[typeByte],
			uintptr(root), w.comm(), uintptr(unsafe.Pointer(request)))
		if err = x.complete(err, request); err != nil {
			return err
		}
		if w.Rank != root {
			write(part, offset)
		}
	}
	return nil
}

// Gather writes the ranks' streams, which have those lengths, end to end. Its writes start wherever a stream does.
func (x *Exchange) Gather(lengths []int, read, write Mover) error {
	w, longest := x.w, slices.Max(lengths)
	for offset, most := 0, len(w.window)/w.Size&^7; offset < longest; offset += most {
		slot := min(most, longest-offset)
		partOf := func(rank int) []byte { return w.window[rank*slot:][:min(slot, max(0, lengths[rank]-offset))] }
		if own := partOf(w.Rank); len(own) > 0 {
			read(own, offset)
		}
		if err := x.gatherInPlace(unsafe.Pointer(&w.window[0]), slot); err != nil {
			return err
		}
		start := 0
		for rank, length := range lengths {
			if part := partOf(rank); len(part) > 0 {
				write(part, start+offset)
			}
			start += length
		}
	}
	return nil
}

func (x *Exchange) gatherInPlace(slots unsafe.Pointer, slot int) error {
	lib, request := x.w.lib, new(uintptr)
	return x.complete(lib.call("MPI_Iallgather", uintptr(lib.inPlace), 0, lib.handles[typeByte],
		uintptr(slots), uintptr(slot), lib.handles[typeByte], x.w.comm(), uintptr(unsafe.Pointer(request))), request)
}

// Swap replaces low with the high of the rank below, and high with the low of the rank above. The two
// are equally long. Where there is no such neighbour, give a negative rank.
func (x *Exchange) Swap(below, above int, low, high []byte) error {
	const quarter = windowBytes / 4
	sides := []struct {
		rank, sendTag, receiveTag int
		data                      []byte
	}{{below, tagDown, tagUp, low}, {above, tagUp, tagDown, high}}
	for offset := 0; offset < len(low); offset += quarter {
		n, requests := min(quarter, len(low)-offset), make([]uintptr, 4)
		slot := func(i int) []byte { return x.w.window[i*quarter:][:n] }
		for i, side := range sides {
			if side.rank < 0 {
				continue
			}
			copy(slot(2+i), side.data[offset:])
			if err := x.w.post("MPI_Irecv", slot(i), side.rank, side.receiveTag, &requests[i]); err != nil {
				return err
			}
			if err := x.w.post("MPI_Isend", slot(2+i), side.rank, side.sendTag, &requests[2+i]); err != nil {
				return err
			}
		}
		for i, side := range sides {
			if side.rank < 0 {
				continue
			}
			if err := x.complete(x.await(&requests[i]), &requests[2+i]); err != nil {
				return err
			}
			copy(side.data[offset:], slot(i))
		}
	}
	return nil
}

// post starts a send or a receive. The caller keeps data alive until it is complete.
func (w *World) post(function string, data []byte, rank, tag int, request *uintptr) error {
	return w.lib.call(function, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), w.lib.handles[typeByte],
		uintptr(rank), uintptr(tag), w.comm(), uintptr(unsafe.Pointer(request)))
}

// complete awaits a request, unless the step before failed.
func (x *Exchange) complete(err error, request *uintptr) error {
	if err != nil {
		return err
	}
	return x.await(request)
}
