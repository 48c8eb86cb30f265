// Package wgsl prints a kernel that has been grouped and narrowed as a WebGPU compute shader.
//
// The bindings of group 0 are the kernel's Arguments in order, then a status if the shader has one
// that the kernel lacks, then a uniform array of vec4<u32>. That holds two words each, low word
// first, for the first task of the dispatch, the number of tasks in the launch, and every parameter
// that the front end wrote. A work group's task is the first task plus workgroup_id.x.
package wgsl

import (
	"fmt"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// EntryPoint is the name of every shader's function.
const EntryPoint = "main"

// MostTasks is the most that a launch may have.
const MostTasks = 1<<31 - 1

// FaultLoopsCut is the number of the fault that a shader records, over any other, if the driver ended one of its loops early.
const FaultLoopsCut = 1<<31 - 2

// A Shader is a kernel in WGSL.
type Shader struct {
	Source string
	// Written says for each storage binding, the status too, whether it is read_write.
	Written []bool
	// Status is set if the last storage binding is ir.StatusWords words for the back end to supply.
	Status bool
	// UniformBytes is the size of the uniform binding, whose number is len(Written).
	UniformBytes int
}

// A Driver is what a WebGPU implementation is known to do beyond what WGSL promises.
type Driver struct {
	Fuses         bool // its fma rounds once
	FinishesLoops bool // unlike llvmpipe, it lets a thread's loops run for any number of turns
	SwapsFirmly   bool // its compare-and-exchange fails only if the element differs
}

// Print returns a shader that is right on any driver.
func Print(k *ir.Kernel) Shader { return Driver{}.Print(k) }

type printer struct {
	Driver
	body  strings.Builder
	depth int

	read, written, atomic map[*ir.Buffer]bool
	called                map[string]bool // helpers
}

// launchWords is how many words of the uniform come before the parameters.
const launchWords = 4

// Print returns k as a shader for this driver.
func (d Driver) Print(k *ir.Kernel) Shader {
	p := &printer{Driver: d, called: map[string]bool{}}
	p.read, p.written, p.atomic = map[*ir.Buffer]bool{}, map[*ir.Buffer]bool{}, map[*ir.Buffer]bool{}
	hasBarrier := false
	k.Body.Walk(func(v *ir.Value) {
		hasBarrier = hasBarrier || v.Op == ir.Barrier
		if v.Buffer != nil && v.Op != ir.Store {
			p.read[v.Buffer] = true
		}
		if v.Op.Writes() {
			p.written[v.Buffer] = true
		}
		if v.Op == ir.Atomic || v.Op == ir.Swap || v.Op == ir.Watch {
			p.atomic[v.Buffer] = true
		}
	})
	buffers, status := k.Buffers, k.Status
	checksLoops := !d.FinishesLoops && d.turnsOf(k.Body) >= mostTurns
	if checksLoops && status == nil {
		status = &ir.Buffer{Space: ir.Argument, Number: k.Count(ir.Argument), Elem: ir.Uint32}
		buffers = append(buffers[:len(buffers):len(buffers)], status)
	}
	if status != nil {
		p.atomic[status] = true
	}
	p.block(k.Body)

	var out strings.Builder
	shader := Shader{Status: status != nil, UniformBytes: (launchWords + len(k.Params) + 3) / 4 * 16}
	fmt.Fprintf(&out, "// Kernel %+q\n", k.Name)
	for _, buf := range buffers {
		out.WriteString(p.declaration(buf))
		if buf.Space == ir.Argument {
			shader.Written = append(shader.Written, p.isWritable(buf))
		}
	}
	fmt.Fprintf(&out, "@group(0) @binding(%d) var<uniform> launch: array<vec4<u32>, %d>;\n", len(shader.Written), shader.UniformBytes/16)
	out.WriteString("var<private> zero: u32; // which the compiler cannot know\n")
	p.writeHelpers(&out)
	fmt.Fprintf(&out, "\nfn run(task: i32, thread: i32) {\n%s}\n", &p.body)
	if threads := max(1, k.Group); threads < llvmpipeLanes && checksLoops && !hasBarrier {
		fmt.Fprintf(&out, entry, llvmpipeLanes, EntryPoint, fmt.Sprintf("if thread < %du { %s }", threads, callRun))
	} else {
		fmt.Fprintf(&out, entry, threads, EntryPoint, callRun)
	}
	for _, buf := range buffers {
		if buf.Space == ir.Argument {
			fmt.Fprintf(&out, "  _ = arrayLength(&%v);\n", buf) // a binding that is not used drops out of an automatic layout
		}
	}
	if checksLoops {
		fmt.Fprintf(&out, loopCheck, status, ir.StatusFault, FaultLoopsCut+1)
	}
	shader.Source = out.String() + "}\n"
	return shader
}

// The high word of the number of tasks is zero.
const entry = `
@compute @workgroup_size(%d)
fn %s(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  zero = launch[0].w;
  %s
`

const callRun = "run(i32(launch[0].x + group.x), i32(thread));"

// llvmpipeLanes is the most threads that it runs in step. Those that a smaller group leaves over
// still run its loops, on zeros, and may never end. A branch does keep them out.
const llvmpipeLanes = 16

func (p *printer) isWritable(buf *ir.Buffer) bool { return p.written[buf] || p.atomic[buf] }

func (p *printer) declaration(buf *ir.Buffer) string {
	elem := typeNames[buf.Elem]
	if p.atomic[buf] {
		elem = "atomic<" + elem + ">"
	}
	switch buf.Space {
	case ir.Argument:
		access := "read"
		if p.isWritable(buf) {
			access = "read_write"
		}
		return fmt.Sprintf("@group(0) @binding(%d) var<storage, %s> %v: array<%s>;\n", buf.Number, access, buf, elem)
	case ir.Shared:
		return fmt.Sprintf("var<workgroup> %v: array<%s, %d>;\n", buf, elem, max(1, buf.Len))
	}
	var words []string
	for _, word := range buf.Words {
		words = append(words, literal(buf.Elem, word))
	}
	return fmt.Sprintf("var<private> %v = array<%s, %d>(%s);\n", buf, elem, max(1, buf.Len), strings.Join(words, ", "))
}
