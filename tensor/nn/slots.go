package nn

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/resume"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// optimizerPrefix sets an optimiser's names apart from a model's, which start with a digit.
const optimizerPrefix = "optimizer."

// A slot is one tensor of a checkpoint: what it holds now, and how to replace that.
type slot struct {
	value core.Value
	set   func(core.Value)
}

// flat returns the value as a file holds it, with any lanes as a last axis.
func (s slot) flat() core.Value { return s.value.WithLanes(0) }

type slots struct {
	byName       map[string]slot
	hasOptimizer bool
}

// holding keeps two checkpoints from each waiting for an optimiser that the other holds.
var holding sync.Mutex

// withSlots finds all that state leads to, and runs work while its optimisers stand still.
func withSlots(state []any, work func(slots) error) error {
	if len(state) == 0 {
		return errors.New("no model or optimiser was given")
	}
	tensors, optimizers, err := findState(state)
	if err != nil {
		return err
	}
	holding.Lock()
	defer holding.Unlock()
	s := slots{byName: map[string]slot{}, hasOptimizer: len(optimizers) > 0}
	for o, path := range optimizers {
		memories, release := resume.Hold(o)
		defer release()
		s.addOptimizer(optimizerPrefix+path, o, memories)
	}
	for path, x := range tensors {
		s.byName[path] = slot{x.Value().Detach(), x.Set}
	}
	return work(s)
}

func findState(state []any) (tensors map[string]*core.Variable, optimizers map[*optim.Optimizer]string, err error) {
	tensors, optimizers = map[string]*core.Variable{}, map[*optim.Optimizer]string{}
	for i, root := range state {
		found := false
		eachState([]any{root}, func(string, *tensor.Tensor) { found = true }, func(string, *optim.Optimizer) { found = true })
		if !found {
			return nil, nil, fmt.Errorf("state %d, a %T, leads to no tensor or optimiser; keep a number such as the epoch in a tensor", i, root)
		}
	}
	eachState(state, func(path string, t *tensor.Tensor) {
		if tensors[path] != nil {
			err = fmt.Errorf("two tensors would be named %q; change a map's keys", path)
		}
		if x := (*core.Variable)(t); !x.Stored().OnDisk() { // which has a file of its own
			tensors[path] = x
		}
	}, func(path string, o *optim.Optimizer) { optimizers[o] = path })
	return tensors, optimizers, err
}

func (s slots) addOptimizer(path string, o *optim.Optimizer, memories []resume.Memory) {
	for field, number := range reflect.ValueOf(o).Elem().Fields() {
		if field.IsExported() {
			s.byName[path+"."+field.Name] = numberSlot(number)
		}
	}
	for i, m := range memories {
		name := path + "." + strconv.Itoa(i)
		s.byName[name+".steps"] = numberSlot(reflect.ValueOf(m.Steps).Elem())
		for j, moment := range m.Moments {
			s.byName[name+".moment"+strconv.Itoa(j+1)] = slot{moment, func(v core.Value) { m.Moments[j] = v }}
		}
	}
}

func numberSlot(number reflect.Value) slot {
	return slot{core.FromGo(number.Interface()), func(v core.Value) {
		number.Set(reflect.ValueOf(v.Slice(number.Type())).Index(0))
	}}
}
