package tensor

// Conv2D correlates t, of shape [batch, channels, height, width], with weights of shape
// [out, channels, rows, columns], after padding each side of each image with pad zeros.
// Here and in the pools, t may also be one image without the batch axis.
func (t *Tensor) Conv2D(w *Tensor, stride, pad int) *Tensor {
	vs := values(t, w)
	return mixed(vs[0].Conv2D(vs[1], stride, pad), t, w)
}

// MaxPool2D keeps the greatest of each size×size window. Rows and columns that no whole window covers are dropped.
func (t *Tensor) MaxPool2D(size, stride int) *Tensor {
	return mixed(t.value().MaxPool2D(size, stride), t)
}

// AvgPool2D keeps the mean of each size×size window.
func (t *Tensor) AvgPool2D(size, stride int) *Tensor {
	return mixed(t.value().AvgPool2D(size, stride), t)
}
