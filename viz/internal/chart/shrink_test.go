package chart

import (
	"fmt"
	"image"
	"image/color"
	"runtime"
	"testing"
)

func TestShrinkingATallPictureAveragesInLittleMemory(t *testing.T) {
	const width, height = 50, 20_001
	whole := image.NewNRGBA(image.Rect(-3, -3, width, height))
	for y := range height {
		for x := range width {
			whole.SetNRGBA(x, y, color.NRGBA{R: uint8(y % 2 * 200), G: uint8(y * 2 / height * 90), B: uint8(x * 2 / width * 60), A: 255})
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	small := shrink(whole.SubImage(image.Rect(0, 0, width, height)), 10, 10)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > uint64(len(whole.Pix)/10) {
		t.Errorf("it took %d bytes", taken)
	}
	if got := fmt.Sprint(small.At(1, 1), small.At(8, 1), small.At(1, 8)); got != "{100 0 0 255} {100 0 60 255} {100 90 0 255}" {
		t.Errorf("the corners are %s", got)
	}
}
