package formats

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	jpegQuality = 95
	// Where a PNG file gives the bits of a sample and its colour type, and that type's flags.
	pngDepthAt, pngTypeAt = 24, 25
	pngColour, pngAlpha   = 2, 4
	// Deflate shrinks data at most 1032 times, and JPEG spends at least a bit on 64 pixels.
	mostPNGBitsPerByte, mostJPEGPixelsPerByte = 8 * 1032, 8 * 64
	// A progressive JPEG is decoded through four bytes for each sample.
	mostBytesPerPixel = 16
)

// ReadImage reads a PNG or JPEG file, whichever it is, upright, as [height, width] if it is grey and
// otherwise [height, width, channels]. The kind is Uint8, or Uint16 for a PNG of that depth.
func ReadImage(r io.Reader, limit int) (Array, error) {
	file, err := io.ReadAll(io.LimitReader(r, int64(limit)))
	if err != nil {
		return Array{}, fmt.Errorf("it is cut off or damaged: %w", err)
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	if errors.Is(err, image.ErrFormat) || format != "png" && format != "jpeg" {
		return Array{}, fmt.Errorf("it starts with %q, so it is neither PNG nor JPEG", file[:min(8, len(file))])
	} else if err != nil {
		return Array{}, fmt.Errorf("its header is cut off, damaged or of an unknown variety: %w", err)
	}
	a, isGrey, room := Array{Kind: ir.Uint8}, config.ColorModel == color.GrayModel, len(file)*mostJPEGPixelsPerByte
	if format == "png" {
		depth, colourType := int(file[pngDepthAt]), file[pngTypeAt]
		samples := map[byte]int{pngAlpha: 2, pngColour: 3, pngColour | pngAlpha: 4}[colourType]
		isGrey, room = colourType&pngColour == 0, len(file)*mostPNGBitsPerByte/max(1, depth*max(1, samples))
		if depth == 16 {
			a.Kind = ir.Uint16
		}
	}
	switch pixels := config.Width * config.Height; {
	case pixels > room:
		return Array{}, fmt.Errorf("it is cut off: its header claims %d by %d pixels, more than %d bytes can hold", config.Width, config.Height, len(file))
	case pixels > limit/mostBytesPerPixel:
		return Array{}, fmt.Errorf("its %d by %d pixels cannot fit in memory", config.Width, config.Height)
	}
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return Array{}, fmt.Errorf("it is cut off or damaged: %w", err)
	}
	findOrientation := jpegOrientation
	if format == "png" {
		findOrientation = pngOrientation
	}
	a.fillFrom(picture, isGrey, findOrientation(file))
	return a, nil
}

func (a *Array) fillFrom(picture image.Image, isGrey bool, o orientation) {
	channels := []int{0, 1, 2}
	if isGrey {
		channels = channels[:1]
	}
	if hasAlpha(picture) {
		channels = append(channels, 3)
	}
	stored := picture.Bounds().Size()
	size := o.size(stored)
	if a.Shape = []int{size.Y, size.X}; len(channels) > 1 {
		a.Shape = append(a.Shape, len(channels))
	}
	a.Elements = make([]byte, 0, size.Y*size.X*len(channels)*a.Kind.Size())
	pixel := pixelReader(picture)
	for y := range size.Y {
		for x := range size.X {
			samples := pixel(o.place(x, y, stored))
			for _, c := range channels {
				if a.Kind == ir.Uint16 {
					a.Elements = binary.LittleEndian.AppendUint16(a.Elements, samples[c])
				} else {
					a.Elements = append(a.Elements, byte(samples[c]>>8))
				}
			}
		}
	}
}

// hasAlpha relies on the PNG decoder, which uses these types just when the file has transparency.
func hasAlpha(picture image.Image) bool {
	if palette, ok := picture.ColorModel().(color.Palette); ok {
		return slices.ContainsFunc(palette, func(c color.Color) bool { _, ok := c.(color.NRGBA); return ok })
	}
	return picture.ColorModel() == color.NRGBAModel || picture.ColorModel() == color.NRGBA64Model
}

// pixelReader gives 16-bit red, green, blue and alpha as stored. Go's own conversions
// multiply by alpha, which would lose the colour of a transparent pixel.
func pixelReader(picture image.Image) func(x, y int) [4]uint16 {
	widen := func(c color.NRGBA) [4]uint16 {
		return [4]uint16{uint16(c.R) * 0x101, uint16(c.G) * 0x101, uint16(c.B) * 0x101, uint16(c.A) * 0x101}
	}
	switch p := picture.(type) {
	case *image.NRGBA:
		return func(x, y int) [4]uint16 { return widen(p.NRGBAAt(x, y)) }
	case *image.Paletted:
		return func(x, y int) [4]uint16 { return widen(color.NRGBAModel.Convert(p.At(x, y)).(color.NRGBA)) }
	case *image.NRGBA64:
		return func(x, y int) [4]uint16 { c := p.NRGBA64At(x, y); return [4]uint16{c.R, c.G, c.B, c.A} }
	}
	opaque := picture.(image.RGBA64Image) // as all of the standard images are
	return func(x, y int) [4]uint16 { c := opaque.RGBA64At(x, y); return [4]uint16{c.R, c.G, c.B, c.A} }
}

// WritePNG writes Uint8 or Uint16 pixels: grey, RGB or RGBA.
func WritePNG(w io.Writer, s Source) error {
	picture, err := pictureOf(s)
	if err != nil {
		return err
	}
	return png.Encode(w, picture)
}

// WriteJPEG writes Uint8 pixels: grey or RGB.
func WriteJPEG(w io.Writer, s Source) error {
	picture, err := pictureOf(s)
	if err != nil {
		return err
	}
	if _, ok := picture.(withAlpha); ok || s.Kind() != ir.Uint8 {
		return errors.New("JPEG holds neither alpha nor 16-bit samples; use .png")
	}
	return jpeg.Encode(w, picture, &jpeg.Options{Quality: jpegQuality})
}

// withAlpha keeps the PNG encoder from dropping an alpha channel that happens to be opaque.
type withAlpha struct{ image.Image }

func (withAlpha) Opaque() bool { return false }

func pictureOf(s Source) (image.Image, error) {
	shape, k, channels := s.Shape(), s.Kind(), 1
	if len(shape) == 3 {
		channels = shape[2]
	}
	if len(shape) < 2 || len(shape) > 3 || slices.Contains(shape, 0) || channels == 2 || channels > 4 {
		return nil, fmt.Errorf("an image has shape [height width], or [height width channels] with 1, 3 or 4 channels, not %v", shape)
	}
	if k != ir.Uint8 && k != ir.Uint16 {
		return nil, fmt.Errorf("an image is uint8 or uint16, not %v; for values from 0 to 1 use t.Mul(255).Round().Cast(tensor.Uint8)", k)
	}
	samples, err := elementsOf(s)
	if err != nil {
		return nil, err
	}
	swapBytes(samples, k)
	if channels == 3 {
		padded := bytes.Repeat([]byte{0xff}, len(samples)/3*4)
		for i := range shape[0] * shape[1] {
			copy(padded[i*4*k.Size():], samples[i*3*k.Size():][:3*k.Size()])
		}
		samples = padded
	}
	bounds, stride := image.Rect(0, 0, shape[1], shape[0]), len(samples)/shape[0]
	switch deep := k == ir.Uint16; {
	case channels == 1 && deep:
		return &image.Gray16{Pix: samples, Stride: stride, Rect: bounds}, nil
	case channels == 1:
		return &image.Gray{Pix: samples, Stride: stride, Rect: bounds}, nil
	case channels == 3 && deep:
		return &image.RGBA64{Pix: samples, Stride: stride, Rect: bounds}, nil
	case channels == 3:
		return &image.RGBA{Pix: samples, Stride: stride, Rect: bounds}, nil
	case deep:
		return withAlpha{&image.NRGBA64{Pix: samples, Stride: stride, Rect: bounds}}, nil
	}
	return withAlpha{&image.NRGBA{Pix: samples, Stride: stride, Rect: bounds}}, nil
}
