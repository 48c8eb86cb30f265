// Package film records pictures as an animated PNG of bounded size, which any
// browser plays without a script. Unlike a GIF it can be partly transparent, as plots are.
package film

import (
	"image"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostFrames = 64
	mostBytes  = 8 << 20
)

// A Frame is one picture of an animation.
type Frame struct {
	PNG    []byte
	number int
	size   image.Point
}

// A Reel keeps evenly spaced frames. Only Spacing may be called while another method runs.
type Reel struct {
	palette *palette
	spacing atomic.Int64
	planned []Frame
	// Frames that were drawn anyway fill the gaps of an animation that stops early.
	spare        []Frame
	spareSpacing int
	last         Frame
	lastPicture  *image.Paletted
}

// NewReel returns a reel for an animation of so many frames.
func NewReel(frames int) *Reel {
	r := &Reel{palette: newPalette(), spareSpacing: 1}
	r.spacing.Store(int64(max(frames-2, 0)/(mostFrames-1) + 1))
	return r
}

// Spacing says that the reel needs one frame in so many. It grows if they turn out large.
func (r *Reel) Spacing() int { return int(r.spacing.Load()) }

// Add encodes a picture, which must not be empty, and may keep it. Numbers must rise.
func (r *Reel) Add(number int, picture image.Image) Frame {
	r.lastPicture = r.palette.reduce(picture)
	r.last = Frame{style.PNG(r.lastPicture), number, r.lastPicture.Rect.Size()}
	var spacing int
	r.planned, spacing = thin(append(r.planned, r.last), r.Spacing())
	r.spacing.Store(int64(spacing))
	r.spare, r.spareSpacing = thin(append(r.spare, r.last), r.spareSpacing)
	return r.last
}

// thin keeps the first frame of each stretch of numbers, and doubles the stretches until what is kept fits.
func thin(frames []Frame, spacing int) ([]Frame, int) {
	for ; ; spacing *= 2 {
		frames = slices.CompactFunc(frames, func(a, b Frame) bool { return a.number/spacing == b.number/spacing })
		size := 0
		for _, f := range frames {
			size += len(f.PNG)
		}
		if len(frames) == 1 || len(frames) <= mostFrames && size <= mostBytes {
			return frames, spacing
		}
	}
}

// Replay returns the animation, which ends with the last picture that was added, and its size.
func (r *Reel) Replay() (png []byte, size image.Point) {
	frames := r.planned
	if len(r.spare) > 2*len(frames) {
		frames = r.spare
	}
	if frames[len(frames)-1].number != r.last.number {
		frames = append(slices.Clip(frames), r.last)
	}
	if len(frames) == 1 {
		return r.last.PNG, r.last.size
	}
	for _, f := range frames {
		size = image.Pt(max(size.X, f.size.X), max(size.Y, f.size.Y))
	}
	poster := image.NewPaletted(image.Rectangle{Max: size}, r.lastPicture.Palette)
	for y := range r.last.size.Y {
		copy(poster.Pix[y*poster.Stride:], r.lastPicture.Pix[y*r.lastPicture.Stride:][:r.last.size.X])
	}
	delay := min(4*time.Second/time.Duration(len(frames)), 400*time.Millisecond)
	return splice(style.PNG(poster), frames, delay, time.Second), size
}
