package nn

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/files"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/formats"
)

// A checkpoint's metadata.
const (
	versionKey = "kiln.checkpoint"
	version    = "1"
	randomKey  = "kiln.random"
)

// Save writes a checkpoint as a safetensors file: every tensor that the models lead to (as Params
// finds them, but running state too), and each optimiser's fields, moments and step counts. With an
// optimiser it also keeps the state of the random numbers. If it fails, an earlier file is unharmed.
func Save(path string, state ...any) error {
	err := withSlots(state, func(s slots) error {
		metadata := map[string]string{versionKey: version}
		if s.hasOptimizer {
			metadata[randomKey] = hex.EncodeToString(core.RandomState())
		}
		var values []core.Value
		sources := map[string]formats.Source{}
		for name, slot := range s.byName {
			values, sources[name] = append(values, slot.value), slot.flat()
		}
		core.Realize(values...)
		return files.Write(path, func(w io.Writer) error { return formats.WriteSafetensors(w, sources, metadata) })
	})
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// Load restores what Save wrote into models and optimisers that are built alike and given in the same
// order, so that training goes on exactly as it would have. Leave out the optimisers to load only
// the models. Tensors stay on their devices. If anything does not match, nothing changes.
func Load(path string, state ...any) error {
	err := withSlots(state, func(s slots) error {
		return files.Read(path, s.restore)
	})
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	return nil
}

func (s slots) restore(file *io.SectionReader) error {
	loaded := map[string]core.Value{}
	var mismatch error
	var extra []string
	metadata, err := formats.ReadSafetensors(file, host.MemoryLimit()/2, func(name string, a formats.Array) (err error) {
		slot, ok := s.byName[name]
		if !ok {
			if s.hasOptimizer || !strings.HasPrefix(name, optimizerPrefix) {
				extra = append(extra, name)
			}
			return nil
		}
		if want := slot.flat(); a.Kind != want.Kind() || !slices.Equal(a.Shape, want.Shape()) {
			mismatch = cmp.Or(mismatch, fmt.Errorf("tensor %q is %v %v in the file, but %v %v here", name, a.Kind, a.Shape, want.Kind(), want.Shape()))
		}
		loaded[name], err = core.FromBytes(slot.value.Device(), a.Kind, a.Elements, a.Shape...)
		return err
	})
	if err != nil {
		return err
	}
	if found, ok := metadata[versionKey]; ok && found != version {
		return fmt.Errorf("it is a checkpoint of version %.20q, and this Kiln reads version %s", found, version)
	}
	missing := slices.DeleteFunc(slices.Collect(maps.Keys(s.byName)), func(name string) bool { _, ok := loaded[name]; return ok })
	if err := cmp.Or(namesError(missing, extra), mismatch); err != nil {
		return err
	}
	if s.hasOptimizer { // the last step that can fail
		random, err := hex.DecodeString(metadata[randomKey])
		if err != nil || core.RestoreRandom(random) != nil {
			return fmt.Errorf("its metadata %q, the state of the random numbers, is missing or damaged", randomKey)
		}
	}
	for name, slot := range s.byName {
		slot.set(loaded[name].WithLanes(slot.value.Lanes()))
	}
	return nil
}

func namesError(missing, extra []string) error {
	switch {
	case len(missing) > 0 && len(extra) > 0:
		return fmt.Errorf("%s is missing from it, and it has an extra %s", someOf(missing), someOf(extra))
	case len(missing) > 0:
		return fmt.Errorf("%s is missing from it", someOf(missing))
	case len(extra) > 0:
		return fmt.Errorf("it has an extra %s", someOf(extra))
	}
	return nil
}

func someOf(names []string) string {
	if len(names) == 1 {
		return fmt.Sprintf("tensor %q", names[0])
	}
	return fmt.Sprintf("tensor %q (and %d more)", slices.Min(names), len(names)-1)
}
