package schedule

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A request with fewer nodes is planned in about the time that a file is read.
const leastNodesToSave = 64

// A savedStep is a step as the disk cache has it, before placeMemory.
type savedStep struct {
	Name            string
	Digest          ir.Digest
	Host            bool
	Node            int
	Tasks, Work     int
	Bytes, Flops    int64
	Buffers, Faults []int
	ScalarNodes     []int
	ScalarWords     []uint64
}

// archive returns where r's steps are kept between sessions and under what key, or nil.
func (r *request) archive() (d *device.Device, key string) {
	if len(r.nodes) < leastNodesToSave || r.nodes[0].Device.Recaller() == nil {
		return nil, ""
	}
	d = r.nodes[0].Device
	for _, n := range r.nodes {
		if n.Device != d {
			return nil, ""
		}
	}
	caps := d.Caps
	caps.Memory = 0 // which may differ from one session to the next, and shapes no kernel
	return d, fmt.Sprintln("plan", caps) + string(r.key)
}

func saveSteps(r *request, steps []step) {
	d, key := r.archive()
	if d == nil {
		return
	}
	all := make([]savedStep, len(steps))
	for i, s := range steps {
		saved := savedStep{Host: s.program == nil, Node: s.node, Tasks: s.tasks, Work: s.work, Bytes: s.bytes, Flops: s.flops, Buffers: s.buffers, Faults: s.faults}
		if !saved.Host {
			saved.Name, saved.Digest = s.program.Name, s.program.Digest()
		}
		for _, a := range s.scalars {
			saved.ScalarNodes, saved.ScalarWords = append(saved.ScalarNodes, a.node), append(saved.ScalarWords, a.word)
		}
		all[i] = saved
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(all) == nil {
		d.Recaller().Note(key, data.Bytes())
	}
}

// savedSteps returns nil unless an earlier session planned r, and all its kernels are still to be had.
func savedSteps(r *request) []step {
	var all []savedStep
	d, key := r.archive()
	if d == nil || gob.NewDecoder(bytes.NewReader(d.Recaller().Noted(key))).Decode(&all) != nil {
		return nil
	}
	steps := make([]step, len(all))
	for i, saved := range all {
		s := step{node: saved.Node, tasks: saved.Tasks, work: saved.Work, bytes: saved.Bytes, flops: saved.Flops, buffers: saved.Buffers, faults: saved.Faults}
		if !saved.Host {
			if s.program = d.Recall(saved.Name, saved.Digest); s.program == nil {
				return nil
			}
		}
		for j, node := range saved.ScalarNodes {
			s.scalars = append(s.scalars, scalar{node, saved.ScalarWords[j]})
		}
		steps[i] = s
	}
	return steps
}
