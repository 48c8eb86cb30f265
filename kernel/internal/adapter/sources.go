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
	pathPrefix = "/kiln/cells/"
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

func (s sources) pathOf(code string) string {
	path := fmt.Sprint(pathPrefix, murmur2([]byte(code)), pathSuffix)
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
	return object{"sourcePath": a.pathOf(args.Code)}, nil
}

func (s sources) codeAt(path string) (string, error) {
	code, ok := s.code[path]
	if !ok {
		return "", fmt.Errorf("no cell has the path %.200q; send dumpCell first", path)
	}
	return code, nil
}

func (a *Adapter) source(_ context.Context, args arguments) (object, error) {
	code, err := a.codeAt(args.Source.Path)
	return object{"content": code, "mimeType": "text/x-go"}, err
}

func (a *Adapter) setBreakpoints(_ context.Context, args arguments) (object, error) {
	path := args.Source.Path
	code, err := a.codeAt(path)
	lines, set := []int{}, []object{}
	for _, b := range args.Breakpoints {
		lines, set = append(lines, b.Line), append(set, object{"verified": err == nil, "line": b.Line, "source": object{"path": path}})
	}
	if a.breakpoints[path] = args.Breakpoints; len(lines) == 0 || err != nil {
		delete(a.breakpoints, path)
	}
	if err == nil {
		a.debugger.SetBreakpoints(code, lines)
	}
	return object{"breakpoints": set}, err
}

// allBreakpoints is what JupyterLab rebuilds its own from.
func (s sources) allBreakpoints() []object {
	all := []object{}
	for _, path := range slices.Sorted(maps.Keys(s.breakpoints)) {
		all = append(all, object{"source": path, "breakpoints": s.breakpoints[path]})
	}
	return all
}
