package adapter

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
)

// A client finds a cell's path from its text. No such file exists: the text is served by the command "source".
const (
	pathPrefix = "/kiln/like_ipykernel_cells/" // JupyterLab shows a path as "Cell [3]" only if it has "ipykernel_"
	pathSuffix = ".go"
	hashSeed   = 0xC70F6907
)

type breakpoint struct {
	Line int `json:"line"`
}

type sources struct {
	code        map[string]string // by path
	breakpoints map[string][]breakpoint
}

func newSources() sources { return sources{map[string]string{}, map[string][]breakpoint{}} }

func pathOf(code string) string { return fmt.Sprint(pathPrefix, murmur2([]byte(code)), pathSuffix) }

// keep returns a cell's path, at which its text is served from now on.
func (s sources) keep(code string) string {
	path := pathOf(code)
	s.code[path] = code
	return path
}

// murmur2 is the 32-bit MurmurHash2, the only hash that clients know.
func murmur2(data []byte) uint32 {
	const multiplier = 0x5bd1e995
	hash := hashSeed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := binary.LittleEndian.Uint32(data) * multiplier
		hash = hash*multiplier ^ (word^word>>24)*multiplier
	}
	if len(data) > 0 {
		var last [4]byte
		copy(last[:], data)
		hash = (hash ^ binary.LittleEndian.Uint32(last[:])) * multiplier
	}
	hash = (hash ^ hash>>13) * multiplier
	return hash ^ hash>>15
}

func (a *Adapter) dumpCell(_ context.Context, args arguments) (object, error) {
	return object{"sourcePath": a.keep(args.Code)}, nil
}

func (a *Adapter) source(_ context.Context, args arguments) (object, error) {
	code, ok := a.code[args.Source.Path]
	if !ok {
		return nil, fmt.Errorf("no cell has the path %.200q; send dumpCell first", args.Source.Path)
	}
	return object{"content": code, "mimeType": "text/x-go"}, nil
}

// setBreakpoints needs no cell's text. After a restart, JupyterLab sends only the paths that the last kernel gave it.
func (a *Adapter) setBreakpoints(_ context.Context, args arguments) (object, error) {
	path, set := args.Source.Path, []object{}
	for _, b := range args.Breakpoints {
		set = append(set, object{"verified": true, "line": b.Line, "source": object{"path": path}})
	}
	if a.breakpoints[path] = args.Breakpoints; len(set) == 0 {
		delete(a.breakpoints, path)
	}
	all := maps.Clone(a.breakpoints)
	a.debugger.SetBreakpoints(func(code string) (lines []int) {
		for _, b := range all[pathOf(code)] {
			lines = append(lines, b.Line)
		}
		return lines
	})
	return object{"breakpoints": set}, nil
}

// allBreakpoints is what JupyterLab rebuilds its own from.
func (s sources) allBreakpoints() []object {
	all := []object{}
	for _, path := range slices.Sorted(maps.Keys(s.breakpoints)) {
		all = append(all, object{"source": path, "breakpoints": s.breakpoints[path]})
	}
	return all
}
