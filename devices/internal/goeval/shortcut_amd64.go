package goeval

import "golang.org/x/sys/cpu"

func hostLoops() loopTable {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	return avx2
}

// prefetch asks for memory, which need not exist, to be brought into the second cache.
func prefetch(at uintptr, bytes int)

// The loops read these tables.
var (
	// boolsOfBits has each bit of its index as a byte.
	boolsOfBits [256][8]byte
	// firstBytes is all ones in its first half, so a window on it masks the first bytes of a group.
	firstBytes [2 * 8 * group]byte
)

func init() {
	for bits := range boolsOfBits {
		for i := range 8 {
			boolsOfBits[bits][i] = byte(bits >> i & 1)
		}
	}
	for i := range len(firstBytes) / 2 {
		firstBytes[i] = 0xff
	}
}
