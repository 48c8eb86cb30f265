package chart

import (
	"fmt"
	"image"
	"math"
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/viz/internal/array"
)

const (
	maxImages    = 256
	maxAnnotated = 12 // a heatmap with no more rows or columns has its values written in it
)

// A raster is a heatmap, or a batch of images of one size. It is coloured only
// when it is drawn, since most frames of an animation never are.
type raster struct {
	count         int
	rows, columns int
	images        func() []*image.NRGBA // the first maxImages; nil for a heatmap
	values        func() []float64      // of a heatmap; nil for images
}

func (r *raster) isHeatmap() bool { return r.images == nil }

// NewHeatmap colours a matrix. A vector is one row.
func NewHeatmap(values any) (Layer, error) {
	given, read, err := array.ReadLater(values, math.MaxInt)
	if err != nil {
		return Layer{}, err
	}
	shape := given
	for len(shape) > 2 && slices.Contains(shape, 1) {
		i := slices.Index(shape, 1)
		shape = slices.Concat(shape[:i], shape[i+1:])
	}
	if len(shape) == 1 {
		shape = []int{1, shape[0]}
	}
	if len(shape) != 2 || slices.Contains(shape, 0) {
		return Layer{}, fmt.Errorf("want a matrix with some values, not shape %v", given)
	}
	return Layer{raster: &raster{count: 1, rows: shape[0], columns: shape[1], values: func() []float64 { return read().Values }}}, nil
}

// coloured returns a heatmap's cells.
func (r *raster) coloured(colours *colourScale) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, r.columns, r.rows))
	for i, v := range r.values() {
		c := colours.of(v)
		picture.Pix[4*i], picture.Pix[4*i+1], picture.Pix[4*i+2], picture.Pix[4*i+3] = c.R, c.G, c.B, c.A
	}
	return picture
}

func (r *raster) annotated() bool { return r.isHeatmap() && max(r.rows, r.columns) <= maxAnnotated }

// A packing says where the pixels of a batch are.
type packing struct {
	batch                          bool
	count, rows, columns, channels int
	planar                         bool // channels come before rows
}

func packingOf(shape []int) (packing, error) {
	isChannels := func(n int) bool { return n == 1 || n == 3 || n == 4 }
	switch s := shape; {
	case slices.Contains(s, 0):
		return packing{}, fmt.Errorf("shape %v has no pixels", s)
	case len(s) == 2:
		return packing{count: 1, rows: s[0], columns: s[1], channels: 1}, nil
	case len(s) == 3 && isChannels(s[2]):
		return packing{count: 1, rows: s[0], columns: s[1], channels: s[2]}, nil
	case len(s) == 3:
		return packing{batch: true, count: s[0], rows: s[1], columns: s[2], channels: 1}, nil
	case len(s) == 4 && isChannels(s[3]) && (s[1] != 1 || s[3] == 1):
		return packing{batch: true, count: s[0], rows: s[1], columns: s[2], channels: s[3]}, nil
	case len(s) == 4 && isChannels(s[1]):
		return packing{batch: true, count: s[0], rows: s[2], columns: s[3], channels: s[1], planar: true}, nil
	}
	return packing{}, fmt.Errorf("want shape [H W], [H W C], [N H W], [N H W C] or [N C H W], with 1, 3 or 4 channels, not %v", shape)
}

// NewImages reads one image or a batch.
func NewImages(pixels any) (Layer, error) {
	if picture, ok := pixels.(image.Image); ok {
		if r := reflect.ValueOf(picture); r.Kind() == reflect.Pointer && r.IsNil() {
			return Layer{}, fmt.Errorf("the %T is nil", picture)
		}
		size := picture.Bounds().Size()
		if size.X <= 0 || size.Y <= 0 || float64(size.X)*float64(size.Y) > maxPixels {
			return Layer{}, fmt.Errorf("want from 1 to %d pixels, not %d×%d", maxPixels, size.X, size.Y)
		}
		images := []*image.NRGBA{copyImage(picture)}
		return Layer{raster: &raster{images: func() []*image.NRGBA { return images }, count: 1, rows: size.Y, columns: size.X}}, nil
	}
	pixels = array.Snapshot(pixels)
	shape, err := array.Shape(pixels)
	if err != nil {
		return Layer{}, err
	}
	p, err := packingOf(shape)
	if err != nil {
		return Layer{}, err
	}
	first := math.MaxInt
	if p.batch {
		first = maxImages
	}
	_, read, err := array.ReadLater(pixels, first)
	if err != nil {
		return Layer{}, err
	}
	images := func() []*image.NRGBA { return p.unpackAll(read()) }
	return Layer{raster: &raster{images: images, count: p.count, rows: p.rows, columns: p.columns}}, nil
}

func (p packing) unpackAll(a array.Array) (images []*image.NRGBA) {
	levels := Range{0, 255}
	if !a.Bytes {
		if levels = extentOf(a.Values); levels.Lo >= 0 && levels.Hi <= 1 {
			levels = Range{0, 1}
		}
	}
	for values := range slices.Chunk(a.Values, p.rows*p.columns*p.channels) {
		images = append(images, p.unpack(values, levels.widened()))
	}
	return images
}

// unpack makes one image, in which levels run from black to white. A pixel with a NaN is transparent.
func (p packing) unpack(values []float64, levels Range) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, p.columns, p.rows))
	pixelStride, channelStride := p.channels, 1
	if p.planar {
		pixelStride, channelStride = 1, p.rows*p.columns
	}
	for i := range p.rows * p.columns {
		pixel := [4]uint8{3: 255}
		for c := range p.channels {
			v := values[i*pixelStride+c*channelStride]
			if math.IsNaN(v) {
				pixel = [4]uint8{}
				break
			}
			pixel[c] = uint8(255*clamp(levels.fraction(v), 0, 1) + 0.5)
		}
		if p.channels == 1 {
			pixel[1], pixel[2] = pixel[0], pixel[0]
		}
		copy(picture.Pix[4*i:], pixel[:])
	}
	return picture
}
